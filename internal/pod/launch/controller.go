package launch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/internal/podedit"
)

const (
	// barrierLabel confines the watch to barriers, among all ConfigMaps.
	barrierLabel = "refit.dev/launch-barrier"
	workers      = 8
	// takenRetry is how often a name that is taken is tried again, since that ConfigMap is not watched.
	takenRetry = 15 * time.Second
)

var errTaken = errors.New("the name is taken by a ConfigMap that is no barrier; rename it or the pod")

// Options configures the controller.
type Options struct {
	RateLimiter workqueue.TypedRateLimiter[reconcile.Request]
	Recorder    record.EventRecorder
	// WatchNamespace is the one that the manager is confined to, if any.
	WatchNamespace string
}

type keeper struct {
	client         client.Client
	live, barriers client.Reader
	recorder       record.EventRecorder
}

// everyReplica fills a cache on a standby too.
type everyReplica struct{ cache.Cache }

func (everyReplica) NeedLeaderElection() bool { return false }

// Add registers the controller.
func Add(mgr ctrl.Manager, options Options) error {
	var namespaces map[string]cache.Config
	if options.WatchNamespace != "" {
		namespaces = map[string]cache.Config{options.WatchNamespace: {}}
	}
	barriers, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), DefaultNamespaces: namespaces,
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{barrierLabel: "true"}), DefaultTransform: cache.TransformStripManagedFields(),
	})
	if err == nil {
		_, err = barriers.GetInformer(context.Background(), &corev1.ConfigMap{})
	}
	if err == nil {
		err = mgr.Add(everyReplica{barriers})
	}
	if err != nil {
		return err
	}
	waits := func(object client.Object, first bool) bool {
		pod, ok := object.(*corev1.Pod)
		return ok && hasBarrier(pod) && (first || !isCompleted(pod) || isHeld(pod))
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("container-launch-priority-controller").
		For(&corev1.Pod{}, builder.WithPredicates(predicate.Funcs{
			CreateFunc: func(e event.CreateEvent) bool { return waits(e.Object, true) },
			UpdateFunc: func(e event.UpdateEvent) bool { return waits(e.ObjectNew, false) },
			DeleteFunc: func(event.DeleteEvent) bool { return false },
		})).
		WatchesRawSource(source.Kind(barriers, &corev1.ConfigMap{}, handler.TypedEnqueueRequestsFromMapFunc(podOfBarrier))).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers, RateLimiter: options.RateLimiter, EnableWarmup: new(false)}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), &keeper{mgr.GetClient(), mgr.GetAPIReader(), barriers, options.Recorder}))
}

func podOfBarrier(_ context.Context, barrier *corev1.ConfigMap) []reconcile.Request {
	return []reconcile.Request{{NamespacedName: types.NamespacedName{Namespace: barrier.Namespace, Name: strings.TrimSuffix(barrier.Name, barrierSuffix)}}}
}

func (k *keeper) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	if !hasBarrier(pod) {
		return reconcile.Result{}, nil
	}
	keys, all := released(pod)
	if err := k.release(ctx, pod, keys); err != nil {
		if !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			k.recorder.Eventf(pod, corev1.EventTypeWarning, "LaunchBarrierFailed", "The containers wait for ConfigMap %s%s: %v", pod.Name, barrierSuffix, err)
		}
		if errors.Is(err, errTaken) {
			return reconcile.Result{RequeueAfter: takenRetry}, nil
		}
		return reconcile.Result{}, fmt.Errorf("writing the barrier: %w", err)
	}
	if !all || isCompleted(pod) {
		return reconcile.Result{}, nil
	}
	patch, err := podedit.Edit(func(pod *corev1.Pod, _ time.Time) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, completedAnnotation, "true")
	}).Patch(pod, time.Now())
	if err == nil {
		err = k.client.Patch(ctx, pod, client.RawPatch(patch.Type, patch.Body))
	}
	// After a conflict the newer pod arrives as an event of its own.
	if apierrors.IsConflict(err) {
		err = nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

// ReleaseAll lets all of a pod's containers start, for when no controller will do so in order.
func ReleaseAll(ctx context.Context, api client.Client, pod *corev1.Pod) error {
	if !hasBarrier(pod) || isCompleted(pod) {
		return nil
	}
	keys := map[string]string{}
	for i := range pod.Spec.Containers {
		if key, _, found := barrierKey(pod, &pod.Spec.Containers[i]); found {
			keys[key] = "true"
		}
	}
	if err := (&keeper{client: api, live: api, barriers: api}).release(ctx, pod, keys); !errors.Is(err, errTaken) {
		return err
	}
	return nil
}

func (k *keeper) release(ctx context.Context, pod *corev1.Pod, keys map[string]string) error {
	name := client.ObjectKey{Namespace: pod.Namespace, Name: pod.Name + barrierSuffix}
	barrier := &corev1.ConfigMap{}
	owned := func() bool {
		return slices.ContainsFunc(barrier.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == pod.UID })
	}
	complete := func() bool { return owned() && maps.Equal(barrier.Data, labels.Merge(barrier.Data, keys)) }
	if k.barriers.Get(ctx, name, barrier) == nil && complete() {
		return nil
	}
	barrier = &corev1.ConfigMap{}
	err := k.live.Get(ctx, name, barrier)
	if client.IgnoreNotFound(err) != nil || complete() {
		return err
	}
	missing := err != nil
	if !owned() {
		if !missing && !isLeftover(barrier, pod) {
			return errTaken
		}
		// The cache may still show a pod whose namesake owns the barrier.
		var current corev1.Pod
		if err := k.live.Get(ctx, client.ObjectKeyFromObject(pod), &current); err != nil || current.UID != pod.UID || current.DeletionTimestamp != nil {
			return client.IgnoreNotFound(err)
		}
		barrier.Namespace, barrier.Name, barrier.Data = name.Namespace, name.Name, nil
		barrier.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
	}
	barrier.Data = labels.Merge(barrier.Data, keys)
	metav1.SetMetaDataLabel(&barrier.ObjectMeta, barrierLabel, "true")
	if missing {
		return k.client.Create(ctx, barrier)
	}
	return k.client.Update(ctx, barrier)
}

// isLeftover tells an earlier pod's barrier from someone's ConfigMap, which a
// pod's author must not be able to have overwritten.
func isLeftover(barrier *corev1.ConfigMap, pod *corev1.Pod) bool {
	for key, value := range barrier.Data {
		if !strings.HasPrefix(key, keyPrefix) || value != "true" {
			return false
		}
	}
	return len(barrier.BinaryData) == 0 && (len(barrier.Data) > 0 && len(barrier.OwnerReferences) == 0 ||
		slices.ContainsFunc(barrier.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "Pod" && owner.Name == pod.Name }))
}
