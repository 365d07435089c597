package distribution

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
)

// Validator judges creations and updates of both versions.
type Validator struct {
	Gates features.Gates
	// CheckAuthor demands that whoever writes a spec could write the copies too.
	CheckAuthor bool
	// Reviews creates SubjectAccessReviews, for CheckAuthor.
	Reviews client.Writer
}

func decode(data []byte, alpha bool) (*v1beta1.ResourceDistribution, error) {
	d := &v1beta1.ResourceDistribution{}
	if len(data) == 0 {
		return d, nil
	}
	if !alpha {
		return d, json.Unmarshal(data, d)
	}
	var written v1alpha1.ResourceDistribution
	if err := json.Unmarshal(data, &written); err != nil {
		return nil, err
	}
	return d, written.ConvertTo(d)
}

// Handle gives all faults at once.
func (v Validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	alpha, selectorField := request.Kind.Version == v1alpha1.GroupVersion.Version, "namespaceSelector"
	if alpha {
		selectorField = "namespaceLabelSelector"
	}
	d, err := decode(request.Object.Raw, alpha)
	old, oldErr := decode(request.OldObject.Raw, alpha)
	if err := errors.Join(err, oldErr); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	sameResource := request.Operation == admissionv1.Update && bytes.Equal(d.Spec.Resource.Raw, old.Spec.Resource.Raw)
	sameSpec := sameResource && equality.Semantic.DeepEqual(d.Spec.Targets, old.Spec.Targets)
	switch {
	// A deletion must be able to drop its finalizers, whatever the gate says.
	case !v.Gates.Enabled(features.ResourceDistributionGate) && (!sameSpec || old.DeletionTimestamp == nil):
		return admission.Denied(fmt.Sprintf("feature-gate %s is not enabled", features.ResourceDistributionGate))
	case sameSpec:
		return admission.Allowed("")
	}

	wanted, faults := parse(d.Spec.Resource)
	if wanted != nil && !sameResource {
		faults = wanted.faults()
		if before, _ := parse(old.Spec.Resource); before != nil {
			faults = append(faults, wanted.changeFaults(before)...)
		}
	}
	if faults = append(faults, targetFaults(d.Spec.Targets, selectorField)...); len(faults) > 0 {
		status := apierrors.NewInvalid(schema.GroupKind{Group: pub.Group, Kind: "ResourceDistribution"}, d.Name, faults).Status()
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &status}}
	}
	if v.CheckAuthor {
		if err := v.checkAuthor(ctx, request.UserInfo, wanted, d.Spec.Targets, old.Spec.Targets); err != nil {
			return admission.Denied(err.Error())
		}
	}
	return admission.Allowed("")
}

// checkAuthor covers the former targets too, whose copies the edit may delete. A
// selector may come to match any namespace, so it takes rights in all.
func (v Validator) checkAuthor(ctx context.Context, user authenticationv1.UserInfo, wanted *resource, specs ...v1beta1.DistributionTargets) error {
	namespaces, open := sets.New[string](), false
	for _, spec := range specs {
		t, err := newTargets(spec)
		namespaces, open = namespaces.Union(t.included), open || t.all || t.selector != nil || err != nil
	}
	everywhere := v.mayWrite(ctx, user, wanted, "")
	if everywhere == nil || open {
		return everywhere
	}
	for _, namespace := range sets.List(namespaces) {
		if err := v.mayWrite(ctx, user, wanted, namespace); err != nil {
			return err
		}
	}
	return nil
}

func (v Validator) mayWrite(ctx context.Context, user authenticationv1.UserInfo, wanted *resource, namespace string) error {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		extra[key] = authorizationv1.ExtraValue(values)
	}
	where := "all namespaces"
	if namespace != "" {
		where = "namespace " + namespace
	}
	for _, verb := range []string{"create", "update", "delete"} {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: user.Username, UID: user.UID, Groups: user.Groups, Extra: extra,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Version: "v1", Resource: wanted.plural().Resource},
		}}
		if err := v.Reviews.Create(ctx, review); err != nil {
			return fmt.Errorf("checking the rights of %s: %w", user.Username, err)
		}
		if !review.Status.Allowed {
			return fmt.Errorf("%s may not %s %s in %s, and so may not distribute them there; narrow the targets, or ask for that right",
				user.Username, verb, wanted.plural().Resource, where)
		}
	}
	return nil
}
