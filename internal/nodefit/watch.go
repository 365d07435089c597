package nodefit

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// gatherNodeEvents lets one round deal with the many nodes that come at once.
const gatherNodeEvents = 50 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Watch wakes every object of a kind when a node comes, goes, or changes in what it takes. It calls changed first.
func Watch(objects cache.Cache, newList func() client.ObjectList, changed func()) source.Source {
	wakeAll := func(ctx context.Context, q queue) {
		changed()
		list := newList()
		err := objects.List(ctx, list, client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				if object, ok := item.(client.Object); ok {
					q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)}, gatherNodeEvents)
				}
				return nil
			})
		}
		if err != nil {
			log.FromContext(ctx).Error(err, "Could not pass on the change of a node")
		}
	}
	return source.Kind(objects, &corev1.Node{}, handler.TypedFuncs[*corev1.Node, reconcile.Request]{
		CreateFunc: func(ctx context.Context, e event.TypedCreateEvent[*corev1.Node], q queue) {
			if !e.IsInInitialList {
				wakeAll(ctx, q)
			}
		},
		UpdateFunc: func(ctx context.Context, e event.TypedUpdateEvent[*corev1.Node], q queue) {
			if !takesTheSame(e.ObjectOld, e.ObjectNew) {
				wakeAll(ctx, q)
			}
		},
		DeleteFunc: func(ctx context.Context, _ event.TypedDeleteEvent[*corev1.Node], q queue) { wakeAll(ctx, q) },
	})
}

func takesTheSame(a, b *corev1.Node) bool {
	return maps.Equal(a.Labels, b.Labels) && a.Spec.Unschedulable == b.Spec.Unschedulable &&
		slices.EqualFunc(a.Spec.Taints, b.Spec.Taints, func(a, b corev1.Taint) bool { return a.MatchTaint(&b) && a.Value == b.Value }) &&
		maps.EqualFunc(a.Status.Allocatable, b.Status.Allocatable, resource.Quantity.Equal)
}
