package terminator

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	eventrecord "k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/sidecar/record"
)

const eventReason = "SidecarTerminator"

// Options configures the controller.
type Options struct {
	Workers     int
	RateLimiter workqueue.TypedRateLimiter[reconcile.Request]
	Recorder    eventrecord.EventRecorder
}

type terminator struct {
	client   client.Client
	recorder eventrecord.EventRecorder
	// dueSince holds, by UID, when a pod's phase was first found due.
	dueSince *utilcache.Expiring
}

// Add registers the controller.
func Add(mgr ctrl.Manager, options Options) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("sidecarterminator-controller").
		For(&corev1.Pod{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
			pod, ok := object.(*corev1.Pod)
			return ok && len(decide(pod).sidecars) > 0
		}))).
		Owns(&v1beta1.ContainerRecreateRequest{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: options.Workers, RateLimiter: options.RateLimiter, EnableWarmup: new(false)}).
		Complete(reconcile.AsReconciler(mgr.GetClient(), &terminator{mgr.GetClient(), options.Recorder, utilcache.NewExpiring()}))
}

func (t *terminator) Reconcile(ctx context.Context, pod *corev1.Pod) (reconcile.Result, error) {
	if wait := t.kubeletsTurn(pod); wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	err := t.finish(ctx, pod)
	// The newer pod, or the request that the cache lacks, arrives as an event of its own.
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		err = nil
	}
	return reconcile.Result{}, err
}

func (t *terminator) finish(ctx context.Context, pod *corev1.Pod) error {
	due := decide(pod)
	if len(due.sidecars) == 0 {
		return nil
	}
	var node corev1.Node
	if err := t.client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node); err != nil {
		return fmt.Errorf("reading the pod's node: %w", err)
	}
	if due.phase != "" {
		if err := t.setPhase(ctx, pod, due.phase); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	if is.Virtual(&node) {
		return t.swapImages(ctx, pod, due.sidecars)
	}
	return t.stop(ctx, pod, due.sidecars)
}

func unchangedSince(before *corev1.Pod) client.Patch {
	return client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{})
}

func (t *terminator) stranded(pod *corev1.Pod, s sidecar, node, env string) {
	t.recorder.Eventf(pod, corev1.EventTypeWarning, eventReason, "Sidecar %s cannot be stopped on a %s node; give it env %s", s.name, node, env)
}

func (t *terminator) swapImages(ctx context.Context, pod *corev1.Pod, sidecars []sidecar) error {
	before := pod.DeepCopy()
	var swapped []string
	for _, s := range sidecars {
		if container := record.Container(pod, s.name); s.exitImage == "" {
			t.stranded(pod, s, "virtual", imageEnv)
		} else if container.Image != s.exitImage {
			container.Image, swapped = s.exitImage, append(swapped, s.name)
		}
	}
	if len(swapped) == 0 {
		return nil
	}
	if err := t.client.Patch(ctx, pod, unchangedSince(before)); err != nil {
		return client.IgnoreNotFound(err)
	}
	t.recorder.Eventf(pod, corev1.EventTypeNormal, eventReason, "The job is over: sidecars %s get the image that exits", strings.Join(swapped, ", "))
	return nil
}

// maxRequests lets an agent be away for half an hour, as a request lapses after a minute.
const maxRequests = 30

// stop asks once for each sidecar. Those whose turn comes later, or whose request no agent took, get a further one.
func (t *terminator) stop(ctx context.Context, pod *corev1.Pod, sidecars []sidecar) error {
	var names []string
	for _, s := range sidecars {
		if !s.stoppable {
			t.stranded(pod, s, "real", stopEnv+"=true")
		} else if s.running {
			names = append(names, s.name)
		}
	}
	first := "sidecar-termination-" + string(pod.UID)
	for number, name := 1, first; len(names) > 0; number, name = number+1, fmt.Sprint(first, "-", number+1) {
		var earlier v1beta1.ContainerRecreateRequest
		if err := t.client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: name}, &earlier); apierrors.IsNotFound(err) {
			return t.request(ctx, pod, name, names)
		} else if err != nil {
			return err
		}
		if untaken := earlier.Status.Phase == pub.RecreateCompleted && len(earlier.Status.ContainerRecreateStates) == 0; untaken && number < maxRequests {
			continue
		}
		for _, asked := range earlier.Spec.Containers {
			names = slices.DeleteFunc(names, func(name string) bool { return name == asked.Name })
		}
	}
	return nil
}

func (t *terminator) request(ctx context.Context, pod *corev1.Pod, name string, sidecars []string) error {
	request := &v1beta1.ContainerRecreateRequest{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)},
		}},
		Spec: pub.ContainerRecreateRequestSpec{
			PodName: pod.Name, Strategy: &pub.RecreateStrategy{ForceRecreate: true, FailurePolicy: pub.RecreateFailurePolicyIgnore},
		},
	}
	for _, sidecar := range sidecars {
		request.Spec.Containers = append(request.Spec.Containers, pub.RecreateContainer{Name: sidecar})
	}
	if err := t.client.Create(ctx, request); err != nil {
		return fmt.Errorf("creating ContainerRecreateRequest %s: %w", name, err)
	}
	t.recorder.Eventf(pod, corev1.EventTypeNormal, eventReason, "The job is over: ContainerRecreateRequest %s stops sidecars %s", name, strings.Join(sidecars, ", "))
	return nil
}
