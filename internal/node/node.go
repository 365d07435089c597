// Package node checks, joins, upgrades and resets a Windows node of a kubeadm cluster.
package node

import (
	"errors"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/journal"
)

// kubeadm's layout, as paths on the system drive.
const (
	kubernetesDir  = "/etc/kubernetes"
	manifestsDir   = kubernetesDir + "/manifests"
	caFile         = kubernetesDir + "/pki/ca.crt"
	bootstrapFile  = kubernetesDir + "/bootstrap-kubelet.conf"
	kubeconfigFile = kubernetesDir + "/kubelet.conf"
	kubeletDir     = "/var/lib/kubelet"
	certDir        = kubeletDir + "/pki"
	configFile     = kubeletDir + "/config.yaml"
	instanceFile   = kubeletDir + "/instance-config.yaml"
	flagsFile      = kubeletDir + "/kubeadm-flags.env"
	logDir         = "/var/log/kubelet"
	logFile        = logDir + "/kubelet.log"
	cniBinDir      = "/opt/cni/bin"
	cniConfDir     = "/etc/cni/net.d"
)

const (
	kubelet    = "kubelet"
	logRunner  = "kube-log-runner"
	containerd = "containerd"
)

// programs have the kubelet's version. The chart's DaemonSet runs this kube-proxy, which so follows the node.
var programs = []string{kubelet, logRunner, "kube-proxy"}

// ErrRebootDue ends a join that the same command finishes after a reboot.
var ErrRebootDue = errors.New("Windows must restart to finish changing its features: run Restart-Computer, then this command again") //nolint:staticcheck // A name.

// Outcome says what becomes of a step.
type Outcome string

// The outcomes. A note is no step.
const (
	Doing   Outcome = "doing"
	Already Outcome = "already"
	Planned Outcome = "would"
	Note    Outcome = "note"
)

// Machine is a node, or one to be. It serves one command.
type Machine struct {
	host    host.Host
	layout  host.Layout
	journal *journal.Journal
	tell    func(Outcome, string)
}

// New returns a machine whose commands tell of each step before they take it.
func New(h host.Host, tell func(Outcome, string)) *Machine {
	return &Machine{host: h, layout: h.Layout(), tell: tell}
}

// begin reads the journal, under the lock unless this is a dry run.
func (m *Machine) begin(dryRun bool) (end func(), err error) {
	end = func() {}
	if !dryRun {
		facts, err := m.host.Facts()
		if err != nil {
			return nil, err
		}
		if err := (Report{Findings: []Finding{elevation(facts)}}).Err(); err != nil {
			return nil, err
		}
		unlock, err := m.host.Lock()
		if err != nil {
			return nil, err
		}
		end = func() {
			_ = os.RemoveAll(m.layout.Staging())
			unlock()
		}
	}
	if m.journal, err = journal.Open(m.layout.Journal()); err != nil {
		end()
		return nil, err
	}
	return end, nil
}

func (m *Machine) joined() bool { return m.journal.Node != nil && m.journal.Node.Joined }

// numbers drops what a vendor adds to a version.
func numbers(v *version.Version) *version.Version {
	return version.MustParseSemantic(fmt.Sprintf("%d.%d.%d", v.Major(), v.Minor(), v.Patch()))
}

func sameVersion(text string, want *version.Version) bool {
	found, err := version.ParseGeneric(text)
	return err == nil && numbers(found).EqualTo(numbers(want))
}

// parseVersion returns nil for an empty flag.
func parseVersion(flag, text string) (parsed *version.Version, err error) {
	if text != "" {
		if parsed, err = version.ParseSemantic(text); err != nil {
			return nil, fmt.Errorf("%s is %q: give three numbers, such as 1.2.3", flag, text)
		}
	}
	return parsed, nil
}
