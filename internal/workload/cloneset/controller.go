// Package cloneset is the CloneSet controller. Each round gathers a snapshot,
// asks the planner what to do, has the executor do it, and reports.
package cloneset

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

const kind = "CloneSet"

type controller struct {
	client    client.Client
	live      client.Reader
	executor  *executor.Executor
	revisions *revision.Keeper
	recorder  record.EventRecorder
	clock     clock.PassiveClock
	planning  planner.Options

	expectationTimeout time.Duration
	leakage            *prometheus.CounterVec
	memories           memories
}

// round is one look at one set.
type round struct {
	*controller
	*memory
	// wakeAt is when the next round is due if no event comes first.
	wakeAt time.Time
}

func (c *controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	set := &v1beta1.CloneSet{}
	if err := c.client.Get(ctx, request.NamespacedName, set); apierrors.IsNotFound(err) {
		c.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, fmt.Errorf("reading the CloneSet: %w", err)
	}
	r := &round{controller: c, memory: c.recall(set)}
	if err := r.run(ctx); err != nil || r.wakeAt.IsZero() {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(r.wakeAt.Sub(c.clock.Now()), time.Nanosecond)}, nil
}

func (r *round) run(ctx context.Context) error {
	if err := r.parseSpec(); err != nil {
		return r.reportStall(ctx, rollout.InvalidSpec, err)
	}
	fleet, plan, err := r.decide(ctx)
	if errors.Is(err, errNoRevision) {
		return nil
	} else if err != nil {
		return errors.Join(err, r.reportStall(ctx, rollout.WriteRefused, err))
	}
	result, err := r.executor.Run(ctx, &builder{round: r, fleet: fleet}, plan, &r.retries)
	if err != nil {
		return err
	}
	r.remember(fleet, result)
	r.announce(fleet, plan, result)

	r.wakeBy(plan.RecheckAt())
	r.wakeBy(result.RetryAt)
	r.wakeBy(r.nextRefresh())
	if result.Changed {
		r.wakeBy(r.clock.Now())
	}
	if r.set.Generation != fleet.Set.Generation {
		return nil // the round found a newer spec, and did nothing
	}
	return errors.Join(r.report(ctx, fleet, plan, result), r.tidy(ctx, fleet))
}

// decide plans from the rosters. Before it trusts them with a budget for the
// first time, or after a write of unknown outcome, it checks them with the API
// server: the previous leader's last writes may not have arrived yet.
func (r *round) decide(ctx context.Context) (*planner.Fleet, *rollout.Plan, error) {
	for {
		if due := r.nextRefresh(); r.doubt || !due.IsZero() && !r.clock.Now().Before(due) {
			if err := r.refresh(ctx); err != nil {
				return nil, nil, err
			}
		}
		snapshot, err := r.gather(ctx)
		if err != nil {
			return nil, nil, err
		}
		fleet := planner.Judge(snapshot, r.planning, r.clock.Now())
		plan := fleet.Plan()
		if !r.refreshedAt.IsZero() || !executor.NeedsFreshEvidence(plan) {
			return fleet, plan, nil
		}
		r.doubt = true
	}
}

func (r *round) wakeBy(at time.Time) { r.wakeAt = rollout.Earlier(r.wakeAt, at) }
