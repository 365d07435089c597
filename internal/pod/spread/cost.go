package spread

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podedit"
)

func costWithin(position, subsets int) int { return 100 * (subsets - position) }

func costAbove(position int) int { return -100 * (position + 1) }

// price gives the members of one subset and version their deletion costs. An old
// version leaves the first subset first, which makes room for the new one there.
func price(members []*member, position int, limits []int, newest bool) {
	surplus := 0
	if limit := limits[position]; limit != unlimited && len(members) > limit {
		surplus = len(members) - limit
		slices.SortFunc(members, func(a, b *member) int { return leastWorthFirst(a.pod, b.pod) })
	}
	if !newest {
		position = len(limits) - 1 - position
	}
	for i, m := range members {
		if m.cost = costWithin(position, len(limits)); i < surplus {
			m.cost = costAbove(position)
		}
	}
}

func leastWorthFirst(a, b *corev1.Pod) int {
	rank := func(is bool) int {
		if is {
			return 1
		}
		return 0
	}
	phase := func(pod *corev1.Pod) int {
		return slices.Index([]corev1.PodPhase{corev1.PodUnknown, corev1.PodRunning}, pod.Status.Phase)
	}
	restarts := func(pod *corev1.Pod) (most int32) {
		for i := range pod.Status.ContainerStatuses {
			most = max(most, pod.Status.ContainerStatuses[i].RestartCount)
		}
		return most
	}
	readyLater := 0
	if is.Ready(a) && is.Ready(b) {
		readyLater = podedit.Condition(b, corev1.PodReady).LastTransitionTime.Compare(podedit.Condition(a, corev1.PodReady).LastTransitionTime.Time)
	}
	return cmp.Or(
		rank(a.Spec.NodeName != "")-rank(b.Spec.NodeName != ""), phase(a)-phase(b), rank(is.Ready(a))-rank(is.Ready(b)), readyLater,
		cmp.Compare(restarts(b), restarts(a)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}
