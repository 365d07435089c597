package manager

import (
	"github.com/spf13/pflag"
)

// RestartOptions configures the restart controllers.
type RestartOptions struct {
	Workers int
}

func defaultRestartOptions() RestartOptions { return RestartOptions{Workers: 3} }

func (o *RestartOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.Workers, "crr-workers", o.Workers, "ContainerRecreateRequests reconciled at once.")
}

func (w *wiring) restartControllers() []controller { return nil }

func (w *wiring) restartWebhooks() error { return nil }
