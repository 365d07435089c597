package demo

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/cli/terminal"
)

// view shows one CloneSet changing: as a table that is redrawn, or else as a
// line for each change.
type view struct {
	screen   *terminal.Screen
	newImage string
	// What the lines have told so far.
	pods   map[string]podFacts
	reason string
}

func newView(screen *terminal.Screen, r release) *view {
	return &view{screen: screen, newImage: r.newImage}
}

func (v *view) show(now snapshot) {
	if v.screen.Live() {
		v.screen.Redraw(v.frame(now))
	} else {
		v.printChanges(now)
	}
}

func (v *view) frame(now snapshot) []terminal.Line {
	rows := []terminal.Line{header("POD", "NODE", "IP", "STATE", "RESTARTS", "IMAGE")}
	for _, pod := range now.pods {
		stateTone, imageTone := terminal.Busy, terminal.Plain
		if pod.state == stateReady {
			stateTone = terminal.Plain
		}
		if pod.image == v.newImage {
			imageTone = terminal.Good
		}
		rows = append(rows, terminal.Line{
			terminal.Plain.Text(pod.name), terminal.Plain.Text(orDash(pod.node)), terminal.Plain.Text(orDash(pod.ip)),
			stateTone.Text(pod.state), terminal.Plain.Text(strconv.Itoa(int(pod.restarts))), imageTone.Text(pod.image),
		})
	}
	_, why := waiting(now)
	// Above the table, where a short window cannot cut them off.
	summary := []terminal.Line{{terminal.Plain.Text("  " + now.counts())}, {terminal.Busy.Text("  " + why)}}
	return append(summary, terminal.Table(rows)...)
}

func (v *view) printChanges(now snapshot) {
	gone := v.pods
	v.pods = map[string]podFacts{}
	for _, pod := range now.pods {
		if gone[pod.name] != pod {
			v.screen.Say(terminal.Plain, "  %s  %s  %s  %s  restarts=%d  %s", pod.name, orDash(pod.node), orDash(pod.ip), pod.image, pod.restarts, pod.state)
		}
		v.pods[pod.name] = pod
		delete(gone, pod.name)
	}
	for _, name := range slices.Sorted(maps.Keys(gone)) {
		v.screen.Say(terminal.Plain, "  %s  deleted", name)
	}
	reason, text := waiting(now)
	if reason != "" && reason != v.reason {
		v.screen.Say(terminal.Busy, "  %s", text)
	}
	v.reason = reason
}

// conclude ends a step. A live frame already shows the counts.
func (v *view) conclude(now snapshot) {
	v.reason = ""
	if !v.screen.Live() {
		v.screen.Say(terminal.Plain, "  %s", now.counts())
	}
}

func waiting(now snapshot) (reason, text string) {
	for _, condition := range now.set.Status.Conditions {
		if condition.Type == pub.WorkloadWaiting && condition.Status == corev1.ConditionTrue {
			return condition.Reason, describe(condition)
		}
	}
	return "", ""
}

func header(titles ...string) terminal.Line {
	var line terminal.Line
	for _, title := range titles {
		line = append(line, terminal.Faint.Text(title))
	}
	return line
}

func orDash(text string) string { return cmp.Or(text, "-") }
