package rollout

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
)

// FalseFirst orders by a flag.
func FalseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}

// LeastStarted orders unscheduled pods first, then Pending, Unknown, Running.
func LeastStarted(a, b *Facts) int { return cmp.Compare(a.progress, b.progress) }

// UnreadyFirst orders by the Ready condition.
func UnreadyFirst(a, b *Facts) int { return FalseFirst(!a.readySince.IsZero(), !b.readySince.IsZero()) }

// LeastProven orders first the pod that turned ready last, then the one with
// more restarts, then the newer. Names settle ties, so that plans are stable.
func LeastProven(a, b *Facts) int {
	if order := b.readySince.Compare(a.readySince); order != 0 {
		return order
	}
	if order := cmp.Or(cmp.Compare(b.restarts, a.restarts), OldestFirst(b, a)); order != 0 {
		return order
	}
	return strings.Compare(a.Name, b.Name)
}

// OldestFirst orders by the time of creation.
func OldestFirst(a, b *Facts) int { return a.created.Compare(b.created) }

// SortCheapestFirst puts first the pods whose disruption loses least.
func SortCheapestFirst(slots []*Slot) {
	slices.SortFunc(slots, func(a, b *Slot) int { return cheapestFirst(a.Facts, b.Facts) })
}

func cheapestFirst(a, b *Facts) int {
	if order := cmp.Or(LeastStarted(a, b), UnreadyFirst(a, b)); order != 0 {
		return order
	}
	return LeastProven(a, b)
}

// SortByPriority is stable, so pods of equal priority keep their order.
func SortByPriority(slots []*Slot, strategy *pub.UpdatePriorityStrategy) {
	if strategy == nil {
		return
	}
	priorityOf := weightPriority(strategy.WeightPriority)
	if len(strategy.WeightPriority) == 0 {
		priorityOf = orderPriority(strategy.OrderPriority)
	}
	priorities := make(map[*Slot]priority, len(slots))
	for _, slot := range slots {
		priorities[slot] = priorityOf(slot.Pod.Labels)
	}
	slices.SortStableFunc(slots, func(a, b *Slot) int {
		first, second := priorities[a], priorities[b]
		return cmp.Or(cmp.Compare(first.class, second.class), cmp.Compare(second.score, first.score))
	})
}

// priority goes by lowest class, then highest score.
type priority struct {
	class int
	score int64
}

func weightPriority(terms []pub.UpdatePriorityWeightTerm) func(labels.Set) priority {
	selectors := make([]labels.Selector, len(terms))
	for i := range terms {
		var err error
		if selectors[i], err = metav1.LabelSelectorAsSelector(&terms[i].MatchSelector); err != nil {
			selectors[i] = labels.Nothing()
		}
	}
	return func(pod labels.Set) (p priority) {
		for i, selector := range selectors {
			if selector.Matches(pod) {
				p.score += int64(terms[i].Weight)
			}
		}
		return p
	}
}

func orderPriority(terms []pub.UpdatePriorityOrderTerm) func(labels.Set) priority {
	return func(pod labels.Set) priority {
		for i, term := range terms {
			if value, ok := pod[term.OrderedKey]; ok {
				// No digits give 0, and too many the largest number.
				number, _ := strconv.ParseInt(value[len(strings.TrimRight(value, "0123456789")):], 10, 64)
				return priority{class: i, score: number}
			}
		}
		return priority{class: -1}
	}
}
