package manager

import (
	"context"
	"errors"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/readiness"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/internal/workload/cloneset"
	clonesetadmit "refit.dev/refit/internal/workload/cloneset/admit"
	"refit.dev/refit/internal/workload/daemonset"
	daemonsetadmit "refit.dev/refit/internal/workload/daemonset/admit"
	"refit.dev/refit/internal/workload/review"
	"refit.dev/refit/internal/workload/statefulset"
	statefulsetadmit "refit.dev/refit/internal/workload/statefulset/admit"
)

func (w *wiring) workloadControllers() []controller {
	w.indexWorkloads = sync.OnceValue(func() error { return workload.Index(context.Background(), w.manager.GetFieldIndexer()) })
	kind := func(name string, list client.ObjectList, workers int, add func(workload.Options) error) controller {
		return controller{name: name, needs: resources(v1beta1.GroupVersion, name+"s"), add: func() error {
			if err := w.indexWorkloads(); err != nil {
				return err
			}
			w.rollouts.Include(list)
			return add(workload.Options{
				Gates: w.Gates, Workers: workers, RateLimiter: w.Retry.backoff(), Recorder: w.recorder(name + "-controller"),
				Clock: clock.RealClock{}, Budgets: w.budgets, Steps: w.steps, ExpectationTimeout: w.ExpectationTimeout,
			})
		}}
	}
	return []controller{
		{name: "pod-readiness", add: func() error { return readiness.Add(w.manager) }},
		kind("cloneset", &v1beta1.CloneSetList{}, w.CloneSetWorkers, func(options workload.Options) error {
			options.Leakage = prometheus.NewCounterVec(prometheus.CounterOpts{
				Name: "cloneset_scale_expectation_leakage",
				Help: "Times that the watch failed to deliver a CloneSet's own write within --expectation-timeout.",
			}, []string{"namespace", "name"})
			return errors.Join(w.metrics.Register(options.Leakage), cloneset.Add(w.manager, options, w.CloneSetExcludePreparingDelete))
		}),
		kind("statefulset", &v1beta1.StatefulSetList{}, w.StatefulSetWorkers, func(options workload.Options) error { return statefulset.Add(w.manager, options) }),
		kind("daemonset", &v1beta1.DaemonSetList{}, w.DaemonSetWorkers, func(options workload.Options) error {
			return daemonset.Add(w.manager, options, w.AssignPodsByScheduler)
		}),
	}
}

func (w *wiring) workloadWebhooks() error {
	type handlers interface {
		Mutator(review.Options) admission.Handler
		Validator(review.Options) (admission.Handler, error)
	}
	options := review.Options{Gates: w.Gates, Config: w.manager.GetConfig(), AllowPrivileged: w.AllowPrivileged}
	for name, kind := range map[string]handlers{
		"cloneset": clonesetadmit.Kind(), "statefulset": statefulsetadmit.Kind(w.Gates), "daemonset": daemonsetadmit.Kind(),
	} {
		validator, err := kind.Validator(options)
		if err != nil {
			return err
		}
		w.admit("mutate", name, kind.Mutator(options))
		w.admit("validate", name, validator)
	}
	return nil
}
