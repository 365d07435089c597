package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func affinityKinds() []runtime.Object {
	return []runtime.Object{&AffinityPolicy{}, &AffinityPolicyList{}, &NodeTopology{}, &NodeTopologyList{}}
}

// AffinityPolicy pins the containers of some nodes to CPUs and NUMA nodes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="CPU",type=string,JSONPath=".spec.cpu.policy"
// +kubebuilder:printcolumn:name="MEMORY",type=string,JSONPath=".spec.memory.policy"
// +kubebuilder:printcolumn:name="TOPOLOGY",type=string,JSONPath=".spec.topology.policy"
// +kubebuilder:printcolumn:name="NODES",type=integer,JSONPath=".status.nodes"
// +kubebuilder:printcolumn:name="APPLIED",type=integer,JSONPath=".status.applied"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,JSONPath=".status.message"
type AffinityPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec selects nodes and says how to pin their containers.
	Spec AffinityPolicySpec `json:"spec"`
	// Status sums up the selected nodes.
	// +optional
	// +kubebuilder:default={nodes: 0, applied: 0, message: "waiting for a manager with the gate ContainerAffinity"}
	Status AffinityPolicyStatus `json:"status,omitzero"`
}

// AffinityPolicyList is a list of AffinityPolicies.
//
// +kubebuilder:object:root=true
type AffinityPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AffinityPolicy `json:"items"`
}

// AffinityPolicySpec selects nodes. A node that several policies select follows the oldest.
type AffinityPolicySpec struct {
	// OS is the operating system of the nodes.
	// +optional
	// +kubebuilder:default=windows
	// +kubebuilder:validation:Enum=windows;linux
	OS string `json:"os,omitempty"`
	// NodeSelector holds labels that a node must have. If empty, every node of that system is selected.
	// +optional
	// +kubebuilder:validation:MaxProperties=64
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	AffinitySettings `json:",inline"`
}

// AffinitySettings correspond to those of the kubelet's CPU, memory and topology managers.
//
// +kubebuilder:validation:XValidation:rule="self.topology.policy == 'none' || self.cpu.policy == 'static' || self.memory.policy == 'BestEffort'",message="has nothing to align: set cpu.policy to static, or memory.policy to BestEffort",fieldPath=".topology.policy"
type AffinitySettings struct {
	// CPU says who gets CPUs of their own.
	// +optional
	// +kubebuilder:default={policy: none}
	CPU CPUSettings `json:"cpu,omitzero"`
	// Memory says whether containers are kept near their memory.
	// +optional
	// +kubebuilder:default={policy: None}
	Memory MemorySettings `json:"memory,omitzero"`
	// Topology says how strictly CPUs and memory must share NUMA nodes.
	// +optional
	// +kubebuilder:default={policy: none, scope: container}
	Topology TopologySettings `json:"topology,omitzero"`
	// OnRefusal says what becomes of a pod that the kubelet would not have admitted. With Report it runs in the shared pool.
	// +optional
	// +kubebuilder:default=Report
	// +kubebuilder:validation:Enum=Report;Evict
	OnRefusal string `json:"onRefusal,omitempty"`
}

// Values of the settings, spelled as the kubelet does.
const (
	CPUStatic        = "static"
	MemoryBestEffort = "BestEffort"

	TopologyNone           = "none"
	TopologyBestEffort     = "best-effort"
	TopologyRestricted     = "restricted"
	TopologySingleNUMANode = "single-numa-node"
	ScopePod               = "pod"

	FullPCPUsOnly        CPUOption = "full-pcpus-only"
	StrictCPUReservation CPUOption = "strict-cpu-reservation"
	DistributeAcrossNUMA CPUOption = "distribute-cpus-across-numa"

	EvictOnRefusal = "Evict"
)

// CPUOption refines the static policy.
//
// +kubebuilder:validation:Enum=full-pcpus-only;strict-cpu-reservation;distribute-cpus-across-numa
type CPUOption string

// CPUSettings correspond to those of the kubelet's CPU manager.
//
// +kubebuilder:validation:XValidation:rule="self.policy != 'static' || has(self.reserved) != has(self.reservedCount)",message="the static policy needs reserved CPUs: give either reserved or reservedCount",fieldPath=".reserved"
// +kubebuilder:validation:XValidation:rule="self.policy == 'static' || !(has(self.reserved) || has(self.reservedCount) || has(self.options))",message="must be static for reserved, reservedCount and options to apply",fieldPath=".policy"
type CPUSettings struct {
	// Policy static gives exclusive CPUs to each container of a Guaranteed pod that requests a whole number of them.
	// +optional
	// +kubebuilder:default=none
	// +kubebuilder:validation:Enum=none;static
	Policy string `json:"policy,omitempty"`
	// Reserved lists CPUs that are never exclusive, such as 0-1,64. An id is 64 times the processor group, plus the number in it.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[0-9]{1,4}(-[0-9]{1,4})?(,[0-9]{1,4}(-[0-9]{1,4})?)*$`
	// +kubebuilder:validation:XValidation:rule="self.findAll('[0-9]+-[0-9]+').all(r, int(r.split('-')[0]) <= int(r.split('-')[1]))",message="write each range from low to high"
	Reserved string `json:"reserved,omitempty"`
	// ReservedCount reserves that many CPUs, from the first cores.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=4095
	ReservedCount int32 `json:"reservedCount,omitempty"`
	// Options refine the static policy.
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=8
	Options []CPUOption `json:"options,omitempty"`
}

// MemorySettings correspond to those of the kubelet's memory manager.
//
// +kubebuilder:validation:XValidation:rule="self.policy == 'BestEffort' || !has(self.reservedPerNUMANode)",message="must be BestEffort for reservedPerNUMANode to apply",fieldPath=".policy"
type MemorySettings struct {
	// Policy BestEffort keeps each container of a Guaranteed pod on the fewest NUMA nodes that hold its memory.
	// +optional
	// +kubebuilder:default=None
	// +kubebuilder:validation:Enum=None;BestEffort
	Policy string `json:"policy,omitempty"`
	// ReservedPerNUMANode is the memory of each NUMA node that is promised to no container.
	// +optional
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 0 : self.matches('^[0-9]{1,18}([.][0-9]{1,9})?([kMGT]|[KMGT]i)?$')",message="give a size that is not negative, such as 1Gi"
	ReservedPerNUMANode *resource.Quantity `json:"reservedPerNUMANode,omitempty"`
}

// TopologySettings correspond to those of the kubelet's topology manager.
type TopologySettings struct {
	// Policy restricted refuses what needs more NUMA nodes than it would on an empty machine, and single-numa-node what needs more than one.
	// +optional
	// +kubebuilder:default=none
	// +kubebuilder:validation:Enum=none;best-effort;restricted;single-numa-node
	Policy string `json:"policy,omitempty"`
	// Scope says whether each container is aligned by itself, or the pod as a whole.
	// +optional
	// +kubebuilder:default=container
	// +kubebuilder:validation:Enum=container;pod
	Scope string `json:"scope,omitempty"`
}

// AffinityPolicyStatus sums up the selected nodes.
type AffinityPolicyStatus struct {
	// ObservedGeneration is the generation that this describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Nodes counts the selected nodes.
	Nodes int32 `json:"nodes"`
	// Applied counts those whose agent allocates by this policy.
	Applied int32 `json:"applied"`
	// Message says why the first of the others does not.
	// +optional
	Message string `json:"message,omitempty"`
}
