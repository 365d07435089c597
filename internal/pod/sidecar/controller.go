package sidecar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/pod/sidecar/history"
	"refit.dev/refit/internal/pod/sidecar/planner"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload"
)

// atOnce asks for another round behind the sets that are already waiting.
const atOnce = time.Millisecond

type reconciler struct {
	Options
	client client.Client
	live   client.Reader

	mu       sync.Mutex
	memories map[string]*memory
}

// Reconcile makes no request for a set that is settled.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := &v1beta1.SidecarSet{}
	err := r.client.Get(ctx, request.NamespacedName, object, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) || err == nil && object.DeletionTimestamp != nil {
		return reconcile.Result{}, r.forget(ctx, request.Name)
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	set := spec.Compile(object)
	if set.Fault != nil {
		status := *set.Status.DeepCopy()
		status.ObservedGeneration, status.LatestRevision = set.Generation, ""
		return reconcile.Result{}, r.report(ctx, set, status, &rollout.Plan{Waits: []rollout.Step{{Reason: rollout.InvalidSpec, Detail: set.Fault.Error()}}}, nil)
	}
	revisions, collisions, err := r.Revisions.Sync(ctx, set)
	if err != nil {
		return reconcile.Result{}, errors.Join(err, r.report(ctx, set, *set.Status.DeepCopy(), &rollout.Plan{}, err))
	}
	set.Latest.Revision = revisions.Latest().Name

	m := r.recall(set.Name)
	defer r.remember(set.Name, m)
	plan, next, err := r.round(ctx, set, revisions, m)
	if err != nil {
		return reconcile.Result{}, err
	}
	if plan.Idle() && plan.UpdatedReady == plan.Matched {
		m.members = nil
	}
	status := pub.SidecarSetStatus{
		ObservedGeneration: set.Generation, LatestRevision: set.Latest.Revision, CollisionCount: &collisions, Conditions: set.Status.Conditions,
		MatchedPods: plan.Matched, UpdatedPods: plan.Updated, ReadyPods: plan.Ready, UpdatedReadyPods: plan.UpdatedReady, NotUpgradablePods: plan.NotUpgradable,
	}
	if err := errors.Join(r.report(ctx, set, status, &plan.Plan, m.refusal), r.trim(ctx, set, revisions.Surplus(object, plan.InUse))); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: next}, nil
}

// round returns the plan that it acted on, and how soon another is due without an event.
func (r *reconciler) round(ctx context.Context, set *spec.Set, revisions history.History, m *memory) (planner.Plan, time.Duration, error) {
	members, err := r.members(ctx, set, m)
	if err != nil {
		return planner.Plan{}, 0, err
	}
	plan := planner.Decide(planner.Snapshot{Set: set, Members: members, Earlier: revisions.Earlier})
	if plan.Idle() {
		m.refusal, m.pause = nil, 0
		return plan, 0, nil
	}
	if wait := m.retryAt.Sub(r.Clock.Now()); m.refusal != nil && wait > 0 {
		return plan, wait, nil
	}
	if len(plan.Stages) > 0 && !m.verified {
		if err := r.verify(ctx, set, m); err != nil {
			return plan, 0, err
		}
		return r.round(ctx, set, revisions, m)
	}
	if current, err := r.isCurrent(ctx, set); err != nil || !current {
		return plan, 0, err
	}
	if again := r.act(ctx, &plan.Plan, m); m.refusal != nil {
		return plan, m.pause, nil
	} else if again {
		return plan, atOnce, nil
	}
	return plan, 0, nil
}

// isCurrent asks the API server, so that a pause or a new pin holds at once. If
// the set has moved on, its event is on the way.
func (r *reconciler) isCurrent(ctx context.Context, set *spec.Set) (bool, error) {
	var current v1beta1.SidecarSet
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(set), &current); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	return current.UID == set.UID && current.Generation == set.Generation, nil
}

func (r *reconciler) trim(ctx context.Context, set *spec.Set, surplus history.History) error {
	if len(surplus) == 0 {
		return nil
	}
	if current, err := r.isCurrent(ctx, set); err != nil || !current {
		return err
	}
	return r.Revisions.Delete(ctx, surplus)
}

func (r *reconciler) forget(ctx context.Context, set string) error {
	r.remember(set, nil)
	m := &memory{}
	pods, err := r.pods(ctx, set, m)
	if err != nil {
		return err
	}
	r.act(ctx, &rollout.Plan{Upkeep: planner.Forget(set, pods)}, m)
	return m.refusal
}

// verdict leaves out the waits that other people's pods have in the ordinary
// course of things. A set that matches thousands would otherwise never be done.
func verdict(plan *rollout.Plan, result executor.Result, now time.Time) pub.WorkloadCondition {
	own := rollout.Plan{Stages: plan.Stages, Waits: slices.DeleteFunc(slices.Clone(plan.Waits), func(wait rollout.Step) bool {
		return slices.Contains(podsOwnWaits, wait.Reason)
	})}
	return rollout.Verdict(workload.Conditions(nil).WithWaiting(&own, result, now).Find(pub.WorkloadWaiting), !own.Idle())
}

var podsOwnWaits = []rollout.Reason{rollout.NotUpgradable, rollout.AwaitingScheduler, rollout.Unschedulable, rollout.ContainerFailing, rollout.PodNotReady}

// report writes the status if it changed.
func (r *reconciler) report(ctx context.Context, set *spec.Set, status pub.SidecarSetStatus, plan *rollout.Plan, refusal error) error {
	now, result := r.Clock.Now(), executor.Result{Outcomes: []executor.Outcome{{Step: &rollout.Step{}, Err: refusal}}}
	status.Conditions = workload.Conditions(status.Conditions).WithWaiting(plan, result, now).WithVerdictOf(verdict(plan, result, now), now)
	if equality.Semantic.DeepEqual(status, set.Status) {
		return nil
	}
	changed := set.DeepCopy()
	changed.Status = status
	err := r.client.Status().Patch(ctx, changed, client.MergeFromWithOptions(set.SidecarSet, client.MergeFromWithOptimisticLock{}))
	if overtaken.Is(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	if count := status.NotUpgradablePods; count > 0 && count != set.Status.NotUpgradablePods {
		r.Recorder.Eventf(changed, corev1.EventTypeNormal, "NotUpgradablePods",
			"SidecarSet in-place update detected %d not upgradable pod(s): more than images changed, so only recreating them gives them the new sidecars", count)
	}
	return nil
}
