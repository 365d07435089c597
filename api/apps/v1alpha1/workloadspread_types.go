package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
)

// WorkloadSpread divides the new pods of a workload among groups of nodes, in
// order and up to a limit each, without a change to the workload.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ws
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="WorkloadName",type=string,JSONPath=".spec.targetRef.name"
// +kubebuilder:printcolumn:name="WorkloadKind",type=string,JSONPath=".spec.targetRef.kind"
// +kubebuilder:printcolumn:name="Adaptive",type=boolean,JSONPath=".spec.scheduleStrategy.type[?(@ == \"Adaptive\")]"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Waiting",type=string,priority=1,JSONPath=".status.conditions[?(@.type==\"Waiting\")].reason"
type WorkloadSpread struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says whose pods go where.
	// +optional
	Spec WorkloadSpreadSpec `json:"spec,omitzero"`
	// Status says how full each subset is.
	// +optional
	Status WorkloadSpreadStatus `json:"status,omitzero"`
}

// WorkloadSpreadList is a list of WorkloadSpreads.
//
// +kubebuilder:object:root=true
type WorkloadSpreadList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []WorkloadSpread `json:"items"`
}

// WorkloadSpreadSpec says whose pods go where.
type WorkloadSpreadSpec struct {
	// TargetRef names a Deployment, ReplicaSet, StatefulSet, Job, CloneSet or
	// allow-listed workload. Its group, kind and name cannot change.
	TargetRef pub.TargetReference `json:"targetRef"`
	// TargetFilter confines the spread to some of the pods of the target.
	TargetFilter *pub.SpreadFilter `json:"targetFilter,omitempty"`
	// Subsets are filled in order, and emptied in reverse.
	Subsets []WorkloadSpreadSubset `json:"subsets"`
	// ScheduleStrategy says what happens to pods that cannot be scheduled.
	// +optional
	ScheduleStrategy pub.SpreadStrategy `json:"scheduleStrategy,omitzero"`
}

// WorkloadSpreadSubset is a group of nodes, with the changes to the pods that go there.
type WorkloadSpreadSubset struct {
	// Name is unique among the subsets.
	Name string `json:"name"`
	// RequiredNodeSelectorTerm is added to every required node affinity term of a pod.
	RequiredNodeSelectorTerm *corev1.NodeSelectorTerm `json:"requiredNodeSelectorTerm,omitempty"`
	// PreferredNodeSelectorTerms is appended to the preferred node affinity of a pod.
	PreferredNodeSelectorTerms []corev1.PreferredSchedulingTerm `json:"preferredNodeSelectorTerms,omitempty"`
	// Tolerations are appended to those of a pod.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// MaxReplicas limits the pods of each version: a number, or a percentage of
	// the replicas of the target, rounded up. Without it there is no limit.
	MaxReplicas *intstr.IntOrString `json:"maxReplicas,omitempty"`
	// Patch is a strategic merge patch for new pods. Running pods get only its
	// labels and annotations.
	// +optional
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch runtime.RawExtension `json:"patch,omitzero"`
}

// WorkloadSpreadStatus says how full each subset is.
type WorkloadSpreadStatus struct {
	// ObservedGeneration is the generation that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// SubsetStatuses counts the pods of all versions, in the order of the spec.
	SubsetStatuses []WorkloadSpreadSubsetStatus `json:"subsetStatuses,omitempty"`
	// VersionedSubsetStatuses counts the pods of each ReplicaSet by its hash, and
	// all others under versionIgnored.
	VersionedSubsetStatuses map[string][]WorkloadSpreadSubsetStatus `json:"versionedSubsetStatuses,omitempty"`
	// Conditions holds Waiting while pods are not placed as the spec asks.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// WorkloadSpreadSubsetStatus is the state of one subset.
type WorkloadSpreadSubsetStatus struct {
	pub.SpreadSubsetCounts `json:",inline"`

	// Conditions holds Schedulable, if pods are rescheduled.
	Conditions []WorkloadSpreadSubsetCondition `json:"conditions,omitempty"`
}

// WorkloadSpreadSubsetCondition is one aspect of a subset's state.
type WorkloadSpreadSubsetCondition struct {
	// Type names the aspect: Schedulable.
	Type string `json:"type"`
	// Status is True, False or Unknown.
	Status metav1.ConditionStatus `json:"status"`
	// ObservedGeneration is the generation that the condition describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// LastTransitionTime is when the status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// Reason is the cause in one word, for programs.
	Reason string `json:"reason,omitempty"`
	// Message is the cause in full, for people.
	Message string `json:"message,omitempty"`
}
