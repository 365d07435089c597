package v1alpha1

import (
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/v1beta1"
)

// ConvertTo fills in the v1beta1 form of the state.
func (s *PersistentPodState) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.PersistentPodState)
	if !ok {
		return fmt.Errorf("cannot convert a PersistentPodState to %T", hub)
	}
	from := s.DeepCopy()
	to.ObjectMeta, to.Status = from.ObjectMeta, from.Status
	to.Spec = v1beta1.PersistentPodStateSpec{
		TargetRef: from.Spec.TargetRef, PersistentPodAnnotations: from.Spec.PersistentPodAnnotations,
		PersistentPodStateRetentionPolicy: from.Spec.PersistentPodStateRetentionPolicy,
		PreferredPersistentTopology: convertItems(from.Spec.PreferredPersistentTopology, func(t PreferredTopologyTerm) v1beta1.PreferredTopologyTerm {
			return v1beta1.PreferredTopologyTerm{Weight: t.Weight, Preference: v1beta1.NodeTopologyTerm{Keys: t.Preference.NodeTopologyKeys}}
		}),
	}
	if required := from.Spec.RequiredPersistentTopology; required != nil {
		to.Spec.RequiredPersistentTopology = &v1beta1.NodeTopologyTerm{Keys: required.NodeTopologyKeys}
	}
	return nil
}

// ConvertFrom fills in the state from its v1beta1 form.
func (s *PersistentPodState) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.PersistentPodState)
	if !ok {
		return fmt.Errorf("cannot convert %T to a PersistentPodState", hub)
	}
	from := original.DeepCopy()
	s.ObjectMeta, s.Status = from.ObjectMeta, from.Status
	s.Spec = PersistentPodStateSpec{
		TargetRef: from.Spec.TargetRef, PersistentPodAnnotations: from.Spec.PersistentPodAnnotations,
		PersistentPodStateRetentionPolicy: from.Spec.PersistentPodStateRetentionPolicy,
		PreferredPersistentTopology: convertItems(from.Spec.PreferredPersistentTopology, func(t v1beta1.PreferredTopologyTerm) PreferredTopologyTerm {
			return PreferredTopologyTerm{Weight: t.Weight, Preference: NodeTopologyTerm{NodeTopologyKeys: t.Preference.Keys}}
		}),
	}
	if required := from.Spec.RequiredPersistentTopology; required != nil {
		s.Spec.RequiredPersistentTopology = &NodeTopologyTerm{NodeTopologyKeys: required.Keys}
	}
	return nil
}
