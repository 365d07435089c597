package target

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podedit"
)

const ownerIndex = "target.owner"

// Pods finds the pods of targets. They are shared: do not change them.
type Pods struct {
	Cache cache.Cache
	index lazyIndex
}

// OwnedBy lists the cached pods that have the owner.
func (p *Pods) OwnedBy(ctx context.Context, namespace string, owner types.UID) ([]*corev1.Pod, error) {
	err := p.index.ensure(func() error {
		return p.Cache.IndexField(ctx, &corev1.Pod{}, ownerIndex, func(pod client.Object) (uids []string) {
			for _, owner := range pod.GetOwnerReferences() {
				uids = append(uids, string(owner.UID))
			}
			return uids
		})
	})
	if err != nil {
		return nil, err
	}
	return p.list(ctx, namespace, client.MatchingFields{ownerIndex: string(owner)})
}

// Matching lists the cached pods that the selector picks.
func (p *Pods) Matching(ctx context.Context, namespace string, selector labels.Selector) ([]*corev1.Pod, error) {
	return p.list(ctx, namespace, client.MatchingLabelsSelector{Selector: selector})
}

func (p *Pods) list(ctx context.Context, namespace string, which client.ListOption) ([]*corev1.Pod, error) {
	var list corev1.PodList
	err := p.Cache.List(ctx, &list, client.InNamespace(namespace), which, client.UnsafeDisableDeepCopy)
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	return pods, err
}

// Wholes reads the pods that the cache has trimmed, once for each change.
type Wholes struct {
	Live client.Reader
	// kept holds a map[types.UID]*corev1.Pod for each object that asked.
	kept sync.Map
}

// Of returns the pods, the active ones with all their fields. One that has gone meanwhile is left out.
func (w *Wholes) Of(ctx context.Context, asker client.ObjectKey, pods []*corev1.Pod) ([]*corev1.Pod, error) {
	stored, _ := w.kept.Load(asker)
	before, _ := stored.(map[types.UID]*corev1.Pod)
	now, all := map[types.UID]*corev1.Pod{}, make([]*corev1.Pod, 0, len(pods))
	for _, pod := range pods {
		if trimmed := len(pod.Spec.Containers) == 0 || pod.Spec.Containers[0].Image == ""; !trimmed || !is.Active(pod) {
			all = append(all, pod)
			continue
		}
		whole := before[pod.UID]
		if whole == nil || whole.ResourceVersion != pod.ResourceVersion {
			whole = &corev1.Pod{}
			if err := w.Live.Get(ctx, client.ObjectKeyFromObject(pod), whole); apierrors.IsNotFound(err) || err == nil && whole.UID != pod.UID {
				continue
			} else if err != nil {
				return nil, fmt.Errorf("reading pod %s: %w", pod.Name, err)
			}
			whole.ManagedFields = nil
		}
		now[pod.UID], all = whole, append(all, whole)
	}
	w.kept.Store(asker, now)
	return all, nil
}

// Forget frees what was kept for an object.
func (w *Wholes) Forget(asker client.ObjectKey) { w.kept.Delete(asker) }

// Unschedulable is an active pod for which the scheduler has found no node.
func Unschedulable(pod *corev1.Pod) bool {
	scheduled := podedit.Condition(pod, corev1.PodScheduled)
	return is.Active(pod) && pod.Spec.NodeName == "" && scheduled.Status == corev1.ConditionFalse && scheduled.Reason == corev1.PodReasonUnschedulable
}
