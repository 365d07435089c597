package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

// PersistentPodState remembers where the pods of a StatefulSet ran, and steers
// a new pod of the same name back there.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Target",type=string,JSONPath=".spec.targetRef.name"
// +kubebuilder:printcolumn:name="Waiting",type=string,JSONPath=".status.conditions[?(@.type==\"Waiting\")].reason"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type PersistentPodState struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to remember, and of whose pods.
	// +optional
	Spec PersistentPodStateSpec `json:"spec,omitzero"`
	// Status holds the records.
	// +optional
	Status pub.PersistentPodStateStatus `json:"status,omitzero"`
}

// PersistentPodStateList is a list of PersistentPodStates.
//
// +kubebuilder:object:root=true
type PersistentPodStateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PersistentPodState `json:"items"`
}

// PersistentPodStateSpec says what to remember, and of whose pods.
type PersistentPodStateSpec struct {
	// TargetRef names a StatefulSet of either group, or an allow-listed workload. It cannot change.
	TargetRef pub.TargetReference `json:"targetRef"`
	// PersistentPodAnnotations are recorded, and never put back on a pod.
	PersistentPodAnnotations []pub.PersistentPodAnnotation `json:"persistentPodAnnotations,omitempty"`
	// RequiredPersistentTopology names node labels whose recorded values go into
	// the nodeSelector of a new pod.
	RequiredPersistentTopology *NodeTopologyTerm `json:"requiredPersistentTopology,omitempty"`
	// PreferredPersistentTopology names node labels whose recorded values go into
	// the preferred node affinity of a new pod.
	PreferredPersistentTopology []PreferredTopologyTerm `json:"preferredPersistentTopology,omitempty"`
	// PersistentPodStateRetentionPolicy is WhenScaled, which drops the record of a pod
	// that was scaled away, or WhenDeleted, which keeps it while the target exists.
	// Empty means WhenScaled.
	// +kubebuilder:validation:Enum=WhenScaled;WhenDeleted
	PersistentPodStateRetentionPolicy pub.PodStateRetention `json:"persistentPodStateRetentionPolicy,omitempty"`
}

// NodeTopologyTerm names labels of nodes.
type NodeTopologyTerm struct {
	// Keys lists label keys, such as topology.kubernetes.io/zone.
	// +optional
	Keys []string `json:"keys,omitzero"`
}

// PreferredTopologyTerm is a place that a pod should return to if it can.
type PreferredTopologyTerm struct {
	// Weight, from 1 to 100, ranks this among the preferences of the pod.
	// +kubebuilder:validation:Minimum=0
	Weight int32 `json:"weight"`
	// Preference names the labels that make up the place.
	Preference NodeTopologyTerm `json:"preference"`
}

// Hub marks this as the version that the others convert through.
func (*PersistentPodState) Hub() {}
