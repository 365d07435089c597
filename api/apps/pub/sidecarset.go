package pub

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Labels and annotations of SidecarSets and their revisions.
const (
	// SidecarSetHashAnnotation on a set is the hash of its containers. On a pod it
	// holds an entry for each injected set.
	SidecarSetHashAnnotation = "kruise.io/sidecarset-hash"
	// SidecarSetHashWithoutImageAnnotation is the same with the images left out.
	SidecarSetHashWithoutImageAnnotation = "kruise.io/sidecarset-hash-without-image"
	// SidecarSetCanaryAnnotation set to "true" makes a set displace its base.
	SidecarSetCanaryAnnotation = "apps.kruise.io/sidecarset-canary"
	// SidecarSetBaseAnnotation names a canary's base.
	SidecarSetBaseAnnotation = "apps.kruise.io/sidecarset-base"
	// SidecarSetNamespaceAnnotation remembers, in a set's v1beta1 form alone, that
	// its namespaceSelector was written as v1alpha1's spec.namespace.
	SidecarSetNamespaceAnnotation = "refit.dev/v1alpha1-namespace"
	// SidecarSetCustomVersionLabel is the label form of spec.customVersion.
	SidecarSetCustomVersionLabel = "apps.kruise.io/sidecarset-custom-version"
	// SidecarSetNameLabel names the set of a revision.
	SidecarSetNameLabel = "kruise.io/sidecarset-name"
)

// SidecarSetCommonSpec is what the specs of both versions share.
type SidecarSetCommonSpec struct {
	// Selector picks, by label, the new pods that get the sidecars. It is
	// required and must not be empty.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// NamespaceSelector confines the set to the namespaces with these labels.
	// Absent, the set applies to all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	SidecarSetContent `json:",inline"`

	// UpdateStrategy controls how running pods get changed images.
	// +optional
	UpdateStrategy SidecarSetUpdateStrategy `json:"updateStrategy,omitzero"`
	// InjectionStrategy controls what new pods get.
	// +optional
	InjectionStrategy SidecarSetInjectionStrategy `json:"injectionStrategy,omitzero"`
	// RevisionHistoryLimit is the number of revisions kept. The latest, the pinned
	// one and those in use count, but are never deleted. Defaults to 10.
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
}

// SidecarSetContent is what a set gives to a pod, and what a revision records.
type SidecarSetContent struct {
	// InitContainers are added to a pod's own, sorted by name. They are never
	// updated in a running pod.
	InitContainers []SidecarContainer `json:"initContainers,omitempty"`
	// Containers are added to a pod's own. An update may remove names from this
	// list, but not add any.
	Containers []SidecarContainer `json:"containers,omitempty"`
	// Volumes lists the volumes that the sidecars mount (see "kubectl explain
	// pod.spec.volumes"). A pod's own volume of the same name wins.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Volumes *SidecarVolumes `json:"volumes,omitempty"`
	// ImagePullSecrets are added to a pod's own. They must exist in its namespace.
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	// PatchPodMetadata sets annotations at injection and with each update of a
	// pod. The whitelist in ConfigMap kruise-configuration must allow their keys.
	PatchPodMetadata []SidecarPodPatch `json:"patchPodMetadata,omitempty"`
}

// SidecarPatchPolicy says what becomes of an annotation that a pod already has.
type SidecarPatchPolicy string

// The patch policies.
const (
	PatchRetain    SidecarPatchPolicy = "Retain"
	PatchOverwrite SidecarPatchPolicy = "Overwrite"
	PatchMergeJSON SidecarPatchPolicy = "MergePatchJson"
)

// SidecarPodPatch sets annotations of a pod.
type SidecarPodPatch struct {
	// Annotations are the keys and values to set.
	Annotations map[string]string `json:"annotations,omitempty"`
	// PatchPolicy applies where the pod has the key: Retain (the default) keeps
	// its value, Overwrite replaces it, and MergePatchJson merges into it.
	PatchPolicy SidecarPatchPolicy `json:"patchPolicy,omitempty"`
}

// SidecarSetUpdateType says whether running pods are updated.
type SidecarSetUpdateType string

// The update types.
const (
	SidecarRollingUpdate SidecarSetUpdateType = "RollingUpdate"
	SidecarNotUpdate     SidecarSetUpdateType = "NotUpdate"
)

// SidecarSetUpdateStrategy controls how running pods get changed images.
type SidecarSetUpdateStrategy struct {
	// Type is RollingUpdate (the default) or NotUpdate, which leaves running pods
	// alone. A set with a native sidecar must state NotUpdate.
	Type SidecarSetUpdateType `json:"type,omitempty"`
	// Paused stops all writes to running pods. Injection goes on.
	Paused bool `json:"paused,omitempty"`
	// Selector confines updates to the pods with these labels. It cannot be
	// combined with a partition.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Partition is the number or percentage of pods that stay as they are.
	// Defaults to 0.
	Partition *intstr.IntOrString `json:"partition,omitempty"`
	// MaxUnavailable is the number or percentage of updated pods that may be
	// unready at once. Defaults to 1.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// PriorityStrategy orders the pods by their labels.
	PriorityStrategy *UpdatePriorityStrategy `json:"priorityStrategy,omitempty"`
	// ScatterStrategy spreads the pods with each listed label evenly over the
	// rollout. The value "*" stands for every value of its key.
	ScatterStrategy []UpdateScatterTerm `json:"scatterStrategy,omitempty"`
}

// SidecarSetInjectionStrategy controls what new pods get.
type SidecarSetInjectionStrategy struct {
	// Paused stops injection. Pods that have the sidecars are still updated.
	Paused bool `json:"paused,omitempty"`
	// Revision gives new pods an earlier revision instead of the present spec.
	Revision *SidecarSetPin `json:"revision,omitempty"`
}

// SidecarPinPolicy says which new pods get a pinned revision.
type SidecarPinPolicy string

// The pin policies.
const (
	PinAlways  SidecarPinPolicy = "Always"
	PinPartial SidecarPinPolicy = "Partial"
)

// SidecarSetPin names a revision of the set.
type SidecarSetPin struct {
	// CustomVersion picks the newest revision that was made under this version.
	CustomVersion *string `json:"customVersion,omitempty"`
	// RevisionName is the name of a ControllerRevision. It wins over customVersion.
	RevisionName *string `json:"revisionName,omitempty"`
	// Policy is Always, or Partial: then only the share of new pods that
	// updateStrategy holds back gets the revision.
	// +kubebuilder:validation:Enum=Always;Partial
	// +kubebuilder:default=Always
	Policy SidecarPinPolicy `json:"policy,omitempty"`
}

// SidecarSetStatus is what the controller last saw.
type SidecarSetStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// MatchedPods is the number of active, selected pods that have the sidecars.
	MatchedPods int32 `json:"matchedPods"`
	// UpdatedPods is the number of those that have the present containers.
	UpdatedPods int32 `json:"updatedPods"`
	// ReadyPods is the number of matched pods that are ready, with no update of
	// these sidecars under way.
	ReadyPods int32 `json:"readyPods"`
	// UpdatedReadyPods is the number of pods that are both updated and ready.
	UpdatedReadyPods int32 `json:"updatedReadyPods,omitempty"`
	// NotUpgradablePods is the number of pods that the rollout leaves behind,
	// because more than images changed since they were created.
	NotUpgradablePods int32 `json:"notUpgradablePods,omitempty"`
	// LatestRevision names the ControllerRevision of the present spec.
	LatestRevision string `json:"latestRevision,omitempty"`
	// CollisionCount rises when a revision's name is taken by other data.
	CollisionCount *int32 `json:"collisionCount,omitempty"`
	// Conditions say what the set waits for (Waiting), and whether a rollout is
	// under way (Reconciling) or cannot end (Stalled).
	// +listType=map
	// +listMapKey=type
	Conditions []WorkloadCondition `json:"conditions,omitempty"`
}
