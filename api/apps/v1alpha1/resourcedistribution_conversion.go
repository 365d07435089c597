package v1alpha1

import (
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/v1beta1"
)

// ConvertTo fills in the v1beta1 form. The versions differ only in two field names.
func (d *ResourceDistribution) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.ResourceDistribution)
	if !ok {
		return fmt.Errorf("cannot convert a ResourceDistribution to %T", hub)
	}
	from := d.DeepCopy()
	to.ObjectMeta = from.ObjectMeta
	to.Spec = v1beta1.ResourceDistributionSpec{Resource: from.Spec.Resource, Targets: v1beta1.DistributionTargets(from.Spec.Targets)}
	to.Status = v1beta1.ResourceDistributionStatus{DistributionCounts: from.Status.DistributionCounts}
	for _, condition := range from.Status.Conditions {
		to.Status.Conditions = append(to.Status.Conditions, v1beta1.DistributionCondition(condition))
	}
	return nil
}

// ConvertFrom fills in the object from its v1beta1 form.
func (d *ResourceDistribution) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.ResourceDistribution)
	if !ok {
		return fmt.Errorf("cannot convert %T to a ResourceDistribution", hub)
	}
	from := original.DeepCopy()
	d.ObjectMeta = from.ObjectMeta
	d.Spec = ResourceDistributionSpec{Resource: from.Spec.Resource, Targets: DistributionTargets(from.Spec.Targets)}
	d.Status = ResourceDistributionStatus{DistributionCounts: from.Status.DistributionCounts}
	for _, condition := range from.Status.Conditions {
		d.Status.Conditions = append(d.Status.Conditions, DistributionCondition(condition))
	}
	return nil
}
