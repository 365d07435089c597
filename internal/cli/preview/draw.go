package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/forecast"
)

// podsNamed is how many pods of one fate the text names. JSON has all.
const podsNamed = 5

var verdicts = []struct {
	verdict forecast.Verdict
	words   string
	tone    terminal.Tone
}{
	{forecast.InPlace, "in place", terminal.Good},
	{forecast.Recreate, "recreated", terminal.Busy},
	{forecast.Add, "added", terminal.Good},
	{forecast.Remove, "removed", terminal.Bad},
	{forecast.Unchanged, "unchanged", terminal.Faint},
}

// Draw prints a report for people.
func Draw(screen *terminal.Screen, report Report) {
	for i, workload := range report.Workloads {
		if i > 0 {
			screen.Print(nil)
		}
		drawWorkload(screen, workload)
	}
	if len(report.Skipped) > 0 && len(report.Workloads) > 0 {
		screen.Say(terminal.Faint, "Not previewed, as they have no rollout of Refit's: %s", terminal.Few(report.Skipped, podsNamed))
	}
	for _, note := range report.Notes {
		screen.Say(terminal.Faint, "%s", note)
	}
}

func drawWorkload(screen *terminal.Screen, w Workload) {
	var counts []string
	var rows []terminal.Line
	for _, v := range verdicts {
		fates := slices.DeleteFunc(slices.Clone(w.Pods), func(fate forecast.Fate) bool { return fate.Verdict != v.verdict })
		if len(fates) > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", len(fates), v.words))
		}
		for _, alike := range groupByCause(fates) {
			if what := describe(alike[0]); what != "" || v.verdict != forecast.Unchanged {
				rows = append(rows, terminal.Line{v.tone.Text(v.words), terminal.Plain.Text(names(alike, w.Namespace == ""))})
				if what != "" {
					rows = append(rows, terminal.Line{terminal.Plain.Text(""), terminal.Faint.Text(what)})
				}
			}
		}
	}
	title := w.Object
	if w.Subset != "" {
		title += ", subset " + w.Subset
	}
	screen.Say(terminal.Strong, "%s: %s", title, cmp.Or(strings.Join(counts, ", "), "no pods"))
	screen.Print(terminal.Table(rows)...)
	screen.Print(terminal.Table(waveRows(w.Waves))...)
	if len(w.Waves) > 0 {
		screen.Say(terminal.Plain, "  Available pods: %d now, never fewer than %d, %d at the end.", w.AvailableBefore, w.LowestAvailable, w.AvailableAfter)
	}
	if w.Hooked {
		screen.Say(terminal.Plain, "  Pods wait for their lifecycle hooks on the way.")
	}
	if w.CutShort {
		screen.Say(terminal.Busy, "  The rollout is too long to be played to its end. Pods shown as unchanged may follow.")
	}
	if w.Reason != "" {
		screen.Say(terminal.Busy, "  It then waits: %s", w.Reason)
	}
	for _, note := range w.Notes {
		screen.Say(terminal.Faint, "  %s", note)
	}
}

func describe(fate forecast.Fate) string {
	if fate.Verdict != forecast.InPlace {
		return fate.Cause
	}
	restarts := "restarts " + cmp.Or(strings.Join(fate.Restarts, " and "), "nothing")
	if fate.Cause == "" {
		return restarts
	}
	return "changes " + fate.Cause + "; " + restarts
}

func groupByCause(fates []forecast.Fate) (groups [][]forecast.Fate) {
	slices.SortStableFunc(fates, func(a, b forecast.Fate) int { return cmp.Compare(a.Wave, b.Wave) })
	index := map[string]int{}
	for _, fate := range fates {
		i, known := index[describe(fate)]
		if !known {
			i, index[describe(fate)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], fate)
	}
	return groups
}

func names(fates []forecast.Fate, withNamespace bool) string {
	var all []string
	for _, fate := range fates {
		switch {
		case fate.Name != "" && withNamespace:
			all = append(all, fate.Namespace+"/"+fate.Name)
		case fate.Name != "":
			all = append(all, fate.Name)
		case fate.Node != "":
			all = append(all, "a pod on "+fate.Node)
		case len(fates) == 1:
			return "1 pod"
		default:
			return fmt.Sprintf("%d pods", len(fates))
		}
	}
	return terminal.Few(all, podsNamed)
}

// waveRows folds a run of equal waves into one row, and cuts a long list in the middle.
func waveRows(waves []forecast.Wave) (rows []terminal.Line) {
	var last int
	for first := 0; first < len(waves); first = last + 1 {
		for last = first; last+1 < len(waves) && waves[last+1] == waves[first]; {
			last++
		}
		label := fmt.Sprintf("wave %d", first+1)
		if last > first {
			label = fmt.Sprintf("waves %d-%d", first+1, last+1)
		}
		var acts []string
		for i, count := range []int{waves[first].Deleted, waves[first].Created, waves[first].InPlace} {
			if count > 0 {
				acts = append(acts, fmt.Sprintf("%d %s", count, []string{"deleted", "created", "in place"}[i]))
			}
		}
		rows = append(rows, terminal.Line{
			terminal.Plain.Text(label), terminal.Plain.Text(strings.Join(acts, ", ")), terminal.Faint.Text(fmt.Sprintf("%d available", waves[first].LowestAvailable)),
		})
	}
	const head, tail = 8, 2
	if len(rows) > head+tail+1 {
		rows = slices.Concat(rows[:head], []terminal.Line{{terminal.Faint.Text("...")}}, rows[len(rows)-tail:])
	}
	return rows
}
