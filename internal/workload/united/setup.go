// Package united runs UnitedDeployments: it gathers a snapshot, has package
// planner decide, and writes the subsets' workloads and the status.
package united

import (
	"context"
	"errors"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/workload/united/planner"
)

const (
	workloadIndex = "united-workload"
	ownerIndex    = "controller"
	noOwner       = "none"
	// podDelay lets one round answer the events of many pods.
	podDelay = 100 * time.Millisecond
)

// Options configures the controller.
type Options struct {
	Controller controller.Options
	Recorder   record.EventRecorder
	Clock      clock.PassiveClock
	// Namespace confines the controller; empty means all.
	Namespace string
}

// everywhere runs a cache on standby replicas too.
type everywhere struct{ cache.Cache }

func (everywhere) NeedLeaderElection() bool { return false }

// Add starts the controller. It needs revision.IndexByController.
func Add(mgr manager.Manager, options Options) error {
	marked, err := labels.Parse(pub.UnitedSubsetLabel)
	if err != nil {
		return err
	}
	// The manager's cache strips built-in workloads, and would hold all of them.
	subsets, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultLabelSelector: marked, DefaultTransform: cache.TransformStripManagedFields(),
		DefaultNamespaces: map[string]cache.Config{options.Namespace: {}},
	})
	if err != nil {
		return err
	}
	c := &Controller{Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), subsets: subsets}
	faults := []error{mgr.GetFieldIndexer().IndexField(context.Background(), &corev1.Pod{}, workloadIndex, func(pod client.Object) []string {
		if key, ok := planner.WorkloadOf(pod); ok {
			return []string{key.String()}
		}
		return nil
	})}
	watches := builder.ControllerManagedBy(mgr).Named("uniteddeployment-controller").WithOptions(options.Controller).
		For(&v1beta1.UnitedDeployment{}).Owns(&appsv1.ControllerRevision{}).Watches(&corev1.Pod{}, c.podHandler())
	toOwner := handler.EnqueueRequestForOwner(mgr.GetScheme(), mgr.GetRESTMapper(), &v1beta1.UnitedDeployment{}, handler.OnlyControllerOwner())
	for _, kind := range planner.Kinds() {
		faults = append(faults, subsets.IndexField(context.Background(), blank(kind), ownerIndex, func(workload client.Object) []string {
			if owner := metav1.GetControllerOf(workload); owner != nil {
				return []string{string(owner.UID)}
			}
			return []string{noOwner}
		}))
		watches = watches.WatchesRawSource(source.Kind[client.Object](subsets, blank(kind), toOwner))
	}
	return errors.Join(append(faults, mgr.Add(everywhere{subsets}), watches.Complete(c))...)
}

func blank(kind planner.Kind) *unstructured.Unstructured {
	workload := &unstructured.Unstructured{}
	workload.SetGroupVersionKind(kind.GroupVersionKind)
	return workload
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

func (c *Controller) podHandler() handler.EventHandler {
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			if !e.IsInInitialList {
				c.wake(ctx, e.Object, q)
			}
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { c.wake(ctx, e.Object, q) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) {
			before, _ := e.ObjectOld.(*corev1.Pod)
			after, _ := e.ObjectNew.(*corev1.Pod)
			if !maps.Equal(before.Labels, after.Labels) || !before.DeletionTimestamp.Equal(after.DeletionTimestamp) || before.Status.Phase != after.Status.Phase ||
				podedit.Condition(before, corev1.PodReady) != podedit.Condition(after, corev1.PodReady) ||
				podedit.Condition(before, corev1.PodScheduled) != podedit.Condition(after, corev1.PodScheduled) {
				c.wake(ctx, before, q)
				c.wake(ctx, after, q)
			}
		},
	}
}

// wake may miss a workload that is not cached yet, whose arrival starts a round anyway.
func (c *Controller) wake(ctx context.Context, pod client.Object, q queue) {
	key, ok := planner.WorkloadOf(pod)
	if !ok {
		return
	}
	for _, kind := range planner.Kinds() {
		workload := blank(kind)
		if kind.GroupKind() != key.GroupKind ||
			c.subsets.Get(ctx, client.ObjectKey{Namespace: pod.GetNamespace(), Name: key.Name}, workload, client.UnsafeDisableDeepCopy) != nil {
			continue
		}
		owner := metav1.GetControllerOf(workload)
		if owner != nil && schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind() == (schema.GroupKind{Group: pub.Group, Kind: "UnitedDeployment"}) {
			q.AddAfter(reconcile.Request{NamespacedName: types.NamespacedName{Namespace: pod.GetNamespace(), Name: owner.Name}}, podDelay)
		}
	}
}
