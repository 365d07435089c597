package agent

import (
	"github.com/spf13/pflag"

	"refit.dev/refit/internal/agent/duty"
)

// RestartOptions configures how containers are stopped.
type RestartOptions struct {
	// HookHosts are the hosts, besides the pod itself, that a preStop hook may name.
	HookHosts []string
}

func (o *RestartOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&o.HookHosts, "prestop-hosts", o.HookHosts, "Names, addresses and CIDR ranges that an httpGet preStop hook may give as its host, besides the pod's own address; * is any.")
}

func restartDuty(*duty.Kit, Options) (duty.Run, error) { return nil, nil }

func metadataDuty(*duty.Kit, Options) (duty.Run, error) { return nil, nil }
