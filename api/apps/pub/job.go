package pub

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// JobConditionType names a condition of a BroadcastJob, an AdvancedCronJob or
// an EphemeralJob.
type JobConditionType string

// JobWaiting is present while a job is held up, and says by what.
const JobWaiting JobConditionType = "Waiting"

// JobCondition is one aspect of a job's state.
type JobCondition struct {
	// Type names the aspect, such as Waiting.
	Type JobConditionType `json:"type"`
	// Status is True, False or Unknown.
	Status corev1.ConditionStatus `json:"status"`
	// LastProbeTime is when the reason last changed.
	// +optional
	LastProbeTime metav1.Time `json:"lastProbeTime,omitzero"`
	// LastTransitionTime is when the status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// Reason is the cause in one word, for programs.
	Reason string `json:"reason,omitempty"`
	// Message is the cause in full, for people.
	Message string `json:"message,omitempty"`
}

// BatchJobTemplate is a batch/v1 JobTemplateSpec kept as JSON, for the same
// reasons as PodTemplate.
//
// +kubebuilder:validation:Type=""
type BatchJobTemplate struct {
	JSON []byte `json:"-"`
}

// MarshalJSON returns the template as it was written.
func (t BatchJobTemplate) MarshalJSON() ([]byte, error) { return orNull(t.JSON), nil }

// UnmarshalJSON keeps the template without decoding it.
func (t *BatchJobTemplate) UnmarshalJSON(data []byte) error {
	t.JSON = unlessNull(data)
	return nil
}

// EphemeralContainers is a list of core/v1 EphemeralContainers kept as JSON,
// for the same reasons as PodTemplate.
//
// +kubebuilder:validation:Type=""
type EphemeralContainers struct {
	JSON []byte `json:"-"`
}

// MarshalJSON returns the list as it was written.
func (c EphemeralContainers) MarshalJSON() ([]byte, error) { return orNull(c.JSON), nil }

// UnmarshalJSON keeps the list without decoding it.
func (c *EphemeralContainers) UnmarshalJSON(data []byte) error {
	c.JSON = unlessNull(data)
	return nil
}
