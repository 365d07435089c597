package placement

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/test/replicas"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const (
	crowd        = 200
	crowdSubsets = `subsets: [{name: a, maxReplicas: 37}, {name: b, maxReplicas: 90}, {name: c}]`
)

func (s stage) createCrowd(owner *unstructured.Unstructured, scheduler string) {
	s.Helper()
	var group errgroup.Group
	for range crowd {
		group.Go(func() error {
			pod := podOf(owner, "")
			pod.Spec.SchedulerName = scheduler
			return s.API.Create(s.Context(), pod)
		})
	}
	s.Must(group.Wait())
}

func TestPodsCreatedAtOnceThroughTwoReplicasKeepToTheLimits(t *testing.T) {
	s := alone(t)
	owner := s.idleJob(crowd)
	s.Add(spreadOf(job, crowdSubsets))
	s.createCrowd(owner, "none")
	s.Must(suite.Differs("pods", tally{"a": 37, "b": 90, "c": 73}, s.tally(subsetOf)))
	for replica := range 2 {
		if !slices.ContainsFunc(pair.Calls(s.Namespace, "pods"), func(c replicas.Call) bool { return c.Replica == replica }) {
			t.Errorf("replica %d admitted no pod", replica)
		}
	}
	s.awaitCounts("web", "37/0", "90/0", "73/-1")
}

// BenchmarkSpread times 200 new pods without a spread, when no webhook is called at all, with one that has no limits,
// and so costs only the call, and with one that has.
func BenchmarkSpread(b *testing.B) {
	for _, way := range []struct {
		name, kind string
		prepare    func(stage) (run func())
	}{
		{"UntilStored", job, func(s stage) func() {
			owner := s.idleJob(crowd)
			return func() { s.createCrowd(owner, "none") }
		}},
		{"UntilReady", job, func(s stage) func() {
			owner := s.idleJob(crowd)
			return func() {
				s.createCrowd(owner, corev1.DefaultSchedulerName)
				s.AwaitPods(crowd, scene.Ready)
			}
		}},
		{"Deployment", deployment, func(s stage) func() {
			web := s.Add(workloadOf(deployment, "", "web", 0, ""))
			return func() {
				s.Patch(web, fmt.Sprintf("spec: {replicas: %d}", crowd))
				s.AwaitPods(crowd, scene.Ready)
			}
		}},
	} {
		b.Run(way.name, func(b *testing.B) {
			var took [3]time.Duration
			for b.Loop() {
				for i, spread := range []struct {
					subsets       string
					before, after []string
				}{
					{},
					{`subsets: [{name: a}]`, []string{"0/-1"}, []string{"200/-1"}},
					{crowdSubsets, []string{"0/37", "0/90", "0/-1"}, []string{"37/0", "90/0", "73/-1"}},
				} {
					s := alone(b)
					run := way.prepare(s)
					if i > 0 {
						s.Add(spreadOf(way.kind, spread.subsets))
						s.awaitCounts("web", spread.before...)
					}
					start := time.Now()
					run()
					if took[i] += time.Since(start); i > 0 {
						s.awaitCounts("web", spread.after...)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			for i, unit := range []string{"plain-s", "unlimited-s", "limited-s"} {
				b.ReportMetric(took[i].Seconds()/float64(b.N), unit)
			}
		})
	}
}

func TestAReplacementTakesThePlaceOnlyOfAPodThatWent(t *testing.T) {
	s := parallel(t)
	owner := s.idleJob(2)
	s.Add(spreadOf(job, `subsets: [{name: a, maxReplicas: 1}, {name: b}]`))
	pod := s.create(podOf(owner, ""))
	for range 3 {
		s.awaitCounts("web", "1/0", "0/-1")
		s.Must(s.API.Delete(s.Context(), pod))
		pod = s.create(podOf(owner, ""))
		s.Must(suite.Differs("the replacement's subset", "a", subsetOf(pod)))
	}
	s.Add(`apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {selector: {}, minAvailable: 9}`)
	s.AwaitPods(1, scene.Ready)
	s.Eventually(func() error {
		var budget policyv1.PodDisruptionBudget
		s.Get("web", &budget)
		return suite.Differs("generation", budget.Generation, budget.Status.ObservedGeneration)
	})
	s.Refused(s.API.SubResource("eviction").Create(s.Context(), pod, &policyv1.Eviction{}), "disruption budget")
	s.Must(suite.Differs("the subset after a refused eviction", "b", subsetOf(s.create(podOf(owner, "")))))
}

func TestAnOutageStopsOnlyTheTargetsNewPods(t *testing.T) {
	s := alone(t)
	s.Add(spreadOf(deployment, `subsets: [{name: a, maxReplicas: 2}]`))
	s.Add(stateOf(native, `requiredPersistentTopology: {keys: [`+zone+`]}`))
	s.workload(deployment, 2)
	pods := s.AwaitPods(2, scene.Ready)
	s.awaitTally(subsetOf, tally{"a": 2})
	calls := len(pair.Calls(s.Namespace, "pods"))

	pair.Hang(true)
	defer pair.Hang(false)
	for _, kind := range []string{deployment, native} {
		s.Add(workloadOf(kind, "", "web-admin", 1, ""))
	}
	s.create(podOf(s.idleJob(1), "same-name-other-kind"))
	s.Add(`apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {` + containers + `}`)
	s.AwaitPods(6, living)
	s.Must(suite.Differs("calls for other pods", calls, len(pair.Calls(s.Namespace, "pods"))))

	s.Must(s.API.Delete(s.Context(), pods[0]))
	s.Must(s.API.SubResource("eviction").Create(s.Context(), pods[1], &policyv1.Eviction{}))
	s.AwaitPods(0, func(pod *corev1.Pod) bool { return subsetOf(pod) == "a" })
	for _, call := range pair.Calls(s.Namespace, "pods") {
		s.Must(suite.Differs("path", "/mutate-pod", call.Path))
	}
}
