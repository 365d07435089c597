package pub

import "k8s.io/apimachinery/pkg/util/intstr"

// The conditions that only a StatefulSet has.
const (
	// FailedCreatePod is present while creating a pod or its claims fails.
	FailedCreatePod WorkloadConditionType = "FailedCreatePod"
	// FailedUpdatePod is present while changing or deleting a pod, or changing its claims, fails.
	FailedUpdatePod WorkloadConditionType = "FailedUpdatePod"
)

// StatefulSetUpdateStrategy controls how pods move to a changed template.
type StatefulSetUpdateStrategy struct {
	// Type is RollingUpdate (the default) or OnDelete (update only the pods that
	// someone deletes).
	Type UpdateStrategyType `json:"type,omitempty"`
	// RollingUpdate sets the pace, order and manner of the rollout. It is not
	// allowed with OnDelete.
	RollingUpdate *StatefulSetRollingUpdate `json:"rollingUpdate,omitempty"`
}

// StatefulSetRollingUpdate sets the pace, order and manner of a rollout.
type StatefulSetRollingUpdate struct {
	// Partition is the number of pods, not an ordinal, that stay at an old
	// revision: the lowest ones, unless unorderedUpdate is set. Defaults to 0.
	Partition *int32 `json:"partition,omitempty"`
	// MaxUnavailable is the number of pods that may be unavailable before updates
	// and requested deletions wait. A percentage is of replicas, rounded down, and
	// at least 1. Anything but 1, the default, needs podManagementPolicy Parallel.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// PodUpdatePolicy is ReCreate (replace each pod; the default),
	// InPlaceIfPossible (keep the pod when the change allows it) or InPlaceOnly
	// (never replace it). The last two need the readiness gate InPlaceUpdateReady
	// in the template.
	PodUpdatePolicy PodUpdatePolicy `json:"podUpdatePolicy,omitempty"`
	// Paused starts no further updates or requested deletions. Scaling and
	// updates already begun go on.
	Paused bool `json:"paused,omitempty"`
	// UnorderedUpdate, even if empty, lets priority rather than the ordinal
	// decide which pods are updated. It needs podManagementPolicy Parallel.
	UnorderedUpdate *UnorderedUpdate `json:"unorderedUpdate,omitempty"`
	// InPlaceUpdateStrategy tunes updates that keep the pod. Pre-download is
	// tuned by the set's annotations alone.
	InPlaceUpdateStrategy *InPlaceUpdateStrategy `json:"inPlaceUpdateStrategy,omitempty"`
	// MinReadySeconds, from 0 to 300, is how long a pod must have been ready to
	// count as available.
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`
}

// UnorderedUpdate frees a rollout from the order of ordinals.
type UnorderedUpdate struct {
	// PriorityStrategy orders the pods by their labels. Ties go to the higher ordinal.
	PriorityStrategy *UpdatePriorityStrategy `json:"priorityStrategy,omitempty"`
}

// StatefulSetStatus is what the controller last saw. Its counts include pods
// whose ordinal is no longer wanted.
type StatefulSetStatus struct {
	// ObservedGeneration is the generation that these numbers were computed for.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Replicas is the number of pods that exist, terminating ones included.
	Replicas int32 `json:"replicas"`
	// ReadyReplicas is the number of pods that are running and Ready.
	ReadyReplicas int32 `json:"readyReplicas"`
	// AvailableReplicas is the number of pods that have been ready for
	// minReadySeconds and are in lifecycle state Normal.
	AvailableReplicas int32 `json:"availableReplicas"`
	// CurrentReplicas is the number of pods at currentRevision that are not terminating.
	CurrentReplicas int32 `json:"currentReplicas"`
	// UpdatedReplicas is the number of pods at updateRevision that are not terminating.
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// UpdatedReadyReplicas is the number of ready pods at updateRevision.
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas,omitempty"`
	// UpdatedAvailableReplicas is the number of available pods at updateRevision.
	UpdatedAvailableReplicas int32 `json:"updatedAvailableReplicas,omitempty"`
	// CurrentRevision names the ControllerRevision that pods inside the partition
	// are created from. It becomes the update revision once every wanted pod
	// exists, is updated and is ready.
	CurrentRevision string `json:"currentRevision,omitempty"`
	// UpdateRevision names the ControllerRevision of the present template.
	UpdateRevision string `json:"updateRevision,omitempty"`
	// CollisionCount goes into new revisions' hashes, and rises when a name is taken.
	CollisionCount *int32 `json:"collisionCount,omitempty"`
	// InheritedTemplateHash is set while updateRevision was recorded by another
	// controller that left out some of the template's fields.
	InheritedTemplateHash string `json:"inheritedTemplateHash,omitempty"`
	// Conditions say what the set waits for (Waiting), what failed
	// (FailedCreatePod, FailedUpdatePod), and whether a rollout is under way
	// (Reconciling) or cannot end (Stalled).
	Conditions []WorkloadCondition `json:"conditions,omitempty"`
	// LabelSelector is the selector as text, for autoscalers.
	LabelSelector string `json:"labelSelector,omitempty"`
	// VolumeClaims says, for each claim template, how many claims agree with it.
	VolumeClaims []VolumeClaimStatus `json:"volumeClaims,omitempty"`
}

// VolumeClaimStatus counts the wanted ordinals' claims of one template.
type VolumeClaimStatus struct {
	// VolumeClaimName is the template's name.
	VolumeClaimName string `json:"volumeClaimName"`
	// CompatibleReplicas is the number of claims that have the template's class
	// and access modes, and request at least its size.
	CompatibleReplicas int32 `json:"compatibleReplicas"`
	// CompatibleReadyReplicas is the number of those that have what they request.
	CompatibleReadyReplicas int32 `json:"compatibleReadyReplicas"`
}
