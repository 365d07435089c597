package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// PodUnavailableBudget refuses to let more of an application's pods be deleted,
// evicted or updated at once than it can spare, whoever asks.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pub
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="Allowed",type=integer,JSONPath=".status.unavailableAllowed"
// +kubebuilder:printcolumn:name="Current",type=integer,JSONPath=".status.currentAvailable"
// +kubebuilder:printcolumn:name="Desired",type=integer,JSONPath=".status.desiredAvailable"
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=".status.totalReplicas"
type PodUnavailableBudget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which pods are guarded, and how many may be down.
	// +optional
	Spec PodUnavailableBudgetSpec `json:"spec,omitzero"`
	// Status says how many more may go down now.
	// +optional
	Status PodUnavailableBudgetStatus `json:"status,omitzero"`
}

// PodUnavailableBudgetList is a list of PodUnavailableBudgets.
//
// +kubebuilder:object:root=true
type PodUnavailableBudgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	// Items are the budgets.
	Items []PodUnavailableBudget `json:"items"`
}

// Hub marks the version that the other converts to.
func (*PodUnavailableBudget) Hub() {}

// Operation is a way of taking a pod down.
//
// +kubebuilder:validation:Enum=DELETE;UPDATE;EVICT;RESIZE
type Operation string

// The operations.
const (
	Delete Operation = "DELETE"
	Update Operation = "UPDATE"
	Evict  Operation = "EVICT"
	Resize Operation = "RESIZE"
)

// Allowance says which pods are guarded, and how many may be down.
type Allowance struct {
	// Selector picks pods in the budget's namespace. Give this or targetRef. It cannot change.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// TargetRef names the workload whose pods are guarded. Give this or selector. It cannot change.
	// +optional
	TargetRef *TargetReference `json:"targetRef,omitempty"`
	// MaxUnavailable is how many of the total may be down: a number, or a
	// percentage that is rounded up. Give this or minAvailable.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MinAvailable is how many must stay available: a number, or a percentage of
	// the total that is rounded up. Give this or maxUnavailable.
	// +optional
	MinAvailable *intstr.IntOrString `json:"minAvailable,omitempty"`
}

// PodUnavailableBudgetSpec says which pods are guarded, and against what.
type PodUnavailableBudgetSpec struct {
	Allowance `json:",inline"`

	// ProtectOperations lists what is guarded. Empty means DELETE, EVICT and UPDATE.
	// +optional
	ProtectOperations []Operation `json:"protectOperations,omitempty"`
	// ProtectTotalReplicas replaces the total that the pods' workloads state.
	// +kubebuilder:validation:Minimum=1
	// +optional
	ProtectTotalReplicas *int32 `json:"protectTotalReplicas,omitempty"`
	// IgnoredPodSelector picks pods that are counted, but never refused anything.
	// +optional
	IgnoredPodSelector *metav1.LabelSelector `json:"ignoredPodSelector,omitempty"`
}

// TargetReference names a workload in the budget's namespace.
type TargetReference struct {
	// APIVersion is the workload's group and version, such as apps/v1. Any version of the kind will do.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
	// Kind is the workload's kind.
	// +optional
	Kind string `json:"kind,omitempty"`
	// Name is the workload's name.
	// +optional
	Name string `json:"name,omitempty"`
}

// PodUnavailableBudgetStatus is the budget's account.
type PodUnavailableBudgetStatus struct {
	// ObservedGeneration is the generation of the spec that was counted for.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// DisruptedPods says when each pod was let be deleted, evicted or resized. An entry lasts 20 s at most.
	// +optional
	DisruptedPods map[string]metav1.Time `json:"disruptedPods,omitempty"`
	// UnavailablePods says when each pod was let be updated. An entry lasts 10 s at most.
	// +optional
	UnavailablePods map[string]metav1.Time `json:"unavailablePods,omitempty"`
	// Charges says more of the pods in disruptedPods and unavailablePods.
	// +optional
	Charges map[string]Charge `json:"charges,omitempty"`
	// UnavailableAllowed is how many more pods may go down now.
	UnavailableAllowed int32 `json:"unavailableAllowed"`
	// CurrentAvailable counts the available pods that are in neither list.
	CurrentAvailable int32 `json:"currentAvailable"`
	// DesiredAvailable is how many must stay available.
	DesiredAvailable int32 `json:"desiredAvailable"`
	// TotalReplicas is what percentages refer to, and maxUnavailable is taken from.
	TotalReplicas int32 `json:"totalReplicas"`
}

// Charge is one use of the budget.
type Charge struct {
	// UID tells the pod from a later one of the same name.
	UID types.UID `json:"uid"`
	// Operation is what the pod was let undergo.
	Operation Operation `json:"operation"`
}
