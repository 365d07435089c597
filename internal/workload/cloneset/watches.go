package cloneset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/roster"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

// Options configure the controller.
type Options struct {
	Gates                  features.Gates
	Workers                int
	ExcludePreparingDelete bool
	// ExpectationTimeout is how far the watch may lag before a metric counts it.
	ExpectationTimeout time.Duration
	RateLimiter        workqueue.TypedRateLimiter[reconcile.Request]
	Recorder           record.EventRecorder
	Clock              clock.PassiveClock
	Metrics            prometheus.Registerer
}

// Add registers the controller.
func Add(mgr ctrl.Manager, options Options) error {
	leakage, err := registerLeakage(options.Metrics)
	if err != nil {
		return err
	}
	if err := revision.IndexByController(context.Background(), mgr.GetFieldIndexer()); err != nil {
		return fmt.Errorf("indexing revisions: %w", err)
	}
	pods, claims := roster.New[*corev1.Pod](kind), roster.New[*corev1.PersistentVolumeClaim](kind)
	c := &controller{
		client:             mgr.GetClient(),
		live:               mgr.GetAPIReader(),
		executor:           &executor.Executor{Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Pods: pods, Claims: claims, Clock: options.Clock},
		revisions:          &revision.Keeper{Client: mgr.GetClient(), Live: mgr.GetAPIReader()},
		recorder:           options.Recorder,
		clock:              options.Clock,
		planning:           planner.Options{Gates: options.Gates, ExcludePreparingDelete: options.ExcludePreparingDelete},
		expectationTimeout: options.ExpectationTimeout,
		leakage:            leakage,
		memories:           memories{byName: map[types.NamespacedName]*memory{}},
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("cloneset-controller").
		For(&v1beta1.CloneSet{}).
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.Pod{}, pods.Handler(rollout.Matters, formerOwner))).
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.PersistentVolumeClaim{}, claims.Handler(claimMatters, nil))).
		Watches(&appsv1.ControllerRevision{}, handler.EnqueueRequestsFromMapFunc(ownerOf)).
		WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter}).
		Complete(c)
}

func registerLeakage(metrics prometheus.Registerer) (*prometheus.CounterVec, error) {
	leakage := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "cloneset_scale_expectation_leakage",
		Help: "Times that the watch failed to deliver a CloneSet's own write within --expectation-timeout.",
	}, []string{"namespace", "name"})
	err := metrics.Register(leakage)
	if earlier, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if shared, ok := earlier.ExistingCollector.(*prometheus.CounterVec); ok {
			return shared, nil
		}
	}
	return leakage, err
}

func ownerOf(_ context.Context, object client.Object) []reconcile.Request {
	if owner := roster.ControllerOf(object, kind); owner != nil {
		return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: owner.Name}}}
	}
	return nil
}

// formerOwner names the set that released a pod, and may still hold its claims.
func formerOwner(pod *corev1.Pod) (string, bool) {
	id, labelled := pod.Labels[pub.InstanceIDLabel]
	name, named := strings.CutSuffix(pod.Name, "-"+id)
	return name, labelled && named
}

func claimMatters(before, after *corev1.PersistentVolumeClaim) bool {
	return !before.DeletionTimestamp.Equal(after.DeletionTimestamp) || !maps.Equal(before.Labels, after.Labels)
}
