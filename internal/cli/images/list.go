package images

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/cli/terminal"
)

const namedNodes = 3

// List prints the images that contain any of the texts, or all.
func (s *Session) List(ctx context.Context, texts []string) error {
	report, err := s.ask(ctx, "Listing", func(string) *v1alpha1.NodeCleanupSpec { return &v1alpha1.NodeCleanupSpec{DryRun: true} })
	if err != nil {
		return err
	}
	for i := range report.Nodes {
		node := &report.Nodes[i]
		if node.Phase == v1alpha1.CleanupSucceeded {
			node.Message = ""
		}
		node.Images = slices.DeleteFunc(node.Images, func(image v1alpha1.ImageOutcome) bool {
			all := strings.Join(slices.Concat(image.Names, image.Digests, []string{image.ID}), " ")
			return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(all, text) })
		})
	}
	if s.Emit != nil {
		return cmp.Or(s.Emit(report), report.faults())
	}
	if !s.table(report, "HELD BY", func(v1alpha1.ImageOutcome) bool { return true }) {
		s.screen.Say(terminal.Faint, "No images found.")
	}
	return report.faults()
}

// table has a row for each image and outcome, and says whether there is any.
func (s *Session) table(report Report, lastColumn string, shown func(v1alpha1.ImageOutcome) bool) bool {
	type row struct{ name, id, size, outcome string }
	nodes, details := map[row][]string{}, map[row]string{}
	var notes []string
	for _, node := range report.Nodes {
		for _, image := range node.Images {
			if shown(image) {
				id := image.ID[strings.IndexByte(image.ID, ':')+1:]
				key := row{nameOf(image.LocalImage), id[:min(len(id), 12)], size(image.SizeBytes), outcomeOf(image, report.DryRun)}
				nodes[key], details[key] = append(nodes[key], node.Node), cmp.Or(details[key], image.Detail)
			}
		}
		if node.Phase == v1alpha1.CleanupSkipped {
			notes = append(notes, fmt.Sprintf("Skipped node %s: %s", node.Node, node.Message))
		}
		if node.Omitted > 0 {
			notes = append(notes, fmt.Sprintf("Node %s has %d more images than a report holds.", node.Node, node.Omitted))
		}
	}
	lines := []terminal.Line{nil}
	for _, heading := range []string{"IMAGE", "ID", "SIZE", "NODES", lastColumn} {
		lines[0] = append(lines[0], terminal.Strong.Text(heading))
	}
	for _, key := range slices.SortedFunc(maps.Keys(nodes), func(a, b row) int {
		return slices.Compare([]string{a.name, a.id, a.outcome, a.size}, []string{b.name, b.id, b.outcome, b.size})
	}) {
		where := strings.Join(nodes[key][:min(len(nodes[key]), namedNodes)], ",")
		if more := len(nodes[key]) - namedNodes; more > 0 {
			where += fmt.Sprintf(" +%d", more)
		}
		if details[key] != "" {
			key.outcome += " (" + details[key] + ")"
		}
		text := terminal.Plain.Text
		lines = append(lines, terminal.Line{text(key.name), terminal.Faint.Text(key.id), text(key.size), text(where), text(key.outcome)})
	}
	if len(nodes) > 0 {
		s.screen.Print(terminal.Table(lines)...)
	}
	for _, note := range notes {
		s.screen.Say(terminal.Busy, "%s", note)
	}
	return len(nodes) > 0
}

func nameOf(image v1alpha1.LocalImage) string {
	if len(image.Names) == 0 && len(image.Digests) > 0 {
		return image.Digests[0]
	}
	return cmp.Or(strings.Join(image.Names, ","), "<none>")
}

func outcomeOf(image v1alpha1.ImageOutcome, dryRun bool) string {
	switch {
	case image.Removed && dryRun:
		return "would be removed"
	case image.Removed:
		return "removed"
	case image.Reason == v1alpha1.KeptNotRequested:
		return "nothing"
	default:
		return string(image.Reason)
	}
}
