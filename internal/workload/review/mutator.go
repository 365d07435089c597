package review

import (
	"context"
	"encoding/json"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
)

// Mutator sets defaults, in the version of the request. It edits the JSON as it
// was written, so all else keeps its spelling.
func (k Kind[A, B]) Mutator(options Options) admission.Handler {
	m := mutator[A, B]{Kind: k}
	if k.DefaultsTemplates && !options.Gates.Enabled(features.TemplateNoDefaults) {
		m.templateDefaults = &podtemplate.DefaultOptions{
			HostPorts: options.Gates.Enabled(features.DefaultHostNetworkHostPortsInPodTemplates),
		}
	}
	// Validator reports this error to its own caller. Without one here, a
	// refusal is only less complete.
	if validator, err := k.Validator(options); err == nil {
		m.validator = validator
	}
	return m
}

type mutator[A, B any] struct {
	Kind[A, B]
	templateDefaults *podtemplate.DefaultOptions
	validator        admission.Handler
}

func (m mutator[A, B]) Handle(ctx context.Context, request admission.Request) admission.Response {
	object, err := decodeTree(request.Object)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	old, err := decodeTree(request.OldObject)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	spec, stored := Section(object, "spec"), specOf(old)
	if spec == nil {
		return admission.Allowed("")
	}

	alpha := isAlpha(request.Kind.Version)
	if fields, carried := (&unstructured.Unstructured{Object: old}).GetAnnotations()[pub.BetaFieldsAnnotation]; carried && alpha && m.KeepsBetaFields {
		Fill(Section(Section(object, "metadata"), "annotations"), pub.BetaFieldsAnnotation, fields)
	}
	warnings := m.Default(spec, alpha)
	if m.TemplateHolder != nil {
		podtemplate.Settle(m.TemplateHolder(spec), m.TemplateHolder(stored), m.templateDefaults)
	} else {
		podtemplate.Settle(spec, stored, m.templateDefaults)
	}
	// The server counts any other spelling as a new generation.
	if stored != nil && m.sameSpec(spec, stored, alpha) {
		object["spec"] = stored
	}

	mutated, err := json.Marshal(object)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if m.validator != nil && m.serverRefuses(object) {
		doomed := request
		doomed.Object.Raw = mutated
		if verdict := m.validator.Handle(ctx, doomed); !verdict.Allowed {
			return verdict
		}
	}
	return admission.PatchResponseFromRaw(request.Object.Raw, mutated).WithWarnings(warnings...)
}

// serverRefuses spots the faults for which the server would turn a set down
// before it calls the validator, so that the user would learn of no other.
func (k Kind[A, B]) serverRefuses(object Tree) bool {
	spec := specOf(object)
	replicas, _ := spec["replicas"].(int64)
	return replicas < 0 || spec["selector"] == nil && !k.Selectorless || spec["template"] == nil ||
		len(nameFaults((&unstructured.Unstructured{Object: object}).GetName())) > 0
}

// Section returns the object under key, adding it if it is missing. It returns
// nil if something else is there.
func Section(parent Tree, key string) Tree {
	Fill(parent, key, Tree{})
	child, _ := parent[key].(Tree)
	return child
}

// Fill sets a field that is absent or null.
func Fill[T string | int64 | bool | Tree](object Tree, key string, value T) {
	if object != nil && object[key] == nil {
		object[key] = value
	}
}

// FillName sets one that is empty, too.
func FillName[T ~string](object Tree, key string, name T) {
	if object[key] == "" {
		delete(object, key)
	}
	Fill(object, key, string(name))
}
