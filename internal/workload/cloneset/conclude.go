package cloneset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/predownload"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

func (d *decision) Conclude(ctx context.Context, result executor.Result) error {
	d.remember(result)
	d.announce(result)
	next := *d.Stored()
	next.Status = d.status(result)
	d.PreDownload(ctx, func(request *predownload.Rollout) {
		rolling := cmp.Or(d.Set.Spec.UpdateStrategy.RollingUpdate, &v1beta1.CloneSetRollingUpdate{})
		request.Complete, request.UpdatedReady = next.Status.CurrentRevision == next.Status.UpdateRevision, next.Status.UpdatedReadyReplicas
		request.Ignore = !request.Complete && !d.fleet.WorthPreDownload()
		request.Settings = predownload.ReadSettings(d.Set.Annotations, rolling.InPlaceUpdateStrategy, planner.Replicas(d.Set))
		request.Order = predownload.Order{Priority: rolling.PriorityStrategy, Scatter: rolling.ScatterStrategy}
	})
	return errors.Join(d.Report(ctx, &next, d.plan.Idle() && next.Status.AvailableReplicas == next.Status.Replicas), d.trimPodsToDelete(ctx))
}

// remember notes whose claims the round has left without a pod, and on what terms.
func (d *decision) remember(result executor.Result) {
	d.retired, d.unborn = d.retired.Intersection(d.claimIDs), d.unborn.Intersection(d.claimIDs)
	for _, outcome := range result.Outcomes {
		switch {
		case outcome.Action == rollout.DeletePod && outcome.Err == nil && outcome.Reason != rollout.Finished:
			d.retired.Insert(outcome.SlotID)
		case outcome.Action == rollout.CreatePod && outcome.Err == nil:
			d.unborn.Delete(outcome.SlotID)
		case outcome.Action == rollout.CreatePod:
			d.unborn.Insert(outcome.SlotID)
		}
	}
}

func (d *decision) status(result executor.Result) pub.CloneSetStatus {
	now, stored, status := d.Clock.Now(), &d.Stored().Status, d.fleet.Count()
	status.ObservedGeneration, status.LabelSelector = d.Set.Generation, d.Spec.Selector.String()
	status.CollisionCount, status.InheritedTemplateHash = &d.History.CollisionCount, d.InheritedTemplateHash()
	status.UpdateRevision, status.CurrentRevision = d.History.Update.Name, d.History.Current.Name
	if replicas := planner.Replicas(d.Set); status.UpdatedReplicas == replicas && status.Replicas == replicas {
		status.CurrentRevision = status.UpdateRevision
	}
	status.Conditions = workload.Conditions(stored.Conditions).
		WithFailure(pub.CloneSetFailedScale, func(step *rollout.Step) bool { return !updates(step) }, d.plan, result, now).
		WithFailure(pub.CloneSetFailedUpdate, updates, d.plan, result, now).
		WithWaiting(d.plan, result, now)
	d.WakeBy(setProgressing(d.Set, stored, &status, now))
	status.Conditions = workload.Conditions(status.Conditions).WithVerdict(!d.plan.Idle(), now)
	return status
}

// updates tells the steps of updating from those of scaling.
func updates(step *rollout.Step) bool {
	return slices.Contains([]rollout.Reason{rollout.Outdated, rollout.Advancing, rollout.Repair, rollout.CannotUpdateInPlace}, step.Reason)
}

// trimPodsToDelete drops the names of pods that are no longer active.
func (d *decision) trimPodsToDelete(ctx context.Context) error {
	listed := d.Set.Spec.ScaleStrategy.PodsToDelete
	if len(listed) == 0 || d.Set.DeletionTimestamp != nil || !d.PodsConfirmed() {
		return nil
	}
	active := sets.New[string]()
	for _, slot := range d.fleet.Slots {
		active.Insert(slot.Pod.Name)
	}
	if remaining := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return !active.Has(name) }); len(remaining) < len(listed) {
		return d.SetList(ctx, "/spec/scaleStrategy/podsToDelete", remaining)
	}
	return nil
}

func (d *decision) announce(result executor.Result) {
	for _, outcome := range result.Outcomes {
		switch {
		case outcome.Repeated:
		case outcome.Action == rollout.UpdateInPlace:
			d.AnnounceInPlace(outcome)
		case outcome.Err != nil:
			d.Warning(failureReason(outcome.Step), outcome.Err.Error())
		case outcome.Action == rollout.CreatePod:
			d.Normal("SuccessfulCreate", fmt.Sprintf("created pod %s (%s)", outcome.Created, outcome.Reason))
		case outcome.Action == rollout.DeletePod:
			d.Normal("SuccessfulDelete", fmt.Sprintf("deleted pod %s (%s)", outcome.PodName(), outcome.Reason))
		}
		if outcome.Err == nil && outcome.Reason == rollout.Recreating {
			d.Normal("SuccessfulUpdatePodReCreate", fmt.Sprintf("recreating pod %s at revision %s: %s", outcome.PodName(), outcome.Revision.Name, outcome.Detail))
		}
	}
	for i := range d.plan.Waits {
		if wait := &d.plan.Waits[i]; wait.Reason == rollout.ScaleUpLimited {
			d.Standing(string(wait.Reason), "scaleUp is limited because of scaleStrategy.maxUnavailable, "+wait.Detail)
		}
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
