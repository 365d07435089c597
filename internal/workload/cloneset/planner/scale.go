package planner

import (
	"fmt"
	"slices"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
)

// maxCreationsPlanned keeps a plan small whatever replicas says. The rest are
// planned once these exist.
const maxCreationsPlanned = 10_000

// revive takes back held pods that the set would otherwise have to replace.
func (f *Fleet) revive() []rollout.Step {
	var steps []rollout.Step
	var held []*rollout.Slot
	needed := f.limits.replicas
	for _, slot := range f.Slots {
		switch {
		case slot.Marked:
			if step, ok := f.policy.CancelRecreation(slot); ok {
				steps = append(steps, step)
			}
		case slot.State == pub.StatePreparingDelete:
			held = append(held, slot)
		default:
			needed--
		}
	}
	if !f.policy.MayRevive() {
		return steps
	}
	rollout.SortCheapestFirst(held)
	for _, slot := range held[max(len(held)-max(needed, 0), 0):] {
		steps = append(steps, f.policy.Revive(slot))
	}
	return steps
}

// scaleOut creates the lacking pods: first those that the partition keeps old.
func (f *Fleet) scaleOut(size size, storage storage) []rollout.Step {
	if size.lacking <= 0 {
		return nil
	}
	var steps []rollout.Step
	count := size.lacking
	if limit := f.limits.maxUnavailableToCreate; limit > 0 && limit-size.down < count {
		count = max(limit-size.down, 0)
		steps = append(steps, rollout.Step{Action: rollout.Wait, Reason: rollout.ScaleUpLimited, Detail: fmt.Sprintf("limit: %d", count)})
	}
	reusable := f.reusable(storage)
	for i := range min(count, maxCreationsPlanned) {
		step := rollout.Step{Action: rollout.CreatePod, Reason: rollout.Lacking, Revision: f.History.Update}
		if i >= size.lacking-size.surge {
			step.Reason = rollout.Surge
		}
		if i < size.lackingOld {
			step.Revision = f.History.Current
		}
		if i < len(reusable) {
			step = reusable[i].reuseFor(step)
		}
		steps = append(steps, step)
	}
	return steps
}

// scaleIn deletes the pods that are leaving or, once none is, the surplus.
func (f *Fleet) scaleIn(size size) []rollout.Step {
	var steps []rollout.Step
	var marked []*rollout.Slot
	for _, slot := range f.Slots {
		if slot.State == pub.StatePreparingDelete {
			steps = append(steps, f.policy.Delete(slot, rollout.HookReleased))
		} else if slot.Marked {
			marked = append(marked, slot)
		}
	}
	if size.leaving > 0 {
		rollout.SortCheapestFirst(marked)
		return append(steps, f.deleteWithinBudget(marked, rollout.DeletionRequested, size)...)
	}
	if size.lacking >= 0 {
		return nil
	}
	isNew := f.countsAsNew()
	old := slices.DeleteFunc(slices.Clone(f.Slots), isNew)
	updated := slices.DeleteFunc(slices.Clone(f.Slots), func(slot *rollout.Slot) bool { return !isNew(slot) })
	fromOld := min(max(-size.lackingOld, 0), -size.lacking)
	return f.deleteWithinBudget(slices.Concat(f.firstToDelete(old, fromOld), f.firstToDelete(updated, -size.lacking-fromOld)), rollout.Surplus, size)
}

func (f *Fleet) deleteWithinBudget(slots []*rollout.Slot, reason rollout.Reason, size size) []rollout.Step {
	// Two limits apply. A pod that serves but is still in its minReadySeconds
	// counts against the first. A marked pod that is down counts against the
	// second, which keeps the promise of maxUnavailable itself.
	serving := f.limits.maxUnavailable + len(f.Slots) - f.limits.replicas - size.down
	budget := f.newBudget()
	steps := make([]rollout.Step, 0, len(slots))
	for _, slot := range slots {
		if slot.Serving() && serving <= 0 || !budget.Take(slot) {
			steps = append(steps, slot.Wait(rollout.MaxUnavailableReached, ""))
			continue
		}
		if slot.Serving() {
			serving--
		}
		steps = append(steps, f.policy.Delete(slot, reason))
	}
	return steps
}

func (f *Fleet) newBudget() *rollout.Budget {
	return rollout.NewBudget(f.Slots, f.limits.replicas-f.limits.maxUnavailable)
}
