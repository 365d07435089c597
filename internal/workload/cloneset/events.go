package cloneset

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

// warning is a state that gets one event when it begins.
type warning struct {
	subject         types.UID
	reason, message string
}

// announce records an event for each thing that happened, and for each warning
// that is new.
func (r *round) announce(fleet *planner.Fleet, plan *rollout.Plan, result executor.Result) {
	for _, outcome := range result.Outcomes {
		if outcome.Err == nil {
			r.announceSuccess(outcome)
		} else if !outcome.Repeated {
			r.recorder.Event(r.set, corev1.EventTypeWarning, failureReason(outcome.Step), outcome.Err.Error())
		}
	}

	standing := sets.New[warning]()
	warn := func(object runtime.Object, w warning) {
		if standing.Insert(w); !r.announced.Has(w) {
			r.recorder.Event(object, corev1.EventTypeWarning, w.reason, w.message)
		}
	}
	for _, slot := range fleet.Slots {
		if slot.Fault != nil {
			warn(slot.Pod, warning{slot.Pod.UID, "UnreadablePodState", slot.Fault.Error() + "; remove it, or let the next update replace it"})
		}
	}
	for i := range plan.Waits {
		switch wait := &plan.Waits[i]; wait.Reason {
		case rollout.ScaleUpLimited:
			warn(r.set, warning{r.set.UID, string(wait.Reason), "scaleUp is limited because of scaleStrategy.maxUnavailable, " + wait.Detail})
		case rollout.CannotUpdateInPlace:
			warn(r.set, warning{r.set.UID, "FailedUpdatePodInPlace", cannotUpdateMessage(wait)})
		case rollout.ResizeInfeasible:
			warn(r.set, warning{r.set.UID, string(wait.Reason), fmt.Sprintf("pod %s cannot be resized on its node: %s", wait.PodName(), wait.Detail)})
		default:
		}
	}
	r.announced = standing
}

func (r *round) announceSuccess(outcome executor.Outcome) {
	normal := func(reason, message string) { r.recorder.Event(r.set, corev1.EventTypeNormal, reason, message) }
	if outcome.Reason == rollout.Recreating {
		normal("SuccessfulUpdatePodReCreate", fmt.Sprintf("recreating pod %s at revision %s: %s", outcome.PodName(), outcome.Revision.Name, outcome.Detail))
	}
	switch outcome.Action {
	case rollout.CreatePod:
		normal("SuccessfulCreate", fmt.Sprintf("created pod %s (%s)", planner.PodName(r.set, outcome.SlotID), outcome.Reason))
	case rollout.DeletePod:
		normal("SuccessfulDelete", fmt.Sprintf("deleted pod %s (%s)", outcome.PodName(), outcome.Reason))
	case rollout.UpdateInPlace:
		normal("SuccessfulUpdatePodInPlace", fmt.Sprintf("updating pod %s in place to revision %s: %s", outcome.PodName(), outcome.Revision.Name, outcome.Detail))
	default:
	}
}

func failureReason(step *rollout.Step) string {
	switch {
	case step.Action == rollout.CreatePod:
		return "FailedCreate"
	case step.Action == rollout.DeletePod || step.Action == rollout.DeleteClaim:
		return "FailedDelete"
	case step.Reason == rollout.Recreating:
		return "FailedUpdatePodReCreate"
	case step.Reason == rollout.Outdated:
		return "FailedUpdatePodInPlace"
	default:
		return "FailedUpdate"
	}
}
