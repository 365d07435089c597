package planner

import (
	"math"
	"slices"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
)

// maxMissingPlanned keeps a plan small whatever replicas says. The rest are
// planned once these exist.
const maxMissingPlanned = 10_000

// fill goes up the wanted ordinals, creating what is missing and clearing away
// finished pods. It reports whether all wanted pods are available.
func (f *Fleet) fill() (steps []rollout.Step, allAvailable bool) {
	budget, reason := f.creationBudget()
	old, missing, allAvailable := f.countOld(), 0, true
	rest := f.wanted
	for rank, ordinal := range f.ordinals.all() {
		var m *member
		if last := len(rest) - 1; last >= 0 && rest[last].ordinal == ordinal {
			m, rest = rest[last], rest[:last]
		}
		if m != nil && m.Available {
			continue
		}
		allAvailable = false
		if budget--; m != nil {
			// Under Parallel that costs nothing: it could otherwise use up the budget for good.
			if finished := !m.Active && !m.Terminating; finished && m.State != pub.StatePreparingDelete && (budget >= 0 || !f.ordered()) {
				steps = append(steps, f.delete(m, false, rollout.Finished))
			}
			continue
		}
		if missing++; budget < 0 || missing > maxMissingPlanned {
			if missing == 1 || budget == -1 {
				steps = append(steps, rollout.Step{Action: rollout.Wait, Reason: reason, Detail: "pod " + f.Set.Name + "-" + idOf(ordinal) + " is next"})
			}
			if missing > maxMissingPlanned {
				break
			}
			continue
		}
		step := rollout.Step{Action: rollout.CreatePod, Reason: rollout.Lacking, ID: idOf(ordinal), Revision: f.History.Update, Independent: true}
		if unordered := f.rolling.UnorderedUpdate != nil; !f.onDelete() && (unordered && old < f.partition() || !unordered && rank < f.partition()) {
			step.Revision = f.History.Current
			old++
		}
		if claim := f.dyingClaim(ordinal); claim != nil {
			step = rollout.Step{Action: rollout.Wait, Reason: rollout.ClaimTerminating, ID: step.ID, Detail: claim.Name}
		}
		steps = append(steps, step)
	}
	return steps, allAvailable
}

// creationBudget is the number of unavailable ordinals at which creation stops.
func (f *Fleet) creationBudget() (int, rollout.Reason) {
	if f.ordered() {
		return 1, rollout.AwaitingOrder
	}
	if scale := f.Set.Spec.ScaleStrategy; scale != nil {
		if amount, ok := rollout.Amount(scale.MaxUnavailable, f.replicas, rollout.RoundDown); ok {
			return max(amount, 1), rollout.ScaleUpLimited
		}
	}
	return math.MaxInt, rollout.ScaleUpLimited
}

func (f *Fleet) countOld() int {
	old := 0
	for _, m := range f.wanted {
		if !f.countsAsUpdated(m) {
			old++
		}
	}
	return old
}

// removeCondemned deletes the pods whose ordinal is not wanted: all at once, or
// in order each gone before the next.
func (f *Fleet) removeCondemned() []rollout.Step {
	var steps []rollout.Step
	for i, m := range f.condemned {
		unhealthyBelow := func() bool {
			return slices.ContainsFunc(f.condemned[i+1:], func(m *member) bool { return m.Active && !m.Serving() })
		}
		switch {
		case m.Terminating, m.State == pub.StatePreparingDelete: // reported, or finished, elsewhere
		case f.ordered() && (i > 0 || m.Active && !m.Available && unhealthyBelow()):
			steps = append(steps, m.Wait(rollout.AwaitingOrder, ""))
		default:
			steps = append(steps, f.delete(m, true, rollout.Surplus))
		}
	}
	return steps
}

// delete waits until the pod's claims have the owners that decide their fate.
func (f *Fleet) delete(m *member, condemned bool, reason rollout.Reason) rollout.Step {
	return f.onceOwned(m, condemned, f.Policy.Delete(&m.Slot, reason))
}

func (f *Fleet) onceOwned(m *member, condemned bool, step rollout.Step) rollout.Step {
	if step.Action == rollout.DeletePod && len(f.claimOwners(m, condemned)) > 0 {
		return m.Wait(rollout.AwaitingClaimOwners, "")
	}
	return step
}
