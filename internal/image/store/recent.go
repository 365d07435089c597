// Package store lets the image controllers read their own writes, although the
// manager's cache lags behind them.
package store

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Recent holds objects until the cache has caught up. The zero value is ready.
type Recent[T client.Object] struct {
	mu      sync.Mutex
	objects map[client.ObjectKey]T
}

// Note keeps an answer of the API server, which must not be changed afterwards.
func (r *Recent[T]) Note(object T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.objects == nil {
		r.objects = map[client.ObjectKey]T{}
	}
	key := client.ObjectKeyFromObject(object)
	if noted, ok := r.objects[key]; !ok || !newer(noted, object) {
		r.objects[key] = object
	}
}

// Newest returns the noted object if it is ahead of the cached one.
func (r *Recent[T]) Newest(cached T) T {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(cached)
	if noted, ok := r.objects[key]; ok && newer(noted, cached) {
		return noted
	}
	delete(r.objects, key)
	return cached
}

// Forget is for an object that has left the cache.
func (r *Recent[T]) Forget(key client.ObjectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.objects, key)
}

func newer(a, b client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.GetResourceVersion(), b.GetResourceVersion())
	return err == nil && order > 0
}
