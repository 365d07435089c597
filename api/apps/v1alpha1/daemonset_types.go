package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
)

// DaemonSet runs one pod on each eligible node. Beyond the built-in kind it
// updates pods in place, and can pause a rollout or confine it to some nodes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=daemon;ads
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="DESIRED",type=integer,JSONPath=".status.desiredNumberScheduled"
// +kubebuilder:printcolumn:name="CURRENT",type=integer,JSONPath=".status.currentNumberScheduled"
// +kubebuilder:printcolumn:name="READY",type=integer,JSONPath=".status.numberReady"
// +kubebuilder:printcolumn:name="UP-TO-DATE",type=integer,JSONPath=".status.updatedNumberScheduled"
// +kubebuilder:printcolumn:name="AVAILABLE",type=integer,JSONPath=".status.numberAvailable"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="CONTAINERS",type=string,priority=1,JSONPath=".spec.template.spec.containers[*].name"
// +kubebuilder:printcolumn:name="IMAGES",type=string,priority=1,JSONPath=".spec.template.spec.containers[*].image"
// +kubebuilder:printcolumn:name="WAITING",type=string,priority=1,JSONPath=".status.conditions[?(@.type==\"Waiting\")].reason"
type DaemonSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which pods should run and how to change them.
	// +optional
	Spec DaemonSetSpec `json:"spec,omitzero"`
	// Status says which pods run and what the set waits for.
	// +optional
	// +kubebuilder:default={observedGeneration:-1, desiredNumberScheduled: 0, currentNumberScheduled: 0, numberMisscheduled: 0, numberReady: 0, updatedNumberScheduled: 0}
	Status DaemonSetStatus `json:"status,omitzero"`
}

// DaemonSetList is a list of DaemonSets.
//
// +kubebuilder:object:root=true
type DaemonSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DaemonSet `json:"items"`
}

// DaemonSetSpec is the wanted state of a DaemonSet.
type DaemonSetSpec struct {
	// Selector must match the template's labels, and cannot change. Ownerless
	// pods that match it are adopted.
	Selector *metav1.LabelSelector `json:"selector"`
	// Template describes the pods (see "kubectl explain podtemplate.template").
	// Its nodeSelector, node affinity, tolerations and os choose the nodes.
	// Changing it starts a rollout.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Template pub.PodTemplate `json:"template"`
	// UpdateStrategy controls how pods move to a changed template.
	// +optional
	UpdateStrategy pub.DaemonSetUpdateStrategy `json:"updateStrategy,omitzero"`
	// MinReadySeconds is how long a pod must have been ready to count as
	// available. Defaults to 0.
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
	// BurstReplicas caps the creations, the deletions and the updates that are
	// sent in one go. It does not limit unready pods. Defaults to 250.
	BurstReplicas *intstr.IntOrString `json:"burstReplicas,omitempty"`
	// RevisionHistoryLimit is the number of older revisions kept for rollback.
	// Those in use count, but are never deleted. Defaults to 10.
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
	// Lifecycle lets another controller act before a pod is deleted. Only
	// preDelete applies.
	Lifecycle *pub.Lifecycle `json:"lifecycle,omitempty"`
}

// DaemonSetStatus is what the controller last saw.
type DaemonSetStatus struct {
	pub.DaemonSetCounts `json:",inline"`

	// DaemonSetHash is the hash of the present template's revision.
	DaemonSetHash string `json:"daemonSetHash,omitempty"`
}
