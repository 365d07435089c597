package admit

import (
	"context"
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
	"refit.dev/refit/internal/workload/review"
)

const (
	// A label value has 63 characters; "-" and the hash take up to 11.
	maxNameForLongLabel = 52
	// A pod's name has 253 characters; "-" and the instance ID take 6.
	maxNameForPods = 247
	// noDeadline is how a Deployment says that it has no progress deadline.
	noDeadline = math.MaxInt32

	podLookupTimeout = 5 * time.Second
)

func (r checks) replicas() int32 { return max(ptr.Deref(r.Set.Spec.Replicas, 1), 0) }

// checkSpec leaves the rest of the metadata to the server.
func (r checks) checkSpec() {
	spec := r.Set.Spec
	r.checkNameLength()
	r.Refuse(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(spec.Replicas, 1)), review.Spec("replicas"))...)
	r.CheckSelector(func(set *v1beta1.CloneSet) *metav1.LabelSelector { return set.Spec.Selector })
	if ptr.Deref(spec.RevisionHistoryLimit, 0) < 0 {
		r.Warn(review.Spec("revisionHistoryLimit"), "a negative limit counts as 0, so no unused revision is kept")
	}
	if deadline := ptr.Deref(spec.ProgressDeadlineSeconds, noDeadline); deadline != noDeadline && (deadline < 0 || deadline <= spec.MinReadySeconds) {
		r.RefuseIf(r.Alpha, field.Invalid(review.Spec("progressDeadlineSeconds"), deadline,
			fmt.Sprintf("must be greater than minReadySeconds (%d) and not negative; raise it or remove it", spec.MinReadySeconds)))
	}
	if limit := spec.ScaleStrategy.MaxUnavailable; limit != nil {
		path := review.Spec("scaleStrategy", "maxUnavailable")
		// A percentage of no replicas is 0 too, but holds nothing back.
		if amount, _ := rolloutvalidation.Amount(*limit, max(r.replicas(), 1), path); amount <= 0 {
			r.Warn(path, fmt.Sprintf("%q sets no limit; write a number or a percentage above 0, or remove it", limit.String()))
		}
	}
}

func (r checks) checkNameLength() {
	path := field.NewPath("metadata", "name")
	switch length := len(r.Set.Name); {
	case length > maxNameForPods:
		r.Warn(path, fmt.Sprintf("no pod can be created, because its name would be too long; use at most %d characters", maxNameForPods))
	case length > maxNameForLongLabel && !r.Gates.Enabled(features.CloneSetShortHash):
		r.Warn(path, fmt.Sprintf("over %d characters, so pods' controller-revision-hash label may hold the bare hash, without the name", maxNameForLongLabel))
	}
}

func (r checks) checkPodsToDelete(ctx context.Context) {
	path := review.Spec("scaleStrategy", "podsToDelete")
	names := r.Set.Spec.ScaleStrategy.PodsToDelete
	seen := sets.New[string]()
	for i, name := range names {
		if seen.Has(name) {
			r.Refuse(field.Invalid(path.Index(i), name, "duplicated items; name each pod once"))
		}
		seen.Insert(name)
	}

	added := seen
	if r.Old != nil {
		added.Delete(r.Old.Spec.ScaleStrategy.PodsToDelete...)
	}
	if added.Len() == 0 {
		return
	}
	own, err := r.ownPods(ctx)
	if err != nil {
		r.Warn(path, fmt.Sprintf("not checked, because the pods could not be listed: %v", err))
		return
	}
	for i, name := range names {
		if added.Has(name) && !own.Has(name) {
			r.RefuseIf(r.Alpha, field.Invalid(path.Index(i), name,
				fmt.Sprintf("cannot find pod %q among this CloneSet's pods that are not terminating; correct or remove the name", name)))
		}
	}
}

// ownPods asks the server, once however many names there are: a cache might
// not yet have a pod that the user has seen.
func (r checks) ownPods(ctx context.Context) (sets.Set[string], error) {
	own := sets.New[string]()
	if r.Old == nil {
		return own, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(r.Old.Spec.Selector)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, podLookupTimeout)
	defer cancel()
	pods, err := r.Metadata.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(r.Old.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.DeletionTimestamp == nil && metav1.IsControlledBy(pod, r.Old) {
			own.Insert(pod.Name)
		}
	}
	return own, nil
}
