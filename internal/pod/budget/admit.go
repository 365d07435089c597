package budget

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	alpha "refit.dev/refit/api/policy/v1alpha1"
	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/features"
)

// decode gives a request's budgets as v1beta1. The old one is nil for a creation.
func decode(request admission.Request) (b, old *policy.PodUnavailableBudget, err error) {
	read := func(text []byte) *policy.PodUnavailableBudget {
		var beta policy.PodUnavailableBudget
		var older alpha.PodUnavailableBudget
		if request.Kind.Version == alpha.GroupVersion.Version {
			err = errors.Join(err, utiljson.Unmarshal(text, &older), older.ConvertTo(&beta))
		} else {
			err = errors.Join(err, utiljson.Unmarshal(text, &beta))
		}
		return &beta
	}
	if b = read(request.Object.Raw); request.Operation == admissionv1.Update {
		old = read(request.OldObject.Raw)
	}
	return b, old, err
}

// KeepInStep handles updates, as v1beta1. An edited field takes along the
// annotation that v1alpha1 left, and a v1alpha1 writer keeps what it cannot see.
func KeepInStep(_ context.Context, request admission.Request) admission.Response {
	b, old, err := decode(request)
	if err != nil || old == nil {
		return admission.Allowed("")
	}
	before, err := json.Marshal(b)
	left := func(key string) bool { return b.Annotations[key] != "" && b.Annotations[key] == old.Annotations[key] }
	if left(policy.OperationsAnnotation) && !slices.Equal(b.Spec.ProtectOperations, old.Spec.ProtectOperations) {
		b.AnnotateOperations()
	}
	if left(policy.TotalReplicasAnnotation) && !ptr.Equal(b.Spec.ProtectTotalReplicas, old.Spec.ProtectTotalReplicas) {
		b.AnnotateTotal()
	}
	if request.RequestKind != nil && request.RequestKind.Version == alpha.GroupVersion.Version && b.Spec.IgnoredPodSelector == nil {
		b.Spec.IgnoredPodSelector = old.Spec.IgnoredPodSelector
	}
	after, failed := json.Marshal(b)
	if err := errors.Join(err, failed); err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(before, after)
}

// Validator judges the creation and update of budgets.
type Validator struct {
	Gates features.Gates
	Live  client.Reader
}

// Handle implements admission.Handler.
func (v Validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	b, old, err := decode(request)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// Whatever the gates say and however invalid a stored budget is, its finalizers can go.
	if old != nil && equality.Semantic.DeepEqual(b.Spec, old.Spec) &&
		b.Annotations[policy.OperationsAnnotation] == old.Annotations[policy.OperationsAnnotation] &&
		b.Annotations[policy.TotalReplicasAnnotation] == old.Annotations[policy.TotalReplicasAnnotation] {
		return admission.Allowed("")
	}
	if !Enabled(v.Gates) {
		return admission.Denied(fmt.Sprintf("feature-gate %s is not enabled, nor is %s; turn one on in the chart's featureGates",
			features.PodUnavailableBudgetDeleteGate, features.PodUnavailableBudgetUpdateGate))
	}
	faults := check(b, old)
	var warnings []string
	if len(faults) == 0 && old == nil {
		var others policy.PodUnavailableBudgetList
		if err := v.Live.List(ctx, &others, client.InNamespace(request.Namespace)); err != nil {
			return admission.Errored(http.StatusInternalServerError, fmt.Errorf("listing the namespace's budgets: %w", err))
		}
		faults, warnings = compare(b, others.Items)
	}
	if len(faults) > 0 {
		return admission.Errored(http.StatusBadRequest, faults.ToAggregate())
	}
	return admission.Allowed("").WithWarnings(warnings...)
}
