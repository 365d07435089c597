package planner

import (
	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout"
)

// size is how many pods the set has, and how many it should have right now.
type size struct {
	// lacking is negative when there are too many pods; lackingOld is the same
	// for the pods that stay at an old revision.
	lacking, lackingOld int
	// surge is the number of pods wanted beyond replicas.
	surge int
	// down counts the pods that are unavailable and not about to be deleted on request.
	down int
	// leaving counts the pods that are marked or in PreparingDelete.
	leaving int
}

// countsAsNew is isNew for the purposes of scaling.
func (f *Fleet) countsAsNew() func(*rollout.Slot) bool {
	if f.options.Gates.Enabled(features.PreparingUpdateAsUpdate) {
		return func(slot *rollout.Slot) bool { return slot.State == pub.StatePreparingUpdate || f.isNew(slot) }
	}
	return f.isNew
}

func (f *Fleet) size() size {
	var s size
	var counted, countedOld, marked, markedNew int
	isNew, excludePreparingDelete := f.countsAsNew(), f.excludesPreparingDelete()
	for _, slot := range f.Slots {
		preparingDelete := slot.State == pub.StatePreparingDelete
		if !preparingDelete || !excludePreparingDelete {
			counted++
			if !isNew(slot) {
				countedOld++
			}
		}
		if preparingDelete || slot.Marked {
			s.leaving++
		}
		switch {
		case slot.Marked && !preparingDelete:
			if marked++; isNew(slot) {
				markedNew++
			}
		case !slot.Available:
			s.down++
		}
	}

	// Surge serves whichever needs more: deletions that the budget cannot cover, or the update.
	surge := min(max(s.down+marked-f.limits.maxUnavailable, 0), marked)
	surgeOld := max(surge-markedNew, 0)
	if extraOld, extraNew := f.imbalance(f.Slots, isNew); !f.limits.onDelete && extraOld*extraNew < 0 {
		if forUpdate := min(abs(extraOld), abs(extraNew)); forUpdate > surge {
			surge, surgeOld = forUpdate, 0
			if extraOld < 0 {
				surgeOld = forUpdate
			}
		}
	}
	s.surge = min(surge, f.limits.maxSurge)
	s.lacking = f.limits.replicas + s.surge - counted
	s.lackingOld = f.limits.partition + min(surgeOld, s.surge) - countedOld
	return s
}

// imbalance says how many more old pods, and new ones, there are than the
// partition asks for. Too few old pods count only where they may be rolled back.
func (f *Fleet) imbalance(slots []*rollout.Slot, isNew func(*rollout.Slot) bool) (extraOld, extraNew int) {
	extraOld, extraNew = -f.limits.partition, f.limits.partition-f.limits.replicas
	for _, slot := range slots {
		switch {
		case slot.State == pub.StatePreparingDelete:
		case isNew(slot):
			extraNew++
		default:
			extraOld++
		}
	}
	if f.options.Gates.Enabled(features.CloneSetPartitionRollback) && f.History.Current != f.History.Update {
		return extraOld, extraNew
	}
	return max(extraOld, 0), min(extraNew, 0)
}

func abs(n int) int { return max(n, -n) }
