package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

// SidecarSet adds containers to the new pods that it selects, and updates their
// images in place while the pods' own containers keep running.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="MATCHED",type=integer,JSONPath=".status.matchedPods"
// +kubebuilder:printcolumn:name="UPDATED",type=integer,JSONPath=".status.updatedPods"
// +kubebuilder:printcolumn:name="READY",type=integer,JSONPath=".status.readyPods"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="WAITING",type=string,priority=1,JSONPath=".status.conditions[?(@.type==\"Waiting\")].reason"
type SidecarSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which pods get which sidecars, and how to change them.
	// +optional
	Spec SidecarSetSpec `json:"spec,omitzero"`
	// Status counts the pods that have the sidecars, and says what the set waits for.
	// +optional
	// +kubebuilder:default={observedGeneration:-1, matchedPods: 0, updatedPods: 0, readyPods: 0}
	Status pub.SidecarSetStatus `json:"status,omitzero"`
}

// SidecarSetList is a list of SidecarSets.
//
// +kubebuilder:object:root=true
type SidecarSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []SidecarSet `json:"items"`
}

// SidecarSetSpec is the wanted state of a SidecarSet.
type SidecarSetSpec struct {
	pub.SidecarSetCommonSpec `json:",inline"`

	// CustomVersion is a name of your own for the present spec, by which
	// injectionStrategy.revision can pin it. It must be a valid label value.
	CustomVersion string `json:"customVersion,omitempty"`
}

// Hub marks this as the version that the others convert through.
func (*SidecarSet) Hub() {}
