// Package unserved answers the entries of OpenKruise's webhook configurations
// for which Refit has no handler. They fail closed, and some cover every pod:
// left unanswered they would stop the cluster, the manager's own pods included.
package unserved

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
)

// Handler answers any admission path, by what is asked rather than by the path.
func Handler(gates features.Gates) http.Handler {
	webhook := &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		return decide(gates, request)
	})}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/mutate-") || strings.HasPrefix(r.URL.Path, "/validate-") {
			webhook.ServeHTTP(w, r)
		} else {
			http.NotFound(w, r)
		}
	})
}

type object struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     any               `json:"spec"`
}

func decide(gates features.Gates, request admission.Request) admission.Response {
	if request.Resource.Group == "" && request.Resource.Resource == "pods" {
		if request.Operation == admissionv1.Create {
			return admission.Allowed("").WithWarnings("Refit does not apply SidecarSets, WorkloadSpreads or PodUnavailableBudgets to pods")
		}
		return admission.Allowed("")
	}
	var before, after object
	if request.Operation != admissionv1.Create {
		if err := json.Unmarshal(request.OldObject.Raw, &before); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
	}
	if request.Operation == admissionv1.Delete {
		return decideDeletion(gates, before.Metadata)
	}
	if err := json.Unmarshal(request.Object.Raw, &after); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// Finalizers must stay removable, or a namespace could never be deleted.
	if request.Operation == admissionv1.Update && equality.Semantic.DeepEqual(before.Spec, after.Spec) {
		return admission.Allowed("")
	}
	return admission.Denied(fmt.Sprintf(
		"this version of Refit neither validates nor acts on kind %s: its objects can be deleted and their metadata edited, but not created or changed",
		request.Kind.Kind))
}

// decideDeletion refuses Cascading outright, as it cannot tell what is still in use.
func decideDeletion(gates features.Gates, meta metav1.ObjectMeta) admission.Response {
	protection := meta.Labels[pub.DeleteProtectionLabel]
	if gates.Enabled(features.ResourcesDeletionProtection) && meta.DeletionTimestamp == nil && (protection == "Always" || protection == "Cascading") {
		return admission.Denied(fmt.Sprintf(
			"forbidden by ResourcesProtectionDeletion for %s=%s; remove the label to delete the object", pub.DeleteProtectionLabel, protection))
	}
	return admission.Allowed("")
}
