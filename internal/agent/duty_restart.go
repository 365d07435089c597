package agent

import (
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"

	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/metadata"
	"refit.dev/refit/internal/agent/recreate"
	"refit.dev/refit/internal/agent/stop"
	"refit.dev/refit/internal/features"
)

// RestartOptions configures how containers are stopped.
type RestartOptions struct {
	// HookHosts are the hosts, besides the pod itself, that a preStop hook may name.
	HookHosts []string
}

func (o *RestartOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.HookHosts, "prestop-hosts", o.HookHosts, "Names, addresses and CIDR ranges that a preStop hook may give as its host, besides the pod's own address; * is any.")
}

func restartDuty(kit *duty.Kit, options Options) (duty.Run, error) {
	hosts := stop.Hosts(options.Restart.HookHosts)
	if err := hosts.Check(); err != nil {
		return nil, fmt.Errorf("--prestop-hosts: %w", err)
	}
	if !kit.Gates.Enabled(features.KruiseDaemon) {
		return nil, nil
	}
	// Admission refuses requests for such a node, and the server would refuse the watch.
	if len(validation.IsValidLabelValue(kit.Node)) > 0 {
		kit.Logger.Info("Serving no ContainerRecreateRequests: the node's name is too long for their label")
		return nil, nil
	}
	return recreate.New(kit, hosts)
}

func metadataDuty(kit *duty.Kit, options Options) (duty.Run, error) {
	if !kit.Gates.Enabled(features.DaemonWatchingPod) {
		return nil, nil
	}
	return metadata.New(kit, options.Restart.HookHosts), nil
}
