package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
)

// CloneSet runs interchangeable pods from one template. It can update them in
// place, so that they keep their names, nodes, addresses and volumes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=clone
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.labelSelector
// +kubebuilder:printcolumn:name="DESIRED",type=integer,JSONPath=".spec.replicas"
// +kubebuilder:printcolumn:name="UPDATED",type=integer,JSONPath=".status.updatedReplicas"
// +kubebuilder:printcolumn:name="UPDATED_READY",type=integer,JSONPath=".status.updatedReadyReplicas"
// +kubebuilder:printcolumn:name="UPDATED_AVAILABLE",type=integer,JSONPath=".status.updatedAvailableReplicas"
// +kubebuilder:printcolumn:name="READY",type=integer,JSONPath=".status.readyReplicas"
// +kubebuilder:printcolumn:name="TOTAL",type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="CONTAINERS",type=string,priority=1,JSONPath=".spec.template.spec.containers[*].name"
// +kubebuilder:printcolumn:name="IMAGES",type=string,priority=1,JSONPath=".spec.template.spec.containers[*].image"
// +kubebuilder:printcolumn:name="SELECTOR",type=string,priority=1,JSONPath=".status.labelSelector"
// +kubebuilder:printcolumn:name="WAITING",type=string,priority=1,JSONPath=".status.conditions[?(@.type==\"Waiting\")].reason"
type CloneSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which pods should run and how to change them.
	// +optional
	Spec CloneSetSpec `json:"spec,omitzero"`
	// Status says which pods run and what the set waits for.
	// +optional
	// +kubebuilder:default={observedGeneration:-1, replicas: 0, readyReplicas: 0, availableReplicas: 0, updatedReplicas: 0, updatedReadyReplicas: 0}
	Status pub.CloneSetStatus `json:"status,omitzero"`
}

// CloneSetList is a list of CloneSets.
//
// +kubebuilder:object:root=true
type CloneSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []CloneSet `json:"items"`
}

// CloneSetSpec is the wanted state of a CloneSet.
type CloneSetSpec struct {
	// Replicas is the number of pods to run. Defaults to 1.
	Replicas *int32 `json:"replicas,omitempty"`
	// Selector must match the template's labels, and cannot change. A pod that
	// stops matching it is released and replaced; ownerless pods are not adopted.
	Selector *metav1.LabelSelector `json:"selector"`
	// Template describes the pods, as in a Deployment (see "kubectl explain
	// podtemplate.template"). Changing it starts a rollout. Container images,
	// labels, annotations and, with gate InPlaceWorkloadVerticalScaling, cpu and
	// memory can change in place.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Template pub.PodTemplate `json:"template"`
	// VolumeClaimTemplates lists PersistentVolumeClaims of which each pod gets
	// its own copy, as a volume of the same name. A pod's claims are deleted
	// when the set deletes the pod. Editing the list changes no existing pod.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	VolumeClaimTemplates *pub.ClaimTemplates `json:"volumeClaimTemplates,omitempty"`
	// ScaleStrategy controls how pods are added and removed.
	// +optional
	ScaleStrategy CloneSetScaleStrategy `json:"scaleStrategy,omitzero"`
	// UpdateStrategy controls how pods move to a changed template.
	// +optional
	UpdateStrategy CloneSetUpdateStrategy `json:"updateStrategy,omitzero"`
	// RevisionHistoryLimit is the number of unused revisions kept for rollback.
	// Defaults to 10.
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
	// MinReadySeconds is how long a pod must have been ready to count as
	// available. Defaults to 0.
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
	// ProgressDeadlineSeconds is how long a rollout may go without progress
	// before the Progressing condition turns False. That stops nothing and rolls
	// nothing back. It must exceed minReadySeconds. Unset means no deadline.
	ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds,omitempty"`
	// Lifecycle lets another controller act before a pod enters service, is
	// updated in place or is deleted.
	Lifecycle *pub.Lifecycle `json:"lifecycle,omitempty"`
}

// CloneSetScaleStrategy controls how pods are added and removed.
type CloneSetScaleStrategy struct {
	// PodsToDelete names pods to delete, within maxUnavailable and the preDelete
	// hook. They are replaced unless replicas falls too. The controller removes
	// each name once its pod is gone.
	PodsToDelete []string `json:"podsToDelete,omitempty"`
	// MaxUnavailable paces creation: no pod is added while this many are
	// unavailable. A percentage is of replicas, rounded up. Unset means no limit.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// DisablePVCReuse deletes the claims of a pod that someone else deletes or
	// evicts. By default they are kept, and the next pod takes them over with
	// the old pod's name.
	DisablePVCReuse bool `json:"disablePVCReuse,omitempty"`
}

// CloneSetUpdateStrategyType says how a pod moves to a changed template.
type CloneSetUpdateStrategyType string

// The ways to update.
const (
	Recreate          CloneSetUpdateStrategyType = "ReCreate"
	InPlaceIfPossible CloneSetUpdateStrategyType = "InPlaceIfPossible"
	InPlaceOnly       CloneSetUpdateStrategyType = "InPlaceOnly"
	OnDelete          CloneSetUpdateStrategyType = "OnDelete"
)

// CloneSetUpdateStrategy controls how pods move to a changed template.
type CloneSetUpdateStrategy struct {
	// Type is ReCreate (replace each pod; the default), InPlaceIfPossible (keep
	// the pod when the change allows it, else replace it), InPlaceOnly (never
	// replace it) or OnDelete (update only the pods that someone deletes).
	Type CloneSetUpdateStrategyType `json:"type,omitempty"`
	// Partition is the number of pods that stay at an old revision. A
	// percentage is of replicas, rounded up, but below 100% it leaves at least
	// one of two or more pods to update. Defaults to 0.
	Partition *intstr.IntOrString `json:"partition,omitempty"`
	// MaxUnavailable is how far the available pods may fall below replicas
	// through updates and requested deletions. A percentage is of replicas,
	// rounded up without surge and down with it. Defaults to 20%.
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxSurge is the number of pods that may run beyond replicas during an
	// update or a requested deletion. A percentage is of replicas, rounded up.
	// It cannot be used with InPlaceOnly. Defaults to 0.
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// Paused starts no further updates. Scaling, requested deletions and
	// updates already begun go on.
	Paused bool `json:"paused,omitempty"`
	// PriorityStrategy orders the pods to update by their labels.
	PriorityStrategy *pub.UpdatePriorityStrategy `json:"priorityStrategy,omitempty"`
	// ScatterStrategy spreads the pods that carry each listed label evenly over
	// the rollout, so that they are not down together. It applies after
	// priorityStrategy.
	ScatterStrategy []pub.UpdateScatterTerm `json:"scatterStrategy,omitempty"`
	// InPlaceUpdateStrategy tunes updates that keep the pod.
	InPlaceUpdateStrategy *pub.InPlaceUpdateStrategy `json:"inPlaceUpdateStrategy,omitempty"`
}
