package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"refit.dev/refit/api/apps/pub"
)

// UnitedDeployment runs one application as several workloads, one for each subset
// of the nodes, and divides its replicas among them.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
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
	AdvancedStatefulSetTemplate *UnitedStatefulSetTemplate `json:"advancedStatefulSetTemplate,omitempty"`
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
	Spec CloneSetSpec `json:"spec"`
}

// UnitedStatefulSetTemplate describes an apps.kruise.io StatefulSet.
type UnitedStatefulSetTemplate struct {
	// Metadata gives each subset's StatefulSet its labels and annotations. The
	// UnitedDeployment's selector must match the labels.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata *runtime.RawExtension `json:"metadata,omitempty"`
	// Spec is the StatefulSet's spec, without replicas and partition. Its selector
	// is replaced. Only its template and updateStrategy can change.
	Spec StatefulSetSpec `json:"spec"`
}

// UnitedDeploymentStatus is what the controller last saw.
type UnitedDeploymentStatus struct {
	pub.UnitedStatus `json:",inline"`

	// UpdatedRevision is the revision of the present template.
	UpdatedRevision string `json:"updatedRevision,omitempty"`
}

// Hub marks this as the version that the others convert through.
func (*UnitedDeployment) Hub() {}
