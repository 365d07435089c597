package nodeimage

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimecontroller "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/store"
	"refit.dev/refit/internal/image/task"
)

const ownerIndex = "task-owner"

// Options configure the controller.
type Options struct {
	Images *store.NodeImages
	// WatchJobs is whether ImagePullJobs are turned on.
	WatchJobs     bool
	CreationDelay time.Duration
	Workers       int
	RateLimiter   workqueue.TypedRateLimiter[reconcile.Request]
	Recorder      record.EventRecorder
	Clock         clock.PassiveClock
}

// Add registers the controller.
func Add(mgr ctrl.Manager, options Options) error {
	c := &controller{
		Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(),
		inquiry: &inquiry{server: mgr.GetAPIReader(), goneJobs: cache.NewExpiring(), presentSecrets: cache.NewExpiring()},
	}
	builder := ctrl.NewControllerManagedBy(mgr).
		Named("nodeimage-controller").
		For(&v1beta1.NodeImage{}).
		WatchesRawSource(source.Kind(mgr.GetCache(), &corev1.Node{}, &handler.TypedEnqueueRequestForObject[*corev1.Node]{},
			predicate.TypedFuncs[*corev1.Node]{UpdateFunc: nodeChanged})).
		WithOptions(runtimecontroller.Options{MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter})
	if options.WatchJobs {
		if err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1beta1.NodeImage{}, ownerIndex, ownersOf); err != nil {
			return fmt.Errorf("indexing NodeImages: %w", err)
		}
		c.cachedJobs = mgr.GetClient()
		builder.WatchesRawSource(source.Kind(mgr.GetCache(), &v1beta1.ImagePullJob{}, handler.TypedEnqueueRequestsFromMapFunc(c.nodesOf),
			predicate.TypedFuncs[*v1beta1.ImagePullJob]{UpdateFunc: jobChanged}))
	}
	return builder.Complete(c)
}

func nodeChanged(e event.TypedUpdateEvent[*corev1.Node]) bool {
	wasReady, _ := readiness(e.ObjectOld)
	ready, _ := readiness(e.ObjectNew)
	return wasReady != ready || e.ObjectNew.DeletionTimestamp != nil || !maps.Equal(e.ObjectOld.Labels, e.ObjectNew.Labels)
}

func jobChanged(e event.TypedUpdateEvent[*v1beta1.ImagePullJob]) bool {
	before, after := e.ObjectOld, e.ObjectNew
	return before.UID != after.UID || before.Generation != after.Generation || !before.Status.CompletionTime.Equal(after.Status.CompletionTime)
}

func ownersOf(object client.Object) (uids []string) {
	if image, ok := object.(*v1beta1.NodeImage); ok {
		for _, tag := range task.All(&image.Spec) {
			for _, owner := range tag.OwnerReferences {
				uids = append(uids, string(owner.UID))
			}
		}
	}
	return uids
}

func (c *controller) nodesOf(ctx context.Context, job *v1beta1.ImagePullJob) (requests []reconcile.Request) {
	var images v1beta1.NodeImageList
	if err := c.client.List(ctx, &images, client.MatchingFields{ownerIndex: string(job.UID)}, client.UnsafeDisableDeepCopy); err != nil {
		log.FromContext(ctx).Error(err, "Cannot find the nodes of a job", "job", client.ObjectKeyFromObject(job))
	}
	for i := range images.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: images.Items[i].Name}})
	}
	return requests
}
