package v1alpha1

import (
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// ConvertTo fills in the v1beta1 form.
func (u *UnitedDeployment) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.UnitedDeployment)
	if !ok {
		return fmt.Errorf("cannot convert a UnitedDeployment to %T", hub)
	}
	from := u.DeepCopy()
	template := from.Spec.Template
	to.ObjectMeta, to.Status = from.ObjectMeta, from.Status.up()
	to.Spec = v1beta1.UnitedDeploymentSpec{
		Replicas: from.Spec.Replicas, Selector: from.Spec.Selector, Topology: from.Spec.Topology,
		UpdateStrategy: from.Spec.UpdateStrategy, RevisionHistoryLimit: from.Spec.RevisionHistoryLimit,
		Template: v1beta1.UnitedTemplate{
			StatefulSetTemplate: template.StatefulSetTemplate, AdvancedStatefulSetTemplate: template.AdvancedStatefulSetTemplate,
			DeploymentTemplate: template.DeploymentTemplate, CloneSetTemplate: cloneSetTemplateUp(template.CloneSetTemplate, &to.ObjectMeta),
		},
	}
	return nil
}

// ConvertFrom fills in the object from its v1beta1 form.
func (u *UnitedDeployment) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.UnitedDeployment)
	if !ok {
		return fmt.Errorf("cannot convert %T to a UnitedDeployment", hub)
	}
	from := original.DeepCopy()
	template := from.Spec.Template
	u.ObjectMeta, u.Status = from.ObjectMeta, unitedStatusDown(from.Status)
	u.Spec = UnitedDeploymentSpec{
		Replicas: from.Spec.Replicas, Selector: from.Spec.Selector, Topology: from.Spec.Topology,
		UpdateStrategy: from.Spec.UpdateStrategy, RevisionHistoryLimit: from.Spec.RevisionHistoryLimit,
		Template: UnitedTemplate{
			StatefulSetTemplate: template.StatefulSetTemplate, AdvancedStatefulSetTemplate: template.AdvancedStatefulSetTemplate,
			DeploymentTemplate: template.DeploymentTemplate, CloneSetTemplate: cloneSetTemplateDown(template.CloneSetTemplate, &u.ObjectMeta),
		},
	}
	return nil
}

// up lets the maps win over subsetStatuses, since older writers keep only those.
func (s UnitedDeploymentStatus) up() v1beta1.UnitedDeploymentStatus {
	to := v1beta1.UnitedDeploymentStatus{UnitedStatus: s.UnitedStatus}
	entry := func(name string) *pub.UnitedSubsetStatus {
		i := slices.IndexFunc(to.SubsetStatuses, func(subset pub.UnitedSubsetStatus) bool { return subset.Name == name })
		if i < 0 {
			i, to.SubsetStatuses = len(to.SubsetStatuses), append(to.SubsetStatuses, pub.UnitedSubsetStatus{Name: name})
		}
		return &to.SubsetStatuses[i]
	}
	for _, name := range slices.Sorted(maps.Keys(s.SubsetReplicas)) {
		entry(name).Replicas = s.SubsetReplicas[name]
	}
	if update := s.UpdateStatus; update != nil {
		to.UpdatedRevision = update.UpdatedRevision
		for _, name := range slices.Sorted(maps.Keys(update.CurrentPartitions)) {
			entry(name).Partition = update.CurrentPartitions[name]
		}
	}
	return to
}

func unitedStatusDown(from v1beta1.UnitedDeploymentStatus) UnitedDeploymentStatus {
	to := UnitedDeploymentStatus{UnitedStatus: from.UnitedStatus}
	if from.UpdatedRevision == "" && len(from.SubsetStatuses) == 0 {
		return to
	}
	to.SubsetReplicas = map[string]int32{}
	to.UpdateStatus = &UnitedUpdateStatus{UpdatedRevision: from.UpdatedRevision, CurrentPartitions: map[string]int32{}}
	for _, subset := range slices.Backward(from.SubsetStatuses) { // the first of a name counts, as going up
		if subset.Name != "" {
			to.SubsetReplicas[subset.Name], to.UpdateStatus.CurrentPartitions[subset.Name] = subset.Replicas, subset.Partition
		}
	}
	return to
}
