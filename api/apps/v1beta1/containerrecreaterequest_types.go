package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

// ContainerRecreateRequest restarts some of a running pod's containers. The pod
// keeps its node, address and volumes.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:shortName=crr
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="PHASE",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="POD",type=string,JSONPath=".spec.podName"
// +kubebuilder:printcolumn:name="NODE",type=string,JSONPath=".metadata.labels.crr\\.apps\\.kruise\\.io/node-name"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type ContainerRecreateRequest struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which containers to restart, and how.
	// +optional
	Spec pub.ContainerRecreateRequestSpec `json:"spec,omitzero"`
	// Status says how far the request has come.
	// +optional
	Status ContainerRecreateRequestStatus `json:"status,omitzero"`
}

// ContainerRecreateRequestList is a list of ContainerRecreateRequests.
//
// +kubebuilder:object:root=true
type ContainerRecreateRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	// Items are the requests.
	Items []ContainerRecreateRequest `json:"items"`
}

// ContainerRecreateRequestStatus says how far a request has come.
type ContainerRecreateRequestStatus struct {
	pub.RecreateProgress `json:",inline"`

	// ContainerStatusSnapshot lists the replacements that have been seen running.
	ContainerStatusSnapshot []pub.RecreateSnapshot `json:"containerStatusSnapshot,omitempty"`
	// Conditions holds PreRecreateGrace once the pod has begun to drain.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Hub marks this as the version that the others convert through.
func (*ContainerRecreateRequest) Hub() {}
