package rollout

import (
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
)

// Verdict is the condition by which kstatus tells a rollout that is under way
// from one that has failed. It is empty for a set at rest. Busy says that the
// plan has more to do than wait.
func Verdict(waiting pub.WorkloadCondition, busy bool) pub.WorkloadCondition {
	verdict := pub.WorkloadCondition{Type: pub.WorkloadReconciling, Status: corev1.ConditionTrue, Reason: waiting.Reason, Message: waiting.Message}
	switch reason := Reason(waiting.Reason); {
	case reason.Stalls():
		verdict.Type = pub.WorkloadStalled
	case reason != "" && !reason.AtRest():
	case busy:
		verdict.Reason, verdict.Message = string(Advancing), "pods are being created, updated or deleted"
	default:
		return pub.WorkloadCondition{}
	}
	return verdict
}

// IsVerdict reports whether Verdict gives conditions of this type.
func IsVerdict(kind pub.WorkloadConditionType) bool {
	return kind == pub.WorkloadReconciling || kind == pub.WorkloadStalled
}
