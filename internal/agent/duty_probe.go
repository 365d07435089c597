package agent

import (
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/probe"
	"refit.dev/refit/internal/features"
)

func probeDuty(kit *duty.Kit, _ Options) (duty.Run, error) {
	if !kit.Gates.Enabled(features.PodProbeMarkerGate) {
		return nil, nil
	}
	return probe.New(kit)
}
