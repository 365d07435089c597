package cloneset

import (
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

// setProgressing keeps the Progressing condition, and returns when its deadline
// falls, if one is running.
func setProgressing(set *v1beta1.CloneSet, stored, status *pub.CloneSetStatus, now time.Time) time.Time {
	seconds := set.Spec.ProgressDeadlineSeconds
	if seconds == nil || *seconds == math.MaxInt32 {
		status.Conditions = workload.Conditions(status.Conditions).Without(pub.CloneSetProgressing)
		return time.Time{}
	}
	condition := pub.WorkloadCondition{Type: pub.CloneSetProgressing, Status: corev1.ConditionTrue}
	var deadline time.Time
	replicas, rolling := planner.Replicas(set), set.Spec.UpdateStrategy.RollingUpdate
	switch {
	case status.CurrentRevision == status.UpdateRevision &&
		status.Replicas == replicas && status.UpdatedReplicas == replicas && status.UpdatedAvailableReplicas == replicas:
		condition.Reason, condition.Message = pub.CloneSetAvailable, "CloneSet is available"
	case rolling != nil && rolling.Paused:
		condition.Reason, condition.Message = pub.CloneSetPaused, "CloneSet is paused"
	case status.ExpectedUpdatedReplicas < replicas && status.ExpectedUpdatedReplicas <= status.UpdatedAvailableReplicas:
		condition.Reason, condition.Message = pub.ProgressPartitionAvailable, "CloneSet has been paused due to partition ready"
	default:
		last := workload.Conditions(stored.Conditions).Find(pub.CloneSetProgressing)
		running := last.Reason == pub.CloneSetUpdated || last.Reason == pub.ProgressDeadlineExceeded
		since := last.LastUpdateTime
		if !running || progressed(stored, status) {
			last.Reason, since = pub.CloneSetUpdated, metav1.NewTime(now).Rfc3339Copy()
		}
		// The stored time has lost its fraction; a second more keeps the deadline from coming early.
		deadline = since.Add(time.Duration(*seconds)*time.Second + time.Second)
		if last.Reason == pub.CloneSetUpdated && now.Before(deadline) {
			condition.Reason, condition.Message, condition.LastUpdateTime = pub.CloneSetUpdated, "CloneSet is progressing", since
			break
		}
		condition.Status, condition.Reason, deadline = corev1.ConditionFalse, pub.ProgressDeadlineExceeded, time.Time{}
		condition.Message = fmt.Sprintf("CloneSet revision %s has timed out progressing", status.UpdateRevision)
	}
	status.Conditions = workload.Conditions(status.Conditions).With(condition, now)
	return deadline
}

func progressed(before, after *pub.CloneSetStatus) bool {
	return after.UpdateRevision != before.UpdateRevision ||
		after.UpdatedReplicas > before.UpdatedReplicas ||
		after.UpdatedReadyReplicas > before.UpdatedReadyReplicas ||
		after.UpdatedAvailableReplicas > before.UpdatedAvailableReplicas ||
		after.Replicas-after.UpdatedReplicas < before.Replicas-before.UpdatedReplicas
}
