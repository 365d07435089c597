package rollout

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxReasonsExplained = 3
	maxDetailLength     = 300
)

// Explain gives the most urgent reason among the waits, and a message of bounded
// length on the first few. Both are empty if nothing waits.
func Explain(waits []Step) (Reason, string) {
	type group struct {
		first Step
		count int
	}
	groups := map[Reason]*group{}
	for i := range waits {
		wait := &waits[i]
		g := groups[wait.Reason]
		if g == nil {
			g = &group{first: *wait}
			groups[wait.Reason] = g
		}
		// The example must not depend on the order of the waits, or the status would never rest.
		if g.count++; wait.PodName() < g.first.PodName() {
			g.first = *wait
		}
		if g.count += len(wait.Alike); len(wait.Alike) > 0 {
			if first := slices.MinFunc(wait.Alike, func(a, b *Slot) int { return strings.Compare(a.Name, b.Name) }); first.Name < g.first.PodName() {
				g.first = first.Wait(wait.Reason, "")
			}
		}
	}
	var top Reason
	var parts []string
	for _, known := range waitsByUrgency {
		g := groups[known.reason]
		if g == nil {
			continue
		}
		if top == "" {
			top = known.reason
		}
		part := Queue{Meaning: known.meaning}.Describe(g.first)
		if name := g.first.PodName(); name != "" && g.count > 1 {
			part = fmt.Sprintf("pod %s and %d more: %s", name, g.count-1, part)
		} else if name != "" {
			part = fmt.Sprintf("pod %s: %s", name, part)
		}
		if parts = append(parts, part); len(parts) == maxReasonsExplained {
			break
		}
	}
	return top, strings.Join(parts, " | ")
}

// Queue is the steps that wait for one reason.
type Queue struct {
	Reason  Reason
	Meaning string
	// Steps are in the order of their pods' names.
	Steps []Step
}

// Describe words one of the queue's waits.
func (q Queue) Describe(wait Step) string {
	if wait.Detail == "" {
		return q.Meaning
	}
	return fmt.Sprintf("%s (%.*s)", q.Meaning, maxDetailLength, wait.Detail)
}

// OneByOne gives each slot that waits a step of its own.
func OneByOne(waits []Step) []Step {
	var all []Step
	for _, wait := range waits {
		alike := wait.Alike
		wait.Alike = nil
		all = append(all, wait)
		for _, slot := range alike {
			all = append(all, slot.Wait(wait.Reason, ""))
		}
	}
	return all
}

// Queues is Explain in full: every wait, the most urgent reason first.
func Queues(waits []Step) []Queue {
	byReason := map[Reason][]Step{}
	for _, wait := range OneByOne(waits) {
		byReason[wait.Reason] = append(byReason[wait.Reason], wait)
	}
	var queues []Queue
	for _, known := range waitsByUrgency {
		if steps := byReason[known.reason]; steps != nil {
			slices.SortStableFunc(steps, func(a, b Step) int { return strings.Compare(a.PodName(), b.PodName()) })
			queues = append(queues, Queue{known.reason, known.meaning, steps})
		}
	}
	return queues
}
