// Package distribution keeps the copies of ResourceDistributions. Their content
// goes to the API server and nowhere else: not to a cache, a log or a status.
package distribution

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podtemplate"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

func resourcePath() *field.Path { return field.NewPath("spec", "resource") }

// content is all of a Secret or a ConfigMap but its metadata.
type content struct {
	secretType corev1.SecretType
	immutable  bool
	text       map[string]string
	binary     map[string][]byte
}

func contentOf(object client.Object) content {
	switch object := object.(type) {
	case *corev1.Secret:
		data := map[string][]byte{}
		maps.Copy(data, object.Data)
		for key, value := range object.StringData {
			data[key] = []byte(value)
		}
		return content{secretType: cmp.Or(object.Type, corev1.SecretTypeOpaque), immutable: ptr.Deref(object.Immutable, false), binary: data}
	case *corev1.ConfigMap:
		return content{immutable: ptr.Deref(object.Immutable, false), text: object.Data, binary: object.BinaryData}
	default:
		return content{}
	}
}

func (c content) putIn(object client.Object) {
	var immutable *bool
	if c.immutable {
		immutable = new(true)
	}
	// A client decodes the server's answer into the object it sent.
	binary := map[string][]byte{}
	for key, value := range c.binary {
		binary[key] = bytes.Clone(value)
	}
	switch object := object.(type) {
	case *corev1.Secret:
		object.Type, object.Immutable, object.Data = c.secretType, immutable, binary
	case *corev1.ConfigMap:
		object.Immutable, object.Data, object.BinaryData = immutable, maps.Clone(c.text), binary
	}
}

func (c content) equal(other content) bool {
	return c.secretType == other.secretType && c.immutable == other.immutable &&
		maps.Equal(c.text, other.text) && maps.EqualFunc(c.binary, other.binary, bytes.Equal)
}

// resource is a decoded spec.resource.
type resource struct {
	kind string
	meta metav1.ObjectMeta
	content
	hash string
}

// parse gives faults that repeat no value.
func parse(raw runtime.RawExtension) (*resource, field.ErrorList) {
	var kind metav1.TypeMeta
	if json.Unmarshal(raw.Raw, &kind) != nil || kind.Kind == "" || kind.APIVersion == "" {
		return nil, field.ErrorList{field.Required(resourcePath(), "give a whole Secret or ConfigMap, with apiVersion and kind")}
	}
	switch kind.GroupVersionKind() {
	case corev1.SchemeGroupVersion.WithKind(secretKind):
		return parseAs(secretKind, raw.Raw, &corev1.Secret{})
	case corev1.SchemeGroupVersion.WithKind(configMapKind):
		return parseAs(configMapKind, raw.Raw, &corev1.ConfigMap{})
	default:
		return nil, field.ErrorList{field.Invalid(resourcePath().Child("kind"), kind.APIVersion+" "+kind.Kind,
			"unsupported resource GroupKind; only a Secret or a ConfigMap of apiVersion v1 can be distributed")}
	}
}

func parseAs[T any, P interface {
	*T
	client.Object
}](kind string, data []byte, object P) (*resource, field.ErrorList) {
	if err := kjson.UnmarshalCaseSensitivePreserveInts(data, object); err != nil {
		return nil, podtemplate.ShapeErrors[T](data, resourcePath(), err)
	}
	if object.GetName() == "" {
		return nil, field.ErrorList{field.Required(resourcePath().Child("metadata", "name"), "every copy has this name; generateName is not enough")}
	}
	sum := sha256.Sum256(data)
	return &resource{kind: kind, content: contentOf(object), hash: hex.EncodeToString(sum[:]), meta: metav1.ObjectMeta{
		Name: object.GetName(), Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		Finalizers: object.GetFinalizers(), OwnerReferences: object.GetOwnerReferences(),
	}}, nil
}

func (r *resource) plural() schema.GroupVersionResource {
	return corev1.SchemeGroupVersion.WithResource(map[string]string{secretKind: "secrets", configMapKind: "configmaps"}[r.kind])
}

func (r *resource) blank(namespace string) client.Object {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: r.meta.Name}
	if r.kind == secretKind {
		return &corev1.Secret{ObjectMeta: meta}
	}
	return &corev1.ConfigMap{ObjectMeta: meta}
}

// applyTo makes an object the distribution's copy, and reports whether that changed
// it. What others have added to its metadata stays.
func (r *resource) applyTo(object client.Object, owner *v1beta1.ResourceDistribution) (changed bool) {
	have, want := contentOf(object), r.content
	// Kubernetes fills such a Secret in, and would do so again after every update.
	if want.secretType == corev1.SecretTypeServiceAccountToken {
		want.binary = maps.Clone(have.binary)
		maps.Copy(want.binary, r.binary)
	}
	marks := labels.Merge(object.GetLabels(), r.meta.Labels)
	notes := labels.Merge(labels.Merge(object.GetAnnotations(), r.meta.Annotations), labels.Set{pub.DistributedFromAnnotation: owner.Name})
	finalizers := sets.New(object.GetFinalizers()...)
	if object.GetDeletionTimestamp() == nil { // else the server refuses new ones
		finalizers.Insert(r.meta.Finalizers...)
	}
	owners := slices.Clone(object.GetOwnerReferences())
	for _, reference := range append(slices.Clone(r.meta.OwnerReferences), *metav1.NewControllerRef(owner, v1beta1.GroupVersion.WithKind("ResourceDistribution"))) {
		if !slices.ContainsFunc(owners, func(known metav1.OwnerReference) bool { return known.UID == reference.UID }) {
			owners = append(owners, reference)
		}
	}
	// Another hash alone is no reason to write.
	stored := labels.Merge(object.GetAnnotations(), labels.Set{pub.DistributedHashAnnotation: r.hash})
	notes[pub.DistributedHashAnnotation] = r.hash
	if have.equal(want) && maps.Equal(marks, object.GetLabels()) && maps.Equal(notes, stored) &&
		finalizers.Equal(sets.New(object.GetFinalizers()...)) && len(owners) == len(object.GetOwnerReferences()) {
		return false
	}
	want.putIn(object)
	object.SetLabels(marks)
	object.SetAnnotations(notes)
	object.SetFinalizers(sets.List(finalizers))
	object.SetOwnerReferences(owners)
	return true
}
