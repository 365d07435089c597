package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

// AdvancedCronJob creates jobs on a schedule.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=acj
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Schedule",type=string,JSONPath=".spec.schedule"
// +kubebuilder:printcolumn:name="Type",type=string,JSONPath=".status.type"
// +kubebuilder:printcolumn:name="LastScheduleTime",type=date,JSONPath=".status.lastScheduleTime"
// +kubebuilder:printcolumn:name="AGE",type=date,JSONPath=".metadata.creationTimestamp"
type AdvancedCronJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says what to run and when.
	// +optional
	Spec AdvancedCronJobSpec `json:"spec"`
	// Status says what has run and what is active.
	// +optional
	Status pub.AdvancedCronJobStatus `json:"status,omitzero"`
}

// AdvancedCronJobSpec is a schedule and the job that it starts.
type AdvancedCronJobSpec struct {
	pub.CronPolicy `json:",inline"`

	// Template describes the jobs. It has exactly one key, which cannot be
	// exchanged for another.
	Template CronJobTemplate `json:"template"`
}

// CronJobTemplate is a choice of one kind of job.
type CronJobTemplate struct {
	pub.CronPodJobTemplates `json:",inline"`
}

// AdvancedCronJobList is a list of AdvancedCronJobs.
//
// +kubebuilder:object:root=true
type AdvancedCronJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AdvancedCronJob `json:"items"`
}
