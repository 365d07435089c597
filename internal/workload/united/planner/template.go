package planner

import (
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podtemplate"
)

type tree = podtemplate.Tree

// Kind is a kind of workload that subsets can have.
type Kind struct {
	schema.GroupVersionKind
	// Field is the one of spec.template that asks for it.
	Field string
}

// The kinds of subsets.
var (
	StatefulSet         = Kind{appsv1.SchemeGroupVersion.WithKind("StatefulSet"), "statefulSetTemplate"}
	AdvancedStatefulSet = Kind{v1beta1.GroupVersion.WithKind("StatefulSet"), "advancedStatefulSetTemplate"}
	CloneSet            = Kind{v1beta1.GroupVersion.WithKind("CloneSet"), "cloneSetTemplate"}
	Deployment          = Kind{appsv1.SchemeGroupVersion.WithKind("Deployment"), "deploymentTemplate"}
)

// Kinds lists them all.
func Kinds() []Kind { return []Kind{StatefulSet, AdvancedStatefulSet, CloneSet, Deployment} }

// Path is where a UnitedDeployment has the kind's template.
func (k Kind) Path() *field.Path { return field.NewPath("spec", "template", k.Field) }

// Stateful reports whether the kind's pods have ordinals.
func (k Kind) Stateful() bool { return k.Kind == StatefulSet.Kind }

// Template is a decoded workload template. Treat it as read-only.
type Template struct {
	Kind     Kind
	Metadata metav1.ObjectMeta
	// Spec is in canonical form, with the fields that Refit does not know.
	Spec   podtemplate.Tree
	Pod    *podtemplate.Template
	Claims []podtemplate.Claim

	whole tree
}

// ParseTemplate decodes the one template that must be set.
func ParseTemplate(given v1beta1.UnitedTemplate) (*Template, field.ErrorList) {
	var parts map[string]json.RawMessage
	encoded, err := json.Marshal(given)
	if err = errors.Join(err, json.Unmarshal(encoded, &parts)); err != nil {
		return nil, field.ErrorList{field.InternalError(field.NewPath("spec", "template"), err)}
	}
	const choices = "statefulSetTemplate, advancedStatefulSetTemplate, cloneSetTemplate and deploymentTemplate"
	switch {
	case len(parts) > 1:
		return nil, field.ErrorList{field.Invalid(field.NewPath("spec", "template"), field.OmitValueType{}, "should provide only one of "+choices)}
	case given.StatefulSetTemplate != nil:
		return parseAs[appsv1.StatefulSetSpec](StatefulSet, parts[StatefulSet.Field])
	case given.AdvancedStatefulSetTemplate != nil:
		return parseAs[v1beta1.StatefulSetSpec](AdvancedStatefulSet, parts[AdvancedStatefulSet.Field])
	case given.CloneSetTemplate != nil:
		return parseAs[v1beta1.CloneSetSpec](CloneSet, parts[CloneSet.Field])
	case given.DeploymentTemplate != nil:
		return parseAs[appsv1.DeploymentSpec](Deployment, parts[Deployment.Field])
	default:
		return nil, field.ErrorList{field.Required(field.NewPath("spec", "template"), "should provide one of "+choices)}
	}
}

type shape[Spec any] struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     Spec              `json:"spec"`
}

func parseAs[Spec any](kind Kind, data []byte) (*Template, field.ErrorList) {
	var typed shape[Spec]
	document, err := podtemplate.Decode(data, &typed)
	if err != nil {
		return nil, podtemplate.ShapeErrors[shape[Spec]](data, kind.Path(), err)
	}
	t := &Template{Kind: kind, Metadata: typed.Metadata, whole: document.Tree()}
	t.Spec = section(t.whole, "spec")

	// Refit's own kinds have left these two undecoded.
	path := kind.Path().Child("spec")
	var faults field.ErrorList
	if t.Pod, faults = ParsePod(t.Spec["template"], path.Child("template")); t.Pod == nil {
		return nil, faults
	}
	t.Spec["template"] = t.Pod.Document().Tree()
	if t.Spec["volumeClaimTemplates"] == nil {
		return t, nil
	}
	claims, err := json.Marshal(t.Spec["volumeClaimTemplates"])
	if err == nil {
		t.Claims, err = podtemplate.ParseClaims(&pub.ClaimTemplates{JSON: claims})
	}
	if err != nil {
		return nil, podtemplate.ShapeErrors[[]corev1.PersistentVolumeClaim](claims, path.Child("volumeClaimTemplates"), err)
	}
	canonical := make([]any, len(t.Claims))
	for i := range t.Claims {
		canonical[i] = t.Claims[i].Document().Tree()
	}
	t.Spec["volumeClaimTemplates"] = canonical
	return t, nil
}

// ParsePod decodes a pod template that is a part of a larger JSON value.
func ParsePod(value any, path *field.Path) (*podtemplate.Template, field.ErrorList) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, field.ErrorList{field.InternalError(path, fmt.Errorf("encoding the pod template: %w", err))}
	}
	pod, err := podtemplate.Parse(pub.PodTemplate{JSON: encoded})
	if err != nil {
		return nil, podtemplate.ShapeErrors[corev1.PodTemplateSpec](encoded, path, err)
	}
	return pod, nil
}

// Equal compares by meaning. A nil template equals none.
func (t *Template) Equal(other *Template) bool {
	return other != nil && t.Kind == other.Kind && len(podtemplate.Differences(t.whole, other.whole)) == 0
}

// Strategy is the type of the workload's update strategy; empty means RollingUpdate.
func (t *Template) Strategy() string {
	name, _, _ := unstructured.NestedString(t.Spec, t.strategyField(), "type")
	return name
}

func (t *Template) strategyField() string {
	if t.Kind == Deployment {
		return "strategy"
	}
	return "updateStrategy"
}

func (t *Template) rolls() bool {
	return t.Strategy() == "" || t.Strategy() == string(pub.RollingUpdate)
}

func (t *Template) takesPartition() bool { return t.Kind == CloneSet || t.Kind.Stateful() && t.rolls() }

// section returns the object at a path, adding what is missing.
func section(object tree, path ...string) tree {
	for _, key := range path {
		child, ok := object[key].(tree)
		if !ok {
			child = tree{}
			object[key] = child
		}
		object = child
	}
	return object
}

// valueAt is nil if nothing is there.
func valueAt(object tree, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	return value
}

func numberAt(object tree, path ...string) int32 {
	number, _ := valueAt(object, path...).(int64)
	return int32(number)
}
