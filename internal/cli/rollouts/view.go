package rollouts

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"refit.dev/refit/internal/cli/terminal"
)

// dotsShown is the most that one revision's row has. Beyond that a dot is several pods.
const dotsShown = 40

// Show returns what draws pictures: in one place on a terminal, and otherwise a
// line for each change.
func Show(screen *terminal.Screen) func(Picture) {
	var told string
	return func(p Picture) {
		if screen.Live() {
			screen.Redraw(p.frame())
		} else if line := append(p.headline(), p.reason(". ")...); line.String() != told {
			screen.Print(line)
			told = line.String()
		}
	}
}

func (p Picture) headline() terminal.Line {
	tone := map[Phase]terminal.Tone{Complete: terminal.Good, Held: terminal.Good, Progressing: terminal.Busy, Failed: terminal.Bad}[p.Phase]
	return terminal.Line{
		terminal.Strong.Text(p.Object + " "), tone.Text(string(p.Phase)),
		terminal.Plain.Text(fmt.Sprintf(": %d of %d pods updated, %d available", p.Updated, p.Pods, p.Available)),
	}
}

func (p Picture) reason(lead string) terminal.Line {
	if p.Reason == "" {
		return nil
	}
	return terminal.Line{terminal.Plain.Text(lead), terminal.Busy.Text(p.Reason), terminal.Plain.Text(strings.TrimSuffix(": "+p.Message, ": "))}
}

func (p Picture) frame() []terminal.Line {
	var rows []terminal.Line
	for _, group := range p.Groups {
		var dots string
		var counts []string
		for _, state := range slices.Sorted(maps.Keys(group.States)) {
			dot, pods := "○", group.States[state]
			if state == available {
				dot = "●"
			}
			dots += strings.Repeat(dot, max(pods*min(p.Pods, dotsShown)/p.Pods, 1))
			counts = append(counts, fmt.Sprintf("%d %s", pods, state))
		}
		tone, age := terminal.Faint, "old"
		if group.Updated {
			tone, age = terminal.Good, "new"
		}
		rows = append(rows, terminal.Line{tone.Text(age), terminal.Plain.Text(group.Revision), tone.Text(dots), terminal.Plain.Text(strings.Join(counts, ", "))})
	}
	progress := terminal.Line{terminal.Plain.Text("  "), terminal.Good.Text(terminal.Bar(p.UpdatedAvailable, p.Pods))}
	return slices.Concat([]terminal.Line{p.headline(), progress}, terminal.Table(rows), []terminal.Line{p.reason("  ")})
}
