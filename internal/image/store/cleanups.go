package store

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
)

const cleanupIndex = "cleanup"

// Cleanups is the cache of image cleanup: NodeCleanups without their lists, and of
// the manager's namespace the ConfigMaps and the scanners' pods, which are whole.
type Cleanups struct{ cache.Cache }

// NeedLeaderElection is false so that a standby fills the cache too.
func (Cleanups) NeedLeaderElection() bool { return false }

// AddCleanups makes the cache, and has the manager run it.
func AddCleanups(mgr ctrl.Manager, namespace string) (Cleanups, error) {
	objects, err := cache.New(mgr.GetConfig(), cache.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		DefaultNamespaces: map[string]cache.Config{namespace: {}}, DefaultTransform: trimCleanup,
		ByObject: map[client.Object]cache.ByObject{&corev1.Pod{}: {Label: labels.Set{eraserv1.WorkerLabel: "collector"}.AsSelector()}},
	})
	if err != nil {
		return Cleanups{}, err
	}
	err = objects.IndexField(context.Background(), &v1alpha1.NodeCleanup{}, cleanupIndex, func(object client.Object) []string {
		order := object.(*v1alpha1.NodeCleanup)
		return []string{"node=" + order.Spec.NodeName, "job=" + order.Labels[v1alpha1.JobLabel], "phase=" + string(order.Status.Phase)}
	})
	if err != nil {
		return Cleanups{}, err
	}
	return Cleanups{objects}, mgr.Add(Cleanups{objects})
}

func trimCleanup(object any) (any, error) {
	switch object := object.(type) {
	case *v1alpha1.NodeCleanup:
		status := &object.Status
		object.ManagedFields, object.Spec.Images = nil, nil
		status.Briefing, status.Scan, status.Images, status.NotOnNode = nil, nil, nil, nil
	case *corev1.ConfigMap:
		if object.ManagedFields = nil; object.Labels[eraserv1.ExclusionLabel] == "" {
			object.Data, object.BinaryData = nil, nil
		}
	}
	return object, nil
}

// OnNode returns a node's NodeCleanups from one origin, the newest first. They are shared.
func (c Cleanups) OnNode(ctx context.Context, node, origin string) ([]v1alpha1.NodeCleanup, error) {
	orders, err := c.where(ctx, "node="+node)
	orders = slices.DeleteFunc(orders, func(order v1alpha1.NodeCleanup) bool { return order.Labels[v1alpha1.OriginLabel] != origin })
	slices.SortFunc(orders, func(a, b v1alpha1.NodeCleanup) int {
		if order := b.CreationTimestamp.Compare(a.CreationTimestamp.Time); order != 0 {
			return order
		}
		if newer(&a, &b) {
			return -1
		}
		return 1
	})
	return orders, err
}

// OfJob returns an ImageJob's NodeCleanups. They are shared.
func (c Cleanups) OfJob(ctx context.Context, job string) ([]v1alpha1.NodeCleanup, error) {
	return c.where(ctx, "job="+job)
}

// InPhase returns the NodeCleanups in a phase. They are shared.
func (c Cleanups) InPhase(ctx context.Context, phase v1alpha1.CleanupPhase) ([]v1alpha1.NodeCleanup, error) {
	return c.where(ctx, "phase="+string(phase))
}

func (c Cleanups) where(ctx context.Context, key string) ([]v1alpha1.NodeCleanup, error) {
	var list v1alpha1.NodeCleanupList
	err := c.List(ctx, &list, client.MatchingFields{cleanupIndex: key}, client.UnsafeDisableDeepCopy)
	return list.Items, err
}
