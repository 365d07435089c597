package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Names and labels that scripts rely on.
const (
	// ListName is the name of the one ImageList that is acted on.
	ListName = "imagelist"
	// OwnerLabel, on an ImageJob, is ScheduledOwner or ManualOwner.
	OwnerLabel     = "eraser.sh/job-owner"
	ScheduledOwner = "imagecollector"
	ManualOwner    = "imagelist-controller"
	// ExclusionLabel, with the value "true", makes a ConfigMap an exclusion list.
	ExclusionLabel = "eraser.sh/exclude.list"
	// FilterLabel, with any value, makes a node match the node filter.
	FilterLabel = "eraser.sh/cleanup.filter"
	// WorkerLabel is on scanner pods, with the value "collector".
	WorkerLabel = "eraser.sh/type"
)

// ImageListSpec names the images to remove.
type ImageListSpec struct {
	// Images holds tags exactly as the runtime lists them, such as
	// "docker.io/library/alpine:3.7.3", IDs or digests such as "sha256:...", or
	// "*" for every image that nothing holds.
	Images []string `json:"images"`
}

// ImageListStatus counts the nodes of a run.
type ImageListStatus struct {
	// Timestamp is when the run ended.
	Timestamp *metav1.Time `json:"timestamp"`
	// Success is the number of nodes on which the run ended normally.
	Success int64 `json:"success"`
	// Failed is the number of nodes on which it did not.
	Failed int64 `json:"failed"`
	// Skipped is the number of nodes that the node filter left out.
	Skipped int64 `json:"skipped"`
	// ObservedGeneration is the generation of the spec that the run was for.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Job names the run's ImageJob. Its NodeCleanups carry the name in their label refit.dev/job.
	Job string `json:"job,omitempty"`
}

// JobPhase is how far an ImageJob has come.
type JobPhase string

// The phases of an ImageJob.
const (
	JobRunning   JobPhase = "Running"
	JobCompleted JobPhase = "Completed"
	JobFailed    JobPhase = "Failed"
)

// ImageJobStatus counts a job's nodes.
type ImageJobStatus struct {
	// Phase is Running, then Completed, or Failed if too few nodes succeeded.
	Phase JobPhase `json:"phase"`
	// Desired is the number of nodes that the cluster had at the start.
	Desired int `json:"desired"`
	// Succeeded is the number of nodes on which the run ended normally. It is 0 until the end.
	Succeeded int `json:"succeeded"`
	// Failed is the number of nodes on which it did not. It is 0 until the end.
	Failed int `json:"failed"`
	// Skipped is the number of nodes that the node filter left out.
	Skipped int `json:"skipped"`
	// DeleteAfter is when the finished job and its pods are deleted.
	DeleteAfter *metav1.Time `json:"deleteAfter,omitempty"`
	// CompletionTime is when the job ended.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Message names the first nodes that failed, and why.
	Message string `json:"message,omitempty"`
}
