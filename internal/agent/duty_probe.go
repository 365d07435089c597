package agent

import (
	"github.com/spf13/pflag"

	"refit.dev/refit/internal/agent/duty"
)

// ProbeOptions configures custom probes.
type ProbeOptions struct{}

func defaultProbeOptions() ProbeOptions { return ProbeOptions{} }

func (o *ProbeOptions) addFlags(*pflag.FlagSet) {}

func probeDuty(*duty.Kit, Options) (duty.Run, error) { return nil, nil }
