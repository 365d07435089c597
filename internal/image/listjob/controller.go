// Package listjob is the ImageListPullJob controller. It keeps an ImagePullJob
// for each image of a list, and sums them up.
package listjob

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/image/store"
	"refit.dev/refit/internal/image/task"
	"refit.dev/refit/internal/overtaken"
)

const listIndex = "list"

// Options configure the controller.
type Options struct {
	Images      *store.NodeImages
	Workers     int
	RateLimiter workqueue.TypedRateLimiter[reconcile.Request]
	Recorder    record.EventRecorder
	Clock       clock.PassiveClock
}

type controller struct {
	Options
	client client.Client
	recent store.Recent[*v1beta1.ImageListPullJob]
}

// Add registers the controller.
func Add(mgr ctrl.Manager, options Options) error {
	err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1beta1.ImagePullJob{}, listIndex, func(job client.Object) []string {
		if owner := metav1.GetControllerOfNoCopy(job); owner != nil && owner.Kind == kind {
			return []string{string(owner.UID)}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("indexing ImagePullJobs: %w", err)
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("imagelistpulljob-controller").
		For(&v1beta1.ImageListPullJob{}).
		Owns(&v1beta1.ImagePullJob{}).
		WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter}).
		Complete(&controller{Options: options, client: mgr.GetClient()})
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	list, clock := &v1beta1.ImageListPullJob{}, &alarm.Alarm{Now: c.Clock.Now()}
	if err := c.client.Get(ctx, request.NamespacedName, list); err != nil {
		c.recent.Forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	list = c.recent.Newest(list)
	switch ttl := list.Spec.CompletionPolicy.TTLSecondsAfterFinished; {
	case list.DeletionTimestamp != nil:
	case list.Status.CompletionTime == nil:
		return reconcile.Result{}, c.advance(ctx, list)
	case ttl != nil && clock.Passed(list.Status.CompletionTime.Add(task.Seconds(*ttl))):
		return reconcile.Result{}, overtaken.Ignore(c.client.Delete(ctx, list, client.PropagationPolicy(metav1.DeletePropagationBackground),
			client.Preconditions{UID: &list.UID, ResourceVersion: &list.ResourceVersion}))
	}
	return clock.Result(), nil
}

func (c *controller) advance(ctx context.Context, list *v1beta1.ImageListPullJob) error {
	var children v1beta1.ImagePullJobList
	err := c.client.List(ctx, &children, client.InNamespace(list.Namespace), client.MatchingFields{listIndex: string(list.UID)}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	p, err := decide(list, children.Items)
	if err != nil {
		return err
	}
	if list.Labels[hashLabel] != p.hash {
		list = list.DeepCopy()
		if err := c.label(ctx, list, p.hash); err != nil {
			return overtaken.Ignore(err)
		}
		c.recent.Note(list)
	}
	failures, err := c.act(ctx, list, p)
	for _, child := range p.keep {
		if child.Status.Failed > 0 {
			failures = append(failures, c.failureOf(ctx, list, child))
		}
	}
	after := list.DeepCopy()
	if after.Status = statusOf(list, p, failures, c.Clock.Now()); equality.Semantic.DeepEqual(list.Status, after.Status) {
		return err
	}
	written := c.client.Status().Patch(ctx, after, client.MergeFromWithOptions(list, client.MergeFromWithOptimisticLock{}))
	if written == nil {
		c.recent.Note(after)
	}
	return errors.Join(err, overtaken.Ignore(written))
}

func (c *controller) label(ctx context.Context, object client.Object, hash string) error {
	return c.client.Patch(ctx, object, client.RawPatch(types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"labels":{%q:%q}}}`, object.GetResourceVersion(), hashLabel, hash)))
}

// act returns the images whose jobs could not be created.
func (c *controller) act(ctx context.Context, list *v1beta1.ImageListPullJob, p plan) (refused []pub.FailedImageStatus, _ error) {
	var faults []error
	for _, child := range p.remove {
		err := c.client.Delete(ctx, child, client.Preconditions{UID: &child.UID, ResourceVersion: &child.ResourceVersion})
		if faults = append(faults, overtaken.Ignore(err)); err == nil {
			c.Recorder.Eventf(list, corev1.EventTypeNormal, "Successful delete ImagePullJob", "deleted ImagePullJob %s for image %s", child.Name, child.Spec.Image)
		}
	}
	for _, child := range p.keep {
		if child.Labels[hashLabel] != p.hash {
			faults = append(faults, overtaken.Ignore(c.label(ctx, child.DeepCopy(), p.hash)))
		}
	}
	for _, child := range p.create {
		switch err := c.client.Create(ctx, child); {
		case err == nil:
			c.Recorder.Eventf(list, corev1.EventTypeNormal, "Successful create ImagePullJob", "created ImagePullJob %s for image %s", child.Name, child.Spec.Image)
		case !apierrors.IsAlreadyExists(err):
			message := fmt.Sprintf("cannot create the ImagePullJob for image %s: %v", child.Spec.Image, err)
			c.Recorder.Event(list, corev1.EventTypeWarning, "FailedCreateImagePullJob", message)
			refused, faults = append(refused, pub.FailedImageStatus{Name: child.Spec.Image, Message: message}), append(faults, err)
		}
	}
	return refused, errors.Join(faults...)
}

// failureOf quotes the first failed node.
func (c *controller) failureOf(ctx context.Context, list *v1beta1.ImageListPullJob, child *v1beta1.ImagePullJob) pub.FailedImageStatus {
	failure := pub.FailedImageStatus{ImagePullJob: child.Name, Name: child.Spec.Image}
	if len(child.Status.FailedNodes) == 0 {
		failure.Message = "see kubectl describe imagepulljob " + child.Name
		return failure
	}
	node := child.Status.FailedNodes[0]
	failure.Message = fmt.Sprintf("failed on %d of %d nodes, see kubectl describe imagepulljob %s; node %s", child.Status.Failed, child.Status.Desired, child.Name, node)
	if cause := c.causeOn(ctx, node, child); cause != "" {
		failure.Message += ": " + cause
		return failure
	}
	// The task may have been pruned since its cause was recorded.
	for _, earlier := range list.Status.FailedImageStatuses {
		if strings.HasPrefix(earlier.Message, failure.Message+": ") {
			return earlier
		}
	}
	return failure
}

func (c *controller) causeOn(ctx context.Context, node string, child *v1beta1.ImagePullJob) string {
	id, _ := imageref.Parse(child.Spec.Image) // an unreadable image matches no task
	image, _ := c.Images.Get(ctx, node)       // the cause is also in the child's events
	if image != nil && task.OwnedBy(id.In(&image.Spec), child.UID) {
		if _, cause := id.Outcome(id.In(&image.Spec), &image.Status, child.UID); cause != "" {
			return cause
		}
	}
	if child.Status.Message == task.JobDeadlineMessage {
		return task.JobDeadlineMessage
	}
	return ""
}
