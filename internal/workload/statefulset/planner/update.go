package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout"
)

func (f *Fleet) countsAsUpdated(m *member) bool {
	return m.Hash == f.updateHash || m.State == pub.StatePreparingUpdate && f.gates.Enabled(features.PreparingUpdateAsUpdate)
}

// dueForUpdate lists, in the order of the rollout, the pods outside the
// partition that are outdated or whose claims are.
func (f *Fleet) dueForUpdate() []*member {
	if f.onDelete() {
		return nil
	}
	due := make([]*member, 0, len(f.wanted))
	if f.rolling.UnorderedUpdate == nil {
		for _, m := range f.wanted {
			if m.rank >= f.partition() && m.Active && (m.Hash != f.updateHash || f.claimsLag(m)) {
				due = append(due, m)
			}
		}
		return due
	}

	var old []*rollout.Slot
	members := map[*rollout.Slot]*member{}
	for _, m := range f.wanted {
		if m.Active && (m.Hash != f.updateHash || f.claimsLag(m)) {
			old, members[&m.Slot] = append(old, &m.Slot), m
		}
	}
	rollout.SortByPriority(old, f.rolling.UnorderedUpdate.PriorityStrategy)
	// A pod that has been begun on keeps its place.
	begun := func(slot *rollout.Slot) bool { return inHook(slot) || f.claimsInFlux(members[slot]) }
	slices.SortStableFunc(old, func(a, b *rollout.Slot) int { return rollout.FalseFirst(!begun(a), !begun(b)) })
	for _, slot := range old[:max(len(old)-f.partition(), 0)] {
		due = append(due, members[slot])
	}
	return due
}

func inHook(slot *rollout.Slot) bool {
	return slot.State == pub.StatePreparingUpdate || slot.State == pub.StatePreparingDelete
}

// finishHooks carries on with the pods that a hook has, whatever the order and
// the budget: they are unavailable, so all else may be waiting for them. It also
// returns those that should stay in PreparingUpdate.
func (f *Fleet) finishHooks(due []*member) ([]rollout.Step, sets.Set[*member]) {
	var steps []rollout.Step
	preparing, recreating := sets.New[*member](), sets.New[*member]()
	for _, m := range due {
		switch {
		case m.Hash == f.updateHash || !inHook(&m.Slot):
		case f.Policy.Prepares(&m.Slot, f.History.Update):
			if preparing.Insert(m); !f.rolling.Paused && !m.Marked {
				steps = append(steps, f.onceOwned(m, false, f.Policy.Update(&m.Slot, f.History.Update)))
			}
		case f.Policy.Method != pub.InPlaceOnly && f.Policy.Obstacle(&m.Slot, f.History.Update) != "":
			recreating.Insert(m)
		}
	}
	for i, m := range slices.Concat(f.wanted, f.condemned) {
		condemned := i >= len(f.wanted)
		switch {
		case m.State != pub.StatePreparingDelete || m.Terminating:
		case condemned || m.Marked || !m.Active || recreating.Has(m) || f.Policy.Drained():
			steps = append(steps, f.delete(m, condemned, rollout.HookReleased))
		default:
			steps = append(steps, f.Policy.Revive(&m.Slot))
		}
	}
	return steps, preparing
}

// update takes the pods whose deletion is requested, and then the due ones, from
// one budget.
func (f *Fleet) update(due []*member) []rollout.Step {
	if f.onDelete() || f.rolling.Paused {
		return f.awaitOrder(due, nil)
	}
	slots := make([]*rollout.Slot, len(f.wanted))
	for i, m := range f.wanted {
		slots[i] = f.budgeted(m)
	}
	budget := rollout.NewBudget(slots, f.replicas-f.maxUnavailable())

	var steps []rollout.Step
	taken := sets.New[*member]()
	for i, m := range f.wanted {
		switch {
		case !m.Marked || !m.Active || m.State == pub.StatePreparingDelete:
		case budget.Take(slots[i]):
			taken.Insert(m)
			steps = append(steps, f.delete(m, false, rollout.DeletionRequested))
		default:
			steps = append(steps, m.Wait(rollout.MaxUnavailableReached, ""))
		}
	}
	return append(f.walk(steps, due, budget, taken), f.heldBack()...)
}

func (f *Fleet) walk(steps []rollout.Step, due []*member, budget *rollout.Budget, taken sets.Set[*member]) []rollout.Step {
	steps = slices.Grow(steps, min(len(due), budget.Spare())+1)
	for i, m := range due {
		if taken.Has(m) || inHook(&m.Slot) || m.InGrace {
			continue
		}
		claims := f.growClaims(m)
		outdated := len(claims) == 0 && m.Hash != f.updateHash
		if outdated && f.Policy.Method == pub.InPlaceOnly && f.Policy.Obstacle(&m.Slot, f.History.Update) != "" {
			steps = append(steps, f.Policy.Update(&m.Slot, f.History.Update))
			continue
		}
		if len(claims) > 0 && claims[0].Reason == rollout.ClaimMismatch {
			return append(steps, claims[0])
		}
		if !budget.Take(f.budgeted(m)) {
			return rollout.WaitAll(steps, slotsOf(due[i:]), rollout.MaxUnavailableReached)
		}
		if steps = append(steps, claims...); outdated {
			steps = append(steps, f.onceOwned(m, false, f.Policy.Update(&m.Slot, f.History.Update)))
		}
	}
	return steps
}

// budgeted is the slot as the budget sees it: unavailable while a claim is in flux.
func (f *Fleet) budgeted(m *member) *rollout.Slot {
	if !m.Available || !f.claimsInFlux(m) {
		return &m.Slot
	}
	down := m.Slot
	down.Available = false
	return &down
}

// awaitOrder says why the pods that are due or marked, and the others given, are
// left alone for now.
func (f *Fleet) awaitOrder(due, others []*member) []rollout.Step {
	reason := rollout.AwaitingOrder
	steps := rollout.WaitAll(nil, slotsOf(others), reason)
	if f.onDelete() {
		reason = rollout.OnDelete
	} else if f.rolling.Paused {
		reason = rollout.Paused
	}
	steps = rollout.WaitAll(steps, slotsOf(due), reason)
	for _, m := range f.wanted {
		if m.Marked && m.Active {
			steps = append(steps, m.Wait(reason, ""))
		}
	}
	return append(steps, f.heldBack()...)
}

// heldBack reports the outdated pods that are not due, and the claims that only
// a restart will grow.
func (f *Fleet) heldBack() []rollout.Step {
	reason := rollout.HeldByPartition
	if f.onDelete() {
		reason = rollout.OnDelete
	}
	var steps []rollout.Step
	var held []*rollout.Slot
	for _, m := range f.wanted {
		if !m.due && m.Active && m.Hash != f.updateHash {
			held = append(held, &m.Slot)
		}
		steps = append(steps, f.awaitRemount(m)...)
	}
	return rollout.WaitAll(steps, held, reason)
}

func slotsOf(members []*member) []*rollout.Slot {
	slots := make([]*rollout.Slot, len(members))
	for i, m := range members {
		slots[i] = &m.Slot
	}
	return slots
}
