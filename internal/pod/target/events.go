package target

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// OnChange tells of every event of a cached kind. An object that has been replaced,
// or has changed owners, is told of as it was too.
func OnChange[T client.Object, R comparable](mgr manager.Manager, kind T,
	tell func(ctx context.Context, object T, deleted bool, q workqueue.TypedRateLimitingInterface[R]),
) source.TypedSource[R] {
	return source.TypedKind(mgr.GetCache(), kind, handler.TypedFuncs[T, R]{
		CreateFunc: func(ctx context.Context, e event.TypedCreateEvent[T], q workqueue.TypedRateLimitingInterface[R]) {
			tell(ctx, e.Object, false, q)
		},
		DeleteFunc: func(ctx context.Context, e event.TypedDeleteEvent[T], q workqueue.TypedRateLimitingInterface[R]) {
			tell(ctx, e.Object, true, q)
		},
		UpdateFunc: func(ctx context.Context, e event.TypedUpdateEvent[T], q workqueue.TypedRateLimitingInterface[R]) {
			if replaced := e.ObjectOld.GetUID() != e.ObjectNew.GetUID(); replaced ||
				!equality.Semantic.DeepEqual(e.ObjectOld.GetOwnerReferences(), e.ObjectNew.GetOwnerReferences()) {
				tell(ctx, e.ObjectOld, replaced, q)
			}
			tell(ctx, e.ObjectNew, false, q)
		},
	})
}
