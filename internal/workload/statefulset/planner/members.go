package planner

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"refit.dev/refit/internal/rollout"
)

// member is a pod of the set, at its ordinal.
type member struct {
	rollout.Slot
	ordinal, rank int
	// due says that the rollout covers the pod, and has yet to update it.
	due bool
}

// enlist sorts the pods into wanted, condemned and strays.
func (f *Fleet) enlist() {
	minReady := time.Duration(ptr.Deref(f.rolling.MinReadySeconds, 0)) * time.Second
	// Nearly all pods have their place here, and need no sorting.
	byRank := make([]member, min(f.replicas, len(f.Pods)))
	var others []*member
	for _, facts := range f.Pods {
		base, ordinal, named := SplitOrdinal(facts.Name)
		if !named || base != f.Set.Name || facts.Deselected {
			f.strays = append(f.strays, facts)
			continue
		}
		m := member{Slot: rollout.NewSlot(facts.Name[len(base)+1:], facts, minReady, f.now), ordinal: ordinal}
		var wanted bool
		if m.rank, wanted = f.ordinals.rank(ordinal); !wanted || m.rank >= len(byRank) {
			others = append(others, new(m))
		} else if place := &byRank[m.rank]; place.Facts == nil || successorFirst(&m, place) < 0 {
			*place = m
		}
	}
	slices.SortFunc(others, func(a, b *member) int { return cmp.Or(cmp.Compare(b.ordinal, a.ordinal), successorFirst(a, b)) })
	f.wanted = make([]*member, 0, len(byRank))
	for _, m := range slices.CompactFunc(others, func(a, b *member) bool { return a.ordinal == b.ordinal }) {
		if _, wanted := f.ordinals.rank(m.ordinal); wanted {
			f.wanted = append(f.wanted, m)
		} else {
			f.condemned = append(f.condemned, m)
		}
	}
	for rank := len(byRank) - 1; rank >= 0; rank-- {
		if m := &byRank[rank]; m.Facts != nil {
			f.wanted = append(f.wanted, m)
		}
	}
}

// A pod that the watch has yet to take away may have a successor already, which displaces it.
func successorFirst(a, b *member) int { return rollout.FalseFirst(a.Terminating, b.Terminating) }
