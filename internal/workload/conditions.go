package workload

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
)

// Conditions are those of one set.
type Conditions []pub.WorkloadCondition

// Find returns an empty condition for an absent one.
func (c Conditions) Find(kind pub.WorkloadConditionType) pub.WorkloadCondition {
	if i := slices.IndexFunc(c, func(c pub.WorkloadCondition) bool { return c.Type == kind }); i >= 0 {
		return c[i]
	}
	return pub.WorkloadCondition{}
}

// With keeps the times of what did not change, unless want brings its own
// LastUpdateTime. Conditions without a reason have no such time.
func (c Conditions) With(want pub.WorkloadCondition, now time.Time) Conditions {
	have, stamp := c.Find(want.Type), metav1.NewTime(now).Rfc3339Copy()
	want.LastTransitionTime = stamp
	if have.Status == want.Status {
		want.LastTransitionTime = have.LastTransitionTime
	}
	if want.LastUpdateTime.IsZero() && want.Reason != "" {
		want.LastUpdateTime = stamp
		if have.Status == want.Status && have.Reason == want.Reason && !have.LastUpdateTime.IsZero() {
			want.LastUpdateTime = have.LastUpdateTime
		}
	}
	c = slices.Clone(c)
	if i := slices.IndexFunc(c, func(c pub.WorkloadCondition) bool { return c.Type == want.Type }); i >= 0 {
		c[i] = want
		return c
	}
	return append(c, want)
}

// Without drops a condition.
func (c Conditions) Without(kind pub.WorkloadConditionType) Conditions {
	return slices.DeleteFunc(slices.Clone(c), func(c pub.WorkloadCondition) bool { return c.Type == kind })
}

// WithFailure keeps a condition that is present while any of the steps it covers
// fails, or cannot be taken because of InPlaceOnly.
func (c Conditions) WithFailure(kind pub.WorkloadConditionType, covers func(*rollout.Step) bool, plan *rollout.Plan, result executor.Result, now time.Time) Conditions {
	var messages []string
	for _, outcome := range result.Outcomes {
		if outcome.Err != nil && !outcome.HeldByBudget() && covers(outcome.Step) {
			messages = append(messages, outcome.Err.Error())
		}
	}
	for i := range plan.Waits {
		if wait := &plan.Waits[i]; wait.Reason == rollout.CannotUpdateInPlace && covers(wait) {
			messages = append(messages, cannotUpdateMessage(wait))
		}
	}
	switch {
	case len(messages) > 0: // the lowest is as good as any, and does not depend on the order of the steps
		return c.With(pub.WorkloadCondition{Type: kind, Status: corev1.ConditionTrue, Message: slices.Min(messages)}, now)
	case result.Partial:
		return c
	default:
		return c.Without(kind)
	}
}

func cannotUpdateMessage(wait *rollout.Step) string {
	return fmt.Sprintf("pod %s can not update in-place, and the policy is InPlaceOnly: %s", wait.PodName(), wait.Detail)
}

// WithWaiting keeps the condition that says what the set waits for.
func (c Conditions) WithWaiting(plan *rollout.Plan, result executor.Result, now time.Time) Conditions {
	waits := slices.Clip(plan.Waits)
	var refusals []string
	for _, outcome := range result.Outcomes {
		if outcome.HeldByBudget() {
			waits = append(waits, rollout.Step{Reason: rollout.HeldByBudget, Pod: outcome.Pod, Detail: outcome.Err.Error()})
		} else if outcome.Err != nil {
			refusals = append(refusals, outcome.Err.Error())
		}
	}
	if len(refusals) > 0 {
		waits = append(waits, rollout.Step{Reason: rollout.WriteRefused, Detail: slices.Min(refusals)})
	}
	reason, message := rollout.Explain(waits)
	// Scripts take a state of rest to mean that the other work is done.
	if reason == "" || reason.AtRest() && !plan.Idle() {
		return c.Without(pub.WorkloadWaiting)
	}
	return c.With(pub.WorkloadCondition{Type: pub.WorkloadWaiting, Status: corev1.ConditionTrue, Reason: string(reason), Message: message}, now)
}

// WithVerdict keeps the condition that kstatus reads. Waiting and Progressing must be up to date.
func (c Conditions) WithVerdict(busy bool, now time.Time) Conditions {
	waiting := c.Find(pub.WorkloadWaiting)
	verdict := rollout.Verdict(waiting, busy)
	if late := c.Find(pub.CloneSetProgressing); late.Reason == pub.ProgressDeadlineExceeded {
		verdict = pub.WorkloadCondition{Type: pub.WorkloadStalled, Status: corev1.ConditionTrue, Reason: late.Reason, Message: cmp.Or(waiting.Message, late.Message)}
	}
	return c.WithVerdictOf(verdict, now)
}

// WithVerdictOf also puts Refit's own conditions last, for scripts that read the first of OpenKruise's.
func (c Conditions) WithVerdictOf(verdict pub.WorkloadCondition, now time.Time) Conditions {
	c = slices.DeleteFunc(slices.Clone(c), func(c pub.WorkloadCondition) bool { return rollout.IsVerdict(c.Type) && c.Type != verdict.Type })
	if verdict.Type != "" {
		c = c.With(verdict, now)
	}
	own := func(c pub.WorkloadCondition) bool { return c.Type == pub.WorkloadWaiting || rollout.IsVerdict(c.Type) }
	slices.SortStableFunc(c, func(a, b pub.WorkloadCondition) int { return rollout.FalseFirst(own(a), own(b)) })
	return c
}
