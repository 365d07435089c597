package workload

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	orphanIndex        = "orphan"
	adoptionsAtOneTime = 16
)

func isOrphan(pod client.Object) bool {
	return metav1.GetControllerOfNoCopy(pod) == nil && pod.GetDeletionTimestamp() == nil
}

// adoptPods comes before planning, or the plan would replace the orphans.
func (r *Round[S]) adoptPods(ctx context.Context) error {
	var list corev1.PodList
	if err := r.Client.List(ctx, &list, client.InNamespace(r.Set.GetNamespace()), client.MatchingFields{orphanIndex: "true"},
		client.MatchingLabelsSelector{Selector: r.Spec.Selector}, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing ownerless pods: %w", err)
	}
	// One that the roster has was adopted or released a moment ago.
	orphans := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !r.kind.Adopts(r.Set, &pod) || r.executor.Pods.Has(pod.UID) })
	if len(orphans) == 0 {
		return nil
	}
	if err := r.confirmSet(ctx); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(adoptionsAtOneTime)
	for i := range orphans {
		group.Go(func() error {
			adopted := orphans[i].DeepCopy()
			adopted.OwnerReferences = append(adopted.OwnerReferences, r.Owner())
			err := r.Client.Patch(ctx, adopted, client.StrategicMergeFrom(&orphans[i], client.MergeFromWithOptimisticLock{}))
			if err == nil {
				r.executor.Pods.Created(adopted, r.Clock.Now())
			} else if !apierrors.IsNotFound(err) {
				return fmt.Errorf("adopting pod %s: %w", adopted.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// adopters finds the sets that would adopt a pod.
func (c *controller[S]) adopters(ctx context.Context, pod *corev1.Pod) (requests []reconcile.Request) {
	list := c.kind.NewList()
	err := c.Client.List(ctx, list, client.InNamespace(pod.Namespace), client.UnsafeDisableDeepCopy)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if set, ok := item.(S); ok && c.kind.Adopts(set, pod) {
				if selector, err := metav1.LabelSelectorAsSelector(c.kind.View(set).Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
					requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(set)})
				}
			}
			return nil
		})
	}
	if err != nil {
		log.FromContext(ctx).Error(err, "Could not look for a set to adopt a pod", "pod", client.ObjectKeyFromObject(pod))
	}
	return requests
}
