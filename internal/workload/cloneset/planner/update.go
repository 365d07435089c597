package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

// update moves pods to their target revision. It also returns the pods in
// PreparingUpdate that should stay there.
func (f *Fleet) update() ([]rollout.Step, sets.Set[*rollout.Slot]) {
	// Marked pods are as good as gone. Counting them could leave a broken pod
	// unchosen while their own deletion waits for it to be available.
	staying := slices.DeleteFunc(slices.Clone(f.Slots), func(slot *rollout.Slot) bool { return slot.Marked })
	extraOld, extraNew := f.imbalance(staying, f.isNew)
	count, target := extraOld, f.History.Update
	if abs(extraNew) < abs(extraOld) {
		count = -extraNew
	}
	backward := count < 0
	if backward {
		count, target = -count, f.History.Current
	}
	candidates := make([]*rollout.Slot, 0, len(staying))
	for _, slot := range staying {
		if f.isNew(slot) == backward && slot.State != pub.StatePreparingDelete && !slot.InGrace {
			candidates = append(candidates, slot)
		}
	}
	if f.limits.onDelete {
		return rollout.WaitAll(nil, candidates, rollout.OnDelete), nil
	}
	if count > 0 {
		candidates = f.inUpdateOrder(candidates)
	}
	count = min(count, len(candidates))
	// Old pods that are due beyond count go by scaling: surge pods have taken their place.
	due := min(max(extraOld, count), len(candidates))

	var steps []rollout.Step
	if f.limits.Paused {
		steps = rollout.WaitAll(steps, candidates[:due], rollout.Paused)
	} else {
		steps = rollout.WaitAll(f.walk(candidates[:count], target), candidates[count:due], rollout.AwaitingScaling)
	}
	if !backward {
		steps = rollout.WaitAll(steps, candidates[due:], rollout.HeldByPartition)
	}

	preparing := sets.New[*rollout.Slot]()
	for _, slot := range candidates[:count] {
		if f.policy.Prepares(slot, target) {
			preparing.Insert(slot)
		}
	}
	return steps, preparing
}

// inUpdateOrder puts first the pods that a hook has begun on.
func (f *Fleet) inUpdateOrder(candidates []*rollout.Slot) []*rollout.Slot {
	rollout.SortCheapestFirst(candidates)
	rollout.SortByPriority(candidates, f.limits.PriorityStrategy)
	candidates = rollout.Scatter(candidates, f.Slots, f.limits.ScatterStrategy)
	slices.SortStableFunc(candidates, func(a, b *rollout.Slot) int {
		return rollout.FalseFirst(a.State != pub.StatePreparingUpdate, b.State != pub.StatePreparingUpdate)
	})
	return candidates
}

// walk takes pods in order until one does not fit the budget. Pods that are down
// already pass freely, but only so many may be down at the target revision: a
// broken release stops there.
func (f *Fleet) walk(chosen []*rollout.Slot, target *revision.Revision) []rollout.Step {
	budget := f.newBudget()
	unproven := f.limits.maxUnavailable + len(f.Slots) - f.limits.replicas
	for _, slot := range f.Slots {
		if !slot.Available && slot.Hash == target.Hash() {
			unproven--
		}
	}
	steps := make([]rollout.Step, 0, min(len(chosen), max(unproven, 0))+1)
	for i, slot := range chosen {
		if f.policy.Method == pub.InPlaceOnly && f.policy.Obstacle(slot, target) != "" {
			steps = append(steps, f.policy.Update(slot, target))
			continue
		}
		if unproven <= 0 || !budget.Take(slot) {
			return rollout.WaitAll(steps, chosen[i:], rollout.MaxUnavailableReached)
		}
		unproven--
		steps = append(steps, f.policy.Update(slot, target))
	}
	return steps
}
