package spec

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/revision"
)

// Version is one content of a set, with the names by which pods refer to it.
type Version struct {
	*Content
	Hash, HashWithoutImage string
	Revision               string
}

// newVersion trusts recorded hashes, since those are what pods carry.
func newVersion(content *Content, annotations map[string]string, name string) *Version {
	v := &Version{content, annotations[pub.SidecarSetHashAnnotation], annotations[pub.SidecarSetHashWithoutImageAnnotation], name}
	if v.Hash == "" || v.HashWithoutImage == "" {
		whole, withoutImage := content.Hashes()
		v.Hash, v.HashWithoutImage = cmp.Or(v.Hash, whole), cmp.Or(v.HashWithoutImage, withoutImage)
	}
	return v
}

// VersionOf decodes a revision.
func VersionOf(stored *appsv1.ControllerRevision) (*Version, error) {
	content, err := DecodeRevision(stored.Data.Raw)
	if err != nil {
		return nil, fmt.Errorf("revision %s is unreadable: %w", stored.Name, err)
	}
	return newVersion(content, stored.Annotations, stored.Name), nil
}

// Set is a decoded SidecarSet. It is shared: treat it as read-only.
type Set struct {
	*v1beta1.SidecarSet
	// Latest is the present spec. It is nil if Fault is set.
	Latest *Version
	Fault  error

	// Pods and Namespaces select those that the set applies to, Rolling the pods
	// that it updates.
	Pods, Namespaces, Rolling labels.Selector
}

// Compile decodes a set. One with a fault still tells which pods it selects.
func Compile(object *v1beta1.SidecarSet) *Set {
	s := &Set{
		SidecarSet: object,
		Pods:       selector(object.Spec.Selector, labels.Nothing()),
		Namespaces: selector(object.Spec.NamespaceSelector, labels.Everything()),
		Rolling:    selector(object.Spec.UpdateStrategy.Selector, labels.Everything()),
	}
	content, err := Decode(&object.Spec.SidecarSetContent)
	if s.Fault = err; err != nil {
		return s
	}
	// Until the controller has seen this spec, the status names an earlier revision.
	name := object.Status.LatestRevision
	if name == "" || object.Status.ObservedGeneration != object.Generation {
		name = revision.NameFor(object.Name, content.RevisionData(), ptr.Deref(object.Status.CollisionCount, 0))
	}
	s.Latest = newVersion(content, object.Annotations, name)
	return s
}

func selector(written *metav1.LabelSelector, unset labels.Selector) labels.Selector {
	if written == nil || len(written.MatchLabels)+len(written.MatchExpressions) == 0 {
		return unset
	}
	compiled, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

// Base names the set that a canary displaces. It is empty for any other set.
func Base(set metav1.Object) string {
	if !IsCanary(set) {
		return ""
	}
	return set.GetAnnotations()[pub.SidecarSetBaseAnnotation]
}

// IsCanary reports whether a set is marked as one.
func IsCanary(set metav1.Object) bool {
	return set.GetAnnotations()[pub.SidecarSetCanaryAnnotation] == "true"
}
