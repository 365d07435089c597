package manager

import (
	"github.com/spf13/pflag"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/pod/probe"
)

// ProbeOptions configures the probe controllers.
type ProbeOptions struct {
	MarkerWorkers, NodeWorkers int
}

func defaultProbeOptions() ProbeOptions { return ProbeOptions{MarkerWorkers: 3, NodeWorkers: 3} }

func (o *ProbeOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.MarkerWorkers, "podprobemarker-workers", o.MarkerWorkers, "PodProbeMarkers reconciled at once.")
	flags.IntVar(&o.NodeWorkers, "nodepodprobe-workers", o.NodeWorkers, "NodePodProbes reconciled at once.")
}

// probeControllers waits for both CRDs, one after the other.
func (w *wiring) probeControllers() []controller {
	return []controller{{name: "podprobemarker", needs: resources(v1alpha1.GroupVersion, "podprobemarkers", "nodepodprobes"), add: func() error {
		return probe.Add(w.manager, probe.Options{
			Gates:          w.Gates,
			MarkerWorkers:  w.Probes.MarkerWorkers,
			NodeWorkers:    w.Probes.NodeWorkers,
			NewRateLimiter: w.Retry.limiter,
			Recorder:       w.recorder("podprobemarker-controller"),
		})
	}}}
}

func (w *wiring) probeWebhooks() error {
	w.admit("validate", "podprobemarker", probe.Validator{Gates: w.Gates})
	return nil
}
