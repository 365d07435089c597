package manager

import (
	"github.com/spf13/pflag"
	"k8s.io/utils/clock"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/workload/review"
	"refit.dev/refit/internal/workload/united"
	unitedadmit "refit.dev/refit/internal/workload/united/admit"
)

// UnitedOptions configures the UnitedDeployment controller.
type UnitedOptions struct{ Workers int }

func (o *UnitedOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.Workers, "uniteddeployment-workers", o.Workers, "UnitedDeployments reconciled at once.")
}

func (w *wiring) unitedControllers() []controller {
	add := func() error {
		if err := w.indexWorkloads(); err != nil {
			return err
		}
		w.rollouts.Include(&v1beta1.UnitedDeploymentList{})
		return united.Add(w.manager, united.Options{
			Controller: runtimecontroller.Options{MaxConcurrentReconciles: w.United.Workers, RateLimiter: w.Retry.limiter()},
			Recorder:   w.recorder("uniteddeployment-controller"), Clock: clock.RealClock{}, Namespace: w.WatchNamespace,
		})
	}
	return []controller{{name: "uniteddeployment", needs: resources(v1beta1.GroupVersion, "uniteddeployments", "clonesets", "statefulsets"), add: add}}
}

func (w *wiring) unitedWebhooks() error {
	options := review.Options{Gates: w.Gates, Config: w.manager.GetConfig(), AllowPrivileged: w.AllowPrivileged}
	kind, err := unitedadmit.Kind(options.Config)
	if err != nil {
		return err
	}
	validator, err := kind.Validator(options)
	if err != nil {
		return err
	}
	w.admit("mutate", "uniteddeployment", kind.Mutator(options))
	w.admit("validate", "uniteddeployment", validator)
	return nil
}
