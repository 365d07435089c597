package pub

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WorkloadConditionType names a condition of a workload.
type WorkloadConditionType string

// WorkloadWaiting is present while a workload waits for something, and says what.
const WorkloadWaiting WorkloadConditionType = "Waiting"

// The conditions that kstatus reads. At most one is present, and none once a
// rollout is complete or has gone as far as its strategy lets it.
const (
	// WorkloadReconciling is present while a rollout is under way.
	WorkloadReconciling WorkloadConditionType = "Reconciling"
	// WorkloadStalled is present while it cannot end, or is past its deadline.
	WorkloadStalled WorkloadConditionType = "Stalled"
)

// WorkloadCondition is one aspect of a workload's state.
type WorkloadCondition struct {
	// Type names the aspect, such as Waiting.
	Type WorkloadConditionType `json:"type"`
	// Status is True, False or Unknown.
	Status corev1.ConditionStatus `json:"status"`
	// LastUpdateTime is when the reason last changed or, for Progressing, when
	// the rollout last advanced.
	// +optional
	LastUpdateTime metav1.Time `json:"lastUpdateTime,omitzero"`
	// LastTransitionTime is when the status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// Reason is the cause in one word, for programs.
	Reason string `json:"reason,omitempty"`
	// Message is the cause in full, for people.
	Message string `json:"message,omitempty"`
}
