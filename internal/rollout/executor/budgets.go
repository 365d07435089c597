package executor

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
)

// budgetRetry is short because nothing tells a workload that a budget has room again.
const budgetRetry = time.Second

// Budgets charges a pod's PodUnavailableBudget, or refuses.
type Budgets interface {
	Charge(ctx context.Context, pod *corev1.Pod, operation policy.Operation) error
}

// HeldByBudget reports whether the step failed only for lack of budget.
func (o Outcome) HeldByBudget() bool {
	return o.Err != nil && strings.Contains(o.Err.Error(), rollout.BudgetRefusal)
}

// charge comes before a step's first write. That write may turn the pod unready,
// after which admission would let the rest go free.
func (r *round) charge(ctx context.Context, step *rollout.Step) error {
	if !writesPod(step) || step.Pod.Annotations[policy.LinkAnnotation]+step.Pod.Annotations[policy.OlderLinkAnnotation] == "" {
		return nil
	}
	for _, operation := range operations(step, r.Clock.Now()) {
		if err := r.Budgets.Charge(ctx, step.Pod, operation); err != nil {
			return err
		}
	}
	return nil
}

// operations may name two, for budgets that guard only one. A pod pays once.
func operations(step *rollout.Step, now time.Time) []policy.Operation {
	deletes := step.Action == rollout.DeletePod
	if step.Action == rollout.EditPod {
		after := step.Pod.DeepCopy()
		for _, edit := range step.Edits {
			edit(after, now)
		}
		if podedit.Condition(after, corev1.PodReady).Status == podedit.Condition(step.Pod, corev1.PodReady).Status {
			return nil
		}
		deletes = after.Labels[pub.LifecycleStateLabel] == string(pub.StatePreparingDelete)
	}
	switch {
	case !deletes:
		return []policy.Operation{policy.Update}
	case step.Reason == rollout.Recreating:
		return []policy.Operation{policy.Delete, policy.Update}
	default:
		return []policy.Operation{policy.Delete}
	}
}
