package pub

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// InPlaceUpdateStrategy tunes updates that keep the pod.
type InPlaceUpdateStrategy struct {
	// GracePeriodSeconds is how long a pod stays out of its Services before
	// its containers change, so that traffic can drain. Defaults to 0.
	GracePeriodSeconds int32 `json:"gracePeriodSeconds,omitempty"`
	// ImagePreDownloadParallelism is the number of nodes that may pull a new
	// image at once ahead of the update. In v1alpha1 use the annotation
	// apps.kruise.io/image-predownload-parallelism.
	ImagePreDownloadParallelism *intstr.IntOrString `json:"imagePreDownloadParallelism,omitempty"`
	// ImagePreDownloadTimeoutSeconds limits each such pull. In v1alpha1 use the
	// annotation apps.kruise.io/image-predownload-timeout-seconds.
	ImagePreDownloadTimeoutSeconds *int32 `json:"imagePreDownloadTimeoutSeconds,omitempty"`
	// ImagePreDownloadMinUpdatedReadyPods is the number of updated pods that
	// must be ready before such pulls start. In v1alpha1 use the annotation
	// apps.kruise.io/image-predownload-min-updated-ready-pods.
	ImagePreDownloadMinUpdatedReadyPods *int32 `json:"imagePreDownloadMinUpdatedReadyPods,omitempty"`
}

// UpdatePriorityStrategy orders pods for an update by their labels. Set one of
// its two lists.
type UpdatePriorityStrategy struct {
	// OrderPriority places a pod by the first listed label key that it has, and
	// within a key by the number that ends the value, highest first. Pods with
	// none of the keys go before all others.
	OrderPriority []UpdatePriorityOrderTerm `json:"orderPriority,omitempty"`
	// WeightPriority updates first the pods whose matching terms have the
	// largest sum of weights.
	WeightPriority []UpdatePriorityWeightTerm `json:"weightPriority,omitempty"`
}

// UpdatePriorityOrderTerm orders pods by one label.
type UpdatePriorityOrderTerm struct {
	// OrderedKey is the label whose value ends in the number to sort by:
	// "rack-10" goes before "rack-9". A value with no such number counts as 0.
	OrderedKey string `json:"orderedKey"`
}

// UpdatePriorityWeightTerm gives a weight to the pods that a selector matches.
type UpdatePriorityWeightTerm struct {
	// Weight, from 0 to 100, is added for each matching pod.
	Weight int32 `json:"weight"`
	// MatchSelector picks the pods by label. It must not be empty.
	MatchSelector metav1.LabelSelector `json:"matchSelector"`
}

// UpdateScatterTerm names a label whose pods are spread evenly over a rollout.
type UpdateScatterTerm struct {
	// Key is the label's key.
	Key string `json:"key"`
	// Value is the label's value.
	Value string `json:"value"`
}

// UpdateStrategyType says who starts a pod's update.
type UpdateStrategyType string

// The update strategies.
const (
	RollingUpdate UpdateStrategyType = "RollingUpdate"
	OnDelete      UpdateStrategyType = "OnDelete"
)

// PodUpdatePolicy says whether an updated pod is kept or replaced.
type PodUpdatePolicy string

// The pod update policies.
const (
	Recreate          PodUpdatePolicy = "ReCreate"
	InPlaceIfPossible PodUpdatePolicy = "InPlaceIfPossible"
	InPlaceOnly       PodUpdatePolicy = "InPlaceOnly"
)
