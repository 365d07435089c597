package target

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
)

// lazyIndex is added to a cache by its first reader, which may be admission or a controller.
type lazyIndex struct {
	mu    sync.Mutex
	added atomic.Bool
}

func (l *lazyIndex) ensure(add func() error) error {
	if l.added.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.added.Load() {
		return nil
	}
	err := add()
	l.added.Store(err == nil)
	return err
}

const (
	targetIndex = "target"
	indirectKey = "indirect"
)

// Claimants are the cached objects of a kind, by target. They are shared: do not change them.
type Claimants[T client.Object] struct {
	Cache cache.Cache
	// Object and List are empty values.
	Object T
	List   client.ObjectList
	Target func(T) pub.TargetReference
	index  lazyIndex
}

func (c *Claimants[T]) keys(object client.Object) []string {
	typed, _ := object.(T)
	ref := Of(c.Target(typed))
	if ref.GroupKind == Deployment || !Known(ref.GroupKind) {
		return []string{ref.String(), indirectKey}
	}
	return []string{ref.String()}
}

// find leaves out terminating objects, and puts the oldest first.
func (c *Claimants[T]) find(ctx context.Context, namespace, key string) (found []T, err error) {
	if err := c.index.ensure(func() error { return c.Cache.IndexField(ctx, c.Object, targetIndex, c.keys) }); meta.IsNoMatchError(err) {
		return nil, nil // Without its CRD, a kind has no objects.
	} else if err != nil {
		return nil, err
	}
	list, _ := c.List.DeepCopyObject().(client.ObjectList)
	if err := c.Cache.List(ctx, list, client.InNamespace(namespace), client.MatchingFields{targetIndex: key}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(T); ok && object.GetDeletionTimestamp() == nil {
			found = append(found, object)
		}
		return nil
	})
	slices.SortFunc(found, func(a, b T) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	return found, err
}

// Of lists those with that target. Validation can be raced, so there may be several: the first is in force.
func (c *Claimants[T]) Of(ctx context.Context, namespace string, ref Ref) ([]T, error) {
	return c.find(ctx, namespace, ref.String())
}

// Indirect lists those whose target is a Deployment or of a custom kind, and so may not own its pods directly.
func (c *Claimants[T]) Indirect(ctx context.Context, namespace string) ([]T, error) {
	return c.find(ctx, namespace, indirectKey)
}

// Yield returns an Obstacle if an older object has the same target.
func (c *Claimants[T]) Yield(ctx context.Context, object T) error {
	ref := Of(c.Target(object))
	all, err := c.Of(ctx, object.GetNamespace(), ref)
	if len(all) > 0 && all[0].GetName() != object.GetName() {
		return Obstructed(Conflict, "%s also targets %s and is in force, being older; delete one of the two", all[0].GetName(), ref)
	}
	return err
}
