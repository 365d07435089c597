package review

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
)

// Review gathers the verdict on one request.
type Review[B any] struct {
	*server
	Alpha bool
	Set   *B
	// Old is nil on creation, and when the stored set cannot be read.
	Old *B

	kind     string
	object   *unstructured.Unstructured
	faults   field.ErrorList
	warnings []string
}

// Spec is the path of a field under spec.
func Spec(name string, more ...string) *field.Path { return field.NewPath("spec").Child(name, more...) }

// Refuse adds faults.
func (r *Review[B]) Refuse(faults ...*field.Error) { r.faults = append(r.faults, faults...) }

// Warn adds a warning.
func (r *Review[B]) Warn(path *field.Path, text string) {
	r.warnings = append(r.warnings, path.String()+": "+text)
}

// RefuseIf refuses for a fault, or else only warns of it.
func (r *Review[B]) RefuseIf(refuse bool, faults ...*field.Error) {
	for _, fault := range faults {
		if refuse {
			r.Refuse(fault)
		} else {
			r.warnings = append(r.warnings, fault.Field+": "+fault.Detail)
		}
	}
}

// OneOf refuses a value that is neither empty nor among the known.
func OneOf[T ~string](path *field.Path, value T, known ...T) field.ErrorList {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, known)}
}

// nameFaults passes an empty name, which the server may yet generate.
func nameFaults(name string) (faults field.ErrorList) {
	if name == "" {
		return nil
	}
	for _, problem := range apivalidation.NameIsDNSSubdomain(name, false) {
		faults = append(faults, field.Invalid(field.NewPath("metadata", "name"), name, problem))
	}
	return faults
}

// CheckSelector checks a selector, and that it is the stored one, if there is one.
func (r *Review[B]) CheckSelector(of func(*B) *metav1.LabelSelector) {
	r.Refuse(rolloutvalidation.Selector(of(r.Set), Spec("selector"))...)
	r.Immutable("selector", r.Old == nil || equality.Semantic.DeepEqual(of(r.Set), of(r.Old)))
}

// Immutable refuses a change of a field under spec.
func (r *Review[B]) Immutable(name string, unchanged bool) {
	if !unchanged {
		r.Refuse(field.Forbidden(Spec(name), "updates to "+strings.ToLower(r.kind)+" spec for fields other than the mutable ones are forbidden, and "+
			name+" cannot change; restore it, or create another "+r.kind))
	}
}

// Templates are a set's, with the selector that must match them.
type Templates struct {
	Selector *metav1.LabelSelector
	Pod      pub.PodTemplate
	Claims   *pub.ClaimTemplates
}

// CheckTemplates applies the rules that need no server. The pod template is nil
// if it cannot be read.
func (r *Review[B]) CheckTemplates(of func(*B) Templates) (*podtemplate.Template, []podtemplate.Claim) {
	given, path := of(r.Set), Spec("template")
	claims, err := podtemplate.ParseClaims(given.Claims)
	if err != nil {
		r.Refuse(podtemplate.ShapeErrors[[]corev1.PersistentVolumeClaim](given.Claims.JSON, Spec("volumeClaimTemplates"), err)...)
	}
	template, err := podtemplate.Parse(given.Pod)
	if err != nil {
		r.Refuse(podtemplate.ShapeErrors[corev1.PodTemplateSpec](given.Pod.JSON, path, err)...)
		return nil, claims
	}
	r.Refuse(append(template.ValidateMetadata(path), template.ValidateLongRunning(path)...)...)
	if !r.AllowPrivileged {
		r.Refuse(template.ValidateUnprivileged(path)...)
	}
	r.Refuse(rolloutvalidation.SelectorMatches(given.Selector, template.Labels, path.Child("metadata", "labels"))...)
	return template, claims
}

// AskServer has the API server judge templates that changed, and returns the
// faults that are not yet known.
func (r *Review[B]) AskServer(ctx context.Context, of func(*B) Templates) field.ErrorList {
	given := of(r.Set)
	// Bytes can be compared: the mutator has put back the stored form of whatever means the same.
	if r.Old != nil && bytes.Equal(given.Pod.JSON, of(r.Old).Pod.JSON) && reflect.DeepEqual(given.Claims, of(r.Old).Claims) {
		return nil
	}
	template, err := podtemplate.Parse(given.Pod)
	claims, claimsErr := podtemplate.ParseClaims(given.Claims)
	if err != nil || claimsErr != nil { // without the claims, every mount of one would look like a fault
		return nil
	}
	faults, warnings := r.judge.Validate(ctx, r.object.GetNamespace(), template, claims)
	r.warnings = append(r.warnings, warnings...)
	return slices.DeleteFunc(faults, func(fault *field.Error) bool {
		return slices.ContainsFunc(r.faults, func(known *field.Error) bool { return known.Field == fault.Field && known.Type == fault.Type })
	})
}

// NotInPlace lists the changes of an update that InPlaceOnly could not make, each
// with the message for what is allowed instead.
func (r *Review[B]) NotInPlace(of func(*B) Templates, message func(allowed string) string) (faults field.ErrorList) {
	if r.Old == nil {
		return nil
	}
	old, oldErr := podtemplate.Parse(of(r.Old).Pod)
	template, err := podtemplate.Parse(of(r.Set).Pod)
	if oldErr != nil || err != nil { // mending an unreadable template must be possible
		return nil
	}
	rules, allowed := inplace.Rules{Resize: r.Gates.Enabled(features.InPlaceWorkloadVerticalScaling)}, "images"
	if rules.Resize {
		allowed = "images and existing cpu and memory values"
	}
	for _, difference := range podtemplate.SpecDifferences(old, template) {
		if rules.Allow(difference) {
			continue
		}
		path := Spec("template", "spec")
		if difference.Path != "" {
			path = path.Child(difference.Path)
		}
		faults = append(faults, field.Forbidden(path, message(allowed)+", so no pod would get this change; undo it, or use InPlaceIfPossible"))
	}
	return faults
}
