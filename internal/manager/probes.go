package manager

import (
	"github.com/spf13/pflag"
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

func (w *wiring) probeControllers() []controller { return nil }

func (w *wiring) probeWebhooks() error { return nil }
