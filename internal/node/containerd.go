package node

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/journal"
	"refit.dev/refit/internal/node/release"
)

const containerdConfig = `version = 3

[plugins.'io.containerd.cri.v1.runtime'.cni]
  bin_dirs = [%q]
  conf_dir = %q
`

func (m *Machine) containerdLog() string { return m.layout.ContainerdData("containerd.log") }

// enableFeatures takes all at once, so that one reboot serves them.
func (m *Machine) enableFeatures(ctx context.Context, names []string, facts host.Facts) step {
	// DISM can call a feature enabled before the reboot that it asked for.
	rebootDue := m.journal.AwaitsReboot && facts.RebootPending
	lacks := func(name string) bool {
		state, err := m.host.Feature(ctx, name)
		return err != nil || state != host.Enabled
	}
	done := func() bool { return !rebootDue && !slices.ContainsFunc(names, lacks) }
	return step{"enable the Windows features: " + strings.Join(names, ", "), done, func(ctx context.Context) error {
		m.journal.AwaitsReboot = true
		if err := m.journal.Save(); err != nil {
			return err
		}
		for _, name := range names {
			due, err := m.enableFeature(ctx, name)
			if err != nil {
				return err
			}
			rebootDue = rebootDue || due
		}
		if rebootDue {
			return ErrRebootDue
		}
		m.journal.AwaitsReboot = false
		return m.journal.Save()
	}}
}

func (m *Machine) enableFeature(ctx context.Context, name string) (rebootDue bool, err error) {
	state, err := m.host.Feature(ctx, name)
	if err != nil || state != host.Disabled {
		return state == host.Pending, err
	}
	if err := (maker{m, true}).record(journal.Feature, name); err != nil {
		return false, err
	}
	return m.host.SetFeature(ctx, name, true)
}

// containerdSteps returns the download apart, since it comes before any change.
func (m *Machine) containerdSteps(s *survey) (stage step, install []step) {
	mk, archive := maker{m, true}, s.Source.Containerd(s.ContainerdVersion, m.layout)
	name, config := m.layout.Executable(containerd), m.layout.Containerd("config.toml")
	installed := func() bool { return m.journal.Containerd != "" && files.Exists(m.layout.Containerd(name)) }
	var unpacked []string

	stage = step{"fetch and verify " + archive.String(), installed, func(ctx context.Context) (err error) {
		if err := m.emptyStage(containerd); err != nil {
			return err
		}
		if err := archive.Fetch(ctx, m.staged()); err != nil {
			return err
		}
		if unpacked, err = release.Unpack(m.staged(archive.Name), m.staged(containerd)); err == nil && !slices.Contains(unpacked, name) {
			return fmt.Errorf("it holds no bin/%s; use an archive as containerd publishes it", name)
		}
		return err
	}}
	copyPrograms := step{"install containerd in " + m.layout.Containerd(""), installed, func(context.Context) error {
		// This entry is what marks the runtime as Refit's, so it comes first.
		if err := mk.claim(m.layout.Containerd(name)); err != nil {
			return err
		}
		for _, file := range unpacked {
			if err := mk.install(m.layout.Containerd(file), m.staged(containerd, file)); err != nil {
				return err
			}
		}
		m.journal.Containerd = s.ContainerdVersion
		return m.journal.Save()
	}}
	configure := mk.write(config, fmt.Appendf(nil, containerdConfig, m.layout.Path(cniBinDir), m.layout.Path(cniConfDir)), 0o644)
	// Users add their registries to it.
	configure.done = func() bool { return files.Exists(config) }
	answers := func(ctx context.Context) error {
		_, err := describeRuntime(ctx, s.Settings.RuntimeEndpoint)
		return err
	}
	return stage, []step{
		copyPrograms,
		mk.dataFolders(m.layout.ContainerdData("")),
		mk.protect(m.layout.Path(cniBinDir), m.layout.Path(cniConfDir)),
		configure,
		mk.register(host.Service{Name: containerd, Description: "Container runtime", Command: []string{
			m.layout.Containerd(name), "--run-service", "--config", config, "--log-file", m.containerdLog(),
		}}),
		{"start containerd", func() bool { return answers(context.Background()) == nil }, func(ctx context.Context) error {
			return m.start(ctx, launch{service: containerd, log: m.containerdLog(), timeout: s.Timeout, ready: answers})
		}},
	}
}
