package pub

import corev1 "k8s.io/api/core/v1"

// Labels of pods and claims.
const (
	// InstanceIDLabel ties a CloneSet's pod to its claims.
	InstanceIDLabel = "apps.kruise.io/cloneset-instance-id"
	// SpecifiedDeleteLabel, with any value, asks a pod's workload to delete it.
	SpecifiedDeleteLabel = "apps.kruise.io/specified-delete"
	// LifecycleStateLabel holds a pod's LifecycleState.
	LifecycleStateLabel = "lifecycle.apps.kruise.io/state"
)

// Annotations of pods.
const (
	// LifecycleTimestampAnnotation is when the lifecycle state last changed.
	LifecycleTimestampAnnotation = "lifecycle.apps.kruise.io/timestamp"
	// InPlaceStateAnnotation records the pod's latest in-place update.
	InPlaceStateAnnotation = "apps.kruise.io/inplace-update-state"
	// InPlaceGraceAnnotation holds the changes that wait out a grace period.
	InPlaceGraceAnnotation = "apps.kruise.io/inplace-update-grace"
	// RuntimeContainersAnnotation is a node agent's report on running containers.
	RuntimeContainersAnnotation = "apps.kruise.io/runtime-containers-meta"
	// ReplacedContainersAnnotation names the containers that an unfinished
	// in-place update expects the kubelet to replace.
	ReplacedContainersAnnotation = "refit.dev/replaced-containers"
	// RecreateAnnotation says that a rollout, not a user, set SpecifiedDeleteLabel.
	RecreateAnnotation = "refit.dev/recreate-for"
)

// Labels and annotations of workloads.
const (
	// ExcludePreparingDeleteLabel set to "true" is the v1alpha1 form of a
	// CloneSet's scaleStrategy.excludePreparingDelete.
	ExcludePreparingDeleteLabel = "apps.kruise.io/cloneset-scaling-exclude-preparing-delete"
	// BetaFieldsAnnotation carries, in an object's v1alpha1 form alone, what only
	// v1beta1 has fields for.
	BetaFieldsAnnotation = "refit.dev/v1beta1-fields"
	// DeleteProtectionLabel, Always or Cascading, guards an object from deletion.
	DeleteProtectionLabel = "policy.kruise.io/delete-protection"
	// PreDownloadParallelismAnnotation is the annotation form of imagePreDownloadParallelism.
	PreDownloadParallelismAnnotation = "apps.kruise.io/image-predownload-parallelism"
	// PreDownloadTimeoutAnnotation is the annotation form of imagePreDownloadTimeoutSeconds.
	PreDownloadTimeoutAnnotation = "apps.kruise.io/image-predownload-timeout-seconds"
	// PreDownloadMinReadyAnnotation is the annotation form of imagePreDownloadMinUpdatedReadyPods.
	PreDownloadMinReadyAnnotation = "apps.kruise.io/image-predownload-min-updated-ready-pods"
)

// Readiness gates.
const (
	// InPlaceUpdateReady is False while a pod's containers are updated in place.
	InPlaceUpdateReady corev1.PodConditionType = "InPlaceUpdateReady"
	// KruisePodReady is False while its message lists a holder.
	KruisePodReady corev1.PodConditionType = "KruisePodReady"
)
