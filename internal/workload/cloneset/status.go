package cloneset

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

// While a set is busy its status is written at most once per this much time for
// each pod, and at least every maxReportInterval.
const (
	reportIntervalPerPod = time.Millisecond
	maxReportInterval    = time.Second
)

// report writes the status, if it changed.
func (r *round) report(ctx context.Context, fleet *planner.Fleet, plan *rollout.Plan, result executor.Result) error {
	now, history, stored := r.clock.Now(), fleet.History, &r.set.Status
	status := fleet.Count()
	status.ObservedGeneration = fleet.Set.Generation
	status.LabelSelector = r.spec.selector.String()
	status.CollisionCount = &history.CollisionCount
	status.UpdateRevision, status.CurrentRevision = history.Update.Name, history.Current.Name
	if replicas := planner.Replicas(fleet.Set); status.UpdatedReplicas == replicas && status.Replicas == replicas {
		status.CurrentRevision = status.UpdateRevision
	}
	if history.Inherited {
		status.InheritedTemplateHash = r.spec.template.Digest()
	}
	status.Conditions = slices.Clone(stored.Conditions)
	setFailures(&status, plan, result, now)
	setWaiting(&status, plan, result, now)
	r.wakeBy(setProgressing(fleet.Set, stored, &status, now))

	due := r.reportedAt.Add(min(time.Duration(status.Replicas)*reportIntervalPerPod, maxReportInterval))
	atRest := plan.Idle() && status.AvailableReplicas == status.Replicas
	if now.Before(due) && !atRest && !differsBeyondProgress(stored, &status) {
		r.wakeBy(due)
		return nil
	}
	return r.writeStatus(ctx, status)
}

// differsBeyondProgress finds changes that cannot wait for the next routine write.
func differsBeyondProgress(a, b *pub.CloneSetStatus) bool {
	if a.ObservedGeneration != b.ObservedGeneration || a.UpdateRevision != b.UpdateRevision || a.CurrentRevision != b.CurrentRevision {
		return true
	}
	return slices.ContainsFunc([]pub.WorkloadConditionType{pub.CloneSetFailedScale, pub.CloneSetFailedUpdate, pub.CloneSetProgressing},
		func(kind pub.WorkloadConditionType) bool {
			was, is := findCondition(a, kind), findCondition(b, kind)
			return was.Status != is.Status || was.Reason != is.Reason
		})
}

// reportStall says why no plan could be made. The rest of the status, with its
// observedGeneration, still describes the last spec that could be used.
func (r *round) reportStall(ctx context.Context, reason rollout.Reason, cause error) error {
	if apierrors.IsConflict(cause) || ctx.Err() != nil {
		return nil
	}
	status := *r.set.Status.DeepCopy()
	_, message := rollout.Explain([]rollout.Step{{Reason: reason, Detail: cause.Error()}})
	if findCondition(&status, pub.WorkloadWaiting).Message != message {
		r.recorder.Event(r.set, corev1.EventTypeWarning, string(reason), message)
	}
	setCondition(&status, pub.WorkloadCondition{Type: pub.WorkloadWaiting, Status: corev1.ConditionTrue, Reason: string(reason), Message: message}, r.clock.Now())
	return r.writeStatus(ctx, status)
}

func (r *round) writeStatus(ctx context.Context, status pub.CloneSetStatus) error {
	if equality.Semantic.DeepEqual(r.set.Status, status) {
		return nil
	}
	patch, err := replaceAt(r.set, "/status", status)
	if err != nil {
		return err
	}
	r.reportedAt = r.clock.Now()
	next := r.set.DeepCopy()
	return r.afterPatch(next, "writing the status", r.client.Status().Patch(ctx, next, client.RawPatch(types.JSONPatchType, patch)))
}

func setFailures(status *pub.CloneSetStatus, plan *rollout.Plan, result executor.Result, now time.Time) {
	messages := map[pub.WorkloadConditionType]string{}
	note := func(kind pub.WorkloadConditionType, message string) {
		// The lowest is as good as any, and does not depend on the order of the steps.
		if earlier, ok := messages[kind]; !ok || message < earlier {
			messages[kind] = message
		}
	}
	for _, outcome := range result.Outcomes {
		switch {
		case outcome.Err == nil:
		case outcome.Action == rollout.UpdateInPlace || outcome.Reason == rollout.Advancing || outcome.Reason == rollout.Outdated:
			note(pub.CloneSetFailedUpdate, outcome.Err.Error())
		default:
			note(pub.CloneSetFailedScale, outcome.Err.Error())
		}
	}
	for i := range plan.Waits {
		if wait := &plan.Waits[i]; wait.Reason == rollout.CannotUpdateInPlace {
			note(pub.CloneSetFailedUpdate, cannotUpdateMessage(wait))
		}
	}
	for _, kind := range []pub.WorkloadConditionType{pub.CloneSetFailedScale, pub.CloneSetFailedUpdate} {
		if message, failed := messages[kind]; failed {
			setCondition(status, pub.WorkloadCondition{Type: kind, Status: corev1.ConditionTrue, Message: message}, now)
		} else if !result.Partial {
			removeCondition(status, kind)
		}
	}
}

func cannotUpdateMessage(wait *rollout.Step) string {
	return fmt.Sprintf("pod %s can not update in-place, and the policy is InPlaceOnly: %s", wait.PodName(), wait.Detail)
}

func setWaiting(status *pub.CloneSetStatus, plan *rollout.Plan, result executor.Result, now time.Time) {
	waits := plan.Waits
	for _, outcome := range result.Outcomes {
		if outcome.Err != nil {
			waits = append(waits, rollout.Step{Reason: rollout.WriteRefused, Detail: outcome.Err.Error()})
			break
		}
	}
	reason, message := rollout.Explain(waits)
	// Scripts take these reasons to mean that the rest of the work is done.
	resting := reason == rollout.HeldByPartition || reason == rollout.OnDelete
	if reason == "" || resting && !plan.Idle() {
		removeCondition(status, pub.WorkloadWaiting)
		return
	}
	setCondition(status, pub.WorkloadCondition{Type: pub.WorkloadWaiting, Status: corev1.ConditionTrue, Reason: string(reason), Message: message}, now)
}

// findCondition returns an empty condition for an absent one.
func findCondition(status *pub.CloneSetStatus, kind pub.WorkloadConditionType) pub.WorkloadCondition {
	if i := slices.IndexFunc(status.Conditions, func(c pub.WorkloadCondition) bool { return c.Type == kind }); i >= 0 {
		return status.Conditions[i]
	}
	return pub.WorkloadCondition{}
}

// setCondition keeps the times of what did not change, unless want brings its
// own LastUpdateTime. Conditions without a reason have no such time.
func setCondition(status *pub.CloneSetStatus, want pub.WorkloadCondition, now time.Time) {
	have, stamp := findCondition(status, want.Type), metav1.NewTime(now).Rfc3339Copy()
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
	if i := slices.IndexFunc(status.Conditions, func(c pub.WorkloadCondition) bool { return c.Type == want.Type }); i >= 0 {
		status.Conditions[i] = want
	} else {
		status.Conditions = append(status.Conditions, want)
	}
}

func removeCondition(status *pub.CloneSetStatus, kind pub.WorkloadConditionType) {
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c pub.WorkloadCondition) bool { return c.Type == kind })
}
