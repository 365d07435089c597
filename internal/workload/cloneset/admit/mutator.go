package admit

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
)

const defaultMaxUnavailable = "20%"

// Mutator sets defaults, in the version of the request. It edits the JSON as it
// was written, so all else keeps its spelling.
func Mutator(options Options) admission.Handler {
	var m mutator
	if !options.Gates.Enabled(features.TemplateNoDefaults) {
		m.templateDefaults = &podtemplate.DefaultOptions{
			HostPorts: options.Gates.Enabled(features.DefaultHostNetworkHostPortsInPodTemplates),
		}
	}
	// Validator reports this error to its own caller. Without one here, a
	// refusal is only less complete.
	if validator, err := Validator(options); err == nil {
		m.validator = validator
	}
	return m
}

type mutator struct {
	templateDefaults *podtemplate.DefaultOptions
	validator        admission.Handler
}

func (m mutator) Handle(ctx context.Context, request admission.Request) admission.Response {
	object, err := decodeTree(request.Object)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	old, err := decodeTree(request.OldObject)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	spec, stored := section(object, "spec"), specOf(old)
	if spec == nil {
		return admission.Allowed("")
	}

	v := version(request.Kind.Version)
	var warnings []string
	if v.isAlpha() {
		warnings = dropPreDownloadFields(spec)
	}
	v.defaultSpec(spec)
	podtemplate.Settle(spec, stored, m.templateDefaults)
	// The server counts any other spelling as a new generation.
	if stored != nil && v.sameSpec(spec, stored) {
		object["spec"] = stored
	}

	mutated, err := json.Marshal(object)
	if err != nil {
		return admission.Errored(http.StatusInternalServerError, err)
	}
	if m.validator != nil && serverRefuses(object) {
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
func serverRefuses(object tree) bool {
	spec := specOf(object)
	replicas, _ := spec["replicas"].(int64)
	return replicas < 0 || spec["selector"] == nil || spec["template"] == nil ||
		len(nameFaults((&unstructured.Unstructured{Object: object}).GetName())) > 0
}

// defaultSpec fills in all but the templates.
func (v version) defaultSpec(spec tree) {
	fill(spec, "replicas", int64(1))
	fill(spec, "revisionHistoryLimit", int64(10))
	strategy := section(spec, "updateStrategy")
	if v.isAlpha() {
		fillName(strategy, "type", string(v1alpha1.Recreate))
		if strategy["type"] != string(v1alpha1.OnDelete) {
			defaultRolling(strategy, "type")
		}
		return
	}
	fill(section(spec, "scaleStrategy"), "enablePVCReuse", false)
	fillName(strategy, "type", string(pub.RollingUpdate))
	if strategy["type"] != string(pub.OnDelete) {
		rolling := section(strategy, "rollingUpdate")
		fillName(rolling, "podUpdatePolicy", string(pub.Recreate))
		defaultRolling(rolling, "podUpdatePolicy")
	}
}

func defaultRolling(rolling tree, policyField string) {
	fill(rolling, "partition", int64(0))
	fill(rolling, "maxUnavailable", defaultMaxUnavailable)
	fill(rolling, "maxSurge", int64(0))
	if policy := rolling[policyField]; policy == string(pub.InPlaceIfPossible) || policy == string(pub.InPlaceOnly) {
		fill(rolling, "inPlaceUpdateStrategy", tree{})
	}
}

// dropPreDownloadFields removes the fields that v1alpha1's schema lists but
// conversion does not keep.
func dropPreDownloadFields(spec tree) (warnings []string) {
	inPlace, _ := section(spec, "updateStrategy")["inPlaceUpdateStrategy"].(tree)
	for _, setting := range []struct{ field, annotation string }{
		{"imagePreDownloadParallelism", pub.PreDownloadParallelismAnnotation},
		{"imagePreDownloadTimeoutSeconds", pub.PreDownloadTimeoutAnnotation},
		{"imagePreDownloadMinUpdatedReadyPods", pub.PreDownloadMinReadyAnnotation},
	} {
		if inPlace[setting.field] != nil {
			delete(inPlace, setting.field)
			warnings = append(warnings, fmt.Sprintf("spec.updateStrategy.inPlaceUpdateStrategy.%s: dropped in v1alpha1; use annotation %s, or v1beta1",
				setting.field, setting.annotation))
		}
	}
	return warnings
}

// section returns the object under key, adding it if it is missing. It returns
// nil if something else is there.
func section(parent tree, key string) tree {
	fill(parent, key, tree{})
	child, _ := parent[key].(tree)
	return child
}

func fill[T string | int64 | bool | tree](object tree, key string, value T) {
	if object != nil && object[key] == nil {
		object[key] = value
	}
}

func fillName(object tree, key, name string) {
	if object[key] == "" {
		delete(object, key)
	}
	fill(object, key, name)
}
