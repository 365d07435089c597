package rollout

import (
	"fmt"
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
		part := known.meaning
		if g.first.Detail != "" {
			part += fmt.Sprintf(" (%.*s)", maxDetailLength, g.first.Detail)
		}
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
