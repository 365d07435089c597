package pub

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ScheduledAtAnnotation holds, on a cron's job, the time for which it runs.
const ScheduledAtAnnotation = "apps.kruise.io/scheduled-at"

// CronPolicy says when an AdvancedCronJob runs and what it keeps.
type CronPolicy struct {
	// Schedule is in the grammar of the built-in CronJob, such as "30 2 * * *",
	// "@daily" or "@every 90m".
	// +kubebuilder:validation:MinLength=0
	Schedule string `json:"schedule"`
	// TimeZone is the IANA name of the zone in which the schedule is read, such
	// as Europe/Berlin. Unset means the manager's zone.
	TimeZone *string `json:"timeZone,omitempty"`
	// StartingDeadlineSeconds drops a run that could not start within this time.
	// Unset lets the latest missed run start however late.
	StartingDeadlineSeconds *int64 `json:"startingDeadlineSeconds,omitempty"`
	// ConcurrencyPolicy says what a due run does while an earlier job is active:
	// Allow starts beside it, Forbid waits for it, and Replace deletes it. The
	// default is Allow, or Replace with an image template.
	ConcurrencyPolicy CronConcurrency `json:"concurrencyPolicy,omitempty"`
	// Paused starts no further jobs. Active ones run on.
	Paused *bool `json:"paused,omitempty"`
	// SuccessfulJobsHistoryLimit is how many succeeded jobs are kept. Defaults to 3.
	SuccessfulJobsHistoryLimit *int32 `json:"successfulJobsHistoryLimit,omitempty"`
	// FailedJobsHistoryLimit is how many failed jobs are kept. Defaults to 1.
	FailedJobsHistoryLimit *int32 `json:"failedJobsHistoryLimit,omitempty"`
}

// CronConcurrency says whether a cron's jobs may overlap.
//
// +kubebuilder:validation:Enum=Allow;Forbid;Replace
type CronConcurrency string

// The concurrency policies.
const (
	CronAllow   CronConcurrency = "Allow"
	CronForbid  CronConcurrency = "Forbid"
	CronReplace CronConcurrency = "Replace"
)

// CronPodJobTemplates are the templates that every version has.
type CronPodJobTemplates struct {
	// JobTemplate makes a batch/v1 Job for each run (see "kubectl explain
	// cronjob.spec.jobTemplate"). It cannot be changed.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	JobTemplate *BatchJobTemplate `json:"jobTemplate,omitempty"`
	// BroadcastJobTemplate makes a BroadcastJob for each run. It cannot be changed.
	BroadcastJobTemplate *BroadcastJobTemplate `json:"broadcastJobTemplate,omitempty"`
}

// CronJobMetadata is what a cron puts on each of its jobs.
type CronJobMetadata struct {
	// Labels become the job's labels.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations become the job's annotations.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// BroadcastJobTemplate describes the BroadcastJobs of a cron.
type BroadcastJobTemplate struct {
	// Metadata holds the jobs' labels and annotations.
	// +optional
	Metadata CronJobMetadata `json:"metadata,omitzero"`
	// Spec is the spec of each job.
	// +optional
	Spec BroadcastJobSpec `json:"spec,omitzero"`
}

// ImageListPullJobTemplate describes the ImageListPullJobs of a cron.
type ImageListPullJobTemplate struct {
	// Metadata holds the jobs' labels and annotations.
	// +optional
	Metadata CronJobMetadata `json:"metadata,omitzero"`
	// Spec is the spec of each job. It must complete, within a day at most, and
	// may not have a TTL.
	// +optional
	Spec ImageListPullJobSpec `json:"spec,omitzero"`
}

// AdvancedCronJobStatus says what a cron has run and will run.
type AdvancedCronJobStatus struct {
	// Type is the kind of the jobs: Job, BroadcastJob or ImageListPullJob.
	Type string `json:"type,omitempty"`
	// Active refers to the jobs that have not ended.
	Active []corev1.ObjectReference `json:"active,omitempty"`
	// LastScheduleTime is the latest time for which a job was started. It never
	// moves back, so no time runs twice.
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// NextScheduleTime is the next time that falls due. It is absent while the
	// cron is paused.
	NextScheduleTime *metav1.Time `json:"nextScheduleTime,omitempty"`
	// Conditions has Waiting while something other than the schedule holds the
	// cron up.
	Conditions []JobCondition `json:"conditions,omitempty"`
}
