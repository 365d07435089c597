package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// UnitedDeployment runs one application as several workloads, one for each subset
// of the nodes, and divides its replicas among them.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ud
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.labelSelector
// +kubebuilder:printcolumn:name="DESIRED",type=integer,JSONPath=".spec.replicas"
// +kubebuilder:printcolumn:name="CURRENT",type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name="UPDATED",type=integer,JSONPath=".status.updatedReplicas"
// +kubebuilder:printcolumn:name="READY",type=integer,JSONPath=".status.readyReplicas"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="WAITING",type=string,priority=1,JSONPath=".status.conditions[?(@.type==\"Waiting\")].reason"
type UnitedDeployment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which workloads should run, and where.
	// +optional
	Spec UnitedDeploymentSpec `json:"spec,omitzero"`
	// Status says how the replicas are divided and what they wait for.
	// +optional
	// +kubebuilder:default={observedGeneration:-1, replicas: 0, updatedReplicas: 0, currentRevision: ""}
	Status UnitedDeploymentStatus `json:"status,omitzero"`
}

// UnitedDeploymentList is a list of UnitedDeployments.
//
// +kubebuilder:object:root=true
type UnitedDeploymentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []UnitedDeployment `json:"items"`
}

// UnitedDeploymentSpec is the wanted state of a UnitedDeployment.
type UnitedDeploymentSpec struct {
	// Replicas is the number of pods in all subsets together. Defaults to 1.
	Replicas *int32 `json:"replicas,omitempty"`
	// Selector must match the template's pod labels, and cannot change.
	Selector *metav1.LabelSelector `json:"selector"`
	// Template describes the workload of every subset. Set exactly one of its
	// fields. Any change in it makes a new revision, which the pods are labelled with.
	// +optional
	Template UnitedTemplate `json:"template,omitzero"`
	// Topology lists the subsets.
	// +optional
	Topology pub.UnitedTopology `json:"topology,omitzero"`
	// UpdateStrategy paces a change of the template.
	// +optional
	UpdateStrategy pub.UnitedUpdateStrategy `json:"updateStrategy,omitzero"`
	// RevisionHistoryLimit is the number of revisions kept. Defaults to 10.
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
}

// UnitedTemplate describes the workload of every subset.
type UnitedTemplate struct {
	// StatefulSetTemplate makes each subset an apps/v1 StatefulSet.
	StatefulSetTemplate *pub.NativeWorkloadTemplate `json:"statefulSetTemplate,omitempty"`
	// AdvancedStatefulSetTemplate makes each subset an apps.kruise.io StatefulSet.
	AdvancedStatefulSetTemplate *v1beta1.UnitedStatefulSetTemplate `json:"advancedStatefulSetTemplate,omitempty"`
	// CloneSetTemplate makes each subset a CloneSet.
	CloneSetTemplate *UnitedCloneSetTemplate `json:"cloneSetTemplate,omitempty"`
	// DeploymentTemplate makes each subset a Deployment.
	DeploymentTemplate *pub.NativeWorkloadTemplate `json:"deploymentTemplate,omitempty"`
}

// UnitedCloneSetTemplate describes a CloneSet.
type UnitedCloneSetTemplate struct {
	// Metadata gives each subset's CloneSet its labels and annotations.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata *runtime.RawExtension `json:"metadata,omitempty"`
	// Spec is the CloneSet's spec. Its replicas, selector and partition are replaced.
	Spec UnitedCloneSetSpec `json:"spec"`
}

// UnitedCloneSetSpec is the spec of a CloneSet in either version. One that uses no
// field or value peculiar to v1beta1 is read as v1alpha1.
type UnitedCloneSetSpec struct {
	// Replicas is replaced by the subset's share.
	Replicas *int32 `json:"replicas,omitempty"`
	// Selector is replaced by the UnitedDeployment's.
	Selector *metav1.LabelSelector `json:"selector"`
	// Template describes the pods (see "kubectl explain podtemplate.template").
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Template pub.PodTemplate `json:"template"`
	// VolumeClaimTemplates lists PersistentVolumeClaims of which each pod gets a copy.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	VolumeClaimTemplates *pub.ClaimTemplates `json:"volumeClaimTemplates,omitempty"`
	// ScaleStrategy controls how pods are added and removed.
	// +optional
	ScaleStrategy UnitedCloneSetScaleStrategy `json:"scaleStrategy,omitzero"`
	// UpdateStrategy controls how pods move to a changed template.
	// +optional
	UpdateStrategy UnitedCloneSetUpdateStrategy `json:"updateStrategy,omitzero"`
	// RevisionHistoryLimit is the number of unused revisions that each CloneSet keeps.
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
	// MinReadySeconds is how long a pod must have been ready to count as available.
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
	// ProgressDeadlineSeconds is how long a CloneSet's rollout may go without
	// progress before its Progressing condition turns False.
	ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds,omitempty"`
	// Lifecycle lets another controller act before a pod enters service, is
	// updated in place or is deleted.
	Lifecycle *pub.Lifecycle `json:"lifecycle,omitempty"`
}

// UnitedCloneSetScaleStrategy is a CloneSet's scaleStrategy in either version.
type UnitedCloneSetScaleStrategy struct {
	v1beta1.CloneSetScaleStrategy `json:",inline"`

	// DisablePVCReuse is v1alpha1's opposite of enablePVCReuse. A template that is
	// read as v1alpha1 reuses claims unless this is set.
	DisablePVCReuse bool `json:"disablePVCReuse,omitempty"`
}

// UnitedCloneSetUpdateStrategy is a CloneSet's updateStrategy in either version.
type UnitedCloneSetUpdateStrategy struct {
	// Type is OnDelete, v1beta1's RollingUpdate, or v1alpha1's ReCreate,
	// InPlaceIfPossible or InPlaceOnly.
	Type CloneSetUpdateStrategyType `json:"type,omitempty"`
	// RollingUpdate holds the settings of a rollout in v1beta1's form.
	RollingUpdate *v1beta1.CloneSetRollingUpdate `json:"rollingUpdate,omitempty"`
	// Partition is v1alpha1's form of rollingUpdate.partition.
	Partition *intstr.IntOrString `json:"partition,omitempty"`
	// MaxUnavailable is v1alpha1's form of rollingUpdate.maxUnavailable.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxSurge is v1alpha1's form of rollingUpdate.maxSurge.
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// Paused is v1alpha1's form of rollingUpdate.paused.
	Paused bool `json:"paused,omitempty"`
	// PriorityStrategy is v1alpha1's form of rollingUpdate.priorityStrategy.
	PriorityStrategy *pub.UpdatePriorityStrategy `json:"priorityStrategy,omitempty"`
	// ScatterStrategy is v1alpha1's form of rollingUpdate.scatterStrategy.
	ScatterStrategy []pub.UpdateScatterTerm `json:"scatterStrategy,omitempty"`
	// InPlaceUpdateStrategy is v1alpha1's form of rollingUpdate.inPlaceUpdateStrategy.
	InPlaceUpdateStrategy *pub.InPlaceUpdateStrategy `json:"inPlaceUpdateStrategy,omitempty"`
}

// UnitedDeploymentStatus is what the controller last saw.
type UnitedDeploymentStatus struct {
	pub.UnitedStatus `json:",inline"`

	// SubsetReplicas maps each subset's name to the replicas allocated to it.
	SubsetReplicas map[string]int32 `json:"subsetReplicas,omitempty"`
	// UpdateStatus describes the rollout.
	UpdateStatus *UnitedUpdateStatus `json:"updateStatus,omitempty"`
}

// UnitedUpdateStatus describes a UnitedDeployment's rollout.
type UnitedUpdateStatus struct {
	// UpdatedRevision is the revision of the present template.
	UpdatedRevision string `json:"updatedRevision,omitempty"`
	// CurrentPartitions maps each subset's name to its partition.
	CurrentPartitions map[string]int32 `json:"currentPartitions,omitempty"`
}
