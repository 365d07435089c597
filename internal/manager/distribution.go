package manager

import (
	"github.com/spf13/pflag"
	"k8s.io/utils/clock"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/distribution"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/settings"
)

// DistributionOptions configures ResourceDistributions.
type DistributionOptions struct {
	Workers     int
	CheckAuthor bool
}

func (o *DistributionOptions) addFlags(flags *pflag.FlagSet) {
	flags.IntVar(&o.Workers, "resourcedistribution-workers", o.Workers, "ResourceDistributions reconciled at once.")
	flags.BoolVar(&o.CheckAuthor, "resourcedistribution-check-author", o.CheckAuthor,
		"Refuse a ResourceDistribution whose author could not write its copies.")
}

func (w *wiring) distributionControllers() []controller {
	if !w.Gates.Enabled(features.ResourceDistributionGate) {
		return nil
	}
	return []controller{{name: "resourcedistribution", needs: resources(v1beta1.GroupVersion, "resourcedistributions"), add: func() error {
		return distribution.Add(w.manager, distribution.Options{
			Controller: runtimecontroller.Options{MaxConcurrentReconciles: w.Distribution.Workers, RateLimiter: w.Retry.limiter()},
			Clock:      clock.RealClock{}, Namespace: w.WatchNamespace,
			Own: distribution.Own{
				Namespace: w.Webhook.Namespace, Secrets: []string{w.Webhook.SecretName}, ConfigMaps: []string{settings.Name, w.Cleanup.ConfigName},
			},
		})
	}}}
}

func (w *wiring) distributionWebhooks() error {
	w.admit("validate", "resourcedistribution", distribution.Validator{Gates: w.Gates, CheckAuthor: w.Distribution.CheckAuthor, Reviews: w.manager.GetClient()})
	return nil
}
