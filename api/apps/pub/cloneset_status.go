package pub

// CloneSetStatus is what the controller last saw. Its counts cover active pods:
// those that are neither terminating nor finished.
type CloneSetStatus struct {
	// ObservedGeneration is the generation that these numbers were computed
	// for. It does not mean that the work is done.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Replicas is the number of pods, surge and PreparingDelete pods included.
	Replicas int32 `json:"replicas"`
	// ReadyReplicas is the number of pods that are running and Ready.
	ReadyReplicas int32 `json:"readyReplicas"`
	// AvailableReplicas is the number of pods that have been ready for
	// minReadySeconds and are in lifecycle state Normal.
	AvailableReplicas int32 `json:"availableReplicas"`
	// UpdatedReplicas is the number of pods labelled with the update revision,
	// including those whose in-place update is not finished.
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// UpdatedReadyReplicas is the number of updated pods that are ready.
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas"`
	// UpdatedAvailableReplicas is the number of updated pods that are available.
	UpdatedAvailableReplicas int32 `json:"updatedAvailableReplicas,omitempty"`
	// ExpectedUpdatedReplicas is replicas less the partition. A staged rollout
	// is through when updatedReplicas reaches it.
	ExpectedUpdatedReplicas int32 `json:"expectedUpdatedReplicas,omitempty"`
	// UpdateRevision names the ControllerRevision of the present template.
	UpdateRevision string `json:"updateRevision,omitempty"`
	// CurrentRevision names the ControllerRevision that pods inside the
	// partition are created from. It becomes the update revision once every
	// pod is updated.
	CurrentRevision string `json:"currentRevision,omitempty"`
	// CollisionCount goes into new revisions' hashes, and rises when a name is taken.
	CollisionCount *int32 `json:"collisionCount,omitempty"`
	// InheritedTemplateHash is set while updateRevision was recorded by another
	// controller that left out some of the template's fields. The revision is
	// kept, and no pod restarts, until the template no longer has this hash.
	InheritedTemplateHash string `json:"inheritedTemplateHash,omitempty"`
	// Conditions say what the set waits for (Waiting), whether it meets its
	// deadline (Progressing), what failed (FailedScale, FailedUpdate), and
	// whether a rollout is under way (Reconciling) or cannot end (Stalled).
	Conditions []WorkloadCondition `json:"conditions,omitempty"`
	// LabelSelector is the selector as text, for autoscalers.
	LabelSelector string `json:"labelSelector,omitempty"`
}

// The conditions that only a CloneSet has.
const (
	// CloneSetProgressing is present while the set has a progress deadline.
	CloneSetProgressing WorkloadConditionType = "Progressing"
	// CloneSetFailedScale is present while creating or deleting fails.
	CloneSetFailedScale WorkloadConditionType = "FailedScale"
	// CloneSetFailedUpdate is present while updating fails.
	CloneSetFailedUpdate WorkloadConditionType = "FailedUpdate"
)

// The reasons of the Progressing condition.
const (
	CloneSetAvailable          = "CloneSetAvailable"
	CloneSetPaused             = "CloneSetPaused"
	CloneSetUpdated            = "CloneSetUpdated"
	ProgressPartitionAvailable = "ProgressPartitionAvailable"
	ProgressDeadlineExceeded   = "ProgressDeadlineExceeded"
)
