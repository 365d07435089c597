package planner

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/rollout"
)

// candidate is a pod that scaling in might delete.
type candidate struct {
	*rollout.Slot
	cost int64
	// crowding is higher the more its going would even out the spread.
	crowding float64
}

// firstToDelete picks the pods that are missed least.
func (f *Fleet) firstToDelete(slots []*rollout.Slot, count int) []*rollout.Slot {
	if count <= 0 {
		return nil
	}
	candidates := make([]*candidate, len(slots))
	for i, slot := range slots {
		candidates[i] = &candidate{Slot: slot, cost: deletionCost(slot.Pod)}
	}
	slices.SortFunc(candidates, deletionOrder)
	uncrowded := slices.Clone(candidates)
	for _, onNode := range groupBy(candidates, func(c *candidate) (string, bool) { return c.Pod.Spec.NodeName, c.Pod.Spec.NodeName != "" }) {
		for i, c := range onNode {
			c.crowding = float64(len(onNode) - 1 - i)
		}
	}
	slices.SortFunc(candidates, deletionOrder)
	if constraints := f.History.Update.Template.Spec.TopologySpreadConstraints; len(constraints) > 0 {
		f.rankBySpread(constraints, candidates, uncrowded)
		slices.SortFunc(candidates, deletionOrder)
	}
	first := make([]*rollout.Slot, min(count, len(candidates)))
	for i := range first {
		first[i] = candidates[i].Slot
	}
	return first
}

// rankBySpread sums each pod's place in its topology domains. A constraint with
// many domains weighs more, as in the scheduler's scoring.
func (f *Fleet) rankBySpread(constraints []corev1.TopologySpreadConstraint, byNodeRank, uncrowded []*candidate) {
	for _, c := range byNodeRank {
		c.crowding = 0
	}
	for _, constraint := range constraints {
		ordered := byNodeRank
		if constraint.TopologyKey == corev1.LabelHostname {
			ordered = uncrowded
		}
		domains := groupBy(ordered, func(c *candidate) (string, bool) {
			value, ok := f.NodeLabels[c.Pod.Spec.NodeName][constraint.TopologyKey]
			return value, ok
		})
		weight := math.Log(float64(len(domains) + 2))
		for _, inDomain := range domains {
			for i, c := range inDomain {
				c.crowding += float64(len(inDomain)-i) * weight
			}
		}
	}
}

func groupBy(candidates []*candidate, keyOf func(*candidate) (string, bool)) map[string][]*candidate {
	groups := map[string][]*candidate{}
	for _, c := range candidates {
		if key, ok := keyOf(c); ok {
			groups[key] = append(groups[key], c)
		}
	}
	return groups
}

func deletionOrder(a, b *candidate) int {
	return cmp.Or(
		rollout.LeastStarted(a.Facts, b.Facts),
		rollout.FalseFirst(a.Available, b.Available),
		rollout.UnreadyFirst(a.Facts, b.Facts),
		cmp.Compare(a.cost, b.cost),
		cmp.Compare(b.crowding, a.crowding),
		rollout.LeastProven(a.Facts, b.Facts),
	)
}

// deletionCost reads the annotation as Kubernetes does: anything but a plainly
// written 32-bit integer is 0.
func deletionCost(pod *corev1.Pod) int64 {
	text := pod.Annotations[corev1.PodDeletionCost]
	cost, err := strconv.ParseInt(text, 10, 32)
	if err != nil || strings.HasPrefix(text, "+") || strings.HasPrefix(text, "0") {
		return 0
	}
	return cost
}
