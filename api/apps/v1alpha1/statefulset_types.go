package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

// StatefulSet runs pods that each have a fixed name and volumes of their own.
// Beyond the built-in kind it updates pods in place, in parallel or by priority.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=sts;asts
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.labelSelector
// +kubebuilder:printcolumn:name="DESIRED",type=integer,JSONPath=".spec.replicas"
// +kubebuilder:printcolumn:name="CURRENT",type=integer,JSONPath=".status.replicas"
// +kubebuilder:printcolumn:name="UPDATED",type=integer,JSONPath=".status.updatedReplicas"
// +kubebuilder:printcolumn:name="READY",type=integer,JSONPath=".status.readyReplicas"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="CONTAINERS",type=string,priority=1,JSONPath=".spec.template.spec.containers[*].name"
// +kubebuilder:printcolumn:name="IMAGES",type=string,priority=1,JSONPath=".spec.template.spec.containers[*].image"
// +kubebuilder:printcolumn:name="WAITING",type=string,priority=1,JSONPath=".status.conditions[?(@.type==\"Waiting\")].reason"
type StatefulSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which pods should run and how to change them.
	// +optional
	Spec StatefulSetSpec `json:"spec,omitzero"`
	// Status says which pods run and what the set waits for.
	// +optional
	// +kubebuilder:default={observedGeneration:-1, replicas: 0, readyReplicas: 0, availableReplicas: 0, currentReplicas: 0, updatedReplicas: 0}
	Status pub.StatefulSetStatus `json:"status,omitzero"`
}

// StatefulSetList is a list of StatefulSets.
//
// +kubebuilder:object:root=true
type StatefulSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []StatefulSet `json:"items"`
}

// StatefulSetSpec is the wanted state of a StatefulSet.
type StatefulSetSpec struct {
	// Replicas is the number of pods to run. Defaults to 1.
	Replicas *int32 `json:"replicas,omitempty"`
	// Selector must match the template's labels, and cannot change. Ownerless
	// pods that match it and are named <set>-<ordinal> are adopted.
	Selector *metav1.LabelSelector `json:"selector"`
	// Template describes the pods (see "kubectl explain podtemplate.template").
	// Changing it starts a rollout.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Template pub.PodTemplate `json:"template"`
	// VolumeClaimTemplates lists PersistentVolumeClaims of which each ordinal gets
	// a copy, named <template>-<set>-<ordinal>, that outlives its pods.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	VolumeClaimTemplates *pub.ClaimTemplates `json:"volumeClaimTemplates,omitempty"`
	// ServiceName is the headless Service under which pods get their DNS names.
	// It cannot change.
	ServiceName string `json:"serviceName,omitempty"`
	// PodManagementPolicy is OrderedReady (the default: one pod at a time, each
	// available before the next) or Parallel. It cannot change.
	PodManagementPolicy appsv1.PodManagementPolicyType `json:"podManagementPolicy,omitempty"`
	// UpdateStrategy controls how pods move to a changed template.
	// +optional
	UpdateStrategy pub.StatefulSetUpdateStrategy `json:"updateStrategy,omitzero"`
	// RevisionHistoryLimit is the number of unused revisions kept for rollback.
	// Defaults to 10.
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
}
