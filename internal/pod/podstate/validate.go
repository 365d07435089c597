package podstate

import (
	"context"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/target"
)

// Validate judges the creation and update of states.
func (p *States) Validate(ctx context.Context, request admission.Request) admission.Response {
	s, old := &state{}, &state{}
	if err := target.Decode(request, &v1alpha1.PersistentPodState{}, s, old); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	update := request.Operation == admissionv1.Update
	// However invalid a stored state is, its finalizers can go.
	if update && equality.Semantic.DeepEqual(s.Spec, old.Spec) {
		return admission.Allowed("")
	}
	faults := append(p.targets.Check(ctx, s.Spec.TargetRef), checkTopology(s, old)...)
	if update && s.Spec.TargetRef != old.Spec.TargetRef {
		faults = append(faults, field.Forbidden(target.Path, "targetRef is immutable; create another PersistentPodState"))
	}
	if !update {
		clashes, err := p.claimants.CheckUnique(ctx, p.targets.Live, request, s)
		if faults = append(faults, clashes...); err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
	}
	if len(faults) > 0 {
		return admission.Errored(http.StatusBadRequest, faults.ToAggregate())
	}
	return admission.Allowed("")
}

func checkTopology(s, old *state) (faults field.ErrorList) {
	if !hasTopology(&s.Spec) {
		faults = append(faults, field.Required(field.NewPath("spec", "requiredPersistentTopology"), "give this, or an entry in preferredPersistentTopology"))
	}
	for i, entry := range s.Spec.PreferredPersistentTopology {
		stored := slices.ContainsFunc(old.Spec.PreferredPersistentTopology, func(e v1beta1.PreferredTopologyTerm) bool { return equality.Semantic.DeepEqual(e, entry) })
		if !stored && (entry.Weight < 1 || entry.Weight > maxWeight) {
			faults = append(faults, field.Invalid(field.NewPath("spec", "preferredPersistentTopology").Index(i).Child("weight"), entry.Weight, "must be from 1 to 100"))
		}
	}
	return faults
}
