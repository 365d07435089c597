package admit

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
)

// Validator judges creations, updates and deletions.
func Validator(options Options) (admission.Handler, error) {
	if options.Config == nil {
		return nil, errors.New("validating CloneSets needs a connection to the API server")
	}
	judge, err := podtemplate.NewJudge(options.Config)
	if err != nil {
		return nil, err
	}
	objects, err := metadata.NewForConfig(options.Config)
	if err != nil {
		return nil, fmt.Errorf("making the client that looks up pods: %w", err)
	}
	return &validator{Options: options, judge: judge, objects: objects}, nil
}

type validator struct {
	Options

	judge   *podtemplate.Judge
	objects metadata.Interface
}

// review gathers the verdict on one request. Sets of both versions are judged
// in their v1beta1 form, and reported on with the request's own paths.
type review struct {
	*validator

	version version
	set     *v1beta1.CloneSet
	// old is nil on creation, and when the stored set cannot be read.
	old      *v1beta1.CloneSet
	faults   field.ErrorList
	warnings []string
}

func (v *validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	object, err := decodeTree(request.Object)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	stored, err := decodeTree(request.OldObject)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	r := &review{validator: v, version: version(request.Kind.Version)}
	switch {
	case request.Operation == admissionv1.Delete:
		return v.judgeDeletion(&unstructured.Unstructured{Object: stored})
	case stored != nil && r.version.onlyTrims(specOf(object), specOf(stored)):
		// However invalid a stored set is, its finalizers can go and the
		// controller can keep its podsToDelete.
		return admission.Allowed("")
	}

	if r.set, r.faults = r.version.decode(request.Object.Raw); r.set != nil {
		if stored != nil {
			r.old, _ = r.version.decode(request.OldObject.Raw)
		}
		r.checkSpec()
		r.checkUpdateStrategy()
		r.checkPodsToDelete(ctx)
		r.checkTemplates(ctx)
	}
	if len(r.faults) == 0 {
		return admission.Allowed("").WithWarnings(r.warnings...)
	}
	name := (&unstructured.Unstructured{Object: object}).GetName()
	status := apierrors.NewInvalid(schema.GroupKind{Group: pub.Group, Kind: "CloneSet"}, name, r.faults).Status()
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &status, Warnings: r.warnings}}
}

func (r *review) refuse(faults ...*field.Error) { r.faults = append(r.faults, faults...) }

func (r *review) warn(path *field.Path, text string) {
	r.warnings = append(r.warnings, path.String()+": "+text)
}

// refuseInAlpha applies a rule that v1beta1 manifests have never had to meet.
func (r *review) refuseInAlpha(fault *field.Error) {
	if r.version.isAlpha() {
		r.refuse(fault)
	} else {
		r.warnings = append(r.warnings, fault.Field+": "+fault.Detail)
	}
}

// decode returns a set in its v1beta1 form, or else the reasons why it cannot.
func (v version) decode(raw []byte) (*v1beta1.CloneSet, field.ErrorList) {
	set := &v1beta1.CloneSet{}
	if !v.isAlpha() {
		if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, set); err != nil {
			return nil, podtemplate.ShapeErrors[v1beta1.CloneSet](raw, nil, err)
		}
		return set, nil
	}
	alpha := &v1alpha1.CloneSet{}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, alpha); err != nil {
		return nil, podtemplate.ShapeErrors[v1alpha1.CloneSet](raw, nil, err)
	}
	if err := alpha.ConvertTo(set); err != nil {
		return nil, field.ErrorList{field.InternalError(nil, err)}
	}
	return set, nil
}

// onlyTrims reports whether spec is the stored one, less some or none of the
// names in podsToDelete.
func (v version) onlyTrims(spec, stored tree) bool {
	spec, names := withoutPodsToDelete(spec)
	stored, storedNames := withoutPodsToDelete(stored)
	known := sets.New(storedNames...)
	onlyKnown := known.HasAll(names...)
	noNewRepeat := len(names)-sets.New(names...).Len() <= len(storedNames)-known.Len()
	return onlyKnown && noNewRepeat && v.sameSpec(spec, stored)
}

func withoutPodsToDelete(spec tree) (tree, []string) {
	spec = runtime.DeepCopyJSON(spec)
	names, _, _ := unstructured.NestedStringSlice(spec, "scaleStrategy", "podsToDelete")
	unstructured.RemoveNestedField(spec, "scaleStrategy", "podsToDelete")
	return spec, names
}

func (v *validator) judgeDeletion(set *unstructured.Unstructured) admission.Response {
	if !v.Gates.Enabled(features.ResourcesDeletionProtection) || set.GetDeletionTimestamp() != nil {
		return admission.Allowed("")
	}
	replicas, found, _ := unstructured.NestedInt64(set.Object, "spec", "replicas")
	if !found {
		replicas = 1
	}
	const refusal = "forbidden by ResourcesProtectionDeletion for " + pub.DeleteProtectionLabel
	switch protection := set.GetLabels()[pub.DeleteProtectionLabel]; {
	case protection == "Always":
		return admission.Denied(refusal + "=Always; remove the label first")
	case protection == "Cascading" && replicas > 0:
		return admission.Denied(fmt.Sprintf("%s=Cascading and replicas %d>0; scale to 0 or remove the label first", refusal, replicas))
	default:
		return admission.Allowed("")
	}
}
