package united

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload/united/planner"
)

// The reasons of events, as scripts know them.
const (
	eventProvisioned      = "SuccessfulUpdateSubset"
	eventRevisionFailed   = "FailedRevisionProvision"
	eventFindFailed       = "FailedFindSubsets"
	eventDuplicateFailed  = "FailedDeleteDuplicatedSubsets"
	eventUpdateFailed     = "FailedUpdateSubset"
	eventAllocationFailed = "Failed SpecifySubsetReplicas"
)

const (
	staleDelay = 50 * time.Millisecond
	retryDelay = 5 * time.Second
)

// errStale ends a round whose snapshot has been overtaken.
var errStale = errors.New("the snapshot is out of date")

func isStale(err error) bool {
	return errors.Is(err, errStale) || overtaken.Is(err)
}

// Controller reconciles UnitedDeployments. It remembers nothing between rounds.
type Controller struct {
	Options
	client        client.Client
	live, subsets client.Reader
}

type round struct {
	*Controller
	planner.Snapshot
	// confirmed says that the workloads come from the API server.
	confirmed bool
	// again asks for another round soon.
	again    bool
	failures []planner.Failure
}

// Reconcile runs one round.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	set := &v1beta1.UnitedDeployment{}
	if err := c.client.Get(ctx, request.NamespacedName, set); err != nil || set.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	r := &round{Controller: c, Snapshot: planner.Snapshot{Set: set, Now: c.Clock.Now()}}
	plan, err := r.run(ctx)
	if err == nil {
		err = r.report(ctx, plan)
	}
	refused := slices.IndexFunc(r.failures, func(f planner.Failure) bool { return f.Reason == rollout.WriteRefused })
	switch {
	case isStale(err):
		return reconcile.Result{RequeueAfter: staleDelay}, nil
	case err != nil:
		return reconcile.Result{}, err
	case refused >= 0 && plan != nil && !plan.RecheckAt.IsZero(): // a back-off could outlast the deadline
		return reconcile.Result{RequeueAfter: min(max(plan.RecheckAt.Sub(c.Clock.Now()), staleDelay), retryDelay)}, nil
	case refused >= 0:
		return reconcile.Result{}, r.failures[refused].Err
	case r.again:
		return reconcile.Result{RequeueAfter: staleDelay}, nil
	case plan == nil || plan.RecheckAt.IsZero():
		return reconcile.Result{}, nil
	default:
		return reconcile.Result{RequeueAfter: max(plan.RecheckAt.Sub(c.Clock.Now()), 0) + time.Millisecond}, nil
	}
}

// run notes what fails, so that the status is still written. Its only error is
// that of a stale snapshot, and its plan is nil if none could be made.
func (r *round) run(ctx context.Context) (*planner.Plan, error) {
	if err := r.gather(ctx); err != nil {
		return nil, r.failToFind(err)
	}
	plan, err := planner.Decide(r.Snapshot)
	if err != nil {
		r.fail(pub.UnitedSubsetUpdated, rollout.InvalidSpec, eventUpdateFailed, err)
		return nil, nil
	}
	if plan.History.Changed || plan.ChangesWorkloads() || len(plan.Marks)+len(plan.Broken)+len(plan.History.Surplus) > 0 {
		if err := r.confirm(ctx, plan); err != nil {
			return plan, r.failToFind(err)
		}
		if plan, err = r.keepRevision(ctx); isStale(err) {
			return nil, err
		} else if err != nil {
			r.fail(pub.UnitedSubsetUpdated, rollout.WriteRefused, eventRevisionFailed, err)
			return plan, nil
		}
		if err := r.act(ctx, plan); err != nil {
			return nil, err
		}
	}
	if plan.Frozen != nil {
		r.fail(pub.UnitedSubsetUpdated, rollout.InvalidSpec, eventAllocationFailed, fmt.Errorf("every subset keeps its replicas: %w", plan.Frozen))
	}
	for _, subset := range plan.Subsets {
		if subset.Fault != nil {
			r.fail(conditionFor(subset), rollout.InvalidSpec, eventUpdateFailed, subset.Fault)
		}
	}
	return plan, nil
}

func conditionFor(subset planner.Subset) pub.WorkloadConditionType {
	if subset.Present == nil {
		return pub.UnitedSubsetProvisioned
	}
	return pub.UnitedSubsetUpdated
}

func (r *round) fail(condition pub.WorkloadConditionType, reason rollout.Reason, event string, err error) {
	r.failures = append(r.failures, planner.Failure{Condition: condition, Reason: reason, Err: err})
	r.Recorder.Event(r.Set, corev1.EventTypeWarning, event, err.Error())
}

func (r *round) failToFind(err error) error {
	if isStale(err) {
		return err
	}
	r.fail(pub.UnitedSubsetUpdated, rollout.WriteRefused, eventFindFailed, err)
	r.Recorder.Event(r.Set, corev1.EventTypeWarning, "Failed FindSubsets", err.Error())
	return nil
}

func (r *round) report(ctx context.Context, plan *planner.Plan) error {
	planned := r.Set.Status
	if plan != nil {
		planned = plan.Status
	}
	status := planner.Conclude(r.Set.Status, planned, r.failures, r.Now)
	if equality.Semantic.DeepEqual(status, r.Set.Status) {
		return nil
	}
	r.Set.Status = status
	return r.client.Status().Update(ctx, r.Set)
}
