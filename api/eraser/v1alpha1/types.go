package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "refit.dev/refit/api/eraser/v1"
)

// ImageList removes images from every node. Only the one named "imagelist" is acted on.
//
// +kubebuilder:object:root=true
// +kubebuilder:deprecatedversion:warning="eraser.sh/v1alpha1 is deprecated; use eraser.sh/v1"
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="SUCCESS",type=integer,JSONPath=".status.success"
// +kubebuilder:printcolumn:name="FAILED",type=integer,JSONPath=".status.failed"
// +kubebuilder:printcolumn:name="SKIPPED",type=integer,JSONPath=".status.skipped"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type ImageList struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec names the images. Each change starts a run.
	// +optional
	Spec v1.ImageListSpec `json:"spec"`
	// Status is the outcome of the last run that ended.
	// +optional
	Status v1.ImageListStatus `json:"status,omitzero"`
}

// ImageListList is a list of ImageLists.
//
// +kubebuilder:object:root=true
type ImageListList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ImageList `json:"items"`
}

// ImageJob is one run of image cleanup over all nodes. The manager makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:deprecatedversion:warning="eraser.sh/v1alpha1 is deprecated; use eraser.sh/v1"
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="PHASE",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="DESIRED",type=integer,JSONPath=".status.desired"
// +kubebuilder:printcolumn:name="SUCCEEDED",type=integer,JSONPath=".status.succeeded"
// +kubebuilder:printcolumn:name="FAILED",type=integer,JSONPath=".status.failed"
// +kubebuilder:printcolumn:name="SKIPPED",type=integer,JSONPath=".status.skipped"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type ImageJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Status counts the nodes by their outcome.
	// +optional
	Status v1.ImageJobStatus `json:"status,omitzero"`
}

// ImageJobList is a list of ImageJobs.
//
// +kubebuilder:object:root=true
type ImageJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ImageJob `json:"items"`
}
