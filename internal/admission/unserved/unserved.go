// Package unserved answers the entries of OpenKruise's webhook configurations
// for which Refit has no handler. They fail closed: left unanswered, they would
// keep objects from being deleted.
package unserved

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Handler answers any admission path, by what is asked rather than by the path.
func Handler(deletions admission.Handler) http.Handler {
	webhook := &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, request admission.Request) admission.Response {
		if request.Operation == admissionv1.Delete {
			return deletions.Handle(ctx, request)
		}
		return decide(request)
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
	Spec any `json:"spec"`
}

func decide(request admission.Request) admission.Response {
	var before, after object
	if request.Operation != admissionv1.Create {
		if err := json.Unmarshal(request.OldObject.Raw, &before); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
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
