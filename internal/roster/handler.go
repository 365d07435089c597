package roster

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A round costs time in proportion to its workload's size, so the events of a
// large one are gathered for longer: 20 ms at 1,000 objects.
const (
	gatherPerObject = 20 * time.Microsecond
	maxGather       = 250 * time.Millisecond
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Handler feeds the roster from a watch, and wakes the owners for the changes
// that matter. If set, formerOwner names a workload to wake when an object that
// it no longer controls is deleted.
func (r *Roster[T]) Handler(matters func(before, after T) bool, formerOwner func(T) (string, bool)) handler.TypedEventHandler[T, reconcile.Request] {
	return handlers[T]{r, matters, formerOwner}
}

type handlers[T client.Object] struct {
	*Roster[T]
	matters     func(before, after T) bool
	formerOwner func(T) (string, bool)
}

func (h handlers[T]) Create(_ context.Context, e event.TypedCreateEvent[T], q queue) {
	// At start-up every workload gets a round of its own, at low priority.
	if h.Watched(e.Object) && !e.IsInInitialList {
		h.wakeOwner(e.Object, q)
	}
}

func (h handlers[T]) Update(_ context.Context, e event.TypedUpdateEvent[T], q queue) {
	before, after := e.ObjectOld, e.ObjectNew
	// After a gap in the watch, a namesake's creation can arrive as an update.
	replaced := before.GetUID() != after.GetUID()
	if replaced {
		h.WatchedDeletion(before)
	}
	news := h.Watched(after)
	was, is := ControllerOf(before, h.kind), ControllerOf(after, h.kind)
	if replaced || (was == nil) != (is == nil) || was != nil && was.UID != is.UID {
		h.wakeOwner(before, q)
		h.wakeOwner(after, q)
	} else if news && is != nil && h.matters(before, after) {
		h.wakeOwner(after, q)
	}
}

func (h handlers[T]) Delete(_ context.Context, e event.TypedDeleteEvent[T], q queue) {
	h.WatchedDeletion(e.Object)
	if h.wakeOwner(e.Object, q) || h.formerOwner == nil {
		return
	}
	if name, ok := h.formerOwner(e.Object); ok {
		q.Add(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: e.Object.GetNamespace(), Name: name}})
	}
}

func (handlers[T]) Generic(context.Context, event.TypedGenericEvent[T], queue) {}

func (h handlers[T]) wakeOwner(object T, q queue) bool {
	owner := ControllerOf(object, h.kind)
	if owner == nil {
		return false
	}
	request := reconcile.Request{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: owner.Name}}
	delay := min(time.Duration(h.Count(owner.UID))*gatherPerObject, maxGather)
	q.AddAfter(request, delay)
	return true
}
