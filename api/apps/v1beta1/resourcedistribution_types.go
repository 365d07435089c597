package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"refit.dev/refit/api/apps/pub"
)

// ResourceDistribution keeps a copy of one Secret or ConfigMap in each of a set of
// namespaces. It needs gate ResourceDistributionGate.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:scope=Cluster,shortName=distributor
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="TOTAL",type=integer,JSONPath=".status.desired"
// +kubebuilder:printcolumn:name="SUCCEED",type=integer,JSONPath=".status.succeeded"
// +kubebuilder:printcolumn:name="FAILED",type=integer,JSONPath=".status.failed"
type ResourceDistribution struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to copy, and where to.
	// +optional
	Spec ResourceDistributionSpec `json:"spec,omitzero"`
	// Status says where copying failed.
	// +optional
	Status ResourceDistributionStatus `json:"status,omitzero"`
}

// ResourceDistributionList is a list of ResourceDistributions.
//
// +kubebuilder:object:root=true
type ResourceDistributionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ResourceDistribution `json:"items"`
}

// ResourceDistributionSpec says what to copy, and where to.
type ResourceDistributionSpec struct {
	// Resource is a whole Secret or ConfigMap. Its kind and name cannot change, and
	// its namespace is ignored. Whoever can read this object can read its data.
	// +kubebuilder:validation:EmbeddedResource
	// +kubebuilder:pruning:PreserveUnknownFields
	Resource runtime.RawExtension `json:"resource"`
	// Targets picks the namespaces. kube-system and kube-public are never among them.
	Targets DistributionTargets `json:"targets"`
}

// DistributionTargets picks namespaces.
type DistributionTargets struct {
	// AllNamespaces picks every namespace that is not excluded.
	AllNamespaces bool `json:"allNamespaces,omitempty"`
	// ExcludedNamespaces get no copy, whatever else picks them.
	// +optional
	ExcludedNamespaces pub.DistributionNamespaces `json:"excludedNamespaces,omitzero"`
	// IncludedNamespaces picks namespaces by name. One that is missing counts as failed.
	// +optional
	IncludedNamespaces pub.DistributionNamespaces `json:"includedNamespaces,omitzero"`
	// NamespaceSelector picks further namespaces by label. An empty one picks none.
	// +optional
	NamespaceSelector metav1.LabelSelector `json:"namespaceSelector,omitzero"`
}

// ResourceDistributionStatus says where copying failed.
type ResourceDistributionStatus struct {
	pub.DistributionCounts `json:",inline"`

	// Conditions are GetResourceFailed, CreateResourceFailed, UpdateResourceFailed,
	// DeleteResourceFailed, ConflictOccurred and NamespaceNotExists, in that order.
	Conditions []DistributionCondition `json:"conditions,omitempty"`
}

// DistributionCondition says whether a problem is present, and where.
type DistributionCondition struct {
	pub.DistributionVerdict `json:",inline"`

	// FailedNamespaces lists the namespaces that have the problem, sorted.
	FailedNamespaces []string `json:"failedNamespaces,omitempty"`
}

// Hub marks this as the version that the others convert through.
func (*ResourceDistribution) Hub() {}
