package probe

import (
	"context"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
)

// Validator judges the creation and update of markers.
type Validator struct{ Gates features.Gates }

// Handle implements admission.Handler.
func (v Validator) Handle(_ context.Context, request admission.Request) admission.Response {
	var marker, old v1alpha1.PodProbeMarker
	if err := kjson.UnmarshalCaseSensitivePreserveInts(request.Object.Raw, &marker); err != nil {
		return admission.Errored(http.StatusBadRequest, podtemplate.ShapeErrors[v1alpha1.PodProbeMarker](request.Object.Raw, nil, err).ToAggregate())
	}
	updated := request.Operation == admissionv1.Update && kjson.UnmarshalCaseSensitivePreserveInts(request.OldObject.Raw, &old) == nil
	// Whatever the gates say and however invalid a stored marker is, its finalizer can go.
	if updated && equality.Semantic.DeepEqual(marker.Spec, old.Spec) {
		return admission.Allowed("")
	}
	if !v.Gates.Enabled(features.PodProbeMarkerGate) {
		refusal := fmt.Sprintf("feature-gate %s is not enabled", features.PodProbeMarkerGate)
		if !v.Gates.Enabled(features.KruiseDaemon) {
			refusal += fmt.Sprintf(", because feature-gate %s is not enabled", features.KruiseDaemon)
		}
		return admission.Denied(refusal + "; turn it on in the chart's featureGates")
	}
	faults := checkSpec(&marker.Spec)
	if updated && !equality.Semantic.DeepEqual(marker.Spec.Selector, old.Spec.Selector) {
		faults = append(faults, field.Forbidden(field.NewPath("spec", "selector"), "selector must be immutable; create another marker"))
	}
	if len(faults) > 0 {
		return admission.Errored(http.StatusBadRequest, faults.ToAggregate())
	}
	return admission.Allowed("")
}
