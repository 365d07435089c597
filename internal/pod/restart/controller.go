// Package restart is the manager's half of ContainerRecreateRequest: admission,
// deadlines, draining and cleaning up. The node's agent stops the containers.
package restart

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/pod/restart/plan"
	"refit.dev/refit/internal/podedit"
)

const (
	// agentPatience is how long a request may go without a phase.
	agentPatience = time.Minute
	unfinishedFor = "unfinishedFor"
)

type request = v1beta1.ContainerRecreateRequest

// Options configures the controller.
type Options struct {
	Workers     int
	RateLimiter workqueue.TypedRateLimiter[reconcile.Request]
	Clock       clock.PassiveClock
}

type reconciler struct {
	client client.Client
	live   client.Reader
	clock  clock.PassiveClock
}

// Add registers the controller.
func Add(mgr ctrl.Manager, options Options) error {
	err := mgr.GetFieldIndexer().IndexField(context.Background(), &request{}, unfinishedFor, func(object client.Object) []string {
		if r, ok := object.(*request); ok && r.Status.Phase != pub.RecreateCompleted {
			return []string{r.Spec.PodName}
		}
		return nil
	})
	if err != nil {
		return err
	}
	c := &reconciler{mgr.GetClient(), mgr.GetAPIReader(), options.Clock}
	return ctrl.NewControllerManagedBy(mgr).
		Named("containerrecreaterequest-controller").
		For(&request{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(c.requestsFor)).
		WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter, EnableWarmup: new(false)}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), c))
}

func (c *reconciler) requestsFor(ctx context.Context, pod client.Object) []reconcile.Request {
	var list v1beta1.ContainerRecreateRequestList
	if err := c.client.List(ctx, &list, client.InNamespace(pod.GetNamespace()), client.MatchingFields{unfinishedFor: pod.GetName()}); err != nil {
		log.FromContext(ctx).Error(err, "Cannot list a pod's ContainerRecreateRequests")
	}
	var keys []reconcile.Request
	for i := range list.Items {
		keys = append(keys, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&list.Items[i])})
	}
	return keys
}

// Reconcile makes every write conditional, so that none undoes the agent's.
func (c *reconciler) Reconcile(ctx context.Context, r *request) (reconcile.Result, error) {
	step := c.supervise
	if r.Status.Phase == pub.RecreateCompleted || r.DeletionTimestamp != nil {
		step = c.finish
	}
	wait, err := step(ctx, r)
	if overtaken.Is(err) {
		err = nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: wait}, nil
}

func (c *reconciler) supervise(ctx context.Context, r *request) (time.Duration, error) {
	virtual := r.Labels[is.NodeTypeLabel] == is.VirtualNode
	pod, err := c.podOf(ctx, r, virtual)
	if err != nil {
		return 0, err
	}
	now := c.clock.Now()
	reason, wait := overdue(r, now)
	if pod == nil || pod.DeletionTimestamp != nil {
		reason = "pod has gone"
	}
	switch {
	case reason != "":
		return 0, c.editStatus(ctx, r, func() { plan.Complete(&r.Status, reason, now) })
	case r.Status.Phase != pub.RecreateRecreating:
	case plan.Strategy(r).UnreadyGracePeriodSeconds != nil && !meta.IsStatusConditionTrue(r.Status.Conditions, pub.PreRecreateGrace):
		err = c.drain(ctx, r, pod)
	case virtual:
		// The node's provider stands in for the agent, and expects to be told this.
		if snapshot := plan.Snapshot(r, pod); !slices.Equal(snapshot, r.Status.ContainerStatusSnapshot) {
			err = c.editStatus(ctx, r, func() { r.Status.ContainerStatusSnapshot = snapshot })
		}
	}
	return wait, err
}

// overdue gives the reason to end a request now, or else how long until there may be one.
func overdue(r *request, now time.Time) (reason string, wait time.Duration) {
	age := now.Sub(r.CreationTimestamp.Time)
	if r.Status.Phase == "" {
		if wait = agentPatience - age; wait <= 0 {
			return "daemon has not responded for a long time", 0
		}
	}
	if deadline := r.Spec.ActiveDeadlineSeconds; deadline != nil {
		left := plan.Seconds(*deadline) - age
		if left <= 0 {
			return "recreating has exceeded the activeDeadlineSeconds", 0
		}
		if wait == 0 || left < wait {
			wait = left
		}
	}
	return "", wait
}

// podOf returns nil only on the server's word, since the cache may lag behind
// admission. The cache's pod may be trimmed, unless whole is asked for.
func (c *reconciler) podOf(ctx context.Context, r *request, whole bool) (*corev1.Pod, error) {
	key, uid := client.ObjectKey{Namespace: r.Namespace, Name: r.Spec.PodName}, types.UID(r.Labels[pub.RecreatePodUIDLabel])
	if pod := new(corev1.Pod); !whole && c.client.Get(ctx, key, pod) == nil && pod.UID == uid {
		return pod, nil
	}
	pod := new(corev1.Pod)
	if err := c.live.Get(ctx, key, pod); err != nil || pod.UID != uid {
		return nil, client.IgnoreNotFound(err)
	}
	return pod, nil
}

// drain takes the finalizer first, so that no hold outlives its request.
func (c *reconciler) drain(ctx context.Context, r *request, pod *corev1.Pod) error {
	if podedit.HasGate(pod, pub.KruisePodReady) {
		if before := r.DeepCopy(); controllerutil.AddFinalizer(r, pub.RecreateDrainFinalizer) {
			if err := c.client.Patch(ctx, r, unchangedSince(before)); err != nil {
				return err
			}
		}
		if err := c.editPod(ctx, r, podedit.Hold); err != nil {
			return err
		}
	}
	return c.editStatus(ctx, r, func() {
		meta.SetStatusCondition(&r.Status.Conditions, metav1.Condition{
			Type: pub.PreRecreateGrace, Status: metav1.ConditionTrue, Reason: pub.PreRecreateGrace, LastTransitionTime: metav1.NewTime(c.clock.Now()),
		})
	})
}

func (c *reconciler) finish(ctx context.Context, r *request) (time.Duration, error) {
	before := r.DeepCopy()
	held := controllerutil.RemoveFinalizer(r, pub.RecreateDrainFinalizer)
	if held {
		if err := c.editPod(ctx, r, podedit.Release); err != nil {
			return 0, err
		}
	}
	if _, active := r.Labels[pub.RecreateActiveLabel]; active || held {
		delete(r.Labels, pub.RecreateActiveLabel)
		if err := c.client.Patch(ctx, r, unchangedSince(before)); err != nil {
			return 0, err
		}
	}
	switch now := c.clock.Now(); {
	case r.DeletionTimestamp != nil:
	case r.Status.CompletionTime == nil:
		return 0, c.editStatus(ctx, r, func() { plan.Complete(&r.Status, r.Status.Message, now) })
	case r.Spec.TTLSecondsAfterFinished != nil:
		if left := r.Status.CompletionTime.Add(plan.Seconds(*r.Spec.TTLSecondsAfterFinished)).Sub(now); left > 0 {
			return left, nil
		}
		return 0, c.client.Delete(ctx, r, client.Preconditions{UID: &r.UID})
	}
	return 0, nil
}

func (c *reconciler) editPod(ctx context.Context, r *request, change func(*corev1.Pod, podedit.Holder, time.Time)) error {
	holder := podedit.Holder{UserAgent: "ContainerRecreateRequest", Key: r.Namespace + "/" + r.Name}
	edit := podedit.Edit(func(pod *corev1.Pod, now time.Time) { change(pod, holder, now) })
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		pod, err := c.podOf(ctx, r, true)
		if err != nil || pod == nil {
			return err
		}
		patch, err := edit.Patch(pod, c.clock.Now())
		if err != nil || patch == nil {
			return err
		}
		return client.IgnoreNotFound(c.client.Status().Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, patch.Body)))
	})
	if err != nil {
		// Not wrapped: a conflict on the pod promises no event for a completed request.
		return fmt.Errorf("changing KruisePodReady of pod %s: %s", r.Spec.PodName, err.Error())
	}
	return nil
}

func (c *reconciler) editStatus(ctx context.Context, r *request, edit func()) error {
	before := r.DeepCopy()
	edit()
	return c.client.Status().Patch(ctx, r, unchangedSince(before))
}

func unchangedSince(before *request) client.Patch {
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}
