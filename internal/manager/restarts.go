package manager

import (
	"github.com/spf13/pflag"
	"k8s.io/utils/clock"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/restart"
)

// RestartOptions configures the restart controllers.
type RestartOptions struct {
	Workers int
}

func defaultRestartOptions() RestartOptions { return RestartOptions{Workers: 3} }

func (o *RestartOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.Workers, "crr-workers", o.Workers, "ContainerRecreateRequests reconciled at once.")
}

// restartControllers ignores the gates: a request from before one was turned
// off must still end and release its pod.
func (w *wiring) restartControllers() []controller {
	return []controller{{name: "containerrecreaterequest", needs: resources(v1beta1.GroupVersion, "containerrecreaterequests"), add: func() error {
		return restart.Add(w.manager, restart.Options{Workers: w.Restarts.Workers, RateLimiter: w.Retry.limiter(), Clock: clock.RealClock{}})
	}}}
}

func (w *wiring) restartWebhooks() error {
	w.admit("mutate", "containerrecreaterequest", restart.Admitter{Gates: w.Gates, Reader: w.manager.GetAPIReader()})
	return nil
}
