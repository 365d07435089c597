package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

const (
	// EphemeralJobFinalizer is on every EphemeralJob until it is deleted.
	EphemeralJobFinalizer = "apps.kruise.io/ephemeralcontainers-cleanup"
	// EphemeralJobIDVariable holds the job's UID in each container that it adds.
	EphemeralJobIDVariable = "KRUISE_EJOB_ID"
)

// EphemeralJob adds ephemeral containers to running pods of its namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ejob
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="STATUS",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="MATCH",type=integer,JSONPath=".status.match"
// +kubebuilder:printcolumn:name="SUCCEED",type=integer,JSONPath=".status.succeeded"
// +kubebuilder:printcolumn:name="FAILED",type=integer,JSONPath=".status.failed"
// +kubebuilder:printcolumn:name="RUNNING",type=integer,JSONPath=".status.running"
// +kubebuilder:printcolumn:name="WAITING",type=integer,JSONPath=".status.waiting"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type EphemeralJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to run and in which pods.
	// +optional
	Spec EphemeralJobSpec `json:"spec"`
	// Status counts the pods by the progress of the containers.
	// +optional
	Status EphemeralJobStatus `json:"status,omitzero"`
}

// EphemeralJobSpec asks for containers in some pods.
type EphemeralJobSpec struct {
	// Selector picks the pods. An empty one picks every pod of the namespace.
	Selector *metav1.LabelSelector `json:"selector"`
	// Replicas is how many of the pods get the containers, oldest first. Unset
	// means all of them.
	Replicas *int32 `json:"replicas,omitempty"`
	// Parallelism is how many pods may have unfinished containers of this job at
	// once. Unset means 1.
	Parallelism *int32 `json:"parallelism,omitempty"`
	// Template holds the containers.
	Template EphemeralJobTemplate `json:"template"`
	// Paused adds the containers to no further pod.
	Paused bool `json:"paused,omitempty"`
	// ActiveDeadlineSeconds fails the job this long after its start. Containers
	// that were added run on: Kubernetes cannot stop them.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// TTLSecondsAfterFinished deletes the job this long after its end. Unset
	// means 1800.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// EphemeralJobTemplate is what each pod gets.
type EphemeralJobTemplate struct {
	// EphemeralContainers lists the containers (see "kubectl explain
	// pod.spec.ephemeralContainers"). Each must state its imagePullPolicy and
	// its terminationMessagePolicy.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	EphemeralContainers pub.EphemeralContainers `json:"ephemeralContainers"`
}

// EphemeralJobPhase sums up an EphemeralJob's state.
type EphemeralJobPhase string

// The phases of an EphemeralJob.
const (
	EphemeralJobWaiting   EphemeralJobPhase = "Waiting"
	EphemeralJobRunning   EphemeralJobPhase = "Running"
	EphemeralJobPaused    EphemeralJobPhase = "Paused"
	EphemeralJobSucceeded EphemeralJobPhase = "Succeeded"
	EphemeralJobFailed    EphemeralJobPhase = "Failed"
	EphemeralJobError     EphemeralJobPhase = "Error"
	EphemeralJobUnknown   EphemeralJobPhase = "Unknown"
)

// The conditions of an EphemeralJob that stay once they are set.
const (
	EphemeralConditionInitialized  pub.JobConditionType = "Initialized"
	EphemeralConditionMatchedEmpty pub.JobConditionType = "MatchedEmpty"
	EphemeralConditionSucceeded    pub.JobConditionType = "JobSucceeded"
	EphemeralConditionFailed       pub.JobConditionType = "JobFailed"
	EphemeralConditionError        pub.JobConditionType = "JobError"
)

// EphemeralJobStatus counts an EphemeralJob's pods.
type EphemeralJobStatus struct {
	// Conditions records what has happened to the job, and has Waiting while it
	// is held up.
	Conditions []pub.JobCondition `json:"conditions,omitempty"`
	// StartTime is when the job was first acted on.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// CompletionTime is when the job ended. The status does not change after it.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Phase is Waiting, Running, Paused, Succeeded, Failed, Error or Unknown.
	Phase EphemeralJobPhase `json:"phase,omitempty"`
	// Match is the number of pods that get the containers.
	// +optional
	Match int32 `json:"match"`
	// Running is the number of pods in which one of them runs.
	// +optional
	Running int32 `json:"running"`
	// Succeeded is the number of pods in which all of them ended with code 0.
	// +optional
	Succeeded int32 `json:"succeeded"`
	// Failed is the number of pods in which one of them failed.
	// +optional
	Failed int32 `json:"failed"`
	// Waiting is the number of pods in which one of them waits to start.
	// +optional
	Waiting int32 `json:"waiting"`
}

// EphemeralJobList is a list of EphemeralJobs.
//
// +kubebuilder:object:root=true
type EphemeralJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []EphemeralJob `json:"items"`
}
