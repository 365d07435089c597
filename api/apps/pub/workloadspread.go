package pub

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// MatchedSpreadAnnotation says which subset of which WorkloadSpread a pod belongs to.
	MatchedSpreadAnnotation = "apps.kruise.io/matched-workloadspread"
	// SpreadIgnoreMetadataAnnotation set to "true" on a WorkloadSpread keeps its patches off running pods.
	SpreadIgnoreMetadataAnnotation = "workloadspread.kruise.io/ignore-patch-existing-pods-metadata"
	// SpreadVersionIgnored is the version of every pod that no ReplicaSet controls.
	SpreadVersionIgnored = "versionIgnored"
	// SpreadSchedulable is False while new pods skip a subset.
	SpreadSchedulable = "Schedulable"
)

// TargetReference names a workload in the same namespace.
type TargetReference struct {
	// APIVersion is the workload's group and version, such as apps/v1.
	APIVersion string `json:"apiVersion"`
	// Kind is the workload's kind.
	Kind string `json:"kind"`
	// Name is the workload's name. It need not exist yet.
	Name string `json:"name"`
}

// GroupVersionKind is the workload's type.
func (r TargetReference) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(r.APIVersion, r.Kind)
}

// SpreadFilter confines a WorkloadSpread to some of its target's pods.
type SpreadFilter struct {
	// Selector picks the pods. Without one, all are spread.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// ReplicasPathList names integer fields of the target, such as
	// spec.groups.1.replicas. Percentages refer to their sum.
	ReplicasPathList []string `json:"replicasPathList,omitempty"`
}

// SpreadStrategyType says what happens to pods that cannot be scheduled.
//
// +kubebuilder:validation:Enum=Adaptive;Fixed;""
type SpreadStrategyType string

// The strategies.
const (
	SpreadFixed    SpreadStrategyType = "Fixed"
	SpreadAdaptive SpreadStrategyType = "Adaptive"
)

// SpreadStrategy says what happens to pods that cannot be scheduled.
type SpreadStrategy struct {
	// Type is Fixed, under which they wait in their subset, or Adaptive, under
	// which they can be replaced in a later one. Empty means Fixed.
	Type SpreadStrategyType `json:"type,omitempty"`
	// Adaptive holds the settings of type Adaptive.
	Adaptive *SpreadAdaptiveStrategy `json:"adaptive,omitempty"`
}

// SpreadAdaptiveStrategy holds the settings of type Adaptive.
type SpreadAdaptiveStrategy struct {
	// DisableSimulationSchedule has no effect.
	DisableSimulationSchedule bool `json:"disableSimulationSchedule,omitempty"`
	// RescheduleCriticalSeconds is the age at which an unschedulable pod is
	// deleted, and its subset is skipped for 300 seconds. Without it, none is.
	RescheduleCriticalSeconds *int32 `json:"rescheduleCriticalSeconds,omitempty"`
}

// SpreadSubsetCounts says how full a subset is.
type SpreadSubsetCounts struct {
	// Name is the subset's name.
	Name string `json:"name"`
	// Replicas counts the subset's pods that are neither finished nor terminating.
	Replicas int32 `json:"replicas"`
	// MissingReplicas is how many more pods fit, or -1 without a limit.
	MissingReplicas int32 `json:"missingReplicas"`
	// CreatingPods says when pods that have not been seen yet were given a place.
	// A key is the pod's name, or the uid in its annotation.
	CreatingPods map[string]metav1.Time `json:"creatingPods,omitempty"`
	// DeletingPods says when the deletion of pods that are still seen was admitted.
	DeletingPods map[string]metav1.Time `json:"deletingPods,omitempty"`
}
