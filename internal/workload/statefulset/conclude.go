package statefulset

import (
	"cmp"
	"context"
	"fmt"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/image/predownload"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/internal/workload/statefulset/planner"
)

func (d *decision) Conclude(ctx context.Context, result executor.Result) error {
	d.announce(result)
	now, next, status := d.Clock.Now(), *d.Stored(), d.fleet.Count()
	status.ObservedGeneration, status.LabelSelector = d.Set.Generation, d.Spec.Selector.String()
	status.CollisionCount, status.InheritedTemplateHash = &d.History.CollisionCount, d.InheritedTemplateHash()
	status.Conditions = workload.Conditions(next.Status.Conditions).
		WithFailure(pub.FailedCreatePod, creates, d.plan, result, now).
		WithFailure(pub.FailedUpdatePod, func(step *rollout.Step) bool { return !creates(step) }, d.plan, result, now).
		WithWaiting(d.plan, result, now).
		WithVerdict(!d.plan.Idle(), now)
	next.Status = status

	d.PreDownload(ctx, func(request *predownload.Rollout) {
		request.Complete, request.UpdatedReady = status.CurrentRevision == status.UpdateRevision, status.UpdatedReadyReplicas
		request.Ignore = !request.Complete && !d.fleet.WorthPreDownload()
		request.Settings = predownload.ReadSettings(d.Set.Annotations, nil, planner.Replicas(d.Set))
		request.Order.HighestOrdinalFirst = true
		if unordered := cmp.Or(d.Set.Spec.UpdateStrategy.RollingUpdate, &pub.StatefulSetRollingUpdate{}).UnorderedUpdate; unordered != nil {
			request.Order.Priority = unordered.PriorityStrategy
		}
	})
	return d.Report(ctx, &next, d.plan.Idle() && status.AvailableReplicas == status.Replicas)
}

func creates(step *rollout.Step) bool {
	return step.Action == rollout.CreatePod || step.Action == rollout.CreateClaims
}

func (d *decision) announce(result executor.Result) {
	for _, outcome := range result.Outcomes {
		pod := fmt.Sprintf("Pod %s-%s in StatefulSet %s", d.Set.Name, outcome.SlotID, d.Set.Name)
		for _, claim := range outcome.CreatedClaims {
			d.Normal("SuccessfulCreate", fmt.Sprintf("create Claim %s %s success", claim, pod))
		}
		report := func(act, verb, subject string) {
			if outcome.Err != nil {
				d.Warning("Failed"+act, fmt.Sprintf("%s %s failed error: %v", verb, subject, outcome.Err))
			} else {
				d.Normal("Successful"+act, fmt.Sprintf("%s %s successful", verb, subject))
			}
		}
		switch {
		case outcome.Repeated, outcome.Action == rollout.CreateClaims && outcome.Err == nil:
		case outcome.Action == rollout.UpdateInPlace:
			d.AnnounceInPlace(outcome)
		case creates(outcome.Step):
			report("Create", "create", pod)
		case outcome.Action == rollout.DeletePod:
			report("Delete", "delete", pod)
		case outcome.Reason == rollout.ClaimTooSmall:
			report("Resize", "resize", "Claim "+outcome.Claim.Name+" of "+pod)
		case outcome.Reason == rollout.Retention:
			report("Update", "update", "the owners of Claim "+outcome.Claim.Name+" of "+pod)
		case outcome.Reason == rollout.Repair, outcome.Err != nil:
			report("Update", "update", pod)
		}
	}
	for i := range d.plan.Waits {
		if wait := d.plan.Waits[i : i+1]; wait[0].Reason == rollout.ClaimMismatch {
			_, message := rollout.Explain(wait)
			d.Standing("FailedUpdatePVC", message)
		} else if wait[0].Reason == rollout.ClaimNeedsRemount {
			_, message := rollout.Explain(wait)
			d.Standing(string(rollout.ClaimNeedsRemount), message)
		}
	}
}
