package target

import (
	"context"
	"errors"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/conversion"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
)

// Path is where both kinds name their target.
var Path = field.NewPath("spec", "targetRef")

// Decode fills in a request's objects as v1beta1, through an empty value of the
// v1alpha1 type. The old one stays empty for a creation.
func Decode(request admission.Request, alpha conversion.Convertible, object, old conversion.Hub) error {
	read := func(text []byte, into conversion.Hub) error {
		if request.Kind.Version != v1alpha1.GroupVersion.Version {
			return utiljson.Unmarshal(text, into)
		}
		older, _ := alpha.DeepCopyObject().(conversion.Convertible)
		return errors.Join(utiljson.Unmarshal(text, older), older.ConvertTo(into))
	}
	if request.Operation != admissionv1.Update {
		return read(request.Object.Raw, object)
	}
	return errors.Join(read(request.Object.Raw, object), read(request.OldObject.Raw, old))
}

// WrittenAsAlpha reports whether faults should name the fields of v1alpha1.
func WrittenAsAlpha(request admission.Request) bool {
	return request.RequestKind != nil && request.RequestKind.Version == v1alpha1.GroupVersion.Version
}

func nameFaults(name string) []string {
	if name == "" {
		return []string{"is empty"}
	}
	return rest.IsValidPathSegmentName(name)
}

// Check judges a reference. The workload need not exist.
func (r *Reader) Check(ctx context.Context, reference pub.TargetReference) (faults field.ErrorList) {
	if version, err := schema.ParseGroupVersion(reference.APIVersion); err != nil || version.Version == "" {
		faults = append(faults, field.Invalid(Path.Child("apiVersion"), reference.APIVersion, "give a group and version, such as apps/v1"))
	}
	if reference.Kind == "" {
		faults = append(faults, field.Required(Path.Child("kind"), "give the workload's kind, such as StatefulSet"))
	}
	if len(faults) == 0 {
		if _, err := r.Permit(ctx, Of(reference).GroupKind); err != nil {
			faults = append(faults, field.Invalid(Path.Child("kind"), reference.Kind, err.Error()))
		}
	}
	if len(nameFaults(reference.Name)) > 0 {
		faults = append(faults, field.Invalid(Path.Child("name"), reference.Name, "give the workload's name"))
	}
	return faults
}

// CheckUnique refuses a new object if a stored one of that kind has its target.
func (c *Claimants[T]) CheckUnique(ctx context.Context, live client.Reader, request admission.Request, object T) (faults field.ErrorList, err error) {
	list, _ := c.List.DeepCopyObject().(client.ObjectList)
	if err := live.List(ctx, list, client.InNamespace(request.Namespace)); err != nil {
		return nil, fmt.Errorf("looking for another %s with this target: %w", request.Kind.Kind, err)
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		other, ok := item.(T)
		if ok && other.GetName() != object.GetName() && other.GetDeletionTimestamp() == nil && Of(c.Target(other)) == Of(c.Target(object)) {
			faults = append(faults, field.Forbidden(Path,
				fmt.Sprintf("%s is in conflict with other %s %s; edit that one instead", object.GetName(), request.Kind.Kind, other.GetName())))
		}
		return nil
	})
	return faults, err
}
