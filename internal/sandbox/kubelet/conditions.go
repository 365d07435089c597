package kubelet

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// verdict is what a condition says.
type verdict struct {
	status          corev1.ConditionStatus
	reason, message string
}

func met() verdict { return verdict{status: corev1.ConditionTrue} }

// unless is met if no container stands in the way.
func unless(containers []string, reason, format string) verdict {
	if len(containers) == 0 {
		return met()
	}
	return verdict{corev1.ConditionFalse, reason, fmt.Sprintf(format, containers)}
}

// conditionWriter edits single conditions, leaving the rest as they are.
type conditionWriter struct {
	status     *corev1.PodStatus
	generation int64
	now        time.Time
}

func (w conditionWriter) set(kind corev1.PodConditionType, to verdict) {
	condition := findCondition(w.status, kind)
	if condition == nil {
		w.status.Conditions = append(w.status.Conditions, corev1.PodCondition{Type: kind})
		condition = &w.status.Conditions[len(w.status.Conditions)-1]
	}
	if condition.Status != to.status {
		condition.LastTransitionTime = stamp(w.now)
	}
	condition.Status, condition.Reason, condition.Message = to.status, to.reason, to.message
	condition.ObservedGeneration = w.generation
}

func (w conditionWriter) remove(kind corev1.PodConditionType) {
	w.status.Conditions = slices.DeleteFunc(w.status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
}

func findCondition(status *corev1.PodStatus, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == kind {
			return &status.Conditions[i]
		}
	}
	return nil
}
