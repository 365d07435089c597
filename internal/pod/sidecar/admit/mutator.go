// Package admit defaults and validates SidecarSets.
package admit

import (
	"context"
	"encoding/json"
	"net/http"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/workload/review"
)

// Mutate sets defaults and both hashes. It edits the JSON as it was written, in either version.
func Mutate(_ context.Context, request admission.Request) admission.Response {
	object, text, err := withDefaults(request.Object.Raw)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// The server counts any other spelling as a new generation.
	set, _ := decode(text, request.Kind.Version)
	if old, _ := decode(request.OldObject.Raw, request.Kind.Version); old != nil && set != nil && sameSpelling(old, set) {
		var stored review.Tree
		if kjson.UnmarshalCaseSensitivePreserveInts(request.OldObject.Raw, &stored) == nil {
			object["spec"] = stored["spec"]
		}
	}
	annotations := review.Section(review.Section(object, "metadata"), "annotations")
	if hashes, _ := hashesOf(text); hashes != nil && annotations != nil {
		before, recorded := hashesOf(request.OldObject.Raw)
		for key, hash := range hashes {
			// Pods carry the recorded hash, which another library may have worked out differently.
			if annotations[key] = hash; hash == before[key] && recorded[key] != "" {
				annotations[key] = recorded[key]
			}
		}
	}
	if text, err = json.Marshal(object); err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, text)
}

// sameSpelling takes absent and empty for the same, but not v1alpha1's two ways to name a namespace.
func sameSpelling(a, b *v1beta1.SidecarSet) bool {
	return equality.Semantic.DeepEqual(a.Spec, b.Spec) && a.Annotations[pub.SidecarSetNamespaceAnnotation] == b.Annotations[pub.SidecarSetNamespaceAnnotation]
}

func withDefaults(raw []byte) (object review.Tree, text []byte, err error) {
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &object); err != nil {
		return nil, nil, err
	}
	if written := review.Section(object, "spec"); written != nil {
		spec.Default(written)
	}
	text, err = json.Marshal(object)
	return object, text, err
}

// hashesOf gives a set's hashes by annotation, and its annotations. Both are nil
// for a set that cannot be read, which is left to the validator.
func hashesOf(raw []byte) (hashes, annotations map[string]string) {
	var set v1beta1.SidecarSet // The hashed fields are the same in both versions.
	if kjson.UnmarshalCaseSensitivePreserveInts(raw, &set) != nil {
		return nil, nil
	}
	content, err := spec.Decode(&set.Spec.SidecarSetContent)
	if err != nil {
		return nil, nil
	}
	whole, withoutImage := content.Hashes()
	return map[string]string{pub.SidecarSetHashAnnotation: whole, pub.SidecarSetHashWithoutImageAnnotation: withoutImage}, set.Annotations
}
