package monitor

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout"
)

// The phases are those of `refit rollout status`.
const (
	complete    = "Complete"
	held        = "Held"
	progressing = "Progressing"
	failed      = "Failed"
)

var phases = []string{complete, held, progressing, failed}

// summary is a status, in the same terms for every kind.
type summary struct {
	observedGeneration          int64
	desired, updated, available int32
	conditions                  []pub.WorkloadCondition
}

func summarize(object runtime.Object) summary {
	switch set := object.(type) {
	case *v1beta1.CloneSet:
		s := &set.Status
		return summary{s.ObservedGeneration, ptr.Deref(set.Spec.Replicas, 1), s.UpdatedReplicas, s.AvailableReplicas, s.Conditions}
	case *v1beta1.StatefulSet:
		s := &set.Status
		return summary{s.ObservedGeneration, ptr.Deref(set.Spec.Replicas, 1), s.UpdatedReplicas, s.AvailableReplicas, s.Conditions}
	case *v1beta1.DaemonSet:
		s := &set.Status
		return summary{s.ObservedGeneration, s.DesiredNumberScheduled, s.UpdatedNumberScheduled, s.NumberAvailable, s.Conditions}
	case *v1beta1.SidecarSet:
		s := &set.Status
		return summary{s.ObservedGeneration, s.MatchedPods, s.UpdatedPods, s.ReadyPods, s.Conditions}
	case *v1beta1.UnitedDeployment:
		s := &set.Status
		sum := summary{s.ObservedGeneration, ptr.Deref(set.Spec.Replicas, s.Replicas), s.UpdatedReplicas, s.ReadyReplicas, nil}
		for _, c := range s.Conditions {
			sum.conditions = append(sum.conditions, pub.WorkloadCondition{Type: c.Type, Reason: c.Reason})
		}
		return sum
	default:
		return summary{}
	}
}

// phase also gives the reason for any but Complete.
func (s summary) phase(generation int64) (phase, reason string) {
	phase = complete
	for _, c := range s.conditions {
		switch {
		case c.Type == pub.WorkloadStalled:
			return failed, c.Reason
		case c.Type == pub.WorkloadReconciling:
			return progressing, c.Reason
		case c.Type == pub.WorkloadWaiting && (rollout.Reason(c.Reason).AtRest() || c.Reason == string(rollout.NotUpgradable)):
			phase, reason = held, c.Reason
		}
	}
	if s.observedGeneration < generation {
		return progressing, "AwaitingManager"
	}
	return phase, reason
}
