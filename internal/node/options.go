package node

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/node/discovery"
	"refit.dev/refit/internal/node/kubeletconfig"
	"refit.dev/refit/internal/node/release"
)

// DefaultContainerd is the first release that passes the kubelet's CPU affinity on to Windows containers.
const DefaultContainerd = "2.3.3"

// Install is what join and upgrade have in common.
type Install struct {
	// Version is the kubelet's; the API server's if empty.
	Version string
	Source  release.Source
	// Timeout bounds each wait for a service, and a drain.
	Timeout time.Duration
	// MinReady is how long a kubelet must stay ready. It answers healthz before all its parts have started.
	MinReady time.Duration
	DryRun   bool
}

func (i Install) validate() (*version.Version, error) {
	if i.Timeout <= 0 {
		return nil, fmt.Errorf("--timeout is %s: give a positive duration, such as 5m", i.Timeout)
	}
	wanted, err := parseVersion("--kubernetes-version", i.Version)
	return wanted, errors.Join(err, i.Source.Validate())
}

// Options describe a join, to make it or to check for it.
type Options struct {
	Install
	Discovery         discovery.Options
	Settings          kubeletconfig.Settings
	ContainerdVersion string
	HyperV            bool
}

func (o Options) features() []string {
	if o.HyperV {
		return []string{"Containers", "Microsoft-Hyper-V"}
	}
	return []string{"Containers"}
}

// validate returns the kubelet's version, if one is named.
func (o *Options) validate() (*version.Version, error) {
	wanted, err := o.Install.validate()
	faults := []error{err, o.Settings.Validate()}
	if o.Discovery.Given() {
		faults = append(faults, o.Discovery.Validate())
	}
	if runtime, err := version.ParseSemantic(o.ContainerdVersion); err != nil || runtime.LessThan(version.MustParseSemantic(DefaultContainerd)) {
		faults = append(faults, fmt.Errorf("--containerd-version is %q: give %s or later", o.ContainerdVersion, DefaultContainerd))
	} else {
		o.ContainerdVersion = runtime.String()
	}
	if o.Settings.RuntimeEndpoint != "" {
		var pipe cri.Pipe
		if err := pipe.Set(o.Settings.RuntimeEndpoint); err != nil {
			faults = append(faults, fmt.Errorf("--cri-socket: %w", err))
		} else {
			// However it was spelled, the kubelet and kubeadm get their usual form.
			o.Settings.RuntimeEndpoint = "npipe:////" + pipe.String()[len("npipe://"):]
		}
	}
	return wanted, errors.Join(faults...)
}
