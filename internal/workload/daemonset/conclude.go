package daemonset

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/predownload"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload"
)

func (d *decision) Conclude(ctx context.Context, result executor.Result) error {
	if d.Set.DeletionTimestamp != nil {
		return nil
	}
	for _, outcome := range result.Outcomes {
		if outcome.Reason == rollout.Finished && outcome.Err == nil {
			d.failures.replaced(outcome.SlotID, d.Clock.Now())
			d.Warning("FailedDaemonPod", fmt.Sprintf("Found %s daemon pod %s on node %s, which will be replaced",
				outcome.Pod.Status.Phase, outcome.PodName(), outcome.SlotID))
		}
		d.announce(outcome)
	}
	now, next, status := d.Clock.Now(), *d.Stored(), v1beta1.DaemonSetStatus{DaemonSetCounts: d.fleet.Count(), UpdateRevision: d.History.Update.Hash()}
	status.ObservedGeneration, status.InheritedTemplateHash = d.Set.Generation, d.InheritedTemplateHash()
	if d.History.CollisionCount > 0 {
		status.CollisionCount = &d.History.CollisionCount
	}
	status.Conditions = workload.Conditions(next.Status.Conditions).WithWaiting(d.plan, result, now).WithVerdict(!d.plan.Idle(), now)
	next.Status = status

	d.PreDownload(ctx, func(request *predownload.Rollout) {
		request.Complete = status.UpdatedNumberScheduled == status.DesiredNumberScheduled
		request.Images = changedImages(d.History)
		request.Ignore = !d.fleet.WorthPreDownload() || len(request.Images) == 0
		request.Settings = predownload.ReadSettings(d.Set.Annotations, nil, status.DesiredNumberScheduled)
		request.Settings.MinUpdatedReady = 0
	})
	return d.Report(ctx, &next, d.plan.Idle() && status.NumberUnavailable == 0)
}

// changedImages holds those that some other revision lacks, since pods may be at any.
func changedImages(history *revision.History) map[string]string {
	changed := map[string]string{}
	for _, other := range history.All {
		if other.Template == nil {
			continue
		}
		had := map[string]string{}
		for _, container := range other.Template.Spec.Containers {
			had[container.Name] = container.Image
		}
		for _, container := range history.Update.Template.Spec.Containers {
			if had[container.Name] != container.Image {
				changed[container.Name] = container.Image
			}
		}
	}
	return changed
}

func (d *decision) announce(outcome executor.Outcome) {
	switch failed := outcome.Err != nil; {
	case outcome.Repeated, apierrors.HasStatusCause(outcome.Err, corev1.NamespaceTerminatingCause):
	case outcome.Action == rollout.UpdateInPlace:
		d.AnnounceInPlace(outcome)
	case outcome.Action == rollout.CreatePod && failed:
		d.Warning("FailedCreate", "Error creating: "+outcome.Err.Error())
	case outcome.Action == rollout.CreatePod:
		d.Normal("SuccessfulCreate", "Created pod: "+outcome.Created)
	case outcome.Action == rollout.DeletePod && failed:
		d.Warning("FailedDelete", "Error deleting: "+outcome.Err.Error())
	case outcome.Action == rollout.DeletePod:
		d.Normal("SuccessfulDelete", "Deleted pod: "+outcome.PodName())
	case failed:
		d.Warning("FailedUpdate", outcome.Err.Error())
	}
}
