package review

import (
	"context"
	"fmt"
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
)

// server is how a review asks the API server.
type server struct {
	Options
	Metadata metadata.Interface
	Typed    kubernetes.Interface

	judge *podtemplate.Judge
}

// Validator judges creations and updates.
func (k Kind[A, B]) Validator(options Options) (admission.Handler, error) {
	if options.Config == nil {
		return nil, fmt.Errorf("validating a %s needs a connection to the API server", k.Name)
	}
	s := &server{Options: options}
	var err error
	if s.judge, err = podtemplate.NewJudge(options.Config); err != nil {
		return nil, err
	}
	if s.Metadata, err = metadata.NewForConfig(options.Config); err != nil {
		return nil, err
	}
	if s.Typed, err = kubernetes.NewForConfig(options.Config); err != nil {
		return nil, err
	}
	return validator[A, B]{k, s}, nil
}

type validator[A, B any] struct {
	Kind[A, B]
	*server
}

func (v validator[A, B]) Handle(ctx context.Context, request admission.Request) admission.Response {
	object, err := decodeTree(request.Object)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	stored, err := decodeTree(request.OldObject)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	r := &Review[B]{server: v.server, Alpha: isAlpha(request.Kind.Version), kind: v.Name, object: &unstructured.Unstructured{Object: object}}
	// However invalid a stored set is, its finalizers can go. In v1alpha1 an
	// annotation may hold a part of the spec.
	if stored != nil && (v.Forgives == nil || v.Forgives(specOf(object), specOf(stored))) && v.sameSpec(specOf(object), specOf(stored), r.Alpha) &&
		r.object.GetAnnotations()[pub.BetaFieldsAnnotation] == (&unstructured.Unstructured{Object: stored}).GetAnnotations()[pub.BetaFieldsAnnotation] {
		return admission.Allowed("")
	}

	if r.Set, r.faults = v.decode(request.Object.Raw, r.Alpha); r.Set != nil {
		if stored != nil {
			r.Old, _ = v.decode(request.OldObject.Raw, r.Alpha)
		}
		r.Refuse(nameFaults(r.object.GetName())...)
		v.Check(ctx, r)
	}
	if len(r.faults) == 0 {
		return admission.Allowed("").WithWarnings(r.warnings...)
	}
	status := apierrors.NewInvalid(schema.GroupKind{Group: pub.Group, Kind: v.Name}, r.object.GetName(), r.faults).Status()
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &status, Warnings: r.warnings}}
}
