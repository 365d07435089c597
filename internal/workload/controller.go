package workload

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/predownload"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
)

type controller[S client.Object] struct {
	Options
	kind Kind[S]
	// Client reads from the cache, and Live from the API server.
	Client client.Client
	Live   client.Reader

	executor   *executor.Executor
	revisions  *revision.Keeper
	downloader *predownload.Downloader
	memories   memories[S]
	// backlog counts the sets that wait for a worker.
	backlog func() int
}

// Round is one look at one set. What it hands out is shared: treat it as read-only.
type Round[S client.Object] struct {
	*controller[S]
	*memory[S]

	// Set is the version that the round plans for.
	Set S
	// Pods are all that the set controls, terminating ones included.
	Pods    []*rollout.Facts
	History *revision.History

	// wakeAt is when the next round is due if no event comes first.
	wakeAt   time.Time
	warnings warnings
}

// errMoved ends a round whose set is no longer as the round saw it.
var errMoved = errors.New("the set has changed, or is being deleted")

func (c *controller[S]) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	set := c.kind.New()
	if err := c.Client.Get(ctx, request.NamespacedName, set); apierrors.IsNotFound(err) {
		c.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, fmt.Errorf("reading the %s: %w", c.kind.Name, err)
	}
	r := &Round[S]{controller: c, memory: c.recall(set)}
	r.Set = r.latest
	err := r.run(ctx)
	if errors.Is(err, errMoved) {
		err = nil
	}
	return c.RateLimiter.Conclude(request, c.Clock.Now(), r.wakeAt, err)
}

func (r *Round[S]) run(ctx context.Context) error {
	if err := r.parseSpec(); err != nil {
		return r.reportStall(ctx, rollout.InvalidSpec, err)
	}
	decision, err := r.decide(ctx)
	if err != nil {
		return errors.Join(err, r.reportStall(ctx, rollout.WriteRefused, err))
	}
	plan := decision.Plan()
	if executor.NeedsFreshEvidence(plan) {
		if err := r.confirmSet(ctx); err != nil {
			return err
		}
	}
	result := r.executor.Run(ctx, decision, plan, &r.retries)
	r.doubt = result.Doubt
	for _, outcome := range result.Outcomes {
		if !outcome.Repeated {
			r.Steps.Count(r.kind.Name, outcome.Step, outcome.Err)
		}
	}

	r.WakeBy(plan.RecheckAt())
	r.WakeBy(result.RetryAt)
	r.WakeBy(r.nextRefresh())
	if result.Changed {
		r.WakeBy(r.Clock.Now())
	}
	r.warnOf(plan)
	err = decision.Conclude(ctx, result)
	r.announced = r.warnings
	return errors.Join(err, r.trimRevisions(ctx))
}

// decide plans from the rosters. Before it trusts them with a budget for the
// first time, or after a write of unknown outcome, it checks them with the API
// server: the previous leader's last writes may not have arrived yet.
func (r *Round[S]) decide(ctx context.Context) (Decision, error) {
	for {
		if due := r.nextRefresh(); r.doubt || !due.IsZero() && !r.Clock.Now().Before(due) {
			if err := r.refresh(ctx); err != nil {
				return nil, err
			}
		}
		if err := r.gather(ctx); err != nil {
			return nil, err
		}
		decision, err := r.decider.Decide(ctx, r)
		if err != nil || !r.refreshedAt.IsZero() || !executor.NeedsFreshEvidence(decision.Plan()) {
			return decision, err
		}
		r.doubt = true
	}
}

// confirmSet asks the API server whether the set still is what the round saw. A
// pause, or a deletion that orphans the pods, thus takes effect at once.
func (r *Round[S]) confirmSet(ctx context.Context) error {
	live := r.kind.New()
	if err := r.Live.Get(ctx, client.ObjectKeyFromObject(r.Set), live); apierrors.IsNotFound(err) || err == nil && live.GetUID() != r.Set.GetUID() {
		return errMoved
	} else if err != nil {
		return fmt.Errorf("confirming the %s: %w", r.kind.Name, err)
	}
	if r.learn(live); live.GetGeneration() != r.Set.GetGeneration() || live.GetDeletionTimestamp() != nil {
		r.WakeBy(r.Clock.Now())
		return errMoved
	}
	return nil
}

// WakeBy asks for another round no later than that. The zero time asks for none.
func (r *Round[S]) WakeBy(at time.Time) { r.wakeAt = rollout.Earlier(r.wakeAt, at) }

// Owner is the controller reference to the set.
func (r *Round[S]) Owner() metav1.OwnerReference {
	return *metav1.NewControllerRef(r.Set, v1beta1.GroupVersion.WithKind(r.kind.Name))
}

// PreDownload has new images pulled ahead of the rollout, if the gate is on.
// The kind fills in its part of the request.
func (r *Round[S]) PreDownload(ctx context.Context, fill func(*predownload.Rollout)) {
	if r.downloader == nil {
		return
	}
	request := predownload.Rollout{Object: r.Set, Owner: r.Owner(), Selector: r.kind.View(r.Set).Selector, History: r.History, Recorder: r.Recorder}
	fill(&request)
	r.downloader.Sync(ctx, request)
}
