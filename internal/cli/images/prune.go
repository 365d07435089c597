package images

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/image/safety"
)

// Prune removes the named images, or all that nothing holds. After a question it removes only what it showed.
func (s *Session) Prune(ctx context.Context, names []string, dryRun, yes bool) error {
	if s.Emit != nil && !dryRun && !yes {
		return errors.New("-o json and -o yaml cannot ask: add --dry-run or --yes")
	}
	entries := []string{v1alpha1.EveryImage}
	if len(names) > 0 {
		entries = nil
	}
	for _, name := range names {
		entry, err := entryOf(name)
		if err != nil {
			return err
		}
		entries = append(entries, entry)
	}
	preview := dryRun || !yes
	report, err := s.ask(ctx, "Pruning", func(string) *v1alpha1.NodeCleanupSpec {
		return &v1alpha1.NodeCleanupSpec{Images: entries, DryRun: preview}
	})
	if err != nil {
		return err
	}
	report.DryRun = preview
	faults := s.printPruned(report, entries)
	shown := map[string][]string{}
	for _, node := range report.Nodes {
		for _, image := range node.Images {
			if image.Removed {
				shown[node.Node] = append(shown[node.Node], image.ID)
			}
		}
	}
	if dryRun || yes || len(shown) == 0 {
		return faults
	}
	if !terminal.Confirm(ctx, s.In, s.Progress, "Remove them?") {
		return errors.Join(errors.New("nothing was removed; answer y, or give --yes"), faults)
	}
	report, err = s.ask(ctx, "Removing", func(node string) *v1alpha1.NodeCleanupSpec {
		if len(shown[node]) == 0 {
			return nil
		}
		return &v1alpha1.NodeCleanupSpec{Images: shown[node]}
	})
	if err != nil {
		return err
	}
	entries = nil
	for _, ids := range shown {
		entries = append(entries, ids...)
	}
	return errors.Join(faults, s.printPruned(report, entries))
}

var (
	digestPattern = regexp.MustCompile(`^[a-z0-9]+:[0-9a-f]+$`)
	bareIDPattern = regexp.MustCompile(`^[0-9a-f]{12,64}$`)
)

// entryOf spells a name as runtimes list it.
func entryOf(name string) (string, error) {
	switch _, digest, pinned := strings.Cut(name, "@"); {
	case pinned && !digestPattern.MatchString(digest):
		return "", fmt.Errorf("%q has no digest after its @; give one such as sha256:..., or a tag", name)
	case pinned:
		return digest, nil
	case bareIDPattern.MatchString(name) && len(name) < 64:
		return "", fmt.Errorf("%q is a shortened ID; refit images list -o json has the whole one", name)
	case bareIDPattern.MatchString(name):
		return "sha256:" + name, nil
	case name == v1alpha1.EveryImage || strings.HasPrefix(name, "sha256:"):
		return name, nil
	}
	return safety.FullName(name), nil
}

func (s *Session) printPruned(report Report, entries []string) error {
	if s.Emit != nil {
		return cmp.Or(s.Emit(report), report.faults())
	}
	named := map[string]bool{}
	for _, entry := range entries {
		named[entry] = true
	}
	s.table(report, "OUTCOME", func(image v1alpha1.ImageOutcome) bool {
		return image.Removed || image.Reason == v1alpha1.KeptRefused || slices.ContainsFunc(safety.Identifiers(image.LocalImage), func(id string) bool { return named[id] })
	})
	var removed, kept int32
	var freed int64
	for _, node := range report.Nodes {
		removed, kept, freed = removed+node.Removed, kept+node.Kept, freed+node.FreedBytes
	}
	verb := "Removed"
	if report.DryRun {
		verb = "Would remove"
	}
	s.screen.Say(terminal.Strong, "%s %d of %d images, up to %s.", verb, removed, removed+kept, size(freed))
	return report.faults()
}
