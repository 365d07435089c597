package spread

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/rollout"
)

const (
	// creationLasts is how long a place is kept for a pod that does not appear.
	creationLasts = 30 * time.Second
	// closureLasts is how long new pods skip a subset in which one was stuck.
	closureLasts = 300 * time.Second
)

// A view is what a round has gathered.
type view struct {
	spread *spread
	limits []int
	pods   []*corev1.Pod
	// newest is the version that a Deployment rolls to. Empty, no version is old.
	newest string
	// node is nil for one that does not exist.
	node func(name string) *corev1.Node
	// departed says when a pod with that key, which has been deleted, was created.
	departed func(key string) (time.Time, bool)
	now      time.Time
}

// A member is an active pod of the target.
type member struct {
	pod      *corev1.Pod
	version  string
	position int
	// joins says that the pod is yet to get its annotation.
	joins bool
	cost  int
}

type notice struct{ kind, reason, message string }

// A plan is what a round decides.
type plan struct {
	view
	status  v1beta1.WorkloadSpreadStatus
	members []*member
	// stuck pods are deleted once the status is stored.
	stuck   []*corev1.Pod
	notices []notice
	due     time.Time

	byKey map[string]*corev1.Pod
	// seats holds, for each version, the members of each subset.
	seats map[string][][]*member
}

func decide(v view) *plan {
	p := &plan{view: v, byKey: map[string]*corev1.Pod{}, seats: map[string][][]*member{}}
	p.enrol()
	s := v.spread
	p.status = v1beta1.WorkloadSpreadStatus{ObservedGeneration: s.Generation, VersionedSubsetStatuses: map[string][]subsetStatus{}}
	all := make([][]*member, len(v.limits))
	versions := slices.AppendSeq(slices.Collect(maps.Keys(p.seats)), maps.Keys(s.Status.VersionedSubsetStatuses))
	slices.Sort(versions)
	for _, version := range slices.Compact(versions) {
		p.countVersion(version)
		for i, members := range p.seats[version] {
			price(members, i, v.limits, v.newest == "" || v.newest == version)
			all[i] = append(all[i], members...)
		}
	}
	for i, sub := range s.Spec.Subsets {
		before := statusOf(s.Status.SubsetStatuses, sub.Name)
		entry := p.count(i, all[i], nil, before.Conditions)
		p.status.SubsetStatuses = append(p.status.SubsetStatuses, entry)
		if meta.IsStatusConditionFalse(before.Conditions, pub.SpreadSchedulable) && meta.IsStatusConditionTrue(entry.Conditions, pub.SpreadSchedulable) {
			p.notices = append(p.notices, notice{corev1.EventTypeNormal, "RecoverSchedulable", fmt.Sprintf("Subset %q takes new pods again", sub.Name)})
		}
		p.stuck = append(p.stuck, p.stuckAmong(i, all[i])...)
	}
	p.status.Conditions = target.WithWaiting(s.Status.Conditions, p.obstacle(), s.Generation)
	return p
}

// enrol counts those that are in a subset first, so that the others see what room is left.
func (p *plan) enrol() {
	var joining []*member
	for _, pod := range slices.SortedFunc(slices.Values(p.pods), func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) }) {
		written := membershipOf(pod)
		if p.byKey[cmp.Or(written.UID, pod.Name)] = pod; !is.Active(pod) {
			continue
		}
		m := &member{pod: pod, version: versionOf(pod), position: nowhere, cost: costAbove(len(p.limits))}
		if p.members = append(p.members, m); p.seats[m.version] == nil {
			p.seats[m.version] = make([][]*member, len(p.limits))
		}
		if written.Name == p.spread.Name {
			p.seat(m, positionOf(p.spread, written.Subset))
		} else if pod.Spec.NodeName != "" {
			joining = append(joining, m)
		}
	}
	for _, m := range joining {
		if node := p.node(m.pod.Spec.NodeName); node != nil {
			p.seat(m, bestSubset(p.spread, m.pod, node, func(i int) bool { return missing(p.limits[i], len(p.seats[m.version][i])) != 0 }))
		}
		if m.joins = m.position != nowhere; !m.joins {
			p.due = rollout.Earlier(p.due, p.now.Add(target.PollPeriod)) // Its node may change.
		}
	}
}

func (p *plan) seat(m *member, position int) {
	if m.position = position; position != nowhere {
		p.seats[m.version][position] = append(p.seats[m.version][position], m)
	}
}

func (p *plan) countVersion(version string) {
	stored, seats := p.spread.Status, p.seats[version]
	wanted := seats != nil
	if seats == nil {
		seats = make([][]*member, len(p.limits))
	}
	var entries []subsetStatus
	for i, sub := range p.spread.Spec.Subsets {
		before := statusOf(stored.VersionedSubsetStatuses[version], sub.Name)
		if len(before.Conditions) == 0 {
			before.Conditions = statusOf(stored.SubsetStatuses, sub.Name).Conditions
		}
		creating := p.stillCreating(before)
		entries, wanted = append(entries, p.count(i, seats[i], creating, before.Conditions)), wanted || len(creating) > 0
	}
	if wanted {
		p.status.VersionedSubsetStatuses[version] = entries
	}
}

func (p *plan) stillCreating(entry subsetStatus) map[string]metav1.Time {
	left := map[string]metav1.Time{}
	for key, since := range entry.CreatingPods {
		// An earlier pod may have had the same name.
		pod := p.byKey[key]
		born, departed := p.departed(key)
		switch end := since.Add(creationLasts); {
		case pod != nil && (is.Active(pod) || key != pod.Name || pod.CreationTimestamp.After(since.Time)):
		case departed && born.After(since.Time):
		case p.now.After(end):
			p.notices = append(p.notices, notice{corev1.EventTypeWarning, "CreatePodFailed",
				fmt.Sprintf("Pod %s got a place in subset %q %s ago and has not appeared; see its workload's events", key, entry.Name, creationLasts)})
		default:
			left[key], p.due = since, rollout.Earlier(p.due, end)
		}
	}
	return left
}

func (p *plan) count(position int, members []*member, creating map[string]metav1.Time, before []metav1.Condition) subsetStatus {
	return subsetStatus{
		SpreadSubsetCounts: pub.SpreadSubsetCounts{
			Name: p.spread.Spec.Subsets[position].Name, Replicas: int32(len(members)), CreatingPods: creating,
			MissingReplicas: missing(p.limits[position], len(members)+len(creating)),
		},
		Conditions: p.judge(position, members, before),
	}
}
