// Package admit defaults and validates the image kinds, which are alike in both versions.
package admit

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/internal/features"
)

// maxFaults keeps a refusal readable.
const maxFaults = 20

// Handlers are the two webhooks of one kind.
type Handlers struct{ Mutator, Validator admission.Handler }

// rules are what differs between the kinds. S is the spec.
type rules[S any] struct {
	gates       features.Gates
	needs       []features.Gate
	setDefaults func(spec *S, now metav1.Time)
	validate    func(spec *S) (field.ErrorList, admission.Warnings)
	// forbid and amend may be nil.
	forbid func(before, after *S) *field.Error
	amend  func(admission.Request, *metav1.ObjectMeta) []jsonpatch.Operation
}

type object[S any] struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     S                 `json:"spec"`
}

func (r rules[S]) handlers() Handlers {
	return Handlers{Mutator: r.handler(r.mutate), Validator: r.handler(r.judge)}
}

// handler passes on both objects with their defaults; before is nil on creation.
// An update that leaves the spec alone is always admitted, so that labels and
// finalizers stay editable whatever the gates say and whatever was stored.
func (r rules[S]) handler(decide func(request admission.Request, before, after *object[S]) admission.Response) admission.HandlerFunc {
	return func(_ context.Context, request admission.Request) admission.Response {
		if request.Operation == admissionv1.Delete {
			return admission.Allowed("")
		}
		now := metav1.NewTime(time.Now())
		read := func(raw []byte) (*object[S], error) {
			decoded := &object[S]{}
			err := kjson.UnmarshalCaseSensitivePreserveInts(raw, decoded)
			r.setDefaults(&decoded.Spec, now)
			return decoded, err
		}
		after, err := read(request.Object.Raw)
		var before *object[S]
		if err == nil && request.Operation == admissionv1.Update {
			before, err = read(request.OldObject.Raw)
		}
		if err != nil {
			return admission.Errored(http.StatusBadRequest, fmt.Errorf("decoding the %s: %w", request.Kind.Kind, err))
		}
		return decide(request, before, after)
	}
}

func unchanged[S any](before, after *object[S]) bool {
	return before != nil && equality.Semantic.DeepEqual(before.Spec, after.Spec)
}

// mutate writes the defaults even into an unchanged spec: a manifest that is
// applied again lacks them.
func (r rules[S]) mutate(request admission.Request, _, after *object[S]) admission.Response {
	patches := []jsonpatch.Operation{jsonpatch.NewOperation("add", "/spec", after.Spec)}
	if r.amend != nil {
		patches = append(patches, r.amend(request, &after.Metadata)...)
	}
	return admission.Patched("", patches...)
}

func (r rules[S]) judge(_ admission.Request, before, after *object[S]) admission.Response {
	if unchanged(before, after) {
		return admission.Allowed("")
	}
	for _, gate := range r.needs {
		if !r.gates.Enabled(gate) {
			return admission.Denied(fmt.Sprintf("feature-gate %s is not enabled; add %[1]s=true to the manager's feature gates", gate))
		}
	}
	if before != nil && r.forbid != nil {
		if fault := r.forbid(&before.Spec, &after.Spec); fault != nil {
			return admission.Denied(fault.Error())
		}
	}
	faults, warnings := r.validate(&after.Spec)
	if len(faults) > 0 {
		return admission.Errored(http.StatusBadRequest, faults[:min(len(faults), maxFaults)].ToAggregate())
	}
	return admission.Allowed("").WithWarnings(warnings...)
}
