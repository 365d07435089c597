package manager

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

// A sieve is an informer that stores every pod, but tells its handlers only of
// those that matter, and of these until they are gone. Each handler costs two
// goroutine switches an event, and twenty controllers watch pods.
type sieve struct {
	toolscache.SharedIndexInformer
	// sifted has the handlers. It lists and watches the sieve.
	sifted  toolscache.SharedIndexInformer
	matters func(*corev1.Pod) bool
	events  chan watch.Event

	// Only the one listener to all pods writes these.
	passed  map[toolscache.ObjectName]bool
	initial []runtime.Object
}

func newSieve(all toolscache.SharedIndexInformer, resync time.Duration, matters func(*corev1.Pod) bool) *sieve {
	s := &sieve{SharedIndexInformer: all, matters: matters, events: make(chan watch.Event), passed: map[toolscache.ObjectName]bool{}}
	s.sifted = toolscache.NewSharedIndexInformer(listThenWatch{&toolscache.ListWatch{
		ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
			list := &metainternal.List{Items: s.initial}
			s.initial = nil
			return list, nil
		},
		// This watch never ends, so there is no second list.
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
			return watch.NewProxyWatcher(s.events), nil
		},
	}}, &corev1.Pod{}, resync, nil)
	return s
}

type listThenWatch struct{ *toolscache.ListWatch }

func (listThenWatch) IsWatchListSemanticsUnSupported() bool { return true }

func (s *sieve) Run(stop <-chan struct{}) { s.RunWithContext(wait.ContextForChannel(stop)) }

func (s *sieve) RunWithContext(ctx context.Context) {
	listener, err := s.SharedIndexInformer.AddEventHandlerWithResyncPeriod(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(pod any, listed bool) { s.sift(ctx, watch.Added, nil, podOf(pod), listed) },
		UpdateFunc: func(before, after any) { s.sift(ctx, watch.Modified, podOf(before), podOf(after), false) },
		DeleteFunc: func(pod any) { s.sift(ctx, watch.Deleted, podOf(pod), podOf(pod), false) },
	}, 0)
	if err != nil {
		return // It has run before.
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { s.SharedIndexInformer.RunWithContext(ctx) })
	if toolscache.WaitFor(ctx, "", listener.HasSyncedChecker()) {
		s.sifted.RunWithContext(ctx)
	}
}

func podOf(object any) *corev1.Pod {
	if missed, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
		object = missed.Obj
	}
	pod, _ := object.(*corev1.Pod)
	return pod
}

func (s *sieve) sift(ctx context.Context, change watch.EventType, before, after *corev1.Pod, listed bool) {
	name := toolscache.MetaObjectToName(after)
	if !s.passed[name] {
		if !s.matters(after) {
			return
		}
		s.passed[name] = true
		// Handlers compare the two versions.
		if before != nil {
			s.send(ctx, watch.Added, before)
		}
	}
	if change == watch.Deleted {
		delete(s.passed, name)
	}
	if listed {
		s.initial = append(s.initial, after)
		return
	}
	s.send(ctx, change, after)
}

func (s *sieve) send(ctx context.Context, change watch.EventType, pod *corev1.Pod) {
	select {
	case s.events <- watch.Event{Type: change, Object: pod}:
	case <-ctx.Done():
	}
}

type registration = toolscache.ResourceEventHandlerRegistration

func (s *sieve) AddEventHandler(handler toolscache.ResourceEventHandler) (registration, error) {
	return s.sifted.AddEventHandler(handler)
}

func (s *sieve) AddEventHandlerWithResyncPeriod(handler toolscache.ResourceEventHandler, period time.Duration) (registration, error) {
	return s.sifted.AddEventHandlerWithResyncPeriod(handler, period)
}

func (s *sieve) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (registration, error) {
	return s.sifted.AddEventHandlerWithOptions(handler, options)
}

func (s *sieve) RemoveEventHandler(handle registration) error {
	return s.sifted.RemoveEventHandler(handle)
}
