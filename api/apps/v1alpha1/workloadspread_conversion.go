package v1alpha1

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/v1beta1"
)

// ConvertTo fills in the v1beta1 form of the spread.
func (s *WorkloadSpread) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.WorkloadSpread)
	if !ok {
		return fmt.Errorf("cannot convert a WorkloadSpread to %T", hub)
	}
	from := s.DeepCopy()
	to.ObjectMeta = from.ObjectMeta
	to.Spec = v1beta1.WorkloadSpreadSpec{
		TargetRef: from.Spec.TargetRef, TargetFilter: from.Spec.TargetFilter, ScheduleStrategy: from.Spec.ScheduleStrategy,
		Subsets: convertItems(from.Spec.Subsets, func(s WorkloadSpreadSubset) v1beta1.WorkloadSpreadSubset {
			return v1beta1.WorkloadSpreadSubset{
				Name: s.Name, RequiredNodeSelector: s.RequiredNodeSelectorTerm, PreferredNodeSelector: s.PreferredNodeSelectorTerms,
				Tolerations: s.Tolerations, MaxReplicas: s.MaxReplicas, Patch: s.Patch,
			}
		}),
	}
	subset := func(s WorkloadSpreadSubsetStatus) v1beta1.WorkloadSpreadSubsetStatus {
		return v1beta1.WorkloadSpreadSubsetStatus{
			SpreadSubsetCounts: s.SpreadSubsetCounts,
			Conditions: convertItems(s.Conditions, func(c WorkloadSpreadSubsetCondition) metav1.Condition {
				c.Reason = cmp.Or(c.Reason, "Unknown") // A standard condition must have one.
				return metav1.Condition(c)
			}),
		}
	}
	to.Status = v1beta1.WorkloadSpreadStatus{
		ObservedGeneration: from.Status.ObservedGeneration, Conditions: from.Status.Conditions,
		SubsetStatuses:          convertItems(from.Status.SubsetStatuses, subset),
		VersionedSubsetStatuses: convertVersions(from.Status.VersionedSubsetStatuses, subset),
	}
	return nil
}

// ConvertFrom fills in the spread from its v1beta1 form.
func (s *WorkloadSpread) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.WorkloadSpread)
	if !ok {
		return fmt.Errorf("cannot convert %T to a WorkloadSpread", hub)
	}
	from := original.DeepCopy()
	s.ObjectMeta = from.ObjectMeta
	s.Spec = WorkloadSpreadSpec{
		TargetRef: from.Spec.TargetRef, TargetFilter: from.Spec.TargetFilter, ScheduleStrategy: from.Spec.ScheduleStrategy,
		Subsets: convertItems(from.Spec.Subsets, func(s v1beta1.WorkloadSpreadSubset) WorkloadSpreadSubset {
			return WorkloadSpreadSubset{
				Name: s.Name, RequiredNodeSelectorTerm: s.RequiredNodeSelector, PreferredNodeSelectorTerms: s.PreferredNodeSelector,
				Tolerations: s.Tolerations, MaxReplicas: s.MaxReplicas, Patch: s.Patch,
			}
		}),
	}
	subset := func(s v1beta1.WorkloadSpreadSubsetStatus) WorkloadSpreadSubsetStatus {
		return WorkloadSpreadSubsetStatus{
			SpreadSubsetCounts: s.SpreadSubsetCounts,
			Conditions: convertItems(s.Conditions, func(c metav1.Condition) WorkloadSpreadSubsetCondition {
				return WorkloadSpreadSubsetCondition(c)
			}),
		}
	}
	s.Status = WorkloadSpreadStatus{
		ObservedGeneration: from.Status.ObservedGeneration, Conditions: from.Status.Conditions,
		SubsetStatuses:          convertItems(from.Status.SubsetStatuses, subset),
		VersionedSubsetStatuses: convertVersions(from.Status.VersionedSubsetStatuses, subset),
	}
	return nil
}

// convertItems keeps an absent list apart from an empty one.
func convertItems[From, To any](items []From, convert func(From) To) []To {
	if items == nil {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func convertVersions[From, To any](versions map[string][]From, convert func(From) To) map[string][]To {
	converted := make(map[string][]To, len(versions))
	for version, subsets := range versions {
		converted[version] = convertItems(subsets, convert)
	}
	return converted
}
