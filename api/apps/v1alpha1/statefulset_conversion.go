package v1alpha1

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/v1beta1"
)

// ConvertTo fills in the v1beta1 form of the set. The fields that v1alpha1 lacks
// travel in an annotation, or a v1alpha1 client would erase them.
func (s *StatefulSet) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.StatefulSet)
	if !ok {
		return fmt.Errorf("cannot convert a StatefulSet to %T", hub)
	}
	from := s.DeepCopy()
	to.ObjectMeta, to.Status = from.ObjectMeta, from.Status
	to.Spec = v1beta1.StatefulSetSpec{
		Replicas: from.Spec.Replicas, Selector: from.Spec.Selector, Template: from.Spec.Template,
		VolumeClaimTemplates: from.Spec.VolumeClaimTemplates, ServiceName: from.Spec.ServiceName,
		PodManagementPolicy: from.Spec.PodManagementPolicy, UpdateStrategy: from.Spec.UpdateStrategy,
		RevisionHistoryLimit: from.Spec.RevisionHistoryLimit,
	}
	// A garbled annotation stays where it is, and admission refuses it.
	var extensions v1beta1.StatefulSetExtensions
	if json.Unmarshal([]byte(to.Annotations[remainderAnnotation]), &extensions) == nil {
		to.Spec.StatefulSetExtensions = extensions
		if delete(to.Annotations, remainderAnnotation); len(to.Annotations) == 0 {
			to.Annotations = nil
		}
	}
	return nil
}

// ConvertFrom fills in the set from its v1beta1 form.
func (s *StatefulSet) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.StatefulSet)
	if !ok {
		return fmt.Errorf("cannot convert %T to a StatefulSet", hub)
	}
	from := original.DeepCopy()
	s.ObjectMeta, s.Status = from.ObjectMeta, from.Status
	s.Spec = StatefulSetSpec{
		Replicas: from.Spec.Replicas, Selector: from.Spec.Selector, Template: from.Spec.Template,
		VolumeClaimTemplates: from.Spec.VolumeClaimTemplates, ServiceName: from.Spec.ServiceName,
		PodManagementPolicy: from.Spec.PodManagementPolicy, UpdateStrategy: from.Spec.UpdateStrategy,
		RevisionHistoryLimit: from.Spec.RevisionHistoryLimit,
	}
	extensions, err := json.Marshal(from.Spec.StatefulSetExtensions)
	if delete(s.Annotations, remainderAnnotation); string(extensions) != "{}" {
		metav1.SetMetaDataAnnotation(&s.ObjectMeta, remainderAnnotation, string(extensions))
	}
	return err
}
