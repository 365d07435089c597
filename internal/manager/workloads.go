package manager

import (
	"k8s.io/utils/clock"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/readiness"
	"refit.dev/refit/internal/workload/cloneset"
	"refit.dev/refit/internal/workload/cloneset/admit"
)

func (w *wiring) workloadControllers() []controller {
	return []controller{
		{name: "pod-readiness", add: func() error { return readiness.Add(w.manager) }},
		{name: "cloneset", needs: v1beta1.GroupVersion.WithResource("clonesets"), add: func() error {
			return cloneset.Add(w.manager, cloneset.Options{
				Gates:                  w.Gates,
				Workers:                w.CloneSetWorkers,
				ExcludePreparingDelete: w.CloneSetExcludePreparingDelete,
				ExpectationTimeout:     w.ExpectationTimeout,
				RateLimiter:            w.Retry.limiter(),
				Recorder:               w.recorder("cloneset-controller"),
				Clock:                  clock.RealClock{},
				Metrics:                w.metrics,
			})
		}},
	}
}

func (w *wiring) workloadWebhooks() error {
	options := admit.Options{Gates: w.Gates, Config: w.manager.GetConfig(), AllowPrivileged: w.AllowPrivileged}
	validator, err := admit.Validator(options)
	if err != nil {
		return err
	}
	w.admit("mutate", "cloneset", admit.Mutator(options))
	w.admit("validate", "cloneset", validator)
	return nil
}
