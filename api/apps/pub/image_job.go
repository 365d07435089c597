package pub

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// PullJobFinalizer holds an ImagePullJob until its copies of Secrets are released.
const PullJobFinalizer = "apps.kruise.io/deletion-protection"

// ImagePullJobSpec asks for one image on some nodes.
type ImagePullJobSpec struct {
	// Image is the reference to pull, by tag or by digest.
	Image string `json:"image"`

	ImagePullJobTemplate `json:",inline"`
}

// ImageListPullJobSpec asks for several images on the same nodes.
type ImageListPullJobSpec struct {
	// Images are the references to pull, 255 at most. Each gets an ImagePullJob
	// with the other fields of this spec.
	Images []string `json:"images"`

	ImagePullJobTemplate `json:",inline"`
}

// ImagePullJobTemplate says where and how to pull.
type ImagePullJobTemplate struct {
	// PullSecrets names Secrets of the job's namespace that hold registry
	// credentials. In an ImagePullJob it cannot be changed.
	PullSecrets []string `json:"pullSecrets,omitempty"`
	// Selector picks nodes by name or by label. With neither this nor
	// podSelector, or with an empty one, every node is picked.
	Selector *PullNodeSelector `json:"selector,omitempty"`
	// PodSelector picks the nodes on which matching pods of the job's namespace
	// run. It cannot be combined with selector.
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`
	// Parallelism is the number of nodes that may pull an image at once. Unset
	// means 1, and 0 pauses the job. It cannot be a percentage.
	Parallelism *intstr.IntOrString `json:"parallelism,omitempty"`
	// PullPolicy limits the attempts on each node.
	PullPolicy *PullPolicy `json:"pullPolicy,omitempty"`
	// CompletionPolicy says when the job ends and when it is deleted.
	CompletionPolicy PullCompletionPolicy `json:"completionPolicy"`
	// SandboxConfig is passed to the container runtime with each pull.
	SandboxConfig *SandboxConfig `json:"sandboxConfig,omitempty"`
	// ImagePullPolicy is IfNotPresent, the default, to accept an image that the
	// node already has, or Always to ask the registry in any case.
	ImagePullPolicy ImagePullPolicy `json:"imagePullPolicy,omitempty"`
}

// PullNodeSelector picks nodes either by name or by label.
//
// +structType=atomic
type PullNodeSelector struct {
	// Names lists the nodes. Those that do not exist are ignored.
	Names []string `json:"names,omitempty"`

	metav1.LabelSelector `json:",inline"`
}

// PullPolicy limits the attempts to pull an image on one node.
type PullPolicy struct {
	// TimeoutSeconds limits each attempt. Defaults to 600.
	TimeoutSeconds *int32 `json:"timeoutSeconds,omitempty"`
	// BackoffLimit is the number of further attempts after the first has
	// failed. Defaults to 3.
	BackoffLimit *int32 `json:"backoffLimit,omitempty"`
}

// PullCompletionType says whether a pull job ends.
type PullCompletionType string

// The completion types.
const (
	CompleteAlways PullCompletionType = "Always"
	CompleteNever  PullCompletionType = "Never"
)

// PullCompletionPolicy says when a pull job ends.
type PullCompletionPolicy struct {
	// Type is Always, the default, to end once every node has succeeded or
	// failed, or Never to serve new nodes too and to revisit each about daily.
	Type PullCompletionType `json:"type,omitempty"`
	// ActiveDeadlineSeconds ends the job this long after its start, and counts
	// the unfinished nodes as failed. Only for type Always.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// TTLSecondsAfterFinished deletes the job this long after its end. Only for
	// type Always.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// SandboxConfig is what a runtime learns of the pod for which it pulls.
type SandboxConfig struct {
	// Labels become the labels of the request's sandbox.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations become the annotations of the request's sandbox.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// ImagePullPolicy says whether an image that a node has is pulled again.
type ImagePullPolicy string

// The pull policies. Any other value acts as PullAlways.
const (
	PullAlways       ImagePullPolicy = "Always"
	PullIfNotPresent ImagePullPolicy = "IfNotPresent"
)

// ImagePullJobStatus counts a job's nodes.
type ImagePullJobStatus struct {
	// StartTime is when the job was first acted on.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// CompletionTime is when the job ended. The status does not change after it.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Desired is the number of nodes that the job selects.
	Desired int32 `json:"desired"`
	// Active is the number of nodes that were asked and have not finished.
	// +optional
	Active int32 `json:"active"`
	// Succeeded is the number of nodes that have the image.
	// +optional
	Succeeded int32 `json:"succeeded"`
	// Failed is the number of nodes that did not get it.
	// +optional
	Failed int32 `json:"failed"`
	// Message sums up the progress. The job's events give causes.
	Message string `json:"message,omitempty"`
	// FailedNodes names the failed nodes, in order.
	FailedNodes []string `json:"failedNodes,omitempty"`
}

// ImageListPullJobStatus counts a list's images.
type ImageListPullJobStatus struct {
	// StartTime is when the list was first acted on.
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// CompletionTime is when the job of its last image ended.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Desired is the number of images.
	Desired int32 `json:"desired"`
	// Active is the number of images that some node is pulling.
	// +optional
	Active int32 `json:"active"`
	// Completed is the number of images with which every node has finished.
	// +optional
	Completed int32 `json:"completed"`
	// Succeeded is the number of images that every node has.
	// +optional
	Succeeded int32 `json:"succeeded"`
	// FailedImageStatuses lists the images that failed somewhere, in order.
	FailedImageStatuses []FailedImageStatus `json:"failedImageStatuses,omitempty"`
}

// FailedImageStatus is one image of a list that failed.
type FailedImageStatus struct {
	// ImagePullJob names the image's job. It is empty if the job was refused.
	ImagePullJob string `json:"imagePullJob,omitempty"`
	// Name is the image.
	Name string `json:"name,omitempty"`
	// Message names a failed node and the cause.
	Message string `json:"message,omitempty"`
}
