package target

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// PollPeriod is how often that is looked at again which no watch tells of.
const PollPeriod = 30 * time.Second

// Watches tells a controller of changes to targets and to the allow-list. They are
// outside the manager's cache, where a kind that may not be read would hold up all others.
type Watches struct {
	Reader   *Reader
	Recorder record.EventRecorder
	// Namespace is empty for all.
	Namespace string
	// Annotations are those whose changes matter.
	Annotations []string

	api  metadata.Interface
	core corev1client.CoreV1Interface

	mu      sync.Mutex
	start   func(schema.GroupVersionKind) context.CancelFunc
	running map[schema.GroupKind]context.CancelFunc
}

// Connect must come before Start.
func (w *Watches) Connect(mgr manager.Manager) (err error) {
	if w.api, err = metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient()); err == nil {
		w.core, err = corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	}
	return err
}

// Start follows the allow-list until ctx ends. An edited workload is told of as it was and as it is.
func (w *Watches) Start(ctx context.Context, changed func(schema.GroupKind, metav1.Object), listed func(*AllowList)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = map[schema.GroupKind]context.CancelFunc{}
	w.start = func(kind schema.GroupVersionKind) context.CancelFunc {
		ctx, stop := context.WithCancel(ctx)
		go w.run(ctx, kind, func(object metav1.Object) { changed(kind.GroupKind(), object) })
		return stop
	}
	go w.Reader.List.Source.Watch(ctx, w.core.RESTClient(), func(stored *corev1.ConfigMap) {
		list, err := w.Reader.List.Get(ctx)
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot read an allow-list; the last good one stays in force")
			w.Recorder.Eventf(stored, corev1.EventTypeWarning, "InvalidAllowList", "%v; the last good value stays in force until the manager restarts", err)
		}
		if list != nil {
			w.dropUnlisted(list)
			listed(list)
		}
	})
}

func (w *Watches) dropUnlisted(list *AllowList) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for kind, stop := range w.running {
		if _, found := list.find(kind); !found && !slices.Contains(w.Reader.BuiltIn, kind) {
			stop()
			delete(w.running, kind)
		}
	}
}

// Ensure watches a kind from now on.
func (w *Watches) Ensure(kind schema.GroupVersionKind) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running[kind.GroupKind()] == nil {
		w.running[kind.GroupKind()] = w.start(kind)
	}
}

func (w *Watches) run(ctx context.Context, kind schema.GroupVersionKind, changed func(metav1.Object)) {
	var mapping *meta.RESTMapping
	if wait.PollUntilContextCancel(ctx, PollPeriod, true, func(context.Context) (bool, error) {
		var err error
		mapping, err = w.Reader.Mapping(kind)
		return err == nil, nil
	}) != nil {
		return
	}
	api := w.api.Resource(mapping.Resource).Namespace(w.Namespace)
	tell := func(object any) {
		if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = missed.Obj
		}
		if workload, ok := object.(metav1.Object); ok {
			changed(workload)
		}
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: &toolscache.ListWatch{
			ListWithContextFunc:  func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return api.List(ctx, o) },
			WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) { return api.Watch(ctx, o) },
		},
		ObjectType: &metav1.PartialObjectMetadata{},
		Transform:  w.trim,
		Handler: toolscache.ResourceEventHandlerFuncs{AddFunc: tell, DeleteFunc: tell, UpdateFunc: func(old, current any) {
			before, _ := old.(metav1.Object)
			after, _ := current.(metav1.Object)
			// The start of a deletion raises the generation too.
			if before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() || !maps.Equal(before.GetAnnotations(), after.GetAnnotations()) {
				changed(before)
				changed(after)
			}
		}},
	})
	informer.RunWithContext(ctx)
}

func (w *Watches) trim(object any) (any, error) {
	if workload, ok := object.(*metav1.PartialObjectMetadata); ok {
		var kept metav1.ObjectMeta
		for _, key := range w.Annotations {
			if value, found := workload.Annotations[key]; found {
				metav1.SetMetaDataAnnotation(&kept, key, value)
			}
		}
		workload.Annotations, workload.Labels, workload.ManagedFields, workload.OwnerReferences = kept.Annotations, nil, nil, nil
	}
	return object, nil
}
