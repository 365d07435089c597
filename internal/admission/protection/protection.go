// Package protection refuses to delete objects whose label asks for that.
package protection

import (
	"context"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/admission/refusals"
	"refit.dev/refit/internal/admission/scope"
	"refit.dev/refit/internal/features"
)

const (
	always    = "Always"
	cascading = "Cascading"
	// refusal is OpenKruise's phrase, the order of its words included.
	refusal = "forbidden by ResourcesProtectionDeletion for " + pub.DeleteProtectionLabel
)

// Guard judges deletions of every protected kind.
type Guard struct {
	Gates    features.Gates
	Live     client.Reader
	Refusals *refusals.Book
}

// object is what the guard reads of any kind.
type object struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Replicas *int32 `json:"replicas"`
		crdSpec
	} `json:"spec"`
}

// Handle implements admission.Handler. Other operations than DELETE only get warnings.
func (g Guard) Handle(ctx context.Context, request admission.Request) admission.Response {
	text := request.Object.Raw
	if request.Operation == admissionv1.Delete {
		text = request.OldObject.Raw
	}
	var target object
	if err := utiljson.Unmarshal(text, &target); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	level, labelled := target.Metadata.Labels[pub.DeleteProtectionLabel]
	switch {
	case !labelled || target.Metadata.DeletionTimestamp != nil:
		return admission.Allowed("")
	case !g.Gates.Enabled(features.ResourcesDeletionProtection):
		return admission.Allowed("").WithWarnings(fmt.Sprintf(
			"label %s protects nothing, because feature-gate %s is not enabled", pub.DeleteProtectionLabel, features.ResourcesDeletionProtection))
	case request.Operation != admissionv1.Delete:
		return admission.Allowed("")
	}
	var why string
	switch level {
	case always:
		why = "; remove the label first"
	case cascading:
		why = g.dependents(ctx, request.Kind.Kind, &target)
	}
	if why == "" {
		return admission.Allowed("")
	}
	if !ptr.Deref(request.DryRun, false) {
		g.Refusals.Deletion(refusals.Subject{Kind: request.Kind.Kind, Namespace: target.Metadata.Namespace, Name: target.Metadata.Name}, request.UserInfo.Username)
	}
	return admission.Denied(refusal + "=" + level + why)
}

// dependents says what still lives in the object, or nothing.
func (g Guard) dependents(ctx context.Context, kind string, target *object) string {
	var found string
	var err error
	switch kind {
	case "Service", "Ingress":
	case "Namespace":
		found, err = inNamespace(ctx, g.Live, target.Metadata.Name)
	case "CustomResourceDefinition":
		if !g.Gates.Enabled(features.DeletionProtectionForCRDCascadingGate) {
			return fmt.Sprintf(": feature-gate %s is not enabled, so its objects cannot be looked for; remove the label first", features.DeletionProtectionForCRDCascadingGate)
		}
		found, err = ofKind(ctx, g.Live, target.Spec.crdSpec)
	default:
		if replicas := ptr.Deref(target.Spec.Replicas, 1); replicas > 0 {
			return fmt.Sprintf(" and replicas %d>0; scale to 0 or remove the label first", replicas)
		}
	}
	switch {
	case err != nil:
		return fmt.Sprintf(" and its contents cannot be listed: %v", err)
	case found != "":
		return " and " + found + "; delete those or remove the label first"
	default:
		return ""
	}
}

const reminder = "vprotectionoff.kb.io"

// Scope has labelled objects warned about while the gate is off.
func Scope(gates features.Gates) (scope.Hook, []scope.Interest) {
	hook := scope.Hook{Name: reminder, Validating: true}
	for _, kinds := range []struct {
		group     string
		resources []string
	}{
		{"", []string{"namespaces", "services"}},
		{"apps", []string{"deployments", "replicasets", "statefulsets"}},
		{"networking.k8s.io", []string{"ingresses"}},
		{"apiextensions.k8s.io", []string{"customresourcedefinitions"}},
		{pub.Group, []string{"clonesets", "statefulsets", "uniteddeployments"}},
	} {
		rule := scope.Rule("", registrationv1.Create, registrationv1.Update)
		rule.APIGroups, rule.APIVersions, rule.Resources = []string{kinds.group}, []string{"*"}, kinds.resources
		hook.Rules = append(hook.Rules, rule)
	}
	if gates.Enabled(features.ResourcesDeletionProtection) {
		return hook, nil
	}
	return hook, []scope.Interest{{Hook: reminder}}
}
