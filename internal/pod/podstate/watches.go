package podstate

import (
	"context"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/target"
)

// gatherDelay lets the events of many pods share one write.
const gatherDelay = 50 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[Request]

// Options configures the controller.
type Options struct {
	Workers     int
	RateLimiter workqueue.TypedRateLimiter[Request]
	Recorder    record.EventRecorder
	Pods        *target.Pods
	// Namespace is empty for all.
	Namespace string
	// AdvancedStartOrdinal says whether an Advanced StatefulSet honours spec.ordinals.
	AdvancedStartOrdinal bool
}

// Add registers the controller.
func (p *States) Add(mgr manager.Manager, options Options) error {
	k := &keeper{
		States: p, Options: options, wholes: &target.Wholes{Live: p.targets.Live},
		watches: &target.Watches{Reader: p.targets, Recorder: options.Recorder, Namespace: options.Namespace, Annotations: askingAnnotations},
	}
	settings := controller.TypedOptions[Request]{Reconciler: k, MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter}
	settings.DefaultFromConfig(mgr.GetControllerOptions())
	built, err := controller.NewTypedUnmanaged("persistentpodstate-controller", settings)
	if err != nil {
		return err
	}
	if err := errors.Join(
		k.watches.Connect(mgr),
		built.Watch(source.TypedFunc[Request](k.followTargets)),
		built.Watch(target.OnChange(mgr, &state{}, k.wakeForState)),
		built.Watch(target.OnChange(mgr, &corev1.Pod{}, func(ctx context.Context, pod *corev1.Pod, _ bool, q queue) {
			for i := range pod.OwnerReferences {
				k.wakeFor(ctx, pod.Namespace, target.Owner(&pod.OwnerReferences[i]), q)
			}
		})),
		built.Watch(source.TypedKind(mgr.GetCache(), &corev1.Node{}, handler.TypedFuncs[*corev1.Node, Request]{UpdateFunc: k.wakeForNode})),
	); err != nil {
		return err
	}
	return mgr.Add(built)
}

func wake(q queue, states ...*state) {
	for _, s := range states {
		q.AddAfter(Request{ObjectKey: client.ObjectKeyFromObject(s)}, gatherDelay)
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
		if asks(workload) {
			q.Add(Request{client.ObjectKey{Namespace: workload.GetNamespace(), Name: workload.GetName()}, kind})
		}
	}, func(list *target.AllowList) {
		for _, entry := range list.Workloads {
			k.watches.Ensure(entry.GroupVersionKind)
		}
		found, _ := k.claimants.Indirect(ctx, metav1.NamespaceAll)
		wake(q, found...)
	})
	for _, kind := range k.targets.BuiltIn {
		entry, _ := k.targets.Permit(ctx, kind)
		k.watches.Ensure(entry.GroupVersionKind)
	}
	return nil
}

func (k *keeper) wakeForState(ctx context.Context, s *state, deleted bool, q queue) {
	ref := target.Of(s.Spec.TargetRef)
	wake(q, s)
	k.wakeFor(ctx, s.Namespace, ref, q)
	ask := func(ref target.Ref) {
		q.AddAfter(Request{client.ObjectKey{Namespace: s.Namespace, Name: ref.Name}, ref.GroupKind}, gatherDelay)
	}
	if owner := metav1.GetControllerOfNoCopy(s); owner != nil && owner.Name == s.Name {
		ask(target.Owner(owner))
	}
	// It may have stood in the way of a generated one, by its target or by its name.
	if deleted {
		ask(ref)
		for _, kind := range k.targets.BuiltIn {
			ask(target.Ref{GroupKind: kind, Name: s.Name})
		}
	}
}

func (k *keeper) wakeForNode(ctx context.Context, e event.TypedUpdateEvent[*corev1.Node], q queue) {
	var all v1beta1.PersistentPodStateList
	if maps.Equal(e.ObjectOld.Labels, e.ObjectNew.Labels) || k.client.List(ctx, &all, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	for i := range all.Items {
		for _, record := range all.Items[i].Status.PodStates {
			if record.NodeName == e.ObjectNew.Name {
				wake(q, &all.Items[i])
				break
			}
		}
	}
}
