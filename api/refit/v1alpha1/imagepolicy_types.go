package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StartupTaint is the key of the taint that a node loses once it has its images.
const StartupTaint = "refit.dev/images-not-ready"

// Duration is a length of time in hours, minutes and seconds, such as "168h" or "1h30m".
//
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?$') && self.matches('[1-9]')",message="give a positive time in h, m and s, such as 168h for a week"
type Duration string

// Value is 0 for nil.
func (d *Duration) Value() time.Duration {
	if d == nil {
		return 0
	}
	value, _ := time.ParseDuration(string(*d)) // the API server admits only what parses
	return value
}

// ImagePolicy says which images some nodes keep, and when they lose the others.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="NODES",type=integer,JSONPath=".status.nodes"
// +kubebuilder:printcolumn:name="READY",type=integer,JSONPath=".status.readyNodes"
// +kubebuilder:printcolumn:name="DRY-RUN",type=boolean,JSONPath=".spec.dryRun"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].message"
type ImagePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the policy.
	Spec ImagePolicySpec `json:"spec"`
	// Status says how far the nodes follow it.
	// +optional
	Status ImagePolicyStatus `json:"status,omitzero"`
}

// ImagePolicyList is a list of ImagePolicies.
//
// +kubebuilder:object:root=true
type ImagePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ImagePolicy `json:"items"`
}

// ImagePolicySpec is a policy. Where several select a node, the most careful setting counts.
type ImagePolicySpec struct {
	// NodeSelector picks nodes by label. Without it, every node is picked.
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	// Keep lists images, by tag or digest, that are pulled whenever they are
	// missing and that no cleanup removes.
	// +kubebuilder:validation:MaxItems=200
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=512
	// +listType=set
	Keep []string `json:"keep,omitempty"`
	// PullSecrets names Secrets for those pulls, in the namespace kruise-daemon-config.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=set
	PullSecrets []string `json:"pullSecrets,omitempty"`
	// KeepRevisions protects the images of this many of the newest revisions,
	// the present one included, of each workload that has a pod on the node.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	KeepRevisions int32 `json:"keepRevisions,omitempty"`
	// RemoveUnusedAfter removes each other image once it has been unused for this
	// long. Without it, the policy removes nothing.
	RemoveUnusedAfter *Duration `json:"removeUnusedAfter,omitempty"`
	// DryRun records what removeUnusedAfter would remove, and removes nothing.
	// Images are still pulled and protected.
	DryRun bool `json:"dryRun,omitempty"`
	// StartupDeadline is how long after its creation a node keeps the taint
	// refit.dev/images-not-ready while images are missing. Defaults to 10m.
	StartupDeadline *Duration `json:"startupDeadline,omitempty"`
}

// ImagePolicyStatus counts a policy's nodes.
type ImagePolicyStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Nodes is the number of nodes that the policy selects.
	// +optional
	Nodes int32 `json:"nodes"`
	// ReadyNodes is the number of those that have every image to keep.
	// +optional
	ReadyNodes int32 `json:"readyNodes"`
	// Conditions has the type Ready. While that is False, its message says what is awaited.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// NodeImagePolicy is what all ImagePolicies together ask the agent of the node
// of the same name to watch, and what it sees. The manager makes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="MISSING",type=string,JSONPath=".status.missing"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,JSONPath=".status.message"
type NodeImagePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to watch.
	// +optional
	Spec NodeImagePolicySpec `json:"spec"`
	// Status is the report of the node's agent.
	// +optional
	Status NodeImagePolicyStatus `json:"status,omitzero"`
}

// NodeImagePolicyList is a list of NodeImagePolicies.
//
// +kubebuilder:object:root=true
type NodeImagePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeImagePolicy `json:"items"`
}

// NodeImagePolicySpec says what an agent watches. It removes nothing by itself.
type NodeImagePolicySpec struct {
	// Keep lists the images whose absence is reported.
	Keep []string `json:"keep,omitempty"`
	// UnusedFor is the time without use after which an image is reported.
	UnusedFor *Duration `json:"unusedFor,omitempty"`
}

// NodeImagePolicyStatus is written only when it changes.
type NodeImagePolicyStatus struct {
	// ObservedGeneration is the generation of the spec that this status answers.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Missing lists the images to keep that the node lacks.
	Missing []string `json:"missing,omitempty"`
	// Unused lists the images that have been unused for that long, held or not.
	Unused []LocalImage `json:"unused,omitempty"`
	// Message says why the agent cannot tell. The lists are then empty.
	Message string `json:"message,omitempty"`
}
