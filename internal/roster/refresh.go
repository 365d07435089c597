package roster

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Refresh brings an owner's objects up to date from the API server, for when
// the watch cannot be relied on: it lags, or a write's outcome is unknown.
func (r *Roster[T]) Refresh(ctx context.Context, live client.Reader, owner client.Object, list client.ObjectList, selector labels.Selector, now time.Time) error {
	known := r.List(owner.GetUID())
	if err := live.List(ctx, list, client.InNamespace(owner.GetNamespace()), client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return fmt.Errorf("listing: %w", err)
	}
	listed := sets.New[types.UID]()
	if err := meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
		object, ok := item.(T)
		if !ok {
			return fmt.Errorf("the list holds a %T", item)
		}
		listed.Insert(object.GetUID())
		r.read(object, now)
		return nil
	}); err != nil {
		return err
	}
	for _, object := range known {
		if listed.Has(object.GetUID()) {
			continue
		}
		// It may only have lost its labels.
		present, _ := object.DeepCopyObject().(T)
		err := live.Get(ctx, client.ObjectKeyFromObject(object), present)
		switch {
		case apierrors.IsNotFound(err), err == nil && present.GetUID() != object.GetUID():
			r.vanished(object.GetUID(), now)
		case err != nil:
			return fmt.Errorf("reading %s: %w", object.GetName(), err)
		default:
			r.read(present, now)
		}
	}
	return nil
}

func (r *Roster[T]) read(object T, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.learn(object, now)
	if e := r.entries[object.GetUID()]; e != nil && !e.deleting && e.watched == e.object.GetResourceVersion() {
		e.aheadSince = time.Time{}
	}
}

func (r *Roster[T]) vanished(uid types.UID, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.entries[uid]; e != nil {
		e.gone, e.aheadSince = true, now
	}
}
