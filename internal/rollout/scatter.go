package rollout

import (
	"cmp"
	"math"
	"slices"

	"refit.dev/refit/api/apps/pub"
)

// Scatter reorders the waiting slots so that the pods with each term's label
// are spread evenly. It keeps to the spacing of the whole workload, so the order
// holds up when it is worked out again after each update.
func Scatter(waiting, all []*Slot, terms []pub.UpdateScatterTerm) []*Slot {
	counts := make(map[pub.UpdateScatterTerm]int, len(terms))
	for _, term := range terms {
		matching, _ := split(waiting, term)
		counts[term] = len(matching)
	}
	for _, term := range slices.SortedStableFunc(slices.Values(terms), func(a, b pub.UpdateScatterTerm) int {
		return cmp.Compare(counts[b], counts[a])
	}) {
		waiting = scatterOne(waiting, all, term)
	}
	return waiting
}

// scatterOne turns 3 matching pods among 10 into MNNNNMNNNM.
func scatterOne(waiting, all []*Slot, term pub.UpdateScatterTerm) []*Slot {
	matching, others := split(waiting, term)
	if len(matching) < 2 || len(others) < 2 {
		return waiting
	}
	last := matching[len(matching)-1]
	matching = matching[:len(matching)-1]
	allMatching, allOthers := split(all, term)
	m, n, allM, allN := len(matching), len(others), len(allMatching)-1, len(allOthers)

	matchingRun, otherRun := runLengths(m, n)
	runs, lead := min(m, n), 0
	if allN*m < n*allM { // a matching pod went lately, so others lead
		matchingRun, otherRun = runLengths(allM, allN)
		runs = min(m/matchingRun, n/otherRun)
		lead = n - runs*otherRun
	}

	order := make([]*Slot, 0, len(waiting))
	take := func(from *[]*Slot, count int) {
		count = min(count, len(*from))
		order, *from = append(order, (*from)[:count]...), (*from)[count:]
	}
	take(&others, lead)
	for range runs {
		take(&matching, matchingRun)
		take(&others, otherRun)
	}
	take(&matching, m)
	take(&others, n)
	return append(order, last)
}

func runLengths(a, b int) (int, int) {
	fewer := float64(min(a, b))
	return int(math.Round(float64(a) / fewer)), int(math.Round(float64(b) / fewer))
}

func split(slots []*Slot, term pub.UpdateScatterTerm) (matching, others []*Slot) {
	for _, slot := range slots {
		if value, ok := slot.Pod.Labels[term.Key]; ok && value == term.Value {
			matching = append(matching, slot)
		} else {
			others = append(others, slot)
		}
	}
	return matching, others
}
