package node

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/journal"
)

func (m *Machine) checkRuntime(ctx context.Context, s *survey) {
	const c check = "runtime"
	endpoint, program := s.Settings.RuntimeEndpoint, m.layout.Containerd(m.layout.Executable(containerd))
	usual := endpoint == m.layout.RuntimeEndpoint
	s.ownRuntime = usual && m.journal.Has(journal.File, program)
	if s.ownRuntime && m.joined() {
		s.add(m.service(containerd, m.containerdLog()))
	}
	found, err := describeRuntime(ctx, endpoint)
	if err == nil {
		if release, err := version.ParseGeneric(found.version); err == nil && found.name == containerd && release.Major() < 2 {
			s.add(c.warn("containerd %s lacks the RuntimeConfig call, which Kubernetes is going to require", found.version).
				fix("Upgrade it to %s or later, or remove it and let the join install one.", DefaultContainerd))
		} else {
			s.add(c.ok("%s %s answers at %s", found.name, found.version, endpoint))
		}
		s.add(m.cniFolders(found))
		s.runtimeVersion = found.version
		if m.joined() && m.layout.Windows() {
			s.add(m.network()...)
		}
		return
	}
	state, _ := m.host.Service(containerd)
	foreign := state != host.Absent || files.Exists(program) || files.Exists(m.layout.Containerd("config.toml"))
	if m.joined() || !usual || foreign && !s.ownRuntime {
		s.add(c.fail("no runtime answers at %s: %v", endpoint, err).
			fix("Start containerd with its CRI plugin on. Before a join, you can also remove its service and %s.", m.layout.Containerd("")))
		return
	}
	s.ownRuntime, s.runtimeVersion = true, s.ContainerdVersion
	s.add(c.ok("none runs; the join installs containerd %s", s.ContainerdVersion),
		check("cni").ok("containerd will use %s and %s", m.layout.Path(cniBinDir), m.layout.Path(cniConfDir)))
}

// cniFolders compares a runtime's folders with those into which the CNIs' DaemonSets install.
func (m *Machine) cniFolders(found runtimeInfo) Finding {
	const c check = "cni"
	bin, conf := m.layout.Path(cniBinDir), m.layout.Path(cniConfDir)
	is := func(want string) func(string) bool {
		return func(path string) bool { return strings.EqualFold(filepath.Clean(path), want) }
	}
	if slices.ContainsFunc(found.cniBinDirs, is(bin)) && is(conf)(found.cniConfDir) {
		return c.ok("the runtime uses %s and %s", bin, conf)
	}
	finding := c.warn("the runtime looks for CNI plugins in %v and their configuration in %s", found.cniBinDirs, found.cniConfDir)
	if found.cniConfDir == "" {
		finding = c.warn("the runtime does not name its CNI folders")
	}
	return finding.fix("CNIs install into %s and %s: set those in the runtime's configuration.", bin, conf)
}

// network finds the CNI's configuration without its HNS network. The Node then is Ready, and no pod starts.
func (m *Machine) network() []Finding {
	const c check = "network"
	entries, _ := os.ReadDir(m.layout.Path(cniConfDir))
	for _, entry := range entries {
		var config struct {
			Name string `json:"name"`
		}
		text, err := files.ReadText(filepath.Join(m.layout.Path(cniConfDir), entry.Name()))
		if !slices.Contains([]string{".conf", ".conflist", ".json"}, filepath.Ext(entry.Name())) || err != nil || json.Unmarshal(text, &config) != nil {
			continue
		}
		switch present, err := m.host.HasNetwork(config.Name); {
		case err != nil:
			return []Finding{c.warn("%v", err).fix("Check that the service hns runs.")}
		case !present:
			return []Finding{c.warn("%s names the HNS network %s, which does not exist", entry.Name(), config.Name).
				fix("A reboot can lose it. If pods get no network, delete the CNI's pod on this node, which makes it again.")}
		}
		return []Finding{c.ok("the HNS network %s exists", config.Name)}
	}
	return nil
}
