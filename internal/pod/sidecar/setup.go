// Package sidecar is the SidecarSet controller. It keeps a set's revisions and
// status, and updates the sidecars of running pods.
package sidecar

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	eventrecord "k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/monitor"
	"refit.dev/refit/internal/pod/sidecar/history"
	"refit.dev/refit/internal/pod/sidecar/record"
)

const (
	injectedIndex = "injected"
	// A round costs time in proportion to its pods, so the events of a large set
	// are gathered for longer: 100 ms at 1,000 pods.
	gatherPerPod = 100 * time.Microsecond
	maxGather    = time.Second
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Options configures the controller.
type Options struct {
	Workers     int
	RateLimiter workqueue.TypedRateLimiter[reconcile.Request]
	Recorder    eventrecord.EventRecorder
	Clock       clock.PassiveClock
	Revisions   *history.Store
	Steps       *monitor.Steps
	// WatchNamespace is the one that the manager is confined to, if any.
	WatchNamespace string
}

// Add registers the controller.
func Add(mgr ctrl.Manager, options Options) error {
	err := mgr.GetFieldIndexer().IndexField(context.Background(), &corev1.Pod{}, injectedIndex, func(object client.Object) []string {
		if pod, ok := object.(*corev1.Pod); ok {
			return record.Injected(pod)
		}
		return nil
	})
	if err != nil {
		return err
	}
	r := &reconciler{Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), memories: map[string]*memory{}}
	return ctrl.NewControllerManagedBy(mgr).
		Named("sidecarset-controller").
		Watches(&v1beta1.SidecarSet{}, &unfinishedFirst{}).
		Watches(&appsv1.ControllerRevision{}, handler.EnqueueRequestsFromMapFunc(setOfRevision)).
		Watches(&corev1.Pod{}, handler.Funcs{
			CreateFunc: r.podCreated,
			UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { r.wake(ctx, q, e.ObjectOld, e.ObjectNew) },
			DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { r.wake(ctx, q, e.Object) },
		}).
		Watches(&corev1.Namespace{}, handler.Funcs{UpdateFunc: r.namespaceChanged}).
		WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter}).
		Complete(r)
}

// unfinishedFirst keeps a set with work left out of the low priority that all others get at start-up.
type unfinishedFirst struct {
	handler.EnqueueRequestForObject
}

func (h *unfinishedFirst) Create(ctx context.Context, e event.CreateEvent, q queue) {
	if set, ok := e.Object.(*v1beta1.SidecarSet); ok &&
		(set.Status.ObservedGeneration != set.Generation || set.Status.UpdatedReadyPods != set.Status.MatchedPods) {
		e.IsInInitialList = false
	}
	h.EnqueueRequestForObject.Create(ctx, e, q)
}

func requestFor(set string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Name: set}}
}

func setOfRevision(_ context.Context, revision client.Object) []reconcile.Request {
	if name := revision.GetLabels()[pub.SidecarSetNameLabel]; name != "" {
		return []reconcile.Request{requestFor(name)}
	}
	return nil
}

func (r *reconciler) podCreated(ctx context.Context, e event.CreateEvent, q queue) {
	// At start-up every set gets a round anyway, but not one that has been deleted.
	if pod, ok := e.Object.(*corev1.Pod); ok && (!e.IsInInitialList || slices.Contains(slices.Collect(maps.Values(record.Upgradable(pod))), false)) {
		r.wake(ctx, q, pod)
	}
}

func (r *reconciler) namespaceChanged(ctx context.Context, e event.UpdateEvent, q queue) {
	name := e.ObjectNew.GetName()
	if maps.Equal(e.ObjectOld.GetLabels(), e.ObjectNew.GetLabels()) || r.WatchNamespace != "" && r.WatchNamespace != name {
		return
	}
	var list corev1.PodList
	if err := r.client.List(ctx, &list, client.InNamespace(name), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list the pods of a relabelled namespace", "namespace", name)
	}
	for i := range list.Items {
		r.wake(ctx, q, &list.Items[i])
	}
}

func (r *reconciler) wake(ctx context.Context, q queue, versions ...client.Object) {
	names := sets.New[string]()
	for _, version := range versions {
		if pod, ok := version.(*corev1.Pod); ok {
			names.Insert(record.Injected(pod)...)
		}
	}
	for name := range names {
		var set v1beta1.SidecarSet
		// A set that cannot be read counts as small.
		_ = r.client.Get(ctx, client.ObjectKey{Name: name}, &set, client.UnsafeDisableDeepCopy)
		q.AddAfter(requestFor(name), min(time.Duration(set.Status.MatchedPods)*gatherPerPod, maxGather))
	}
}
