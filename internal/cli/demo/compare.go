package demo

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/internal/cli/terminal"
)

const shortUID = 8

// comparison says what became of each pod. Pods are matched by UID, because a
// replacement can bear its predecessor's name.
type comparison struct {
	rows                          []terminal.Line
	kept, moved, deleted, created int
}

func compare(before, after []podFacts) comparison {
	var c comparison
	unmatched := map[types.UID]podFacts{}
	for _, pod := range after {
		unmatched[pod.uid] = pod
	}
	for _, old := range before {
		now, survived := unmatched[old.uid]
		delete(unmatched, old.uid)
		switch {
		case !survived:
			c.deleted++
			c.add(old, old, terminal.Busy.Text("deleted"))
		case now.node != old.node || now.ip != old.ip:
			c.moved++
			c.add(old, now, terminal.Bad.Text("changed"))
		default:
			c.kept++
			c.add(old, now, terminal.Good.Text("same"))
		}
	}
	for _, pod := range after {
		if _, isNew := unmatched[pod.uid]; isNew {
			c.created++
			c.add(pod, pod, terminal.Busy.Text("new"))
		}
	}
	return c
}

func (c *comparison) add(old, now podFacts, verdict terminal.Span) {
	c.rows = append(c.rows, terminal.Line{
		terminal.Plain.Text(now.name), terminal.Plain.Text(fmt.Sprintf("%.*s", shortUID, now.uid)),
		change(old.node, now.node), change(old.ip, now.ip), verdict, change(old.image, now.image),
	})
}

func change(old, now string) terminal.Span {
	if old == now {
		return terminal.Plain.Text(orDash(now))
	}
	return terminal.Plain.Text(orDash(old) + " -> " + orDash(now))
}

func (c comparison) allKept() bool { return c.moved+c.deleted+c.created == 0 }

func (c comparison) lines() []terminal.Line {
	summary := fmt.Sprintf("%d of %d pods kept their UID, node and IP.", c.kept, c.kept+c.moved+c.deleted)
	if c.deleted+c.created > 0 {
		summary += fmt.Sprintf(" Deleted: %d. New: %d.", c.deleted, c.created)
	}
	tone := terminal.Busy
	if c.allKept() {
		tone = terminal.Good
	}
	table := terminal.Table(append([]terminal.Line{header("POD", "UID", "NODE", "IP", "RESULT", "IMAGE")}, c.rows...))
	return append(table, terminal.Line{tone.Text("  " + summary)})
}
