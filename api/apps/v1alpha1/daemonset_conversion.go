package v1alpha1

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// ConvertTo fills in the v1beta1 form of the set.
func (s *DaemonSet) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.DaemonSet)
	if !ok {
		return fmt.Errorf("cannot convert a DaemonSet to %T", hub)
	}
	from := s.DeepCopy()
	to.ObjectMeta = from.ObjectMeta
	to.Status = v1beta1.DaemonSetStatus{DaemonSetCounts: from.Status.DaemonSetCounts, UpdateRevision: from.Status.DaemonSetHash}
	to.Spec = v1beta1.DaemonSetSpec{
		Selector: from.Spec.Selector, Template: from.Spec.Template, UpdateStrategy: from.Spec.UpdateStrategy,
		MinReadySeconds: from.Spec.MinReadySeconds, BurstReplicas: from.Spec.BurstReplicas,
		RevisionHistoryLimit: from.Spec.RevisionHistoryLimit, Lifecycle: from.Spec.Lifecycle,
	}
	if from.Annotations[pub.ProgressiveCreateAnnotation] == "true" {
		to.Spec.ScaleStrategy = &v1beta1.DaemonSetScaleStrategy{PartitionedScaling: true}
	}
	// Server-side apply converts before admission, so what Surging implies is spelled out here.
	if rolling := to.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.Type == pub.RollSurging {
		rolling.Type = pub.RollStandard
		rolling.MaxSurge = cmp.Or(rolling.MaxSurge, new(intstr.FromInt32(1)))
		rolling.MaxUnavailable = cmp.Or(rolling.MaxUnavailable, new(intstr.FromInt32(0)))
	}
	return nil
}

// ConvertFrom fills in the set from its v1beta1 form.
func (s *DaemonSet) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.DaemonSet)
	if !ok {
		return fmt.Errorf("cannot convert %T to a DaemonSet", hub)
	}
	from := original.DeepCopy()
	s.ObjectMeta = from.ObjectMeta
	s.Status = DaemonSetStatus{DaemonSetCounts: from.Status.DaemonSetCounts, DaemonSetHash: from.Status.UpdateRevision}
	s.Spec = DaemonSetSpec{
		Selector: from.Spec.Selector, Template: from.Spec.Template, UpdateStrategy: from.Spec.UpdateStrategy,
		MinReadySeconds: from.Spec.MinReadySeconds, BurstReplicas: from.Spec.BurstReplicas,
		RevisionHistoryLimit: from.Spec.RevisionHistoryLimit, Lifecycle: from.Spec.Lifecycle,
	}
	if scale := from.Spec.ScaleStrategy; scale != nil && scale.PartitionedScaling {
		metav1.SetMetaDataAnnotation(&s.ObjectMeta, pub.ProgressiveCreateAnnotation, "true")
	} else if s.Annotations[pub.ProgressiveCreateAnnotation] == "true" {
		// Left in, it would switch the field back on at the next v1alpha1 write.
		delete(s.Annotations, pub.ProgressiveCreateAnnotation)
	}
	return nil
}
