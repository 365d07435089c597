package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CPUsPinned is the pod condition that gives wanted and observed CPUs. A pod may list it as a readiness gate.
const CPUsPinned corev1.PodConditionType = "refit.dev/CPUsPinned"

// AffinityMode is what an agent does about its node's CPUs.
type AffinityMode string

// The modes.
const (
	// AffinityOff publishes the topology and pins nothing.
	AffinityOff AffinityMode = "Off"
	// AffinityAllocate chooses CPUs and pins.
	AffinityAllocate AffinityMode = "Allocate"
	// AffinityEnforce pins to the kubelet's choice, which the runtime drops.
	AffinityEnforce AffinityMode = "Enforce"
	// AffinityObserve only reports.
	AffinityObserve AffinityMode = "Observe"
)

// Reasons of CPUsPinned, and of a container in a NodeTopology.
const (
	ReasonPinned      = "Pinned"
	ReasonNotManaged  = "NotManaged"
	ReasonNotRunning  = "NotRunning"
	ReasonUnconfirmed = "PinUnconfirmed"
	ReasonPinFailed   = "PinFailed"
	ReasonDiffers     = "PinDiffers"
	ReasonOverlapped  = "CPUsOverlapped"
	ReasonUndecided   = "AffinityUndecided"

	// For these, the kubelet would have refused the pod.
	ReasonTopologyAffinity   = "TopologyAffinityError"
	ReasonSMTAlignment       = "SMTAlignmentError"
	ReasonInsufficientCPUs   = "InsufficientCPUs"
	ReasonInsufficientMemory = "InsufficientNUMAMemory"
)

// IsRefusal reports whether the kubelet would have refused a pod for this reason.
func IsRefusal(reason string) bool {
	return reason == ReasonTopologyAffinity || reason == ReasonSMTAlignment || reason == ReasonInsufficientCPUs || reason == ReasonInsufficientMemory
}

// NodeTopology shows a node's processors and who holds them. The manager keeps one, named
// as the node, for each Windows node and each node that an AffinityPolicy selects.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="POLICY",type=string,JSONPath=".spec.policyName"
// +kubebuilder:printcolumn:name="MODE",type=string,JSONPath=".status.mode"
// +kubebuilder:printcolumn:name="CPUS",type=string,JSONPath=".status.cpus"
// +kubebuilder:printcolumn:name="SHARED",type=string,JSONPath=".status.shared"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,JSONPath=".status.message"
type NodeTopology struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the manager's copy of the node's policy.
	// +optional
	Spec NodeTopologySpec `json:"spec"`
	// Status is the agent's report.
	// +optional
	Status NodeTopologyStatus `json:"status,omitzero"`
}

// NodeTopologyList is a list of NodeTopologies.
//
// +kubebuilder:object:root=true
type NodeTopologyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeTopology `json:"items"`
}

// NodeTopologySpec is empty while no policy selects the node.
type NodeTopologySpec struct {
	// PolicyName names the AffinityPolicy.
	// +optional
	PolicyName string `json:"policyName,omitempty"`
	// Settings are that policy's.
	// +optional
	Settings *AffinitySettings `json:"settings,omitempty"`
}

// NodeTopologyStatus is the agent's report. Sets of CPUs are lists such as 0-47,64-111.
type NodeTopologyStatus struct {
	// ObservedGeneration is the generation that this describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Mode is Off, Allocate, Enforce or Observe.
	// +optional
	Mode AffinityMode `json:"mode,omitempty"`
	// Message gives the reason for the mode.
	// +optional
	Message string `json:"message,omitempty"`
	// CPUs are all of the machine's. An id is 64 times the processor group, plus the number in it.
	// +optional
	CPUs string `json:"cpus,omitempty"`
	// Reserved CPUs are never exclusive.
	// +optional
	Reserved string `json:"reserved,omitempty"`
	// Shared is the pool of the containers without CPUs of their own.
	// +optional
	Shared string `json:"shared,omitempty"`
	// Sockets holds the CPUs of each socket.
	// +optional
	Sockets []string `json:"sockets,omitempty"`
	// NUMANodes are those that have CPUs.
	// +optional
	NUMANodes []NUMANode `json:"numaNodes,omitempty"`
	// Containers lists all but those that run in the shared pool without a fault.
	// +optional
	Containers []ContainerAffinity `json:"containers,omitempty"`
}

// NUMANode is some cores and the memory near them.
type NUMANode struct {
	// ID is the system's number for it.
	ID int32 `json:"id"`
	// CPUs are all of its CPUs.
	CPUs string `json:"cpus"`
	// Cores holds the CPUs of each physical core.
	// +optional
	Cores []string `json:"cores,omitempty"`
	// MemoryBytes is absent if unknown. Windows tells only what is free, so there it is the most that the agent has seen free.
	// +optional
	MemoryBytes int64 `json:"memoryBytes,omitempty"`
}

// ContainerAffinity compares where a container should run with where it does.
type ContainerAffinity struct {
	// Namespace is the pod's.
	Namespace string `json:"namespace"`
	// Pod is the pod's name.
	Pod string `json:"pod"`
	// Name is the container's.
	Name string `json:"name"`
	// Exclusive says that the wanted CPUs are its own.
	// +optional
	Exclusive bool `json:"exclusive,omitempty"`
	// Wanted are the CPUs that it should have.
	// +optional
	Wanted string `json:"wanted,omitempty"`
	// Observed are the CPUs that were read back, if any could be.
	// +optional
	Observed string `json:"observed,omitempty"`
	// Reason is Pinned, or says why not.
	Reason string `json:"reason"`
	// Message gives the details.
	// +optional
	Message string `json:"message,omitempty"`
}
