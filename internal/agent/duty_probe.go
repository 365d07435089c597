package agent

import (
	"github.com/spf13/pflag"

	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/probe"
	"refit.dev/refit/internal/features"
)

// ProbeOptions configures custom probes.
type ProbeOptions struct{}

func defaultProbeOptions() ProbeOptions { return ProbeOptions{} }

func (o *ProbeOptions) addFlags(*pflag.FlagSet) {}

func probeDuty(kit *duty.Kit, _ Options) (duty.Run, error) {
	if !kit.Gates.Enabled(features.PodProbeMarkerGate) {
		return nil, nil
	}
	return probe.New(kit)
}
