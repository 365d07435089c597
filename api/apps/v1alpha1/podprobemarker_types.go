package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ProbeCleanupFinalizer keeps a marker until no node is asked to run its probes.
const ProbeCleanupFinalizer = "kruise.io/node-pod-probe-cleanup"

// PodProbeMarker runs probes on the pods that it selects, and shows the results
// on them as conditions, labels and annotations. It never restarts a container.
// Whoever may write one can run commands in any pod of its namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type PodProbeMarker struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which pods to probe, and how.
	// +optional
	Spec PodProbeMarkerSpec `json:"spec,omitzero"`
	// Status says how many pods are selected.
	// +optional
	Status PodProbeMarkerStatus `json:"status,omitzero"`
}

// PodProbeMarkerSpec says which pods to probe, and how.
type PodProbeMarkerSpec struct {
	// Selector picks pods in the marker's namespace. It cannot be empty or change.
	Selector *metav1.LabelSelector `json:"selector"`
	// Probes run on each selected pod.
	Probes []PodContainerProbe `json:"probes"`
}

// PodContainerProbe is a probe and the marks that its result leaves.
type PodContainerProbe struct {
	// Name is unique in the marker, and has no "#".
	Name string `json:"name"`
	// ContainerName is the container to probe.
	ContainerName string `json:"containerName"`
	// Probe has one of exec, httpGet and tcpSocket. Each of its times and
	// thresholds is 1 if unset or 0, unlike in a pod's own probes.
	Probe corev1.Probe `json:"probe"`
	// MarkerPolicy gives the labels and annotations for each result.
	// +optional
	MarkerPolicy []ProbeMarkerPolicy `json:"markerPolicy,omitempty"`
	// PodConditionType names a pod condition that is True while the probe succeeds.
	// +optional
	PodConditionType string `json:"podConditionType,omitempty"`
}

// ProbeMarkerPolicy is what a pod carries while a probe is in one state.
type ProbeMarkerPolicy struct {
	// State is Succeeded or Failed.
	State ProbeState `json:"state"`
	// Labels are set in this state and removed in the opposite one.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are set in this state and removed in the opposite one.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// PodProbeMarkerStatus says how many pods are selected.
type PodProbeMarkerStatus struct {
	// ObservedGeneration is the generation of the spec that was counted for.
	ObservedGeneration int64 `json:"observedGeneration"`
	// MatchedPods counts the selected pods that are initialized, on a node, and
	// neither finished nor terminating.
	// +optional
	MatchedPods int64 `json:"matchedPods,omitempty"`
}

// PodProbeMarkerList is a list of PodProbeMarkers.
//
// +kubebuilder:object:root=true
type PodProbeMarkerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	// Items are the markers.
	Items []PodProbeMarker `json:"items"`
}
