package workload

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
)

// Normal records an event on the set.
func (r *Round[S]) Normal(reason, message string) {
	r.Recorder.Event(r.Set, corev1.EventTypeNormal, reason, message)
}

// Warning records an event on the set.
func (r *Round[S]) Warning(reason, message string) {
	r.Recorder.Event(r.Set, corev1.EventTypeWarning, reason, message)
}

// AnnounceInPlace records the event of an UpdateInPlace step, which all kinds word alike.
func (r *Round[S]) AnnounceInPlace(outcome executor.Outcome) {
	if outcome.Err != nil {
		r.Warning("FailedUpdatePodInPlace", outcome.Err.Error())
		return
	}
	r.Normal("SuccessfulUpdatePodInPlace", fmt.Sprintf("updating pod %s in place to revision %s: %s", outcome.PodName(), outcome.Revision.Name, outcome.Detail))
}

type warning struct {
	subject         types.UID
	reason, message string
}

type warnings = sets.Set[warning]

// Standing records a warning about a state, once for as long as each round repeats it.
func (r *Round[S]) Standing(reason, message string) {
	r.standing(r.Set, warning{r.Set.GetUID(), reason, message})
}

func (r *Round[S]) standing(subject runtime.Object, w warning) {
	if r.warnings.Insert(w); !r.announced.Has(w) {
		r.Recorder.Event(subject, corev1.EventTypeWarning, w.reason, w.message)
	}
}

func (r *Round[S]) warnOf(plan *rollout.Plan) {
	r.warnings = warnings{}
	for _, facts := range r.Pods {
		if facts.Fault != nil && facts.Active {
			r.standing(facts.Pod, warning{facts.Pod.UID, "UnreadablePodState", facts.Fault.Error() + "; remove it, or let the next update replace it"})
		}
	}
	for i := range plan.Waits {
		if wait := &plan.Waits[i]; wait.Reason == rollout.CannotUpdateInPlace {
			r.Standing("FailedUpdatePodInPlace", cannotUpdateMessage(wait))
		} else if wait.Reason == rollout.ResizeInfeasible {
			r.Standing(string(wait.Reason), fmt.Sprintf("pod %s cannot be resized on its node: %s", wait.PodName(), wait.Detail))
		}
	}
}
