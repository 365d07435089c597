package v1alpha1

import (
	"fmt"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// Conversion neither defaults nor validates. Server-side apply converts objects
// with fields taken out to learn what to remove, so an empty field must stay
// empty, and converts them before admission, so a wrong value must stay wrong.

// ConvertTo fills in the v1beta1 form of the set.
func (s *CloneSet) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.CloneSet)
	if !ok {
		return fmt.Errorf("cannot convert a CloneSet to %T", hub)
	}
	from := s.DeepCopy()
	rest := takeRemainder(&from.ObjectMeta)
	to.ObjectMeta, to.Status = from.ObjectMeta, from.Status
	to.Spec = v1beta1.CloneSetSpec{
		Replicas:             from.Spec.Replicas,
		Selector:             from.Spec.Selector,
		Template:             from.Spec.Template,
		VolumeClaimTemplates: from.Spec.VolumeClaimTemplates,
		ScaleStrategy: v1beta1.CloneSetScaleStrategy{
			PodsToDelete:           from.Spec.ScaleStrategy.PodsToDelete,
			MaxUnavailable:         from.Spec.ScaleStrategy.MaxUnavailable,
			EnablePVCReuse:         !from.Spec.ScaleStrategy.DisablePVCReuse,
			ExcludePreparingDelete: rest.excludePreparingDelete(from.Labels),
		},
		UpdateStrategy:          from.Spec.UpdateStrategy.up(rest, rest.readPreDownload(&to.ObjectMeta)),
		RevisionHistoryLimit:    from.Spec.RevisionHistoryLimit,
		MinReadySeconds:         from.Spec.MinReadySeconds,
		ProgressDeadlineSeconds: from.Spec.ProgressDeadlineSeconds,
		Lifecycle:               from.Spec.Lifecycle,
	}
	return nil
}

// ConvertFrom fills in the set from its v1beta1 form.
func (s *CloneSet) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.CloneSet)
	if !ok {
		return fmt.Errorf("cannot convert %T to a CloneSet", hub)
	}
	from := original.DeepCopy()
	s.ObjectMeta, s.Status = from.ObjectMeta, from.Status
	s.Spec = CloneSetSpec{
		Replicas:             from.Spec.Replicas,
		Selector:             from.Spec.Selector,
		Template:             from.Spec.Template,
		VolumeClaimTemplates: from.Spec.VolumeClaimTemplates,
		ScaleStrategy: CloneSetScaleStrategy{
			PodsToDelete:    from.Spec.ScaleStrategy.PodsToDelete,
			MaxUnavailable:  from.Spec.ScaleStrategy.MaxUnavailable,
			DisablePVCReuse: !from.Spec.ScaleStrategy.EnablePVCReuse,
		},
		UpdateStrategy:          strategyDown(from.Spec.UpdateStrategy),
		RevisionHistoryLimit:    from.Spec.RevisionHistoryLimit,
		MinReadySeconds:         from.Spec.MinReadySeconds,
		ProgressDeadlineSeconds: from.Spec.ProgressDeadlineSeconds,
		Lifecycle:               from.Spec.Lifecycle,
	}
	return s.annotateRemainder(original)
}

// up takes the pre-download settings from outside, as annotations hold them.
func (s CloneSetUpdateStrategy) up(rest remainder, inPlace pub.InPlaceUpdateStrategy) v1beta1.CloneSetUpdateStrategy {
	manner := rest.manner(s.Type)
	rolling := v1beta1.CloneSetRollingUpdate{
		PodUpdatePolicy:  manner.Policy,
		Partition:        s.Partition,
		MaxUnavailable:   s.MaxUnavailable,
		MaxSurge:         s.MaxSurge,
		Paused:           s.Paused,
		PriorityStrategy: s.PriorityStrategy,
		ScatterStrategy:  s.ScatterStrategy,
	}
	if s.InPlaceUpdateStrategy != nil {
		inPlace.GracePeriodSeconds = s.InPlaceUpdateStrategy.GracePeriodSeconds
	}
	if s.InPlaceUpdateStrategy != nil || s.Type.inPlace() || inPlace != (pub.InPlaceUpdateStrategy{}) {
		rolling.InPlaceUpdateStrategy = &inPlace
	}
	if isEmpty(rolling) && !manner.EmptyRollingUpdate {
		return v1beta1.CloneSetUpdateStrategy{Type: manner.Type}
	}
	return v1beta1.CloneSetUpdateStrategy{Type: manner.Type, RollingUpdate: &rolling}
}

func strategyDown(from v1beta1.CloneSetUpdateStrategy) CloneSetUpdateStrategy {
	var to CloneSetUpdateStrategy
	if rolling := from.RollingUpdate; rolling != nil {
		to = CloneSetUpdateStrategy{
			Type:             CloneSetUpdateStrategyType(rolling.PodUpdatePolicy),
			Partition:        rolling.Partition,
			MaxUnavailable:   rolling.MaxUnavailable,
			MaxSurge:         rolling.MaxSurge,
			Paused:           rolling.Paused,
			PriorityStrategy: rolling.PriorityStrategy,
			ScatterStrategy:  rolling.ScatterStrategy,
		}
	}
	if from.Type == pub.OnDelete {
		to.Type = OnDelete
	}
	if from.RollingUpdate == nil || from.RollingUpdate.InPlaceUpdateStrategy == nil {
		return to
	}
	// An empty inPlaceUpdateStrategy is left out wherever going up restores it.
	inPlace := *from.RollingUpdate.InPlaceUpdateStrategy
	if inPlace.GracePeriodSeconds != 0 || (inPlace == (pub.InPlaceUpdateStrategy{}) && !to.Type.inPlace()) {
		to.InPlaceUpdateStrategy = &pub.InPlaceUpdateStrategy{GracePeriodSeconds: inPlace.GracePeriodSeconds}
	}
	return to
}

func (t CloneSetUpdateStrategyType) inPlace() bool { return t == InPlaceIfPossible || t == InPlaceOnly }

func isEmpty(rolling v1beta1.CloneSetRollingUpdate) bool {
	if len(rolling.ScatterStrategy) == 0 {
		rolling.ScatterStrategy = nil
	}
	return reflect.ValueOf(rolling).IsZero()
}
