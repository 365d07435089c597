package v1alpha1

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// A v1alpha1 UnitedDeployment may spell its CloneSet template as either version of
// a CloneSet, and reads back as it was written. The spellings differ in one default:
// v1alpha1 reuses claims and v1beta1 does not. A template that could be either is
// read as v1alpha1, which deletes nothing.
const (
	// alphaForm is the value of pub.UnitedTemplateFormAnnotation.
	alphaForm = "v1alpha1"
	// noReuse is the remainder of a v1beta1 template that would be read as v1alpha1.
	noReuse = `{"enablePVCReuse":false}`
)

// IsBeta reports whether the spec has a field or value that a v1alpha1 CloneSet lacks.
func (s *UnitedCloneSetSpec) IsBeta() bool {
	return s.ScaleStrategy.EnablePVCReuse || s.ScaleStrategy.ExcludePreparingDelete ||
		s.UpdateStrategy.RollingUpdate != nil || string(s.UpdateStrategy.Type) == string(pub.RollingUpdate)
}

// Beta returns the spec of a v1beta1 CloneSet. Where both spellings set a field, v1alpha1's wins.
func (s *UnitedCloneSetSpec) Beta() v1beta1.CloneSetSpec {
	scale := s.ScaleStrategy.CloneSetScaleStrategy
	scale.EnablePVCReuse = !s.ScaleStrategy.DisablePVCReuse && (scale.EnablePVCReuse || !s.IsBeta())
	return v1beta1.CloneSetSpec{
		Replicas: s.Replicas, Selector: s.Selector, Template: s.Template, VolumeClaimTemplates: s.VolumeClaimTemplates,
		ScaleStrategy: scale, UpdateStrategy: s.UpdateStrategy.up(), RevisionHistoryLimit: s.RevisionHistoryLimit,
		MinReadySeconds: s.MinReadySeconds, ProgressDeadlineSeconds: s.ProgressDeadlineSeconds, Lifecycle: s.Lifecycle,
	}
}

func (s UnitedCloneSetUpdateStrategy) up() v1beta1.CloneSetUpdateStrategy {
	to := v1beta1.CloneSetUpdateStrategy{Type: pub.UpdateStrategyType(s.Type)}
	var rolling v1beta1.CloneSetRollingUpdate
	if s.RollingUpdate != nil {
		rolling = *s.RollingUpdate
	}
	if s.Type == Recreate || s.Type.inPlace() {
		to.Type, rolling.PodUpdatePolicy = pub.RollingUpdate, pub.PodUpdatePolicy(s.Type)
	}
	rolling.Partition = cmp.Or(s.Partition, rolling.Partition)
	rolling.MaxUnavailable = cmp.Or(s.MaxUnavailable, rolling.MaxUnavailable)
	rolling.MaxSurge = cmp.Or(s.MaxSurge, rolling.MaxSurge)
	rolling.Paused = s.Paused || rolling.Paused
	rolling.PriorityStrategy = cmp.Or(s.PriorityStrategy, rolling.PriorityStrategy)
	rolling.InPlaceUpdateStrategy = cmp.Or(s.InPlaceUpdateStrategy, rolling.InPlaceUpdateStrategy)
	if len(s.ScatterStrategy) > 0 {
		rolling.ScatterStrategy = s.ScatterStrategy
	}
	if s.RollingUpdate != nil || !isEmpty(rolling) {
		to.RollingUpdate = &rolling
	}
	return to
}

func cloneSetTemplateUp(from *UnitedCloneSetTemplate, meta *metav1.ObjectMeta) *v1beta1.UnitedCloneSetTemplate {
	wasBeta := meta.Annotations[remainderAnnotation] == noReuse
	delete(meta.Annotations, remainderAnnotation)
	if from == nil {
		return nil
	}
	to := &v1beta1.UnitedCloneSetTemplate{Metadata: from.Metadata, Spec: from.Spec.Beta()}
	if from.Spec.IsBeta() {
		return to
	}
	if wasBeta {
		to.Spec.ScaleStrategy.EnablePVCReuse = false
	}
	if !wasBeta || !equality.Semantic.DeepEqual(from.Spec, spelledAsBeta(to.Spec)) {
		annotateIfRoom(meta, pub.UnitedTemplateFormAnnotation, alphaForm)
	}
	return to
}

func cloneSetTemplateDown(from *v1beta1.UnitedCloneSetTemplate, meta *metav1.ObjectMeta) *UnitedCloneSetTemplate {
	if from == nil {
		return nil
	}
	if meta.Annotations[pub.UnitedTemplateFormAnnotation] == alphaForm {
		// An edit through v1beta1 may have added what the other spelling cannot hold.
		if spec := spelledAsAlpha(from.Spec); !spec.IsBeta() && equality.Semantic.DeepEqual(spec.Beta(), from.Spec) {
			delete(meta.Annotations, pub.UnitedTemplateFormAnnotation)
			return &UnitedCloneSetTemplate{Metadata: from.Metadata, Spec: spec}
		}
	}
	to := &UnitedCloneSetTemplate{Metadata: from.Metadata, Spec: spelledAsBeta(from.Spec)}
	if !to.Spec.IsBeta() && !annotateIfRoom(meta, remainderAnnotation, noReuse) {
		to.Spec.ScaleStrategy.DisablePVCReuse = true
	}
	return to
}

// annotateIfRoom stays within the limit, as the server fails every list that holds an object over it.
func annotateIfRoom(meta *metav1.ObjectMeta, key, value string) bool {
	metav1.SetMetaDataAnnotation(meta, key, value)
	if validation.ValidateAnnotationsSize(meta.Annotations) != nil {
		delete(meta.Annotations, key)
		return false
	}
	return true
}

func spelledAsBeta(s v1beta1.CloneSetSpec) UnitedCloneSetSpec {
	return UnitedCloneSetSpec{
		Replicas: s.Replicas, Selector: s.Selector, Template: s.Template, VolumeClaimTemplates: s.VolumeClaimTemplates,
		ScaleStrategy:        UnitedCloneSetScaleStrategy{CloneSetScaleStrategy: s.ScaleStrategy},
		UpdateStrategy:       UnitedCloneSetUpdateStrategy{Type: CloneSetUpdateStrategyType(s.UpdateStrategy.Type), RollingUpdate: s.UpdateStrategy.RollingUpdate},
		RevisionHistoryLimit: s.RevisionHistoryLimit, MinReadySeconds: s.MinReadySeconds,
		ProgressDeadlineSeconds: s.ProgressDeadlineSeconds, Lifecycle: s.Lifecycle,
	}
}

func spelledAsAlpha(s v1beta1.CloneSetSpec) UnitedCloneSetSpec {
	to := spelledAsBeta(s)
	to.ScaleStrategy.EnablePVCReuse, to.ScaleStrategy.DisablePVCReuse = false, !s.ScaleStrategy.EnablePVCReuse
	if rolling := s.UpdateStrategy.RollingUpdate; rolling != nil {
		to.UpdateStrategy = UnitedCloneSetUpdateStrategy{
			Type:      cmp.Or(CloneSetUpdateStrategyType(rolling.PodUpdatePolicy), to.UpdateStrategy.Type),
			Partition: rolling.Partition, MaxUnavailable: rolling.MaxUnavailable, MaxSurge: rolling.MaxSurge, Paused: rolling.Paused,
			PriorityStrategy: rolling.PriorityStrategy, ScatterStrategy: rolling.ScatterStrategy, InPlaceUpdateStrategy: rolling.InPlaceUpdateStrategy,
		}
	}
	return to
}
