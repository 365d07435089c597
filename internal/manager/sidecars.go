package manager

import (
	"github.com/spf13/pflag"

	"refit.dev/refit/internal/admission/pods"
)

// SidecarOptions configures SidecarSets and the terminator.
type SidecarOptions struct {
	SetWorkers, TerminatorWorkers int
}

func defaultSidecarOptions() SidecarOptions {
	return SidecarOptions{SetWorkers: 3, TerminatorWorkers: 3}
}

func (o *SidecarOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.SetWorkers, "sidecarset-workers", o.SetWorkers, "SidecarSets reconciled at once.")
	flags.IntVar(&o.TerminatorWorkers, "sidecarterminator-workers", o.TerminatorWorkers, "Finished pods whose sidecars are stopped at once.")
}

func (w *wiring) sidecarControllers() []controller { return nil }

func (w *wiring) sidecarWebhooks() error { return nil }

// sidecarSteps are injection and then launch priority.
func (w *wiring) sidecarSteps() []pods.Step { return nil }
