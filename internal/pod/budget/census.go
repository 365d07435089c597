package budget

import (
	"context"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/target"
)

// maxOwners bounds the way up from a pod, as owner references may form a circle.
const maxOwners = 4

// A census is what a budget covers.
type census struct {
	pods  []*corev1.Pod
	total int32
	// unknown names the workloads that do not say how many pods they want.
	unknown []string
	// unwatched says that a change to the total may raise no event.
	unwatched bool
}

// count picks among all the pods of the budget's namespace.
func (d *directory) count(ctx context.Context, b *policy.PodUnavailableBudget, all []corev1.Pod) (census, error) {
	if b.Spec.TargetRef != nil {
		return d.countTarget(ctx, targetOf(b.Spec.TargetRef), all)
	}
	c := census{pods: matching(compile(b.Spec.Selector), all)}
	workloads := map[target.Ref]workload{}
	for _, pod := range c.pods {
		if err := d.addWorkload(ctx, workloads, metav1.GetControllerOfNoCopy(pod)); err != nil {
			return c, err
		}
	}
	for ref, w := range workloads {
		c.add(ref, w)
	}
	slices.Sort(c.unknown)
	return c, nil
}

func (c *census) add(ref target.Ref, w workload) {
	c.unwatched = c.unwatched || watchedKind(ref.GroupKind) == nil
	switch {
	case w.gone:
	case w.replicas == nil:
		c.unknown = append(c.unknown, ref.Kind+" "+ref.Name)
	default:
		c.total = int32(min(int64(c.total)+int64(max(0, *w.replicas)), math.MaxInt32))
	}
}

func matching(selector labels.Selector, all []corev1.Pod) []*corev1.Pod {
	var pods []*corev1.Pod
	for i := range all {
		if pod := &all[i]; is.Active(pod) && selector.Matches(labels.Set(pod.Labels)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// addWorkload lets a ReplicaSet stand for its Deployment.
func (d *directory) addWorkload(ctx context.Context, workloads map[target.Ref]workload, owner *metav1.OwnerReference) error {
	if owner == nil {
		return nil
	}
	ref := target.Owner(owner)
	w, err := d.lookUp(ctx, ref)
	switch {
	case err != nil || !w.is(owner):
		return err
	case ref.GroupKind == target.ReplicaSet && w.controller != nil && target.Owner(w.controller).GroupKind == target.Deployment:
		return d.addWorkload(ctx, workloads, w.controller)
	default:
		workloads[ref] = w
		return nil
	}
}

// is tells the owner from a later workload of the same name.
func (w workload) is(owner *metav1.OwnerReference) bool {
	return !w.gone && (w.uid == "" || w.uid == owner.UID)
}

func (w workload) wantsNoPods() bool { return w.gone || w.replicas != nil && *w.replicas == 0 }

func (d *directory) countTarget(ctx context.Context, root target.Ref, all []corev1.Pod) (census, error) {
	var c census
	w, err := d.lookUp(ctx, root)
	if c.add(root, w); err != nil || w.wantsNoPods() {
		return c, err
	}
	for i := range all {
		if pod := &all[i]; is.Active(pod) {
			if owned, err := d.descends(ctx, pod, root); err != nil {
				return c, err
			} else if owned {
				c.pods = append(c.pods, pod)
			}
		}
	}
	if len(c.pods) == 0 && w.selector != nil {
		c.pods = matching(w.selector, all)
	}
	return c, nil
}

// descends follows the pod's controllers up through the kinds that Refit watches.
func (d *directory) descends(ctx context.Context, pod *corev1.Pod, root target.Ref) (bool, error) {
	owner := metav1.GetControllerOfNoCopy(pod)
	for range maxOwners {
		if owner == nil {
			break
		}
		ref := target.Owner(owner)
		if ref != root && !mayOwn(root, ref) {
			break
		}
		w, err := d.lookUp(ctx, ref)
		if err != nil || !w.is(owner) {
			return false, err
		}
		if ref == root {
			return true, nil
		}
		owner = w.controller
	}
	return false, nil
}

// mayOwn saves looking up owners that cannot lead to the target.
func mayOwn(root, owned target.Ref) bool {
	if watchedKind(root.GroupKind) == nil {
		return watchedKind(owned.GroupKind) != nil
	}
	return root.GroupKind == target.Deployment && owned.GroupKind == target.ReplicaSet
}

// covers is for one pod, and leaves out the pods that only a scale selector finds.
func (d *directory) covers(ctx context.Context, b *policy.PodUnavailableBudget, pod *corev1.Pod) (bool, error) {
	if b.Spec.TargetRef == nil {
		return selects(b.Spec.Selector, pod), nil
	}
	return d.descends(ctx, pod, targetOf(b.Spec.TargetRef))
}
