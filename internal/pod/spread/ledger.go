package spread

import (
	"cmp"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/workload/statefulset/planner"
)

// An applicant is a new pod that asks for a place.
type applicant struct {
	version string
	// key is the pod's name or, if it has none yet, a fresh UUID.
	key string
}

type place struct{ version, subset string }

// A census is the active members of a spread, as the API server has them.
type census struct {
	counts map[place]int
	keys   map[string]bool
}

func takeCensus(s *spread, pods []metav1.Object) *census {
	c := &census{counts: map[place]int{}, keys: map[string]bool{}}
	for _, pod := range pods {
		if m := membershipOf(pod); m.Name == s.Name && pod.GetDeletionTimestamp() == nil {
			c.counts[place{versionOf(pod), m.Subset}]++
			c.keys[cmp.Or(m.UID, pod.GetName())] = true
		}
	}
	return c
}

// A ledger hands out places, and notes them in its spread's status.
type ledger struct {
	spread *spread
	limits []int
	// census, if there is one, overrules the stored counts. It must be younger than the spread.
	census *census
	now    time.Time

	changed bool
	// overflowed says that a pod passed a full subset.
	overflowed bool
}

// closed reports whether new pods skip the subset. A version without a verdict takes that of all versions.
func (l *ledger) closed(position int, own []metav1.Condition) bool {
	s := l.spread
	if patience(s) == 0 || position == len(s.Spec.Subsets)-1 {
		return false
	}
	if meta.FindStatusCondition(own, pub.SpreadSchedulable) == nil {
		own = statusOf(s.Status.SubsetStatuses, s.Spec.Subsets[position].Name).Conditions
	}
	return meta.IsStatusConditionFalse(own, pub.SpreadSchedulable)
}

func (l *ledger) used(version string, entry subsetStatus) int {
	if l.census == nil {
		return int(entry.Replicas) + len(entry.CreatingPods)
	}
	used := l.census.counts[place{version, entry.Name}]
	for key := range entry.CreatingPods {
		if !l.census.keys[key] {
			used++
		}
	}
	return used
}

// seat returns the position of the pod's subset, or nowhere.
func (l *ledger) seat(a applicant) int {
	if byOrdinal(l.spread) {
		return l.seatByOrdinal(a.key)
	}
	stored := l.spread.Status.VersionedSubsetStatuses[a.version]
	for i, sub := range l.spread.Spec.Subsets {
		if entry := statusOf(stored, sub.Name); !l.closed(i, entry.Conditions) {
			if _, again := entry.CreatingPods[a.key]; again {
				l.note(a, i)
				return i
			}
		}
	}
	for i, sub := range l.spread.Spec.Subsets {
		switch entry := statusOf(stored, sub.Name); {
		case l.closed(i, entry.Conditions), l.limits[i] == 0:
		case l.limits[i] == unlimited:
			return i
		case l.used(a.version, entry) < l.limits[i]:
			l.note(a, i)
			return i
		default:
			l.overflowed = true
		}
	}
	return nowhere
}

func (l *ledger) seatByOrdinal(name string) int {
	_, ordinal, ok := planner.SplitOrdinal(name)
	for i, limit := range l.limits {
		if !ok || l.closed(i, nil) {
			continue
		}
		if limit == unlimited || ordinal < limit {
			return i
		}
		ordinal -= limit
	}
	return nowhere
}

func (l *ledger) note(a applicant, position int) {
	status := &l.spread.Status
	entries := make([]subsetStatus, len(l.limits))
	for i, sub := range l.spread.Spec.Subsets {
		entry := statusOf(status.VersionedSubsetStatuses[a.version], sub.Name)
		if i == position {
			if entry.CreatingPods == nil {
				entry.CreatingPods = map[string]metav1.Time{}
			}
			entry.CreatingPods[a.key] = metav1.NewTime(l.now)
		}
		entry.MissingReplicas = missing(l.limits[i], int(entry.Replicas)+len(entry.CreatingPods))
		entries[i] = entry
	}
	versions := map[string][]subsetStatus{}
	maps.Copy(versions, status.VersionedSubsetStatuses)
	versions[a.version] = entries
	status.VersionedSubsetStatuses, l.changed = versions, true
}

// seatAll seats the applicants in a copy of the spread.
func seatAll(s *spread, limits []int, c *census, applicants []applicant, now time.Time) (*ledger, []int) {
	l := &ledger{spread: s.DeepCopy(), limits: limits, census: c, now: now}
	positions := make([]int, len(applicants))
	for i, a := range applicants {
		positions[i] = l.seat(a)
	}
	return l, positions
}

// lastStretch is far more pods than the stored counts lag behind.
const lastStretch = 100

// growing reports whether many more pods of these versions are still to come.
// They will fill any place that these applicants miss.
func growing(s *spread, total int, applicants []applicant) bool {
	for _, a := range applicants {
		counted := len(applicants)
		for _, entry := range s.Status.VersionedSubsetStatuses[a.version] {
			counted += int(entry.Replicas) + len(entry.CreatingPods)
		}
		if counted+lastStretch >= total {
			return false
		}
	}
	return true
}
