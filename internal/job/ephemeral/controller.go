// Package ephemeral runs EphemeralJobs, which add ephemeral containers to anyone's pods.
package ephemeral

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/overtaken"
)

const defaultTTLSeconds int32 = 1800

type controller struct {
	job.Options
	client   client.Client
	live     client.Reader
	memories job.Memories[memory]
}

type memory struct {
	// terms, fault and refused belong to this generation.
	generation int64
	terms      *terms
	fault      error
	refused    refusals
	// injected are the pods that took the present names from this manager.
	injected sets.Set[types.UID]
	standing job.Standing
}

type round struct {
	*controller
	*memory
	job  *v1alpha1.EphemeralJob
	wake *alarm.Alarm
}

// Add registers the controller.
func Add(mgr ctrl.Manager, options job.Options) error {
	c := &controller{Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader()}
	return ctrl.NewControllerManagedBy(mgr).Named("ephemeraljob-controller").For(&v1alpha1.EphemeralJob{}).WithOptions(options.Controller()).
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.Pod{}, handler.TypedEnqueueRequestsFromMapFunc(c.jobsOf), predicate.TypedFuncs[*corev1.Pod]{
			// At start-up every job gets a round of its own.
			CreateFunc: func(e event.TypedCreateEvent[*corev1.Pod]) bool { return !e.IsInInitialList },
			UpdateFunc: func(e event.TypedUpdateEvent[*corev1.Pod]) bool { return matters(e.ObjectOld, e.ObjectNew) },
		})).Complete(c)
}

func matters(before, after *corev1.Pod) bool {
	return before.UID != after.UID || before.Status.Phase != after.Status.Phase || !before.DeletionTimestamp.Equal(after.DeletionTimestamp) ||
		!maps.Equal(before.Labels, after.Labels) || len(before.Spec.EphemeralContainers) != len(after.Spec.EphemeralContainers) ||
		!equality.Semantic.DeepEqual(before.Status.EphemeralContainerStatuses, after.Status.EphemeralContainerStatuses)
}

func (c *controller) jobsOf(ctx context.Context, pod *corev1.Pod) (requests []reconcile.Request) {
	var list v1alpha1.EphemeralJobList
	if err := c.client.List(ctx, &list, client.InNamespace(pod.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Could not tell EphemeralJobs of a pod")
	}
	for i := range list.Items {
		j := &list.Items[i]
		if selector, err := metav1.LabelSelectorAsSelector(j.Spec.Selector); err == nil && j.Status.CompletionTime == nil && selector.Matches(labels.Set(pod.Labels)) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(j)})
		}
	}
	return requests
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	r := &round{controller: c, job: &v1alpha1.EphemeralJob{}, wake: &alarm.Alarm{Now: c.Clock.Now()}}
	if err := c.client.Get(ctx, request.NamespacedName, r.job); err != nil {
		c.memories.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	r.memory = c.memories.Recall(r.job)
	return c.Conclude(request, r.wake, r.run(ctx))
}

func (r *round) run(ctx context.Context) error {
	if err := r.keepFinalizer(ctx); err != nil || r.job.DeletionTimestamp != nil {
		return err
	}
	if finished := r.job.Status.CompletionTime; finished != nil {
		*r.memory = memory{}
		return job.Expire(ctx, r.client, r.job, finished, cmp.Or(r.job.Spec.TTLSecondsAfterFinished, new(defaultTTLSeconds)), r.wake)
	}
	d, err := r.decide(ctx)
	if err == nil && d.room > 0 && r.wake.Passed(r.refused.retryAt) {
		d, err = r.act(ctx)
	}
	if err != nil {
		return err
	}
	if d.room > 0 {
		r.wake.In(max(r.refused.retryAt.Sub(r.wake.Now), time.Nanosecond))
		d.waiting = cmp.Or(r.refused.note, d.waiting)
	}
	r.standing.Announce(r.Recorder, r.job, d.warnings)
	if job.Set(&d.status.Conditions, pub.JobWaiting, d.waiting, r.wake.Now); equality.Semantic.DeepEqual(&r.job.Status, d.status) {
		return nil
	}
	return job.WriteStatus(ctx, r.client, r.job, d.status)
}

// act goes by the API server's copy of the job: a container cannot be taken back.
func (r *round) act(ctx context.Context) (*decision, error) {
	if err := job.Reread(ctx, r.live, r.job); err != nil || r.job.Status.CompletionTime != nil {
		return nil, cmp.Or(err, job.ErrMoved)
	}
	d, err := r.decide(ctx)
	if err != nil {
		return nil, err
	}
	r.inject(ctx, d)
	return r.decide(ctx)
}

func (r *round) decide(ctx context.Context) (*decision, error) {
	if r.job.Generation < r.generation { // the cache has yet to see what an earlier round read
		return nil, job.ErrMoved
	}
	if r.generation != r.job.Generation {
		former := r.terms
		r.generation, r.refused = r.job.Generation, refusals{attempts: map[types.UID]int{}}
		if r.terms, r.fault = termsOf(r.job); former == nil || r.terms == nil || !former.names.Equal(r.terms.names) {
			r.injected = sets.New[types.UID]()
		}
	}
	if r.fault != nil {
		return decide(r.job, nil, r.fault, r.wake), nil
	}
	var pods corev1.PodList
	if err := r.client.List(ctx, &pods, client.InNamespace(r.job.Namespace), client.MatchingLabelsSelector{Selector: r.terms.selector}, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return decide(r.job, r.terms.targetsOf(r.job, pods.Items, r.injected), nil, r.wake), nil
}

// keepFinalizer does what OpenKruise's clients expect. There is nothing to clean
// up: Kubernetes cannot remove an ephemeral container.
func (r *round) keepFinalizer(ctx context.Context) error {
	before, change := r.job.DeepCopy(), controllerutil.AddFinalizer
	if r.job.DeletionTimestamp != nil {
		change = controllerutil.RemoveFinalizer
	}
	if !change(r.job, v1alpha1.EphemeralJobFinalizer) {
		return nil
	}
	err := r.client.Patch(ctx, r.job, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if overtaken.Is(err) {
		return job.ErrMoved
	} else if err != nil {
		return fmt.Errorf("writing the finalizer: %w", err)
	}
	return nil
}
