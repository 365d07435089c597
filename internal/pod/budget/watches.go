package budget

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/target"
)

// gatherDelay lets the events of many pods share one count.
const gatherDelay = 50 * time.Millisecond

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Add registers the controller. A kind of workload is watched only once a budget needs it.
func Add(mgr ctrl.Manager, readers Readers, recorder record.EventRecorder, options controller.Options) error {
	c := &counter{Readers: readers, recorder: recorder}
	options.Reconciler = c
	options.DefaultFromConfig(mgr.GetControllerOptions())
	built, err := controller.NewUnmanaged("podunavailablebudget-controller", options)
	if err != nil {
		return err
	}
	var watched sync.Map
	c.watch = func(kind schema.GroupKind) error {
		if _, known := watched.LoadOrStore(kind, true); known {
			return nil
		}
		return built.Watch(source.Kind(mgr.GetCache(), watchedKind(kind), onChange(workloadChanged, c.wakeForWorkload(kind))))
	}
	return errors.Join(
		built.Watch(source.Kind[client.Object](mgr.GetCache(), &policy.PodUnavailableBudget{}, &handler.EnqueueRequestForObject{})),
		built.Watch(source.Kind[client.Object](mgr.GetCache(), &corev1.Pod{}, onChange(podChanged, c.wakeForPod))),
		mgr.Add(built))
}

func onChange(matters func(before, after client.Object) bool, wake func(context.Context, client.Object, queue)) handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { wake(ctx, e.Object, q) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wake(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			if e.ObjectOld.GetUID() != e.ObjectNew.GetUID() || !sameController(e.ObjectOld, e.ObjectNew) || matters(e.ObjectOld, e.ObjectNew) {
				wake(ctx, e.ObjectOld, q)
				wake(ctx, e.ObjectNew, q)
			}
		},
	}
}

func sameController(a, b client.Object) bool {
	var none metav1.OwnerReference
	return ptr.Deref(metav1.GetControllerOfNoCopy(a), none).UID == ptr.Deref(metav1.GetControllerOfNoCopy(b), none).UID
}

func podChanged(old, current client.Object) bool {
	before, _ := old.(*corev1.Pod)
	after, _ := current.(*corev1.Pod)
	return LinkOf(before) != LinkOf(after) || !maps.Equal(before.Labels, after.Labels) ||
		LinkOf(after) != "" && (is.Active(before) != is.Active(after) || available(before) != available(after))
}

func workloadChanged(old, current client.Object) bool {
	before, after := describe(old), describe(current)
	return before.gone != after.gone || !ptr.Equal(before.replicas, after.replicas)
}

func enqueue(q queue, namespace, name string) {
	q.AddAfter(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace, Name: name}}, gatherDelay)
}

func (c *counter) wakeWhere(ctx context.Context, namespace string, q queue, affected func(*policy.PodUnavailableBudget) bool) {
	budgets, err := c.budgets(ctx, namespace)
	// A filled cache fails only when it stops.
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot tell which budgets a change affects")
	}
	for i := range budgets {
		if affected(&budgets[i]) {
			enqueue(q, namespace, budgets[i].Name)
		}
	}
}

func (c *counter) wakeForPod(ctx context.Context, object client.Object, q queue) {
	pod, _ := object.(*corev1.Pod)
	if link := LinkOf(pod); isName(link) {
		enqueue(q, pod.Namespace, link)
	}
	c.wakeWhere(ctx, pod.Namespace, q, func(b *policy.PodUnavailableBudget) bool { return mayCover(b, pod) })
}

// mayCover needs no lookup: controllers name what they create after themselves.
// Other pods are found by the events of their owners, or by the poll.
func mayCover(b *policy.PodUnavailableBudget, pod *corev1.Pod) bool {
	if b.Spec.TargetRef == nil {
		return selects(b.Spec.Selector, pod)
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && strings.HasPrefix(owner.Name, b.Spec.TargetRef.Name)
}

func (c *counter) wakeForWorkload(kind schema.GroupKind) func(context.Context, client.Object, queue) {
	return func(ctx context.Context, object client.Object, q queue) {
		owner := metav1.GetControllerOfNoCopy(object)
		c.wakeWhere(ctx, object.GetNamespace(), q, func(b *policy.PodUnavailableBudget) bool {
			if b.Spec.TargetRef == nil {
				return true
			}
			named := targetOf(b.Spec.TargetRef)
			return named == target.Ref{GroupKind: kind, Name: object.GetName()} || owner != nil && named == target.Owner(owner)
		})
	}
}
