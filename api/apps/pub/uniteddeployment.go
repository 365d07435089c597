package pub

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Labels and annotations of a UnitedDeployment, its workloads and their pods.
const (
	// UnitedSubsetLabel names the subset of a workload or a pod.
	UnitedSubsetLabel = "apps.kruise.io/subset-name"
	// UnitedRevisionLabel names the UnitedDeployment's revision that a workload or a pod has.
	UnitedRevisionLabel = "apps.kruise.io/controller-revision-hash"
	// UnitedPatchAnnotation holds the patch that a workload was written with.
	UnitedPatchAnnotation = "apps.kruise.io/subset-patch"
	// UnitedReservedLabel is "true" on a pod that has a substitute in another subset.
	UnitedReservedLabel = "apps.kruise.io/united-deployment-reserved-pod"
	// UnitedTemplateFormAnnotation, in v1beta1, says that v1alpha1 shows the CloneSet
	// template with the fields of a v1alpha1 CloneSet, as it was written.
	UnitedTemplateFormAnnotation = "refit.dev/cloneset-template-form"
)

// The conditions of a UnitedDeployment, and the one of each subset.
const (
	UnitedUpdated           WorkloadConditionType = "UnitedDeploymentUpdated"
	UnitedSubsetProvisioned WorkloadConditionType = "SubsetProvisioned"
	UnitedSubsetUpdated     WorkloadConditionType = "SubsetUpdated"
	UnitedSubsetSchedulable WorkloadConditionType = "Schedulable"
)

// NativeWorkloadTemplate describes a workload of group apps. Its parts stay
// JSON, for the same reasons as PodTemplate.
type NativeWorkloadTemplate struct {
	// Metadata gives each subset's workload its labels and annotations. The
	// UnitedDeployment's selector must match the labels.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Metadata *runtime.RawExtension `json:"metadata,omitempty"`
	// Spec is the workload's spec, without replicas. Its selector is ignored.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec runtime.RawExtension `json:"spec"`
}

// UnitedTopology lists the subsets and says how replicas move between them.
type UnitedTopology struct {
	// Subsets get one workload each. With minReplicas, maxReplicas or the
	// Adaptive strategy, earlier subsets are filled first.
	Subsets []UnitedSubset `json:"subsets,omitempty"`
	// ScheduleStrategy says what happens when a subset's pods find no node.
	// +optional
	ScheduleStrategy UnitedScheduleStrategy `json:"scheduleStrategy,omitzero"`
}

// UnitedSubset is a group of nodes and its share of the replicas.
type UnitedSubset struct {
	// Name is a DNS label, unique among the subsets.
	Name string `json:"name"`
	// NodeSelectorTerm's matchExpressions are added to the pods' required node
	// affinity; its matchFields have no effect. It cannot change.
	// +optional
	NodeSelectorTerm corev1.NodeSelectorTerm `json:"nodeSelectorTerm,omitzero"`
	// Tolerations are added to the pods'. They cannot change.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Replicas is a fixed share: a number, or a percentage of all replicas rounded
	// to the nearest. Subsets without it divide the rest evenly. It cannot be used
	// where any subset has minReplicas or maxReplicas, or under Adaptive.
	Replicas *intstr.IntOrString `json:"replicas,omitempty"`
	// MinReplicas is given to each subset in order, before any gets more. It is a
	// number or a percentage.
	MinReplicas *intstr.IntOrString `json:"minReplicas,omitempty"`
	// MaxReplicas is the most that the subset gets, as a number or a percentage.
	// At least one subset must be without it.
	MaxReplicas *intstr.IntOrString `json:"maxReplicas,omitempty"`
	// Patch is a strategic merge patch on the pod template of this subset.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch *runtime.RawExtension `json:"patch,omitempty"`
}

// UnitedScheduleType says whether replicas leave a subset that has no room.
//
// +kubebuilder:validation:Enum=Adaptive;Fixed;""
type UnitedScheduleType string

// The schedule strategies.
const (
	UnitedFixed    UnitedScheduleType = "Fixed"
	UnitedAdaptive UnitedScheduleType = "Adaptive"
)

// UnitedScheduleStrategy says what happens when a subset's pods find no node.
type UnitedScheduleStrategy struct {
	// Type is Fixed (the default: they stay pending) or Adaptive (later subsets
	// run them instead).
	Type UnitedScheduleType `json:"type,omitempty"`
	// Adaptive tunes the type of that name, and is otherwise ignored.
	Adaptive *UnitedAdaptiveStrategy `json:"adaptive,omitempty"`
}

// UnitedAdaptiveStrategy tunes how replicas leave a subset that has no room.
type UnitedAdaptiveStrategy struct {
	// RescheduleCriticalSeconds is the age at which a pod that the scheduler
	// cannot place makes its subset unschedulable. Defaults to 30.
	RescheduleCriticalSeconds *int32 `json:"rescheduleCriticalSeconds,omitempty"`
	// UnschedulableDuration is the number of seconds for which a subset stays
	// unschedulable or, with reserveUnschedulablePods, for which a reserved pod
	// must be ready before its substitute goes. Defaults to 300.
	UnschedulableDuration *int32 `json:"unschedulableDuration,omitempty"`
	// ReserveUnschedulablePods keeps pending pods, and runs substitutes in later
	// subsets until they are ready. It needs a Deployment or CloneSet template.
	ReserveUnschedulablePods bool `json:"reserveUnschedulablePods,omitempty"`
}

// UnitedUpdateStrategy paces a change of the template.
type UnitedUpdateStrategy struct {
	// Type is Manual, the default: all subsets are updated together, each down to
	// its partition.
	// +kubebuilder:validation:Enum=Manual;""
	Type string `json:"type,omitempty"`
	// ManualUpdate holds the partitions.
	ManualUpdate *UnitedManualUpdate `json:"manualUpdate,omitempty"`
}

// UnitedManualUpdate holds pods back from an update.
type UnitedManualUpdate struct {
	// Partitions maps a subset's name to the number of its pods that stay at an
	// old revision. Deployments, and StatefulSets under OnDelete, ignore it.
	Partitions map[string]int32 `json:"partitions,omitempty"`
}

// UnitedStatus is the part of a UnitedDeployment's status that both versions have.
type UnitedStatus struct {
	// ObservedGeneration is the generation that was last handled without error.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Replicas is the number of pods in all subsets, less the reserved ones.
	Replicas int32 `json:"replicas"`
	// ReadyReplicas is the number of ready pods in all subsets.
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`
	// UpdatedReplicas is the number of pods at the updated revision.
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// UpdatedReadyReplicas is the number of those that are ready.
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas,omitempty"`
	// ReservedPods is the number of pods that have a substitute.
	ReservedPods int32 `json:"reservedPods,omitempty"`
	// CurrentRevision is the revision that is being left, or else the updated one.
	CurrentRevision string `json:"currentRevision"`
	// CollisionCount is mixed into the hash of new revisions.
	CollisionCount *int32 `json:"collisionCount,omitempty"`
	// LabelSelector selects the pods, for autoscalers. It leaves out reserved ones.
	LabelSelector string `json:"labelSelector,omitempty"`
	// SubsetStatuses describes each subset.
	SubsetStatuses []UnitedSubsetStatus `json:"subsetStatuses,omitempty"`
	// Conditions are UnitedDeploymentUpdated, SubsetProvisioned, SubsetUpdated
	// and, while something holds the subsets up, Waiting with Reconciling or Stalled.
	Conditions []UnitedCondition `json:"conditions,omitempty"`
}

// UnitedSubsetStatus describes one subset.
type UnitedSubsetStatus struct {
	// Name is the subset's.
	Name string `json:"name,omitempty"`
	// Replicas is the number allocated to the subset, not a count of pods.
	Replicas int32 `json:"replicas,omitempty"`
	// ReadyReplicas is the number of its ready pods.
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`
	// Partition is the subset's partition, capped at its replicas.
	Partition int32 `json:"partition,omitempty"`
	// ReservedPods is the number of its pods that have a substitute.
	ReservedPods int32 `json:"reservedPods,omitempty"`
	// Conditions holds Schedulable, under the Adaptive strategy.
	Conditions []UnitedCondition `json:"conditions,omitempty"`
}

// UnitedCondition is one aspect of the state of a UnitedDeployment or a subset.
type UnitedCondition struct {
	// Type names the aspect.
	Type WorkloadConditionType `json:"type,omitempty"`
	// Status is True, False or Unknown.
	Status corev1.ConditionStatus `json:"status,omitempty"`
	// LastTransitionTime is when the status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// Reason is the cause in one word, for programs.
	Reason string `json:"reason,omitempty"`
	// Message is the cause in full, for people.
	Message string `json:"message,omitempty"`
}
