package pub

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ProgressiveCreateAnnotation set to "true" is the v1alpha1 form of a
// DaemonSet's scaleStrategy.partitionedScaling.
const ProgressiveCreateAnnotation = "daemonset.kruise.io/progressive-create-pod"

// DaemonSetRollingType says whether an updated pod is kept or replaced.
type DaemonSetRollingType string

// The ways to roll a DaemonSet.
const (
	RollStandard          DaemonSetRollingType = "Standard"
	RollInPlaceIfPossible DaemonSetRollingType = "InPlaceIfPossible"
	// RollSurging, in v1alpha1 only, is Standard with a surge of 1.
	RollSurging DaemonSetRollingType = "Surging"
)

// DaemonSetUpdateStrategy controls how pods move to a changed template.
type DaemonSetUpdateStrategy struct {
	// Type is RollingUpdate (the default) or OnDelete (update only the pods that
	// someone deletes).
	Type UpdateStrategyType `json:"type,omitempty"`
	// RollingUpdate sets the pace, reach and manner of the rollout.
	RollingUpdate *DaemonSetRollingUpdate `json:"rollingUpdate,omitempty"`
}

// DaemonSetRollingUpdate sets the pace, reach and manner of a rollout. Nodes are
// taken by descending name.
type DaemonSetRollingUpdate struct {
	// Type is Standard (replace each pod; the default) or InPlaceIfPossible (keep
	// the pod when the change allows it; not with maxSurge).
	Type DaemonSetRollingType `json:"rollingUpdateType,omitempty"`
	// MaxUnavailable is the number of nodes that may be without an available pod
	// during a rollout. A percentage is of the eligible nodes, rounded up. Set
	// either this or maxSurge above 0; with neither it is 1.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxSurge is the number of nodes that may run a new pod beside the old one
	// until the new one is available. A percentage is of the eligible nodes,
	// rounded up.
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// Selector confines the rollout to the nodes whose labels match.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Partition is the number of nodes that keep their old pod. A percentage is
	// of the eligible nodes, rounded down. A pod that is lost is always replaced
	// by a new one.
	Partition *intstr.IntOrString `json:"partition,omitempty"`
	// Paused starts no further updates. Those already begun finish.
	Paused *bool `json:"paused,omitempty"`
}

// DaemonSetCounts is the part of a DaemonSet's status that both versions share.
// A node is judged by its oldest pod.
type DaemonSetCounts struct {
	// ObservedGeneration is the generation that these numbers were computed for.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// DesiredNumberScheduled is the number of nodes that should run a pod.
	DesiredNumberScheduled int32 `json:"desiredNumberScheduled"`
	// CurrentNumberScheduled is the number of those that have one.
	CurrentNumberScheduled int32 `json:"currentNumberScheduled"`
	// NumberMisscheduled is the number of other nodes that have one.
	NumberMisscheduled int32 `json:"numberMisscheduled"`
	// NumberReady is the number of desired nodes whose pod is ready.
	NumberReady int32 `json:"numberReady"`
	// NumberAvailable is the number whose pod has been ready for minReadySeconds
	// and is not being updated.
	NumberAvailable int32 `json:"numberAvailable,omitempty"`
	// NumberUnavailable is desiredNumberScheduled less numberAvailable.
	NumberUnavailable int32 `json:"numberUnavailable,omitempty"`
	// UpdatedNumberScheduled is the number of desired nodes whose pod is new,
	// ready or not.
	UpdatedNumberScheduled int32 `json:"updatedNumberScheduled"`
	// CollisionCount goes into new revisions' hashes. It appears once a name was taken.
	CollisionCount *int32 `json:"collisionCount,omitempty"`
	// InheritedTemplateHash is set while the newest revision was recorded by
	// another controller that left out some of the template's fields.
	InheritedTemplateHash string `json:"inheritedTemplateHash,omitempty"`
	// Conditions say what the set waits for (Waiting), and whether a rollout is
	// under way (Reconciling) or cannot end (Stalled).
	Conditions []WorkloadCondition `json:"conditions,omitempty"`
}
