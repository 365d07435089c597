package spread

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/internal/pod/target"
)

// gatherDelay lets the events of many pods share one count, and so one write that admission can conflict with.
const gatherDelay = 200 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Options configures the controller.
type Options struct {
	controller.Options
	Recorder record.EventRecorder
	Pods     *target.Pods
	// Namespace is empty for all.
	Namespace string
}

// Add registers the controller. A kind of workload is watched only once it is a target.
func (p *Spreads) Add(mgr manager.Manager, options Options) error {
	k := &keeper{
		Spreads: p, recorder: options.Recorder, pods: options.Pods, wholes: &target.Wholes{Live: p.Live}, departed: utilcache.NewExpiring(),
		watches: &target.Watches{Reader: p.Targets, Recorder: options.Recorder, Namespace: options.Namespace},
	}
	options.Reconciler = k
	options.DefaultFromConfig(mgr.GetControllerOptions())
	built, err := controller.NewUnmanaged("workloadspread-controller", options.Options)
	if err != nil {
		return err
	}
	k.watchReplicaSets = sync.OnceValue(func() error {
		return built.Watch(target.OnChange(mgr, &appsv1.ReplicaSet{}, func(ctx context.Context, set *appsv1.ReplicaSet, _ bool, q queue) {
			if owner := metav1.GetControllerOfNoCopy(set); owner != nil {
				k.wakeFor(ctx, set.Namespace, target.Owner(owner), q)
			}
		}))
	})
	if err := errors.Join(
		k.watches.Connect(mgr),
		built.Watch(source.Func(k.followTargets)),
		built.Watch(target.OnChange(mgr, &corev1.Pod{}, k.wakeForPod)),
		built.Watch(target.OnChange(mgr, &spread{}, func(ctx context.Context, s *spread, _ bool, q queue) {
			wake(q, s)
			k.wakeFor(ctx, s.Namespace, target.Of(s.Spec.TargetRef), q)
		})),
	); err != nil {
		return err
	}
	return mgr.Add(built)
}

func wake(q queue, spreads ...*spread) {
	for _, s := range spreads {
		q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(s)}, gatherDelay)
	}
}

// wakeFor can ignore errors, as a cache fails only when it stops.
func (k *keeper) wakeFor(ctx context.Context, namespace string, ref target.Ref, q queue) {
	found, _ := k.claimants.Of(ctx, namespace, ref)
	wake(q, found...)
}

func (k *keeper) followTargets(ctx context.Context, q queue) error {
	k.watches.Start(ctx, func(kind schema.GroupKind, workload metav1.Object) {
		k.wakeFor(ctx, workload.GetNamespace(), target.Ref{GroupKind: kind, Name: workload.GetName()}, q)
	}, func(*target.AllowList) {
		found, _ := k.claimants.Indirect(ctx, metav1.NamespaceAll)
		wake(q, found...)
	})
	return nil
}

func (k *keeper) wakeForPod(ctx context.Context, pod *corev1.Pod, deleted bool, q queue) {
	if m := membershipOf(pod); m.Name != "" {
		if born := pod.CreationTimestamp.Time; deleted {
			if m.UID != "" {
				born = time.Now().Add(creationLasts) // No earlier pod had this key, whatever the clocks say.
			}
			k.departed.Set(client.ObjectKey{Namespace: pod.Namespace, Name: cmp.Or(m.UID, pod.Name)}, born, creationLasts)
		}
		q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: pod.Namespace, Name: m.Name}}, gatherDelay)
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		k.wakeFor(ctx, pod.Namespace, target.Owner(owner), q)
		found, _ := k.above(ctx, pod.Namespace, owner)
		wake(q, found...)
	}
}
