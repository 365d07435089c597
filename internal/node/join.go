package node

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/refit/internal/node/files"
	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/journal"
	"refit.dev/refit/internal/node/readiness"
)

const socketAnnotation = "kubeadm.alpha.kubernetes.io/cri-socket"

// Join makes the machine a node, or finishes an earlier attempt. After a dry run the state is empty.
func (m *Machine) Join(ctx context.Context, o Options) (readiness.State, error) {
	if err := o.Discovery.Validate(); err != nil {
		return readiness.State{}, err
	}
	end, err := m.begin(o.DryRun)
	if err != nil {
		return readiness.State{}, err
	}
	defer end()
	s, err := m.survey(ctx, o)
	if err != nil {
		return readiness.State{}, err
	}
	for _, finding := range s.findings {
		if finding.Level == Warning && finding.Check != "node" {
			m.tell(Note, fmt.Sprintf("%s: %s. %s", finding.Check, finding.Detail, finding.Remedy))
		}
	}
	if err := (Report{Findings: s.findings}).Err(); err != nil {
		return readiness.State{}, err
	}
	if m.joined() {
		m.tell(Already, "join "+m.journal.Node.Server)
		return s.state, nil
	}
	if len(s.config.Dropped) > 0 {
		m.tell(Note, "left out of the kubelet's configuration, as they are for Linux: "+strings.Join(s.config.Dropped, ", "))
	}
	steps, err := m.joinSteps(ctx, s)
	if err == nil {
		err = m.run(ctx, o.DryRun, steps...)
	}
	if err != nil || o.DryRun {
		return readiness.State{}, err
	}
	own, err := m.credential()
	if err != nil {
		return readiness.State{}, err
	}
	return stateOf(ctx, own.api, s.Settings.Name)
}

func (m *Machine) joinSteps(ctx context.Context, s *survey) ([]step, error) {
	bootstrap, err := clientcmd.Write(s.trust.Kubeconfig())
	if err != nil {
		return nil, err
	}
	downloads := []step{m.stagePrograms(s.Source, s.version)}
	machine := []step{m.enrol(s), m.enableFeatures(ctx, s.features(), s.facts)}
	if s.ownRuntime {
		stage, install := m.containerdSteps(s)
		downloads, machine = append(downloads, stage), append(machine, install...)
	}
	return slices.Concat(downloads, machine, m.kubeletSteps(ctx, s), m.bootstrapSteps(s, bootstrap)), nil
}

// enrol is the first change.
func (m *Machine) enrol(s *survey) step {
	done := func() bool { return m.journal.Node != nil && sameSettings(m.journal.Node.Settings, s.Settings) }
	return step{"begin the journal " + m.layout.Journal(), done, func(context.Context) error {
		if m.journal.Node == nil {
			m.journal.Node = &journal.Membership{Server: s.trust.Server, CAPins: s.trust.Pins}
		}
		m.journal.Node.Settings = s.Settings
		return m.journal.Save()
	}}
}

func (m *Machine) kubeletSteps(ctx context.Context, s *survey) []step {
	mk, at := maker{Machine: m}, m.layout.Path
	return []step{
		mk.dataFolders(at(kubeletDir), at(certDir), at(logDir), at("/var/log/pods"), at("/var/log/containers")),
		mk.protect(m.layout.Programs, at(kubernetesDir), at(path.Dir(caFile)), at(certDir)),
		// The kubelet would make the second itself, unknown to the journal.
		mk.folders(at(manifestsDir), at("/usr/libexec/kubernetes/kubelet-plugins/volume/exec")),
		{fmt.Sprintf("install Kubernetes v%s in %s", s.version, m.layout.Programs), func() bool { return m.hasPrograms(s.version) }, func(ctx context.Context) error {
			m.journal.Node.Version = ""
			if err := m.journal.Save(); err != nil {
				return err
			}
			if err := m.host.StopService(ctx, kubelet); err != nil {
				return err
			}
			if err := m.installPrograms(); err != nil {
				return err
			}
			m.journal.Node.Version = s.version.String()
			return m.journal.Save()
		}},
		mk.write(at(caFile), s.trust.CA, 0o644),
		mk.write(at(configFile), s.config.YAML, 0o644),
		// These two are for kubeadm. The service has its flags itself.
		mk.write(at(instanceFile), fmt.Appendf(nil, "containerRuntimeEndpoint: %q\n", s.Settings.RuntimeEndpoint), 0o644),
		mk.write(at(flagsFile), fmt.Appendf(nil, "KUBELET_KUBEADM_ARGS=%q\n", strings.Join(s.Settings.Flags(), " ")), 0o644),
		m.openPort(ctx, s.config.Port),
	}
}

func (m *Machine) openPort(ctx context.Context, port int) step {
	rule := fmt.Sprintf("refit-kubelet-%d", port)
	open := func() bool {
		present, _ := m.host.HasFirewallRule(ctx, rule)
		return present
	}
	return step{fmt.Sprintf("open TCP port %d with the firewall rule %s", port, rule), open, func(ctx context.Context) error {
		if err := (maker{Machine: m}).record(journal.FirewallRule, rule); err != nil {
			return err
		}
		return m.host.AddFirewallRule(ctx, rule, port)
	}}
}

func (m *Machine) bootstrapSteps(s *survey, bootstrap []byte) []step {
	mk, at := maker{Machine: m}, m.layout.Path
	service := m.kubeletService(s.Settings, s.version)
	if s.ownRuntime {
		service.DependsOn = []string{containerd}
	}
	token := s.trust.User.Token
	steps := []step{
		mk.write(at(bootstrapFile), bootstrap, 0o600),
		mk.register(service),
		{title: "start the kubelet, and wait for its certificate and its Node", act: func(ctx context.Context) error {
			if err := mk.claim(at(kubeconfigFile)); err != nil {
				return err
			}
			// That of an earlier run has the earlier token and configuration.
			if state, _ := m.host.Service(kubelet); state == host.Running {
				if err := m.host.StopService(ctx, kubelet); err != nil {
					return err
				}
			}
			return m.startKubelet(ctx, s.config, s.version, s.Install, token[strings.LastIndex(token, ".")+1:])
		}},
	}
	if s.cluster.WantsSocketAnnotation {
		steps = append(steps, step{title: "annotate the Node with " + socketAnnotation, act: func(ctx context.Context) error {
			own, err := m.credential()
			if err != nil {
				return err
			}
			patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, socketAnnotation, s.Settings.RuntimeEndpoint)
			_, err = own.api.Nodes().Patch(ctx, s.Settings.Name, types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		}})
	}
	return append(steps, step{title: "remove " + at(bootstrapFile), act: func(context.Context) error {
		if err := files.Remove(at(bootstrapFile)); err != nil {
			return err
		}
		m.journal.Node.Joined, m.journal.AwaitsReboot = true, false
		return m.journal.Save()
	}})
}
