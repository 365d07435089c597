package nodecmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/cli/terminal"
)

const (
	coresPerRow = 16
	// holderMarks leave out r, which stands for a reserved CPU. Further holders are all #.
	holderMarks = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqstuvwxyz0123456789#"
)

// drawing gives each CPU the mark of its holder.
type drawing struct {
	marks  map[int]terminal.Span
	faults []error
}

func (d *drawing) parse(list string) cpus.Set {
	set, err := cpus.Parse(list)
	d.faults = append(d.faults, err)
	return set
}

func (d *drawing) mark(list string, mark terminal.Span) {
	for id := range d.parse(list).All() {
		d.marks[id] = mark
	}
}

// DrawTopology shows each core as a word, with one letter for each of its CPUs.
func DrawTopology(node *v1alpha1.NodeTopology) ([]terminal.Line, error) {
	status, d := node.Status, drawing{marks: map[int]terminal.Span{}}
	lines := []terminal.Line{{terminal.Strong.Text("This machine has CPUs " + status.CPUs)}}
	if node.Name != "" {
		lines = []terminal.Line{{terminal.Strong.Text(fmt.Sprintf("Node %s: policy %s, mode %s", node.Name, cmp.Or(node.Spec.PolicyName, "none"), status.Mode))}}
	}
	if status.Message != "" {
		lines = append(lines, terminal.Line{terminal.Busy.Text(status.Message)})
	}
	d.mark(status.CPUs, terminal.Faint.Text("."))
	d.mark(status.Reserved, terminal.Busy.Text("r"))
	legend := d.legend(status)
	for _, numa := range status.NUMANodes {
		lines = append(lines, nil, terminal.Line{terminal.Plain.Text(d.heading(numa, status.Sockets))})
		lines = append(lines, d.cores(numa)...)
	}
	if len(legend) > 0 {
		lines = append(append(lines, nil), terminal.Table(legend)...)
	}
	return lines, errors.Join(d.faults...)
}

func (d *drawing) legend(status v1alpha1.NodeTopologyStatus) (rows []terminal.Line) {
	plain := terminal.Plain.Text
	if status.Shared != "" {
		rows = append(rows, terminal.Line{terminal.Faint.Text("."), plain("shared pool"), plain(status.Shared)})
	}
	if status.Reserved != "" {
		rows = append(rows, terminal.Line{terminal.Busy.Text("r"), plain("reserved"), plain(status.Reserved)})
	}
	holders := 0
	for _, c := range status.Containers {
		tone, verdict, mark := terminal.Good, c.Reason, terminal.Span{}
		if c.Reason != v1alpha1.ReasonPinned {
			tone, verdict = terminal.Bad, strings.TrimSuffix(fmt.Sprintf("%s, observed %s: %s", c.Reason, cmp.Or(c.Observed, "nothing"), c.Message), ": ")
		}
		if c.Exclusive {
			mark = tone.Text(string(holderMarks[min(holders, len(holderMarks)-1)]))
			d.mark(c.Wanted, mark)
			holders++
		}
		rows = append(rows, terminal.Line{mark, plain(c.Namespace + "/" + c.Pod + "/" + c.Name), plain(c.Wanted), tone.Text(verdict)})
	}
	return rows
}

func (d *drawing) heading(numa v1alpha1.NUMANode, sockets []string) string {
	parts, own := []string{fmt.Sprintf("NUMA node %d: CPUs %s", numa.ID, numa.CPUs)}, d.parse(numa.CPUs)
	for i, socket := range sockets {
		if d.parse(socket).Meets(own) {
			parts = append(parts, fmt.Sprintf("socket %d", i))
		}
	}
	for group, mask := range own {
		if mask != 0 {
			parts = append(parts, fmt.Sprintf("group %d", group))
		}
	}
	if numa.MemoryBytes > 0 {
		parts = append(parts, fmt.Sprintf("%.1f GiB", float64(numa.MemoryBytes)/(1<<30)))
	}
	return strings.Join(parts, ", ")
}

func (d *drawing) cores(numa v1alpha1.NUMANode) (lines []terminal.Line) {
	for row := range slices.Chunk(numa.Cores, coresPerRow) {
		line := terminal.Line{terminal.Plain.Text(" ")}
		var all cpus.Set
		for _, core := range row {
			line = append(line, terminal.Plain.Text(" "))
			for id := range d.parse(core).All() {
				line = append(line, d.marks[id])
				all.Add(id)
			}
		}
		lines = append(lines, append(line, terminal.Faint.Text("   "+all.String())))
	}
	return lines
}
