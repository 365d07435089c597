package spread

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func costs(p *plan) map[string]int {
	all := map[string]int{}
	for _, m := range p.members {
		all[fmt.Sprint(membershipOf(m.pod).Subset, " ", m.cost)]++
	}
	return all
}

func reasons(p *plan) (all []string) {
	for _, n := range p.notices {
		all = append(all, n.reason)
	}
	return all
}

func TestScalingInTakesSurplusFirstAndThenTheLastSubset(t *testing.T) {
	s := spreadOf("Deployment", `subsets: [{name: a, maxReplicas: 10}, {name: b, maxReplicas: 10}, {name: c}]`)
	pods := []*corev1.Pod{ofVersion("v1", podIn("removed", "stray"))}
	for i := range 60 {
		pods = append(pods, ofVersion("v1", podIn([]string{"a", "b", "c"}[i%3], fmt.Sprint("web-", i))))
	}
	v := viewOf(s, 0, pods...)
	for _, v.newest = range []string{"", "v1"} {
		same(t, "the newest version", map[string]int{"removed -400": 1, "b -200": 10, "a -100": 10, "c 100": 20, "b 200": 10, "a 300": 10}, costs(decide(v)))
	}
	v.newest = "v2"
	p := decide(v)
	same(t, "an old version", map[string]int{"removed -400": 1, "a -300": 10, "b -200": 10, "a 100": 10, "b 200": 10, "c 300": 20}, costs(p))
	same(t, "counts", []string{"20/0", "20/0", "20/-1"}, counts(p.status.SubsetStatuses))
}

func TestTheSurplusIsThePodsOfLeastWorth(t *testing.T) {
	pod := func(name, born, status string) *corev1.Pod {
		return parse[corev1.Pod](`metadata: {name: ` + name + `, creationTimestamp: "` + born + `-01-01T00:00:00Z"}, spec: {nodeName: node}, status: {` + status + `}`)
	}
	ready := func(since string) string {
		return `phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "` + since + `-01-01T00:00:00Z"}]`
	}
	want := []*corev1.Pod{
		podIn("", "z-no-node"), pod("y-pending", "2020", "phase: Pending"), pod("x-unknown", "2020", "phase: Unknown"), pod("w-unready", "2020", "phase: Running"),
		pod("v-ready-lately", "2020", ready("2025")), pod("u-restarted", "2020", ready("2024")+", containerStatuses: [{restartCount: 2}]"),
		pod("t-newer", "2021", ready("2024")), pod("a", "2020", ready("2024")), pod("b", "2020", ready("2024")),
	}
	for i, first := range want {
		for _, later := range want[i+1:] {
			if leastWorthFirst(first, later) >= 0 || leastWorthFirst(later, first) <= 0 {
				t.Errorf("%s does not go before %s", first.Name, later.Name)
			}
		}
	}
}

func TestAPlaceIsKeptUntilItsPodAppearsOrTimeRunsOut(t *testing.T) {
	l, _ := seatAll(spreadOf("Job", `subsets: [{name: a, maxReplicas: 3}]`), []int{3}, nil, applicants(anyVersion, 2), start)
	namesake := podIn("a", "web-1")
	namesake.DeletionTimestamp = &metav1.Time{Time: start}
	p := decide(viewOf(l.spread, 30*time.Second, podIn("a", "web-0"), namesake))
	own := p.status.VersionedSubsetStatuses[anyVersion]
	same(t, "in flight", []string{"web-1"}, slices.Collect(maps.Keys(own[0].CreatingPods)))
	same(t, "the version's counts, then all", []string{"1/1", "1/2"}, counts(append(own, p.status.SubsetStatuses...)))
	same(t, "the next look", start.Add(30*time.Second), p.due)

	p = decide(viewOf(l.spread, 31*time.Second))
	same(t, "events", []string{"CreatePodFailed", "CreatePodFailed"}, reasons(p))
	same(t, "versions", 0, len(p.status.VersionedSubsetStatuses))
}

func TestAStuckPodClosesItsSubsetForFiveMinutes(t *testing.T) {
	s := spreadOf("Deployment", `subsets: [{name: a, maxReplicas: 5}, {name: b}], `+adaptive)
	pending := []*corev1.Pod{ofVersion("v1", podIn("a", "first")), ofVersion("v1", podIn("b", "last"))}
	for _, pod := range pending {
		pod.Status = *parse[corev1.PodStatus](`phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]`)
	}
	for _, step := range []struct {
		second int
		pods   []*corev1.Pod
		want   string
	}{
		{10, pending, "Sufficient Sufficient, deletes [], a new version goes to [0], due at 30s, []"},
		{31, pending, "PodUnschedulable Sufficient, deletes [first], a new version goes to [1], due at 5m31s, []"},
		{330, nil, "PodUnschedulable Sufficient, deletes [], a new version goes to [1], due at 5m31s, []"},
		{331, nil, "Sufficient Sufficient, deletes [], a new version goes to [0], due at 0s, [RecoverSchedulable]"},
	} {
		p := decide(viewOf(s, time.Duration(step.second)*time.Second, step.pods...))
		s.Status = p.status
		var deleted []string
		for _, pod := range p.stuck {
			deleted = append(deleted, pod.Name)
		}
		_, positions := seatAll(s, p.limits, nil, applicants("v2", 1), p.now)
		same(t, fmt.Sprint("second ", step.second), step.want, fmt.Sprintf("%s %s, deletes %v, a new version goes to %v, due at %s, %v",
			s.Status.SubsetStatuses[0].Conditions[0].Reason, s.Status.SubsetStatuses[1].Conditions[0].Reason, deleted, positions, max(0, p.due.Sub(start)), reasons(p)))
	}

	s.Spec.ScheduleStrategy.Adaptive.RescheduleCriticalSeconds = nil
	p := decide(viewOf(s, time.Hour, pending...))
	same(t, "deletions and conditions without a time", 0, len(p.stuck)+len(p.status.SubsetStatuses[0].Conditions))
}

func TestARunningPodJoinsTheSubsetThatScoresHighest(t *testing.T) {
	const (
		here      = `{matchExpressions: [{key: zone, operator: In, values: [a]}]}`
		elsewhere = `{matchExpressions: [{key: zone, operator: In, values: [b]}]}`
		asItIs    = `patch: {metadata: {labels: {tier: web}, annotations: {any: thing}}}`
	)
	for name, c := range map[string]struct {
		subsets, taints string
		want            int
	}{
		"the earlier on a tie":          {`{name: a}, {name: b}`, ``, 0},
		"the node's terms":              {`{name: a, requiredNodeSelector: ` + elsewhere + `}, {name: b, requiredNodeSelector: ` + here + `}`, ``, 1},
		"no candidate":                  {`{name: a, requiredNodeSelector: ` + elsewhere + `}`, ``, nowhere},
		"room, which the finished have": {`{name: a, maxReplicas: 0}, {name: b, maxReplicas: 1}, {name: c}`, ``, 1},
		"a patch over room":             {`{name: a}, {name: b, maxReplicas: 0, ` + asItIs + `}`, ``, 1},
		"not a patch that would change": {`{name: a}, {name: b, patch: {metadata: {labels: {tier: db}}}}`, ``, 0},
		"a preference over a patch":     {`{name: a, ` + asItIs + `}, {name: b, preferredNodeSelector: [{weight: 1, preference: ` + here + `}]}`, ``, 1},
		"a tolerated taint":             {`{name: a}, {name: b, tolerations: [{key: spot, operator: Exists}]}`, `{key: spot, effect: NoSchedule}`, 1},
		"a cordon and a mere dislike":   {`{name: a}`, `{key: node.kubernetes.io/unschedulable, effect: NoSchedule}, {key: old, effect: PreferNoSchedule}`, 0},
	} {
		pod, finished := parse[corev1.Pod](`metadata: {name: web, labels: {tier: web}}, spec: {nodeName: node}`), podIn("b", "finished")
		finished.Status.Phase = corev1.PodSucceeded
		v := viewOf(spreadOf("Job", "subsets: ["+c.subsets+"]"), 0, pod, finished)
		v.node = func(string) *corev1.Node {
			return parse[corev1.Node](`metadata: {labels: {zone: a}}, spec: {taints: [` + c.taints + `]}`)
		}
		same(t, name, c.want, decide(v).members[0].position)
	}
}
