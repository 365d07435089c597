package pub

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The labels of a BroadcastJob's pods.
const (
	BroadcastJobNameLabel = "broadcastjob-name"
	BroadcastJobUIDLabel  = "broadcastjob-controller-uid"
)

// BroadcastJobSpec asks for one pod on every node that fits it.
type BroadcastJobSpec struct {
	// Parallelism is how many pods may be active at once: a number, or a
	// percentage of the fitting nodes, rounded up. Unset means no limit, and 0
	// starts none.
	Parallelism *intstr.IntOrString `json:"parallelism,omitempty"`
	// Template describes the pods (see "kubectl explain podtemplate.template").
	// Its nodeSelector, node affinity, tolerations, requests and os choose the
	// nodes. Its restartPolicy must be Never or OnFailure. A change affects only
	// pods created later.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Template PodTemplate `json:"template"`
	// CompletionPolicy says when the job ends and when it is deleted.
	// +optional
	CompletionPolicy BroadcastCompletionPolicy `json:"completionPolicy"`
	// Paused stops the job from creating or deleting pods and from ending. Its
	// pods run on, and so does the clock of its deadline.
	Paused bool `json:"paused,omitempty"`
	// FailurePolicy says what a failed pod does to the job.
	// +optional
	FailurePolicy BroadcastFailurePolicy `json:"failurePolicy"`
}

// BroadcastCompletionType says whether a BroadcastJob ends.
type BroadcastCompletionType string

// The completion types. Any other value acts as BroadcastAlways.
const (
	BroadcastAlways BroadcastCompletionType = "Always"
	BroadcastNever  BroadcastCompletionType = "Never"
)

// BroadcastCompletionPolicy says when a BroadcastJob ends.
type BroadcastCompletionPolicy struct {
	// Type is Always, the default, to end once every fitting node has run its
	// pod, or Never to go on serving nodes as they join.
	Type BroadcastCompletionType `json:"type,omitempty"`
	// ActiveDeadlineSeconds fails the job this long after its start. Only for
	// type Always.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// TTLSecondsAfterFinished deletes the job and its pods this long after its
	// end. Unset keeps them. Only for type Always.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// BroadcastFailureType says what a failed pod does to a BroadcastJob.
type BroadcastFailureType string

// The failure types. Any other value acts as BroadcastContinue.
const (
	BroadcastContinue BroadcastFailureType = "Continue"
	BroadcastFailFast BroadcastFailureType = "FailFast"
	BroadcastPause    BroadcastFailureType = "Pause"
)

// BroadcastFailurePolicy says when a pod has failed, and what follows.
type BroadcastFailurePolicy struct {
	// Type is FailFast, the default, to fail the job and stop its other pods;
	// Continue to go on; or Pause to wait until the failed pods are deleted.
	Type BroadcastFailureType `json:"type,omitempty"`
	// RestartLimit is how often the containers of one OnFailure pod may restart,
	// in sum, before it counts as failed. Unset means 0.
	RestartLimit int32 `json:"restartLimit,omitempty"`
}

// BroadcastJobPhase sums up a BroadcastJob's state.
type BroadcastJobPhase string

// The phases of a BroadcastJob.
const (
	BroadcastRunning   BroadcastJobPhase = "running"
	BroadcastPaused    BroadcastJobPhase = "paused"
	BroadcastCompleted BroadcastJobPhase = "completed"
	BroadcastFailed    BroadcastJobPhase = "failed"
)

// The conditions with which a BroadcastJob ends.
const (
	BroadcastJobComplete JobConditionType = "Complete"
	BroadcastJobFailed   JobConditionType = "Failed"
)

// BroadcastJobStatus counts a BroadcastJob's pods.
type BroadcastJobStatus struct {
	// Conditions has Complete or Failed once the job has ended, and Waiting
	// while it is held up.
	Conditions []JobCondition `json:"conditions,omitempty"`
	// StartTime is when the job was first acted on.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// CompletionTime is when the job completed or failed.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Active is the number of pods that are pending or running.
	// +optional
	Active int32 `json:"active"`
	// Succeeded is the number of pods that ended well.
	// +optional
	Succeeded int32 `json:"succeeded"`
	// Failed is the number of pods that failed, passed the restart limit, or
	// were stopped when the job failed.
	// +optional
	Failed int32 `json:"failed"`
	// Desired is the number of nodes that fit.
	// +optional
	Desired int32 `json:"desired"`
	// Phase is running, paused, completed or failed.
	Phase BroadcastJobPhase `json:"phase,omitempty"`
}
