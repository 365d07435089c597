// Package cleanup is the manager's half of image cleanup. One controller turns the
// ImageList and the schedule into ImageJobs, with a NodeCleanup for each node. The
// other sees each NodeCleanup through: it briefs the agent, runs the scanner and keeps the time.
package cleanup

import (
	"context"
	"errors"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/v1beta1"
	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/holds"
	"refit.dev/refit/internal/image/store"
)

// workers share their readings of the API server, so more of them cost little.
const workers = 16

// Options configure the controllers.
type Options struct {
	Holds *holds.Source
	Cache store.Cleanups
	// Image is Refit's own, for the relay in scanners' pods. PullSecrets are added to those configured.
	Image       string
	PullSecrets []string
	Metrics     prometheus.Registerer
	RateLimiter func() workqueue.TypedRateLimiter[reconcile.Request]
	Recorder    record.EventRecorder
	Clock       clock.PassiveClock
}

type shared struct {
	Options
	client  client.Client
	live    client.Reader
	metrics *metrics
}

// Add registers both controllers.
func Add(mgr ctrl.Manager, options Options) error {
	s := &shared{Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), metrics: newMetrics(options.Metrics)}
	return errors.Join(mgr.Add(s.metrics), s.addJobs(mgr), s.addOrders(mgr))
}

func (s *shared) watch(kind client.Object, requests handler.MapFunc) source.Source {
	return source.Kind(s.Cache, kind, handler.EnqueueRequestsFromMapFunc(requests))
}

func (s *shared) isSetting(object client.Object) bool {
	return object.GetName() == s.Holds.ConfigName || holds.IsExclusionList(object)
}

// addJobs uses one key, as there are at most two jobs, and they share the settings.
func (s *shared) addJobs(mgr ctrl.Manager) error {
	all := []reconcile.Request{{NamespacedName: client.ObjectKey{Name: "cleanup"}}}
	when := func(matters func(client.Object) bool) handler.MapFunc {
		return func(_ context.Context, object client.Object) []reconcile.Request {
			if matters(object) {
				return all
			}
			return nil
		}
	}
	always := handler.EnqueueRequestsFromMapFunc(when(func(client.Object) bool { return true }))
	jobs := ctrl.NewControllerManagedBy(mgr).Named("imagejob-controller").
		Watches(&eraserv1.ImageList{}, always).
		Watches(&eraserv1.ImageJob{}, always).
		WatchesRawSource(s.watch(&v1alpha1.NodeCleanup{}, when(func(o client.Object) bool { return o.GetLabels()[v1alpha1.JobLabel] != "" }))).
		WatchesRawSource(s.watch(&corev1.ConfigMap{}, when(func(o client.Object) bool { return o.GetName() == s.Holds.ConfigName }))).
		WatchesRawSource(source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			queue.Add(all[0]) // a configuration may have been deleted while no manager ran
			return nil
		})).
		WithOptions(controller.Options{RateLimiter: s.RateLimiter()}).
		Complete(jobs{s})
	lists := ctrl.NewControllerManagedBy(mgr).Named("exclusionlist-controller").
		WatchesRawSource(source.Kind[client.Object](s.Cache, &corev1.ConfigMap{}, &handler.EnqueueRequestForObject{}, predicate.NewPredicateFuncs(holds.IsExclusionList))).
		Complete(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			list := &corev1.ConfigMap{}
			err := s.Cache.Get(ctx, request.NamespacedName, list)
			if err == nil && holds.IsExclusionList(list) {
				s.Holds.CheckList(ctx, list)
			}
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}))
	return errors.Join(jobs, lists)
}

func (s *shared) addOrders(mgr ctrl.Manager) error {
	// A cache's list fails only before it has started, and then every object is still to be announced.
	underWay := func(ctx context.Context, _ client.Object) []reconcile.Request {
		preparing, _ := s.Cache.InPhase(ctx, v1alpha1.CleanupPreparing)
		running, _ := s.Cache.InPhase(ctx, v1alpha1.CleanupRunning)
		return requestsFor(slices.Concat(preparing, running))
	}
	onNode := func(ctx context.Context, pulls client.Object) []reconcile.Request {
		preparing, _ := s.Cache.InPhase(ctx, v1alpha1.CleanupPreparing)
		running, _ := s.Cache.InPhase(ctx, v1alpha1.CleanupRunning)
		return requestsFor(slices.DeleteFunc(slices.Concat(preparing, running), func(o v1alpha1.NodeCleanup) bool { return o.Spec.NodeName != pulls.GetName() }))
	}
	rebrief, specOnly := handler.EnqueueRequestsFromMapFunc(underWay), builder.WithPredicates(predicate.GenerationChangedPredicate{})
	b := ctrl.NewControllerManagedBy(mgr).Named("nodecleanup-controller").
		WatchesRawSource(source.Kind[client.Object](s.Cache, &v1alpha1.NodeCleanup{}, &handler.EnqueueRequestForObject{})).
		WatchesRawSource(s.watch(&corev1.Pod{}, func(_ context.Context, pod client.Object) []reconcile.Request {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: pod.GetAnnotations()[orderAnnotation]}}}
		})).
		WatchesRawSource(s.watch(&corev1.ConfigMap{}, func(ctx context.Context, object client.Object) []reconcile.Request {
			if !s.isSetting(object) {
				return nil
			}
			pending, _ := s.Cache.InPhase(ctx, v1alpha1.CleanupPending) // their timeout may have changed
			return append(underWay(ctx, object), requestsFor(pending)...)
		})).
		Watches(&eraserv1.ImageJob{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, job client.Object) []reconcile.Request {
			orders, _ := s.Cache.OfJob(ctx, job.GetName())
			return requestsFor(orders)
		}), builder.WithPredicates(predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }})).
		Watches(&v1alpha1.ImagePolicy{}, rebrief, specOnly).
		Watches(&v1beta1.NodeImage{}, handler.EnqueueRequestsFromMapFunc(onNode), specOnly).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: s.RateLimiter()})
	if s.Holds.PullJobs {
		b = b.Watches(&v1beta1.ImagePullJob{}, rebrief, specOnly).Watches(&v1beta1.ImageListPullJob{}, rebrief, specOnly)
	}
	return b.Complete(orders{s})
}

func requestsFor(orders []v1alpha1.NodeCleanup) []reconcile.Request {
	requests := make([]reconcile.Request, len(orders))
	for i := range orders {
		requests[i].Name = orders[i].Name
	}
	return requests
}
