package probe

import (
	"context"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/features"
)

// Options configures the controllers.
type Options struct {
	Gates                      features.Gates
	MarkerWorkers, NodeWorkers int
	// NewRateLimiter is called once for each controller.
	NewRateLimiter func() workqueue.TypedRateLimiter[reconcile.Request]
	Recorder       record.EventRecorder
}

// Add registers the controllers. With the gate off, all that remains is to let
// deleted markers go.
func Add(mgr ctrl.Manager, options Options) error {
	if !options.Gates.Enabled(features.PodProbeMarkerGate) {
		return addReleaser(mgr, options)
	}
	cached := view{mgr.GetClient()}
	return errors.Join(addMarkers(mgr, cached, options), addNodes(mgr, cached, options), addResults(mgr, cached, options))
}

func (o Options) controller(workers int) controller.Options {
	return controller.Options{MaxConcurrentReconciles: workers, RateLimiter: o.NewRateLimiter()}
}

// view reads the cache. What it returns is shared, and must not be changed.
type view struct{ cache client.Reader }

// markers returns those in force; an empty namespace means all.
func (v view) markers(ctx context.Context, namespace string) ([]marker, error) {
	var list v1alpha1.PodProbeMarkerList
	err := v.cache.List(ctx, &list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
	return inForce(list.Items), err
}

// markersOf returns those that match the pod, which may be nil.
func (v view) markersOf(ctx context.Context, pod *corev1.Pod) ([]marker, error) {
	if pod == nil || !probeable(pod) {
		return nil, nil
	}
	markers, err := v.markers(ctx, pod.Namespace)
	return matching(markers, pod), err
}

func (v view) podsOf(ctx context.Context, stored *v1alpha1.PodProbeMarker) ([]*corev1.Pod, error) {
	m := compile(stored)
	var list corev1.PodList
	err := v.cache.List(ctx, &list, client.InNamespace(m.Namespace), client.MatchingLabelsSelector{Selector: m.selector}, client.UnsafeDisableDeepCopy)
	var pods []*corev1.Pod
	for i := range list.Items {
		if m.matches(&list.Items[i]) {
			pods = append(pods, &list.Items[i])
		}
	}
	return pods, err
}

// node returns nil for one that does not exist.
func (v view) node(ctx context.Context, name string) (*corev1.Node, error) {
	var node corev1.Node
	if err := v.cache.Get(ctx, client.ObjectKey{Name: name}, &node, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &node, nil
}

// nodeProbes returns nil for a NodePodProbe that does not exist.
func (v view) nodeProbes(ctx context.Context, name string) (*v1alpha1.NodePodProbe, error) {
	var probes v1alpha1.NodePodProbe
	if err := v.cache.Get(ctx, client.ObjectKey{Name: name}, &probes, client.UnsafeDisableDeepCopy); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return &probes, nil
}

// holders names the nodes that are asked to run any of the marker's probes.
func (v view) holders(ctx context.Context, m *v1alpha1.PodProbeMarker) ([]client.ObjectKey, error) {
	var list v1alpha1.NodePodProbeList
	err := v.cache.List(ctx, &list, client.UnsafeDisableDeepCopy)
	var nodes []client.ObjectKey
	for i := range list.Items {
		if holds(list.Items[i].Spec, m) {
			nodes = append(nodes, client.ObjectKey{Name: list.Items[i].Name})
		}
	}
	return nodes, err
}

// onChange queues what a change affects, after a delay in which more changes can
// gather. Before is nil for a new object, and after for one that has gone.
func onChange[T client.Object](delay time.Duration, affected func(ctx context.Context, before, after T) ([]client.ObjectKey, error)) handler.Funcs {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	enqueue := func(ctx context.Context, q queue, old, current client.Object) {
		before, _ := old.(T)
		after, _ := current.(T)
		keys, err := affected(ctx, before, after)
		// A filled cache fails only when it stops.
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot tell which probes a change affects")
		}
		for _, key := range keys {
			q.AddAfter(reconcile.Request{NamespacedName: key}, delay)
		}
	}
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { enqueue(ctx, q, nil, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { enqueue(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { enqueue(ctx, q, e.Object, nil) },
	}
}

// sameTarget reports whether an update leaves the pod's probes as they are.
func sameTarget(before, after *corev1.Pod) bool {
	return before != nil && after != nil && before.UID == after.UID && probeable(before) == probeable(after) &&
		before.Status.PodIP == after.Status.PodIP && maps.Equal(before.Labels, after.Labels)
}

// sameSpec also tells the start of a deletion, which raises the generation.
func sameSpec[T interface {
	comparable
	client.Object
}](before, after T) bool {
	var none T
	return before != none && after != none && before.GetUID() == after.GetUID() && before.GetGeneration() == after.GetGeneration()
}
