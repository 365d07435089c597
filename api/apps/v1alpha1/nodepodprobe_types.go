package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ProbeState is a probe's verdict.
type ProbeState string

// A probe is Unknown until a result has repeated as often as its threshold asks.
const (
	ProbeSucceeded ProbeState = "Succeeded"
	ProbeFailed    ProbeState = "Failed"
	ProbeUnknown   ProbeState = "Unknown"
)

// NodePodProbe holds the probes of the node that it is named after. The manager
// derives its spec from the PodProbeMarkers, and the node's agent writes its status.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
type NodePodProbe struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec lists the probes to run.
	// +optional
	Spec NodePodProbeSpec `json:"spec"`
	// Status lists their results.
	// +optional
	Status NodePodProbeStatus `json:"status,omitzero"`
}

// NodePodProbeSpec lists the probes to run.
type NodePodProbeSpec struct {
	// PodProbes has an entry for each probed pod.
	// +optional
	PodProbes []PodProbe `json:"podProbes,omitempty"`
}

// PodProbe holds all markers' probes of one pod.
type PodProbe struct {
	// Name is the pod's name.
	Name string `json:"name"`
	// Namespace is the pod's namespace.
	Namespace string `json:"namespace"`
	// UID tells the pod from others of the same name.
	UID types.UID `json:"uid"`
	// IP is the pod's address, for information: the agent reads it from the pod.
	IP string `json:"IP"`
	// Probes run on this pod.
	// +optional
	Probes []ContainerProbe `json:"probes,omitempty"`
}

// ContainerProbe is one marker's probe, fitted to a pod.
type ContainerProbe struct {
	// Name is the marker's name, "#" and the probe's name.
	Name string `json:"name"`
	// ContainerName is the container to probe.
	ContainerName string `json:"containerName"`
	// Probe has numbers for ports. A host in it is ignored.
	Probe corev1.Probe `json:"probe"`
}

// NodePodProbeStatus lists results.
type NodePodProbeStatus struct {
	// PodProbeStatuses has an entry for each pod with a result.
	// +optional
	PodProbeStatuses []PodProbeStatus `json:"podProbeStatuses,omitempty"`
}

// PodProbeStatus holds the results of one pod.
type PodProbeStatus struct {
	// Name is the pod's name.
	Name string `json:"name"`
	// Namespace is the pod's namespace.
	Namespace string `json:"namespace"`
	// UID tells the pod from others of the same name.
	UID types.UID `json:"uid"`
	// ProbeStates has an entry for each probe whose container exists.
	// +optional
	ProbeStates []ContainerProbeState `json:"probeStates,omitempty"`
}

// ContainerProbeState is the result of one probe. Its times have a pattern since
// the format alone admits some that clients cannot read, and one of those would
// stop them from listing any node's probes.
type ContainerProbeState struct {
	// Name is the marker's name, "#" and the probe's name.
	Name string `json:"name"`
	// State is Succeeded, Failed or Unknown.
	State ProbeState `json:"state"`
	// LastProbeTime is a recent run that gave this state. It may be ten minutes old.
	// +optional
	LastProbeTime metav1.Time `json:"lastProbeTime,omitzero"`
	// LastTransitionTime is when the state last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// Message is the probe's output or error, cut to 1024 bytes.
	// +optional
	Message string `json:"message,omitempty"`
}

// NodePodProbeList is a list of NodePodProbes.
//
// +kubebuilder:object:root=true
type NodePodProbeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	// Items are the nodes' probes.
	Items []NodePodProbe `json:"items"`
}
