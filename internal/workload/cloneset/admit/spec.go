package admit

import (
	"context"
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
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

func specPath(name string, more ...string) *field.Path {
	return field.NewPath("spec").Child(name, more...)
}

func (r *review) replicas() int32 { return max(ptr.Deref(r.set.Spec.Replicas, 1), 0) }

// nameFaults passes an empty name, which the server may yet generate.
func nameFaults(name string) (faults field.ErrorList) {
	if name == "" {
		return nil
	}
	for _, problem := range apivalidation.NameIsDNSSubdomain(name, false) {
		faults = append(faults, field.Invalid(field.NewPath("metadata", "name"), name, problem))
	}
	return faults
}

// checkSpec leaves the rest of the metadata to the server.
func (r *review) checkSpec() {
	spec := r.set.Spec
	r.refuse(nameFaults(r.set.Name)...)
	r.checkNameLength()
	r.refuse(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(spec.Replicas, 1)), specPath("replicas"))...)
	r.refuse(rolloutvalidation.Selector(spec.Selector, specPath("selector"))...)
	if r.old != nil && !equality.Semantic.DeepEqual(spec.Selector, r.old.Spec.Selector) {
		r.refuse(field.Forbidden(specPath("selector"),
			"updates to cloneset spec may not change the selector; restore it, or create another CloneSet"))
	}
	if ptr.Deref(spec.RevisionHistoryLimit, 0) < 0 {
		r.warn(specPath("revisionHistoryLimit"), "a negative limit counts as 0, so no unused revision is kept")
	}
	if deadline := ptr.Deref(spec.ProgressDeadlineSeconds, noDeadline); deadline != noDeadline && (deadline < 0 || deadline <= spec.MinReadySeconds) {
		r.refuseInAlpha(field.Invalid(specPath("progressDeadlineSeconds"), deadline,
			fmt.Sprintf("must be greater than minReadySeconds (%d) and not negative; raise it or remove it", spec.MinReadySeconds)))
	}
	if limit := spec.ScaleStrategy.MaxUnavailable; limit != nil {
		path := specPath("scaleStrategy", "maxUnavailable")
		// A percentage of no replicas is 0 too, but holds nothing back.
		if amount, _ := rolloutvalidation.Amount(*limit, max(r.replicas(), 1), path); amount <= 0 {
			r.warn(path, fmt.Sprintf("%q sets no limit; write a number or a percentage above 0, or remove it", limit.String()))
		}
	}
}

func (r *review) checkNameLength() {
	path := field.NewPath("metadata", "name")
	switch length := len(r.set.Name); {
	case length > maxNameForPods:
		r.warn(path, fmt.Sprintf("no pod can be created, because its name would be too long; use at most %d characters", maxNameForPods))
	case length > maxNameForLongLabel && !r.Gates.Enabled(features.CloneSetShortHash):
		r.warn(path, fmt.Sprintf("over %d characters, so pods' controller-revision-hash label may hold the bare hash, without the name", maxNameForLongLabel))
	}
}

func (r *review) checkPodsToDelete(ctx context.Context) {
	path := specPath("scaleStrategy", "podsToDelete")
	names := r.set.Spec.ScaleStrategy.PodsToDelete
	seen := sets.New[string]()
	for i, name := range names {
		if seen.Has(name) {
			r.refuse(field.Invalid(path.Index(i), name, "duplicated items; name each pod once"))
		}
		seen.Insert(name)
	}

	added := seen
	if r.old != nil {
		added.Delete(r.old.Spec.ScaleStrategy.PodsToDelete...)
	}
	if added.Len() == 0 {
		return
	}
	own, err := r.ownPods(ctx)
	if err != nil {
		r.warn(path, fmt.Sprintf("not checked, because the pods could not be listed: %v", err))
		return
	}
	for i, name := range names {
		if added.Has(name) && !own.Has(name) {
			r.refuseInAlpha(field.Invalid(path.Index(i), name,
				fmt.Sprintf("cannot find pod %q among this CloneSet's pods that are not terminating; correct or remove the name", name)))
		}
	}
}

// ownPods asks the server, once however many names there are: a cache might
// not yet have a pod that the user has seen.
func (r *review) ownPods(ctx context.Context) (sets.Set[string], error) {
	own := sets.New[string]()
	if r.old == nil {
		return own, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(r.old.Spec.Selector)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, podLookupTimeout)
	defer cancel()
	pods, err := r.objects.Resource(corev1.SchemeGroupVersion.WithResource("pods")).Namespace(r.old.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.DeletionTimestamp == nil && metav1.IsControlledBy(pod, r.old) {
			own.Insert(pod.Name)
		}
	}
	return own, nil
}
