package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Scope narrows a watch over all namespaces to what concerns this node.
type Scope[T Object] struct {
	Labels labels.Set
	Fields fields.Set
	// Trim drops what nobody reads. Managed fields always go.
	Trim func(T)
	// OnDemand puts the watch off until the store is first read.
	OnDemand bool
}

// Store mirrors the objects in a scope. They are shared: copy one to change it.
type Store[T Object] struct {
	name       string
	objects    cache.Store
	controller cache.Controller
	wanted     chan struct{}
	want       func()
	lastFault  atomic.Pointer[error]

	mu          sync.Mutex
	subscribers []func(before, after T)
}

// Watch makes a store, which API.Run fills.
func (r *Resource[T]) Watch(scope Scope[T]) *Store[T] {
	s := &Store[T]{name: r.name, wanted: make(chan struct{})}
	s.want = sync.OnceFunc(func() { close(s.wanted) })
	if !scope.OnDemand {
		s.want()
	}
	request := func(options metav1.ListOptions) *rest.Request {
		options.LabelSelector, options.FieldSelector = scope.Labels.String(), fields.SelectorFromSet(scope.Fields).String()
		return r.client.Get().Resource(r.name).VersionedParams(&options, r.queryFormat)
	}
	var none T
	s.objects, s.controller = cache.NewInformerWithOptions(cache.InformerOptions{
		ObjectType: r.empty,
		ListerWatcher: &cache.ListWatch{
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				list := r.emptyList.DeepCopyObject()
				return list, s.note(request(options).Do(ctx).Into(list))
			},
			WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
				options.Watch = true
				events, err := request(options).Watch(ctx)
				return events, s.note(err)
			},
		},
		Transform: func(item any) (any, error) {
			if object, ok := item.(T); ok {
				object.SetManagedFields(nil)
				if scope.Trim != nil {
					scope.Trim(object)
				}
			}
			return item, nil
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(item any) { s.publish(none, item.(T)) },
			UpdateFunc: func(before, after any) { s.publish(before.(T), after.(T)) },
			DeleteFunc: func(item any) {
				if missed, ok := item.(cache.DeletedFinalStateUnknown); ok {
					item = missed.Obj
				}
				if object, ok := item.(T); ok {
					s.publish(object, none)
				}
			},
		},
	})
	r.api.watches = append(r.api.watches, s)
	return s
}

// Subscribe calls back after each later change to the store, so call it before
// API.Run to see all objects. Before is nil for a new object, after for one that
// has gone. The callback must not block.
func (s *Store[T]) Subscribe(callback func(before, after T)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subscribers = append(s.subscribers, callback)
}

// WaitForSync returns once absence from the store means absence from the
// server, or false if the context ends first.
func (s *Store[T]) WaitForSync(ctx context.Context) bool {
	s.want()
	select {
	case <-s.controller.HasSyncedChecker().Done():
		return true
	case <-ctx.Done():
		return false
	}
}

// Get finds an object.
func (s *Store[T]) Get(namespace, name string) (T, bool) {
	s.want()
	item, _, _ := s.objects.GetByKey(cache.NewObjectName(namespace, name).String()) // a map lookup cannot fail
	object, found := item.(T)
	return object, found
}

// List returns all objects, in no order.
func (s *Store[T]) List() []T {
	s.want()
	var objects []T
	for _, item := range s.objects.List() {
		objects = append(objects, item.(T))
	}
	return objects
}

func (s *Store[T]) publish(before, after T) {
	s.mu.Lock()
	subscribers := s.subscribers
	s.mu.Unlock()
	for _, callback := range subscribers {
		callback(before, after)
	}
}

func (s *Store[T]) note(err error) error {
	s.lastFault.Store(&err)
	return err
}

func (s *Store[T]) run(ctx context.Context) {
	select {
	case <-s.wanted:
		s.controller.RunWithContext(ctx)
	case <-ctx.Done():
	}
}

func (s *Store[T]) check() error {
	select {
	case <-s.wanted:
	default:
		return nil
	}
	if s.controller.HasSynced() {
		return nil
	}
	var fault error
	if noted := s.lastFault.Load(); noted != nil {
		fault = *noted
	}
	return fmt.Errorf("the watch of %s has not synced: %w", s.name, cmp.Or(fault, errors.New("waiting for the API server")))
}
