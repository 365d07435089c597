package pub

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// FakeNodeImageLabel, with any value, keeps a NodeImage that has no Node.
const FakeNodeImageLabel = "apps.kruise.io/fake-nodeimage"

// NodeImageSpec lists what one node is asked to pull.
type NodeImageSpec struct {
	// Images maps a repository, such as "nginx" or "reg.example/team/app", to
	// its tags. It holds 256 repositories at most.
	Images map[string]ImageSpec `json:"images,omitempty"`
}

// ImageSpec is what a node is asked to pull from one repository.
type ImageSpec struct {
	// PullSecrets refers to credentials in the agents' secret namespace. A pull
	// for a job tries only those that were copied there for that job.
	PullSecrets []PullSecretReference `json:"pullSecrets,omitempty"`
	// Tags has one entry for each tag or digest.
	Tags []ImageTagSpec `json:"tags"`
	// SandboxConfig is passed to the container runtime with each pull.
	SandboxConfig *SandboxConfig `json:"sandboxConfig,omitempty"`
}

// PullSecretReference points to a Secret.
type PullSecretReference struct {
	// Namespace is the Secret's namespace.
	Namespace string `json:"namespace,omitempty"`
	// Name is the Secret's name.
	Name string `json:"name,omitempty"`
	// Mode is "batch" for a copy that jobs share.
	Mode string `json:"mode,omitempty"`
}

// ImageTagSpec asks for one pull.
type ImageTagSpec struct {
	// Tag is a tag, or a digest such as "sha256:...".
	Tag string `json:"tag"`
	// CreatedAt is when this version was asked for. Defaults to now.
	CreatedAt *metav1.Time `json:"createdAt,omitempty"`
	// PullPolicy limits the attempts, and says when this entry is removed.
	PullPolicy *ImageTagPullPolicy `json:"pullPolicy,omitempty"`
	// OwnerReferences lists who asked. The entry goes with its last ImagePullJob.
	OwnerReferences []corev1.ObjectReference `json:"ownerReferences,omitempty"`
	// Version is raised to pull again.
	Version int64 `json:"version,omitempty"`
	// ImagePullPolicy is IfNotPresent to accept an image that the node already
	// has. With any other value, or none, the registry is asked.
	ImagePullPolicy ImagePullPolicy `json:"imagePullPolicy,omitempty"`
	// EarlierResults is written by the manager. It keeps the results of the jobs
	// that earlier versions served, so that a later job cannot change them.
	EarlierResults []EarlierPullResult `json:"earlierResults,omitempty"`
}

// EarlierPullResult is how a pull ended for one job.
type EarlierPullResult struct {
	// Owner is the job's UID.
	Owner types.UID `json:"owner"`
	// Phase is Succeeded or Failed.
	Phase PullPhase `json:"phase"`
	// Message is the cause of a failure.
	Message string `json:"message,omitempty"`
}

// ImageTagPullPolicy limits one pull.
type ImageTagPullPolicy struct {
	PullPolicy `json:",inline"`

	// TTLSecondsAfterFinished removes the entry, never the image, this long
	// after the pull has ended. It must be set.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
	// ActiveDeadlineSeconds limits all attempts together, from the first.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
}

// NodeImageStatus reports on one node's pulls.
type NodeImageStatus struct {
	// Desired is the number of tags in the spec.
	Desired int32 `json:"desired"`
	// Succeeded is the number of tags that the node has.
	// +optional
	Succeeded int32 `json:"succeeded"`
	// Failed is the number of tags that it has given up on.
	// +optional
	Failed int32 `json:"failed"`
	// Pulling is the number of tags that it is pulling.
	// +optional
	Pulling int32 `json:"pulling"`
	// Waiting is the number of tags that wait for other pulls to end.
	// +optional
	Waiting int32 `json:"waiting"`
	// ImageStatuses has the same keys as spec.images.
	ImageStatuses map[string]ImageStatus `json:"imageStatuses,omitempty"`
	// FirstSyncStatus is never set.
	FirstSyncStatus *FirstSyncStatus `json:"firstSyncStatus,omitempty"`
}

// ImageStatus reports on the pulls from one repository.
type ImageStatus struct {
	// Tags has one entry for each tag or digest.
	Tags []ImageTagStatus `json:"tags"`
}

// PullPhase is how far a pull has come.
type PullPhase string

// The phases of a pull.
const (
	PullWaiting   PullPhase = "Waiting"
	PullRunning   PullPhase = "Pulling"
	PullSucceeded PullPhase = "Succeeded"
	PullFailed    PullPhase = "Failed"
)

// ImageTagStatus reports on one pull.
type ImageTagStatus struct {
	// Tag is the tag or digest.
	Tag string `json:"tag"`
	// Phase is Waiting, Pulling, Succeeded or Failed.
	Phase PullPhase `json:"phase"`
	// Progress is 100 after a success. Runtimes report nothing in between.
	Progress int32 `json:"progress,omitempty"`
	// StartTime is when the first attempt began.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// CompletionTime is when the pull succeeded or was given up.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Version is the version of the spec's entry that this one answers.
	Version int64 `json:"version,omitempty"`
	// ImageID is the repository and, after "@", the runtime's ID of the image.
	ImageID string `json:"imageID,omitempty"`
	// Message is the error of the last attempt.
	Message string `json:"message,omitempty"`
}

// FirstSyncStatus exists so that clients which know the field can decode it.
type FirstSyncStatus struct {
	// SyncAt is unused.
	SyncAt *metav1.Time `json:"syncAt,omitempty"`
	// Status is unused.
	Status string `json:"status,omitempty"`
	// Message is unused.
	Message string `json:"message,omitempty"`
}
