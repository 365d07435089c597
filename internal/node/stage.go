package node

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/release"
)

func (m *Machine) staged(names ...string) string {
	return filepath.Join(m.layout.Staging(), filepath.Join(names...))
}

// emptyStage does not trust what a killed run left.
func (m *Machine) emptyStage(folder string) error {
	if err := os.RemoveAll(m.staged(folder)); err != nil {
		return err
	}
	return os.MkdirAll(m.staged(folder), 0o700)
}

func (m *Machine) hasPrograms(wanted *version.Version) bool {
	return m.journal.Node != nil && m.journal.Node.Version == wanted.String() &&
		!slices.ContainsFunc(programs, func(program string) bool { return !files.Exists(m.layout.Program(program)) })
}

// stagePrograms changes nothing outside the temporary folder.
func (m *Machine) stagePrograms(source release.Source, wanted *version.Version) step {
	origin := source.Kubernetes(kubelet, wanted.String(), m.layout)
	title := fmt.Sprintf("fetch and verify %s, and beside it %s", origin, strings.Join(programs[1:], " and "))
	return step{title, func() bool { return m.hasPrograms(wanted) }, func(ctx context.Context) error {
		if err := m.emptyStage(kubelet); err != nil {
			return err
		}
		for _, program := range programs {
			if err := source.Kubernetes(program, wanted.String(), m.layout).Fetch(ctx, m.staged(kubelet)); err != nil {
				return err
			}
		}
		// An offline folder's names say nothing of the version.
		said, err := m.host.Output(ctx, m.staged(kubelet, origin.Name), "--version")
		if said = strings.TrimSpace(said); err != nil {
			return fmt.Errorf("%s does not run on this machine: %w %s", origin.Name, err, said)
		}
		if _, found, _ := strings.Cut(said, "Kubernetes "); !sameVersion(found, wanted) {
			return fmt.Errorf("%s is %q, not v%s: supply that version, or name this one with --kubernetes-version", origin.Name, said, wanted)
		}
		return nil
	}}
}

func (m *Machine) installPrograms() error {
	for _, program := range programs {
		if err := (maker{Machine: m}).install(m.layout.Program(program), m.staged(kubelet, m.layout.Executable(program))); err != nil {
			return err
		}
	}
	return nil
}
