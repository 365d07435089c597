package v1alpha1

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// writtenNamespace is how a v1alpha1 client spelled the set's namespaces.
type writtenNamespace struct {
	Namespace  string                `json:"namespace"`
	Overridden *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
}

func (w writtenNamespace) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: w.Namespace}}
}

// unlabelledVersion carries a customVersion that is no label value. As a label
// it would make the server fail every v1alpha1 list.
type unlabelledVersion struct {
	CustomVersion string `json:"customVersion"`
}

// ConvertTo fills in the v1beta1 form of the set.
func (s *SidecarSet) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.SidecarSet)
	if !ok {
		return fmt.Errorf("cannot convert a SidecarSet to %T", hub)
	}
	from := s.DeepCopy()
	to.ObjectMeta, to.Status = from.ObjectMeta, from.Status
	to.Spec = v1beta1.SidecarSetSpec{SidecarSetCommonSpec: from.Spec.SidecarSetCommonSpec}

	to.Spec.CustomVersion = takeNote[unlabelledVersion](&to.ObjectMeta, pub.BetaFieldsAnnotation).CustomVersion
	if version := to.Labels[pub.SidecarSetCustomVersionLabel]; version != "" {
		to.Spec.CustomVersion = version
		delete(to.Labels, pub.SidecarSetCustomVersionLabel)
	}
	delete(to.Annotations, pub.SidecarSetNamespaceAnnotation)
	if from.Spec.Namespace == "" {
		return nil
	}
	written := writtenNamespace{from.Spec.Namespace, from.Spec.NamespaceSelector}
	to.Spec.NamespaceSelector = written.selector()
	return putNote(&to.ObjectMeta, pub.SidecarSetNamespaceAnnotation, written)
}

// ConvertFrom fills in the set from its v1beta1 form.
func (s *SidecarSet) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.SidecarSet)
	if !ok {
		return fmt.Errorf("cannot convert %T to a SidecarSet", hub)
	}
	from := original.DeepCopy()
	s.ObjectMeta, s.Status = from.ObjectMeta, from.Status
	s.Spec = SidecarSetSpec{SidecarSetCommonSpec: from.Spec.SidecarSetCommonSpec}

	// The note lapses when a v1beta1 client changes the selector.
	written := takeNote[writtenNamespace](&s.ObjectMeta, pub.SidecarSetNamespaceAnnotation)
	if written.Namespace != "" && equality.Semantic.DeepEqual(written.selector(), from.Spec.NamespaceSelector) {
		s.Spec.Namespace, s.Spec.NamespaceSelector = written.Namespace, written.Overridden
	}
	switch version := from.Spec.CustomVersion; {
	case version == "":
	case len(content.IsLabelValue(version)) == 0:
		metav1.SetMetaDataLabel(&s.ObjectMeta, pub.SidecarSetCustomVersionLabel, version)
	default:
		return putNote(&s.ObjectMeta, pub.BetaFieldsAnnotation, unlabelledVersion{version})
	}
	return nil
}

// takeNote removes an annotation and decodes it. One that is damaged says nothing.
func takeNote[T any](meta *metav1.ObjectMeta, key string) T {
	text := meta.Annotations[key]
	delete(meta.Annotations, key)
	var note, nothing T
	if json.Unmarshal([]byte(text), &note) != nil {
		return nothing
	}
	return note
}

func putNote[T any](meta *metav1.ObjectMeta, key string, note T) error {
	text, err := json.Marshal(note)
	metav1.SetMetaDataAnnotation(meta, key, string(text))
	return err
}
