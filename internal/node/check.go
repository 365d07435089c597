package node

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	processors "refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/kubeletconfig"
	"refit.dev/refit/internal/node/readiness"
)

// survey is what the checks found. Without a failure it holds all that a join needs.
type survey struct {
	Options
	findings []Finding
	facts    host.Facts
	trust    discovery.Trust
	cluster  discovery.Cluster
	version  *version.Version
	config   kubeletconfig.Config
	// ownRuntime is true if containerd is Refit's to install and start.
	ownRuntime     bool
	runtimeVersion string
	// state is known after a join.
	state readiness.State
}

func (s *survey) add(findings ...Finding) { s.findings = append(s.findings, findings...) }

// Check changes nothing. Before a join, it checks the cluster only if the options name one.
func (m *Machine) Check(ctx context.Context, o Options) (Report, error) {
	if _, err := m.begin(true); err != nil {
		return Report{}, err
	}
	s, err := m.survey(ctx, o)
	if err != nil {
		return Report{}, err
	}
	report := Report{Joined: m.joined(), Findings: s.findings}
	report.Passed = report.Err() == nil
	return report, nil
}

func (m *Machine) survey(ctx context.Context, o Options) (*survey, error) {
	wanted, err := o.validate()
	if err != nil {
		return nil, err
	}
	s := &survey{Options: o, version: wanted}
	if s.facts, err = m.host.Facts(); err != nil {
		return nil, err
	}
	name, endpoint := s.facts.Hostname, m.layout.RuntimeEndpoint
	if member := m.journal.Node; member != nil {
		name, endpoint = member.Settings.Name, member.Settings.RuntimeEndpoint
	}
	s.Settings.Name = strings.ToLower(strings.TrimSpace(cmp.Or(s.Settings.Name, name)))
	s.Settings.RuntimeEndpoint = cmp.Or(s.Settings.RuntimeEndpoint, endpoint)
	// Until the cluster is read, this shows faults of the patches and the ports that they name.
	if s.config, err = kubeletconfig.Render([]byte("kind: KubeletConfiguration"), s.Settings, m.layout); err != nil {
		return nil, err
	}

	s.add(elevation(s.facts))
	if m.layout.Windows() {
		s.add(system(s.facts))
	}
	if !s.facts.Elevated {
		return s, nil // Services and features cannot even be read.
	}
	s.add(m.features(ctx, s), reboot(s.facts), disk(s.facts, m.layout.Root))
	m.checkRuntime(ctx, s)
	if m.joined() {
		m.checkMember(ctx, s)
	} else {
		s.add(address(s.facts, s.Settings.IPs), m.leftovers())
		m.checkCluster(ctx, s)
		s.add(m.ports(s.config))
	}
	s.add(kubeletAffinity(s, processors.Local())...)
	return s, context.Cause(ctx)
}
