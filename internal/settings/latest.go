package settings

import (
	"context"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	toolscache "k8s.io/client-go/tools/cache"
)

// Latest reads one key, and outlasts a bad edit of it.
type Latest[T any] struct {
	Source Source
	Key    string
	good   atomic.Pointer[T]
}

// Get returns the present value or, with an error, the last good one. That is
// nil if this process has seen none.
func (l *Latest[T]) Get(ctx context.Context) (*T, error) {
	value, err := Read[T](ctx, l.Source, l.Key)
	if err != nil {
		return l.good.Load(), err
	}
	l.good.Store(&value)
	return &value, nil
}

// Watch tells of the ConfigMap and of each change to it, until ctx ends. It takes a client of the core group.
func (s Source) Watch(ctx context.Context, core toolscache.Getter, changed func(*corev1.ConfigMap)) {
	tell := func(object any) {
		stored, ok := object.(*corev1.ConfigMap)
		if !ok { // A deletion that was missed.
			stored = &corev1.ConfigMap{}
		}
		changed(stored)
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(core, "configmaps", s.Namespace, fields.OneTermEqualSelector("metadata.name", Name)),
		ObjectType:    &corev1.ConfigMap{},
		Handler:       toolscache.ResourceEventHandlerFuncs{AddFunc: tell, DeleteFunc: tell, UpdateFunc: func(_, object any) { tell(object) }},
	})
	informer.RunWithContext(ctx)
}
