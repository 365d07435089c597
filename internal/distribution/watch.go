package distribution

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/metadata/metadatainformer"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/v1beta1"
)

const syncTimeout = 30 * time.Second

// namesakes watches the objects of one kind and name in all namespaces, and keeps
// only their owners and versions. Copies have no label to select them by, and the
// removal of a conflicting object must be noticed too.
type namesakes struct {
	distribution types.UID
	kind, name   string
	informer     toolscache.SharedIndexInformer
	stop         context.CancelFunc
	failure      atomic.Pointer[error]

	// verified holds, by namespace, the version of each copy found right for this generation.
	generation int64
	verified   map[string]string
}

// watchFor returns the distribution's watch, started if need be.
func (c *Controller) watchFor(d *v1beta1.ResourceDistribution, wanted *resource) (*namesakes, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.watches[d.Name]; w != nil && w.distribution == d.UID && w.kind == wanted.kind && w.name == wanted.meta.Name {
		return w, nil
	} else if w != nil {
		w.stop()
	}
	w := &namesakes{distribution: d.UID, kind: wanted.kind, name: wanted.meta.Name}
	w.informer = metadatainformer.NewFilteredMetadataInformer(c.metadata, wanted.plural(), c.Namespace, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", w.name).String()
	}).Informer()
	request := reconcile.Request{NamespacedName: types.NamespacedName{Name: d.Name}}
	wake := func(any) { c.queue.Add(request) }
	_, err := w.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, object any) { wake(object) }})
	err = errors.Join(err, w.informer.SetTransform(keepIdentity), w.informer.SetWatchErrorHandler(func(_ *toolscache.Reflector, err error) { w.failure.Store(&err) }))
	if err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, w.stop = context.WithCancel(c.life)
	go w.informer.RunWithContext(unlogged(ctx))
	c.watches[d.Name] = w
	return w, nil
}

func (c *Controller) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.watches[name]; w != nil {
		w.stop()
		delete(c.watches, name)
	}
}

// keepIdentity drops the annotations above all: kubectl keeps a whole object in one.
func keepIdentity(object any) (any, error) {
	if partial, ok := object.(*metav1.PartialObjectMetadata); ok {
		partial.Annotations, partial.Labels, partial.ManagedFields = nil, nil, nil
	}
	return object, nil
}

// unlogged is for every request that carries content, since a verbose client logs bodies.
func unlogged(ctx context.Context) context.Context { return logr.NewContext(ctx, logr.Discard()) }

func (w *namesakes) awaitFilled(ctx context.Context) error {
	return wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, syncTimeout, true, func(context.Context) (bool, error) {
		if failure := w.failure.Load(); failure != nil && !w.informer.HasSynced() {
			return false, *failure
		}
		return w.informer.HasSynced(), nil
	})
}

// in returns the namespace's object, or nil.
func (w *namesakes) in(namespace string) *metav1.PartialObjectMetadata {
	item, _, _ := w.informer.GetStore().GetByKey(toolscache.NewObjectName(namespace, w.name).String()) // a store's lookup cannot fail
	object, _ := item.(*metav1.PartialObjectMetadata)
	return object
}
