package pulljob

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/image/pullsecret"
	"refit.dev/refit/internal/image/store"
	"refit.dev/refit/internal/image/task"
)

// interestIndex finds unfinished jobs by what can move them on.
const (
	interestIndex = "interest"
	inNodes       = "nodes"
	inPods        = "pods"
)

func inTask(id task.ID) string { return "task " + id.String() }

const sweepPeriod = 10 * time.Minute

// Options configure the controller.
type Options struct {
	Images *store.NodeImages
	// SecretNamespace holds the copies of pull secrets.
	SecretNamespace string
	// RetentionSeconds is added to the TTL of a task whose job ends.
	RetentionSeconds int64
	Workers          int
	RateLimiter      workqueue.TypedRateLimiter[reconcile.Request]
	Recorder         record.EventRecorder
	Clock            clock.PassiveClock
}

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// Add registers the controller.
func Add(mgr ctrl.Manager, options Options) error {
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1beta1.ImagePullJob{}, interestIndex, interestsOf); err != nil {
		return fmt.Errorf("indexing ImagePullJobs: %w", err)
	}
	c := &controller{
		Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), memories: map[client.ObjectKey]*memory{},
		secrets: &pullsecret.Copier{Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Namespace: options.SecretNamespace, Clock: options.Clock},
	}
	type image = *v1beta1.NodeImage
	images := handler.TypedFuncs[image, reconcile.Request]{
		CreateFunc: func(ctx context.Context, e event.TypedCreateEvent[image], q queue) {
			if !e.IsInInitialList {
				c.wake(ctx, inNodes, q)
			}
		},
		UpdateFunc: c.nodeImageChanged,
		DeleteFunc: func(ctx context.Context, _ event.TypedDeleteEvent[image], q queue) { c.wake(ctx, inNodes, q) },
	}
	return errors.Join(
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			wait.UntilWithContext(ctx, c.sweep, sweepPeriod)
			return nil
		})),
		ctrl.NewControllerManagedBy(mgr).
			Named("imagepulljob-controller").
			For(&v1beta1.ImagePullJob{}).
			WatchesRawSource(source.Kind(mgr.GetCache(), &v1beta1.NodeImage{}, images)).
			WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.Pod{}, handler.TypedEnqueueRequestsFromMapFunc(c.jobsOfPod),
				predicate.TypedFuncs[*corev1.Pod]{UpdateFunc: podChanged})).
			WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter}).
			Complete(c))
}

func interestsOf(object client.Object) []string {
	job, ok := object.(*v1beta1.ImagePullJob)
	if !ok || ended(job) {
		return nil
	}
	id, _ := imageref.Parse(job.Spec.Image) // an unreadable image matches no task
	if job.Spec.PodSelector != nil {
		return []string{inNodes, inTask(id), inPods}
	}
	return []string{inNodes, inTask(id)}
}

func (c *controller) interested(ctx context.Context, interest, namespace string) []v1beta1.ImagePullJob {
	var jobs v1beta1.ImagePullJobList
	err := c.client.List(ctx, &jobs, client.InNamespace(namespace), client.MatchingFields{interestIndex: interest}, client.UnsafeDisableDeepCopy)
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the ImagePullJobs that a change concerns")
	}
	return jobs.Items
}

func (c *controller) wake(ctx context.Context, interest string, q queue) {
	jobs := c.interested(ctx, interest, metav1.NamespaceAll)
	for i := range jobs {
		q.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&jobs[i])})
	}
}

func (c *controller) nodeImageChanged(ctx context.Context, e event.TypedUpdateEvent[*v1beta1.NodeImage], q queue) {
	before, after := e.ObjectOld, e.ObjectNew
	if before.UID != after.UID || !maps.Equal(before.Labels, after.Labels) || len(before.Spec.Images) >= task.MaxRepositories {
		c.wake(ctx, inNodes, q)
		return
	}
	for _, id := range changedTasks(before, after) {
		c.wake(ctx, inTask(id), q)
	}
}

func changedTasks(before, after *v1beta1.NodeImage) (changed []task.ID) {
	for id := range task.All(&before.Spec) {
		if id.In(&after.Spec) == nil {
			changed = append(changed, id)
		}
	}
	for id, tag := range task.All(&after.Spec) {
		if !equality.Semantic.DeepEqual(id.In(&before.Spec), tag) || !equality.Semantic.DeepEqual(id.Entry(&before.Status), id.Entry(&after.Status)) {
			changed = append(changed, id)
		}
	}
	return changed
}

func podChanged(e event.TypedUpdateEvent[*corev1.Pod]) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return holdsNode(before) != holdsNode(after) || before.Spec.NodeName != after.Spec.NodeName || !maps.Equal(before.Labels, after.Labels)
}

func (c *controller) jobsOfPod(ctx context.Context, pod *corev1.Pod) (requests []reconcile.Request) {
	jobs := c.interested(ctx, inPods, pod.Namespace)
	for i := range jobs {
		if selector, err := metav1.LabelSelectorAsSelector(jobs[i].Spec.PodSelector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&jobs[i])})
		}
	}
	return requests
}

// sweep releases the copies of jobs that ended unseen, as when a finalizer was
// removed by hand while no manager ran.
func (c *controller) sweep(ctx context.Context) {
	users, err := c.secrets.Users(ctx)
	for user := range users {
		namespace, name, _ := strings.Cut(user, "/")
		job, key := &v1beta1.ImagePullJob{}, client.ObjectKey{Namespace: namespace, Name: name}
		if fault := c.live.Get(ctx, key, job); apierrors.IsNotFound(fault) || fault == nil && ended(job) {
			err = errors.Join(err, c.secrets.Release(ctx, key))
		}
	}
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot tidy the copies of pull secrets", "namespace", c.SecretNamespace)
	}
}
