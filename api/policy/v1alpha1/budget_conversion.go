package v1alpha1

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/policy/v1beta1"
)

// betaFields is the value of pub.BetaFieldsAnnotation.
type betaFields struct {
	IgnoredPodSelector *metav1.LabelSelector `json:"ignoredPodSelector"`
}

// ConvertTo fills in the v1beta1 form of the budget. An annotation that does
// not parse fills no field: failing would break every list of budgets.
func (b *PodUnavailableBudget) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.PodUnavailableBudget)
	if !ok {
		return fmt.Errorf("cannot convert a PodUnavailableBudget to %T", hub)
	}
	from := b.DeepCopy()
	to.ObjectMeta, to.Spec, to.Status = from.ObjectMeta, v1beta1.PodUnavailableBudgetSpec{Allowance: from.Spec}, from.Status
	to.Spec.ProtectOperations, to.Spec.ProtectTotalReplicas = to.Operations(), to.FixedTotal()
	var carried betaFields
	if json.Unmarshal([]byte(to.Annotations[pub.BetaFieldsAnnotation]), &carried) == nil {
		to.Spec.IgnoredPodSelector = carried.IgnoredPodSelector
	}
	delete(to.Annotations, pub.BetaFieldsAnnotation)
	return nil
}

// ConvertFrom fills in the budget from its v1beta1 form. An annotation whose
// field is empty is in force, and stays.
func (b *PodUnavailableBudget) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.PodUnavailableBudget)
	if !ok {
		return fmt.Errorf("cannot convert %T to a PodUnavailableBudget", hub)
	}
	from := original.DeepCopy()
	if len(from.Spec.ProtectOperations) > 0 {
		from.AnnotateOperations()
	}
	if from.Spec.ProtectTotalReplicas != nil {
		from.AnnotateTotal()
	}
	if selector := from.Spec.IgnoredPodSelector; selector != nil {
		text, err := json.Marshal(betaFields{selector})
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&from.ObjectMeta, pub.BetaFieldsAnnotation, string(text))
	}
	// Annotations past the limit would make the budget unreadable. Admission keeps the field then.
	if validation.ValidateAnnotationsSize(from.Annotations) != nil {
		delete(from.Annotations, pub.BetaFieldsAnnotation)
	}
	b.ObjectMeta, b.Spec, b.Status = from.ObjectMeta, from.Spec.Allowance, from.Status
	return nil
}
