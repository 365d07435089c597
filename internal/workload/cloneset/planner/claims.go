package planner

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
)

// vacancy is an instance ID that has claims but no active pod.
type vacancy struct {
	id     string
	claims []*corev1.PersistentVolumeClaim
	// pod is the terminating or finished pod that still has the name, if any.
	pod *corev1.Pod
	// dissolving says that some of the claims are already terminating.
	dissolving bool
}

// storage lists the vacancies, those that can be filled soonest first.
type storage []*vacancy

func (f *Fleet) storage() storage {
	if len(f.Claims) == 0 {
		return nil
	}
	pods := make(map[string]*rollout.Facts, len(f.Pods))
	for _, facts := range f.Pods {
		pods[InstanceID(f.Set, facts)] = facts
	}
	byID := map[string]*vacancy{}
	var vacancies storage
	for _, claim := range f.Claims {
		id := claim.Labels[pub.InstanceIDLabel]
		facts := pods[id]
		if id == "" || f.Foreign.Has(id) || facts != nil && (facts.Active || facts.Deselected) {
			continue
		}
		// A claim whose label was edited may be in use.
		if !strings.HasSuffix(claim.Name, "-"+PodName(f.Set, id)) {
			continue
		}
		v := byID[id]
		if v == nil {
			v = &vacancy{id: id}
			if facts != nil {
				v.pod = facts.Pod
			}
			byID[id], vacancies = v, append(vacancies, v)
		}
		if claim.DeletionTimestamp != nil {
			v.dissolving = true
		} else {
			v.claims = append(v.claims, claim)
		}
	}
	slices.SortFunc(vacancies, func(a, b *vacancy) int {
		return cmp.Or(rollout.FalseFirst(a.pod != nil, b.pod != nil), cmp.Compare(a.id, b.id))
	})
	return vacancies
}

// reusable lists the vacancies that new pods should fill.
func (f *Fleet) reusable(all storage) storage {
	return slices.DeleteFunc(slices.Clone(all), func(v *vacancy) bool {
		return v.dissolving || f.Retired.Has(v.id) || !f.Set.Spec.ScaleStrategy.EnablePVCReuse && !f.awaitsBirth(v)
	})
}

func (f *Fleet) awaitsBirth(v *vacancy) bool { return v.pod == nil && f.Unborn.Has(v.id) }

// reuseFor directs a creation at the vacancy, or first frees the pod's name.
func (v *vacancy) reuseFor(creation rollout.Step) rollout.Step {
	switch {
	case v.pod == nil:
		creation.ID = v.id
		return creation
	case v.pod.DeletionTimestamp == nil:
		return rollout.Step{Action: rollout.DeletePod, Reason: rollout.Finished, ID: v.id, Pod: v.pod}
	default:
		return rollout.Step{Action: rollout.Wait, Reason: rollout.PodTerminating, ID: v.id, Pod: v.pod}
	}
}

// disposeOfClaims deals with the claims that no pod will use again.
func (f *Fleet) disposeOfClaims(all storage, lacking bool) []rollout.Step {
	var steps []rollout.Step
	for _, v := range all {
		step := rollout.Step{Action: rollout.DeleteClaim, Reason: rollout.PodLost, ID: v.id, Pod: v.pod}
		switch {
		case f.Retired.Has(v.id):
			step.Reason = rollout.PodDeleted
		case f.Set.Spec.ScaleStrategy.EnablePVCReuse, lacking && f.awaitsBirth(v):
			continue
		case v.pod != nil:
			step.Action, step.ClaimEdit = rollout.EditClaim, handOverTo(v.pod)
		}
		for _, claim := range v.claims {
			step.Claim = claim
			steps = append(steps, step)
		}
	}
	return steps
}

// handOverTo makes a claim its pod's, so that it goes when the pod does.
func handOverTo(pod *corev1.Pod) func(*corev1.PersistentVolumeClaim) {
	return func(claim *corev1.PersistentVolumeClaim) {
		for i, owner := range claim.OwnerReferences {
			if owner.Controller != nil && *owner.Controller {
				claim.OwnerReferences[i] = *metav1.NewControllerRef(pod, corev1.SchemeGroupVersion.WithKind("Pod"))
			}
		}
	}
}
