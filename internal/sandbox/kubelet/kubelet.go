// Package kubelet simulates the kubelets of a sandbox. It runs no containers,
// but reports the status that real kubelets would.
package kubelet

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

const workers = 32

// Options describe the nodes.
type Options struct {
	Nodes       int
	PodsPerNode int
	// StartDelay is how long a started container stays unready.
	StartDelay time.Duration
}

// Kubelets are the kubelets of all simulated nodes. Their methods are safe for
// concurrent use.
type Kubelets struct {
	client  kubernetes.Interface
	opts    Options
	nodeIPs map[string]string
	pods    corelisters.PodLister
	queue   workqueue.TypedRateLimitingInterface[cache.ObjectName]
	podIPs  atomic.Uint32
	cancel  context.CancelFunc
	wg      sync.WaitGroup

	// controls is read-locked for a whole sync, so that no write decided under
	// old settings is still in flight when a control method returns.
	controls sync.RWMutex
	images   registry
	unready  map[cache.ObjectName]bool
	paused   map[string]bool

	memoriesMu sync.Mutex
	memories   map[cache.ObjectName]*memory
}

// memory is what a kubelet knows of a pod beyond its status.
type memory struct {
	uid types.UID
	// superseded is the resource version that the last write replaced. Until
	// the cache moves past it, another write could only conflict.
	superseded string
	// readyAt is by container ID, and finer than the status's whole seconds.
	readyAt map[string]time.Time
}

// Start registers the nodes and serves their pods until Stop.
func Start(ctx context.Context, client kubernetes.Interface, opts Options) (*Kubelets, error) {
	informer := coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0,
		cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc},
		func(list *metav1.ListOptions) { list.FieldSelector = "spec.nodeName!=" })
	k := &Kubelets{
		client:   client,
		opts:     opts,
		nodeIPs:  map[string]string{},
		pods:     corelisters.NewPodLister(informer.GetIndexer()),
		images:   registry{failing: map[string]bool{}, aliases: map[string]string{}},
		unready:  map[cache.ObjectName]bool{},
		paused:   map[string]bool{},
		memories: map[cache.ObjectName]*memory{},
	}
	if err := k.registerNodes(ctx); err != nil {
		return nil, err
	}
	if err := informer.SetTransform(dropManagedFields); err != nil {
		return nil, err
	}
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    k.enqueue,
		UpdateFunc: func(_, pod any) { k.enqueue(pod) },
		DeleteFunc: k.enqueue,
	}); err != nil {
		return nil, err
	}
	k.queue = workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cache.ObjectName](10*time.Millisecond, 5*time.Second))
	ctx, k.cancel = context.WithCancel(context.WithoutCancel(ctx))
	k.wg.Go(func() { informer.RunWithContext(ctx) })
	for range workers {
		k.wg.Go(func() { k.work(ctx) })
	}
	return k, nil
}

// Stop returns when the kubelets are idle for good.
func (k *Kubelets) Stop() {
	k.cancel()
	k.queue.ShutDown()
	k.wg.Wait()
}

// dropManagedFields shrinks every write; the server keeps the fields it has.
func dropManagedFields(object any) (any, error) {
	if pod, ok := object.(*corev1.Pod); ok {
		pod.ManagedFields = nil
	}
	return object, nil
}

func (k *Kubelets) enqueue(pod any) {
	if name, err := cache.DeletionHandlingObjectToName(pod); err == nil {
		k.queue.Add(name)
	}
}

func (k *Kubelets) work(ctx context.Context) {
	for {
		name, closed := k.queue.Get()
		if closed {
			return
		}
		// A conflict or a missing pod means that an event is on its way.
		if err := k.sync(ctx, name); err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
			k.queue.Forget(name)
		} else if ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Simulated kubelet failed", "pod", name)
			k.queue.AddRateLimited(name)
		}
		k.queue.Done(name)
	}
}

func (k *Kubelets) sync(ctx context.Context, name cache.ObjectName) error {
	pod, err := k.pods.Pods(name.Namespace).Get(name.Name)
	if err != nil {
		k.forget(name)
		return err
	}
	k.controls.RLock()
	defer k.controls.RUnlock()
	hostIP, simulated := k.nodeIPs[pod.Spec.NodeName]
	if !simulated || k.paused[pod.Namespace] {
		return nil
	}
	known := k.recall(name, pod.UID)
	switch {
	case pod.ResourceVersion == known.superseded:
		return nil
	case pod.DeletionTimestamp != nil:
		return k.terminate(ctx, pod, known)
	case hasFinished(pod):
		return nil
	}
	pass := podSync{
		pod: pod, now: time.Now(), hostIP: hostIP, images: k.images, unready: k.unready[name],
		startDelay: k.opts.StartDelay, readyAt: known.readyAt,
		allocateIP: func() string { return address(podNetwork + k.podIPs.Add(1)) },
	}
	status := pass.status()
	if pass.recheckIn > 0 {
		k.queue.AddAfter(name, pass.recheckIn)
	}
	return k.report(ctx, pod, status, known)
}

// report writes under the pod's resource version, so it can never undo what
// someone else has written since.
func (k *Kubelets) report(ctx context.Context, pod *corev1.Pod, status *corev1.PodStatus, known *memory) error {
	if equality.Semantic.DeepEqual(&pod.Status, status) {
		return nil
	}
	changed := *pod
	changed.Status = *status
	written, err := k.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, &changed, metav1.UpdateOptions{})
	if err != nil {
		return fmt.Errorf("reporting status: %w", err)
	}
	if written.ResourceVersion != pod.ResourceVersion {
		known.superseded = pod.ResourceVersion
	}
	return nil
}

// terminate finishes a deletion. The final status is written only where a
// finalizer keeps the pod around for someone to read it.
func (k *Kubelets) terminate(ctx context.Context, pod *corev1.Pod, known *memory) error {
	if len(pod.Finalizers) > 0 && !hasFinished(pod) {
		phase := corev1.PodFailed
		if pod.Status.Phase == corev1.PodRunning {
			phase = corev1.PodSucceeded
		}
		return k.report(ctx, pod, finishedStatus(pod, phase, time.Now()), known)
	}
	if ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 {
		return nil
	}
	return k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

func (k *Kubelets) recall(name cache.ObjectName, uid types.UID) *memory {
	k.memoriesMu.Lock()
	defer k.memoriesMu.Unlock()
	if known := k.memories[name]; known == nil || known.uid != uid {
		k.memories[name] = &memory{uid: uid, readyAt: map[string]time.Time{}}
	}
	return k.memories[name]
}

func (k *Kubelets) forget(name cache.ObjectName) {
	k.memoriesMu.Lock()
	defer k.memoriesMu.Unlock()
	delete(k.memories, name)
}
