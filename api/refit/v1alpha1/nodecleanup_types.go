package v1alpha1

import (
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Labels of a NodeCleanup.
const (
	// NodeLabel holds NodeLabelValue of the node. Its agent watches by it.
	NodeLabel = "refit.dev/node"
	// JobLabel names the ImageJob, if there is one.
	JobLabel = "refit.dev/job"
	// OriginLabel says who asked. A node's latest records are kept for each origin.
	OriginLabel = "refit.dev/origin"
)

// Values of OriginLabel.
const (
	FromImageList = "imagelist"
	FromSchedule  = "schedule"
	FromPolicy    = "policy"
	FromPrune     = "prune"
	FromQuery     = "query"
)

// EveryImage, in a request, stands for all images that nothing holds.
const EveryImage = "*"

// MaxReportLimit is the most images that a record can list.
const MaxReportLimit = 5000

// NodeLabelValue is a node's name, or a hash of one that is too long for a label.
func NodeLabelValue(node string) string {
	if len(node) <= 63 {
		return node
	}
	return fmt.Sprintf("%x", sha256.Sum224([]byte(node)))
}

// NewNodeCleanup returns a request, still without a name, that goes when its node does.
func NewNodeCleanup(node *corev1.Node, origin string, spec NodeCleanupSpec) *NodeCleanup {
	spec.NodeName = node.Name
	return &NodeCleanup{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Labels:          map[string]string{NodeLabel: NodeLabelValue(node.Name), OriginLabel: origin},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}},
	}}
}

// NodeCleanup is one run of image cleanup on one node: the request, and then its record.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="NODE",type=string,JSONPath=".spec.nodeName"
// +kubebuilder:printcolumn:name="PHASE",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="DRY-RUN",type=boolean,JSONPath=".spec.dryRun"
// +kubebuilder:printcolumn:name="REMOVED",type=integer,JSONPath=".status.removed"
// +kubebuilder:printcolumn:name="KEPT",type=integer,JSONPath=".status.kept"
// +kubebuilder:printcolumn:name="FREED",type=integer,JSONPath=".status.freedBytes"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="MESSAGE",type=string,JSONPath=".status.message"
type NodeCleanup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the request. It cannot be changed.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec cannot be changed; create another NodeCleanup"
	Spec NodeCleanupSpec `json:"spec"`
	// Status is the progress, and then the record.
	// +optional
	// +kubebuilder:default={phase: Pending, message: "waiting for the node's agent"}
	Status NodeCleanupStatus `json:"status,omitzero"`
}

// NodeCleanupList is a list of NodeCleanups.
//
// +kubebuilder:object:root=true
type NodeCleanupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeCleanup `json:"items"`
}

// NodeCleanupSpec asks for the removal of images. No request overrules what holds an image.
type NodeCleanupSpec struct {
	// NodeName is the node. The label refit.dev/node must name it too.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	NodeName string `json:"nodeName"`
	// Images holds entries as in an ImageList. Without any, the run only reports what the node has.
	Images []string `json:"images,omitempty"`
	// UnusedFor spares the images that the agent has not seen unused for this long.
	UnusedFor *Duration `json:"unusedFor,omitempty"`
	// Scan removes only those of the images that the configured scanner condemns.
	Scan bool `json:"scan,omitempty"`
	// DryRun reports what would be removed, and removes nothing.
	DryRun bool `json:"dryRun,omitempty"`
	// ReportLimit is the most images that the status lists one by one. Defaults to 250.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=5000
	ReportLimit int32 `json:"reportLimit,omitempty"`
}

// CleanupPhase is how far a NodeCleanup has come.
type CleanupPhase string

// The phases. The agent moves a run to Preparing, and the manager answers with
// Running, so that what holds images is never older than the agent's turn.
const (
	CleanupPending   CleanupPhase = "Pending"
	CleanupPreparing CleanupPhase = "Preparing"
	CleanupRunning   CleanupPhase = "Running"
	CleanupScanning  CleanupPhase = "Scanning"
	CleanupSucceeded CleanupPhase = "Succeeded"
	CleanupFailed    CleanupPhase = "Failed"
	CleanupSkipped   CleanupPhase = "Skipped"
)

// Finished reports whether the phase is final.
func (p CleanupPhase) Finished() bool {
	return p == CleanupSucceeded || p == CleanupFailed || p == CleanupSkipped
}

// NodeCleanupStatus is written by the manager and the node's agent in turn.
type NodeCleanupStatus struct {
	// Phase is Pending, Preparing, Running or Scanning, and then Succeeded, Failed or Skipped.
	Phase CleanupPhase `json:"phase,omitempty"`
	// Message says what the run waits for, or why it failed or was skipped.
	Message string `json:"message,omitempty"`
	// CompletionTime is when the run ended.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Briefing is what the manager tells the agent while the run is Running.
	Briefing *Briefing `json:"briefing,omitempty"`
	// Scan reports on the scanner's part.
	Scan *ScanStatus `json:"scan,omitempty"`

	CleanupReport `json:",inline"`
}

// Briefing is what only the manager knows of a node's images.
type Briefing struct {
	// Excluded holds the patterns of all exclusion lists.
	Excluded []string `json:"excluded,omitempty"`
	// Holds are the images that pull jobs and ImagePolicies want on the node.
	Holds []Hold `json:"holds,omitempty"`
	// RuntimeAddress is the runtime's socket on a Linux host, if one is configured.
	RuntimeAddress string `json:"runtimeAddress,omitempty"`
	// WindowsRuntimeAddress is the runtime's pipe on Windows, if one is configured.
	WindowsRuntimeAddress string `json:"windowsRuntimeAddress,omitempty"`
}

// Hold keeps one image from being removed.
type Hold struct {
	// Image is a reference as a pod would give it.
	Image string `json:"image"`
	// Reason is the kind of hold.
	Reason KeepReason `json:"reason"`
	// Holder names the object that wants the image.
	Holder string `json:"holder,omitempty"`
}

// ScanStatus is written by the manager.
type ScanStatus struct {
	// Pod names the scanner's pod, in the manager's namespace.
	Pod string `json:"pod,omitempty"`
	// Offered is the number of images that the scanner was shown.
	Offered int32 `json:"offered,omitempty"`
	// Deadline is when the manager stops waiting for the scanner.
	Deadline *metav1.Time `json:"deadline,omitempty"`
	// AnswerTime is when the manager accepted the scanner's answer.
	AnswerTime *metav1.Time `json:"answerTime,omitempty"`
	// Condemned holds the IDs in that answer, until the run ends.
	Condemned []string `json:"condemned,omitempty"`
	// Note is the scanner's termination message.
	Note string `json:"note,omitempty"`
}

// CleanupReport is the agent's account of a run. Its totals cover all images, listed or not.
type CleanupReport struct {
	// Removed is the number of images that were removed, or in a dry run would be.
	// +optional
	Removed int32 `json:"removed"`
	// FreedBytes is the sum of their sizes, as the runtime gives them. A layer
	// that other images share is counted though it stays.
	// +optional
	FreedBytes int64 `json:"freedBytes"`
	// Kept is the number of images that stay.
	// +optional
	Kept int32 `json:"kept"`
	// KeptBy divides that number by reason.
	KeptBy map[KeepReason]int32 `json:"keptBy,omitempty"`
	// Images lists the removed images, then the requested ones that were kept, then
	// the rest. While the phase is Scanning, it lists what the scanner is offered.
	Images []ImageOutcome `json:"images,omitempty"`
	// Omitted is the number of images that the list has no room for.
	Omitted int32 `json:"omitted,omitempty"`
	// NotOnNode lists the first 100 requested entries that matched no image.
	NotOnNode []string `json:"notOnNode,omitempty"`
}

// LocalImage is an image as a runtime lists it.
type LocalImage struct {
	// ID is the runtime's ID of the image.
	ID string `json:"id"`
	// Names are its tags.
	Names []string `json:"names,omitempty"`
	// Digests are its references by digest.
	Digests []string `json:"digests,omitempty"`
	// SizeBytes is its size.
	SizeBytes int64 `json:"sizeBytes,omitempty"`
}

// ImageOutcome is what became of one image.
type ImageOutcome struct {
	LocalImage `json:",inline"`

	// Removed is true if the image was removed, or in a dry run would be.
	Removed bool `json:"removed,omitempty"`
	// Reason says why it was kept.
	Reason KeepReason `json:"reason,omitempty"`
	// Detail names what holds it, or quotes the runtime's error.
	Detail string `json:"detail,omitempty"`
}

// KeepReason says why an image stays.
type KeepReason string

// The reasons that hold an image against any request.
const (
	KeptInUse      KeepReason = "InUse"
	KeptSandbox    KeepReason = "SandboxImage"
	KeptPinned     KeepReason = "Pinned"
	KeptExcluded   KeepReason = "Excluded"
	KeptForPod     KeepReason = "NamedByPod"
	KeptForPull    KeepReason = "WantedByPull"
	KeptByPolicy   KeepReason = "KeptByPolicy"
	KeptAsRevision KeepReason = "RecentRevision"
)

// The reasons for which an image that nothing holds stays.
const (
	KeptNotRequested KeepReason = "NotRequested"
	KeptNotCondemned KeepReason = "NotCondemned"
	KeptRecentlyUsed KeepReason = "RecentlyUsed"
	KeptRefused      KeepReason = "RemovalFailed"
	KeptNotReached   KeepReason = "NotReached"
)
