// Package executor carries out a workload's plan: in parallel, in rounds of
// bounded size, and with every write conditional on what the plan saw.
package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/roster"
)

const (
	// parallelism bounds the requests in flight for one workload.
	parallelism = 32
	// Updates in place never conflict with each other, and in a larger wave a
	// kubelet more often answers the gate and the image with one report.
	updateParallelism = 128
	// A round ends after this many steps, so that new pods get their gates while
	// others are still being created, and other workloads get their turn.
	maxStageSteps  = 256
	maxUpkeepSteps = 512
	// stepTimeout outlasts the 30 s that a webhook may take.
	stepTimeout = 45 * time.Second
)

// Executor serves all workloads of one kind.
type Executor struct {
	Client client.Client
	Pods   *roster.Roster[*corev1.Pod]
	Claims *roster.Roster[*corev1.PersistentVolumeClaim]
	Clock  clock.PassiveClock
	// Budgets is asked before a step takes a pod down.
	Budgets Budgets
}

// Workload is the part of the work that differs by kind. It is called concurrently.
type Workload interface {
	// Build makes the objects of a CreatePod or CreateClaims step.
	Build(step *rollout.Step) (Birth, error)
	// Confirm is the last word, from the API server, before a pod or claim is
	// deleted. It returns ErrOutdated if the plan rested on a stale view.
	Confirm(ctx context.Context, step *rollout.Step) error
}

// Birth is a new pod and the claims that it lacks, each typed or unstructured.
type Birth struct {
	ID     string
	Claims []client.Object
	Pod    client.Object
	// OpenGates has that done right after the creation, and so mostly before the
	// kubelet first reports, which saves it a second report.
	OpenGates bool
}

// Outcome is what became of a step.
type Outcome struct {
	*rollout.Step
	// SlotID is the step's ID, or the one that a creation was given.
	SlotID string
	// Created names the pod of a creation, and CreatedClaims the claims made for it.
	Created       string
	CreatedClaims []string
	// Err names the object and the cause, and never holds the object's content.
	Err error
	// Repeated says that this very error has been reported before.
	Repeated bool

	verdict verdict
	// failedEdit is the index of the edit that Err belongs to.
	failedEdit int
	// rehearsed says that Err came from a dry run, so nothing was written.
	rehearsed bool
}

// Result is what became of a plan.
type Result struct {
	// Outcomes holds the steps that succeeded or failed, and those whose last
	// failure stands because their retry is not yet due.
	Outcomes []Outcome
	// Changed says that the plan is out of date, and the next is due at once.
	Changed bool
	// Partial says that some steps were not reached, so their failures may stand.
	Partial bool
	// Doubt says that the rosters may have missed something.
	Doubt bool
	// RetryAt is when a failed step may be tried again, if any failed.
	RetryAt time.Time
}

type round struct {
	*Executor
	workload Workload
	plan     *rollout.Plan
	retries  *Retries
	result   Result
	// touched are the pods that this round has written to, or found outdated.
	touched sets.Set[types.UID]
}

// Run carries out the first stage that changes something, and then the upkeep.
func (e *Executor) Run(ctx context.Context, workload Workload, plan *rollout.Plan, retries *Retries) Result {
	retries.keepOnly(plan)
	r := &round{Executor: e, workload: workload, plan: plan, retries: retries, touched: sets.New[types.UID]()}
	for i, stage := range plan.Stages {
		if ended := r.run(ctx, stage, maxStageSteps); ended {
			r.result.Partial = i < len(plan.Stages)-1
			break
		}
	}
	r.run(ctx, slices.DeleteFunc(slices.Clone(plan.Upkeep), func(step rollout.Step) bool {
		return step.Action == rollout.EditPod && r.touched.Has(step.Pod.UID)
	}), maxUpkeepSteps)
	return r.result
}

// NeedsFreshEvidence reports whether a plan spends a budget or gives up a
// volume. All else is guarded by the version of the one pod it writes to.
func NeedsFreshEvidence(plan *rollout.Plan) bool {
	return len(plan.Stages) > 0 || slices.ContainsFunc(plan.Upkeep, func(step rollout.Step) bool { return step.Claim != nil })
}

// run reports whether the steps changed something or showed the plan to be
// outdated. If not, the server refused them all.
func (r *round) run(ctx context.Context, steps []rollout.Step, limit int) (ended bool) {
	var creations, others []*rollout.Step
	for i := range steps {
		step := &steps[i]
		if earlier := r.retries.pending(step, r.Clock.Now()); earlier != nil {
			r.postpone(step, earlier)
			ended = ended || earlier.verdict == outdated
			continue
		}
		if step.Action == rollout.CreatePod {
			creations = append(creations, step)
		} else {
			others = append(others, step)
		}
	}
	outcomes := r.parallel(ctx, r.pick(others, limit))
	created, cutOff := r.createInWaves(ctx, creations, min(limit, r.plan.Limit(rollout.CreatePod)))
	outcomes = append(outcomes, created...)
	for _, outcome := range outcomes {
		ended = ended || outcome.verdict != refused
		if outcome.verdict == done {
			r.settle(outcome)
		}
	}
	r.retries.creationRound(created, cutOff, r.Clock.Now())
	// Failures come last, or a creation that succeeded beside one would erase it.
	for _, outcome := range outcomes {
		if outcome.verdict != done {
			r.settle(outcome)
		}
	}
	return ended
}

// pick leaves to a later round what exceeds the limit or the plan's burst.
func (r *round) pick(steps []*rollout.Step, limit int) []*rollout.Step {
	r.retries.putFailedLast(steps)
	counts := map[rollout.Action]int{}
	steps = slices.DeleteFunc(steps, func(step *rollout.Step) bool {
		counts[step.Action]++
		return counts[step.Action] > r.plan.Limit(step.Action)
	})
	return steps[:min(limit, len(steps))]
}

// createInWaves goes 1, 2, 4, ... and stops after a failure, so that a quota does
// not refuse hundreds of pods alike.
func (r *round) createInWaves(ctx context.Context, steps []*rollout.Step, limit int) (outcomes []Outcome, cutOff []*rollout.Step) {
	r.retries.putFailedLast(steps)
	for size := 1; len(steps) > 0 && len(outcomes) < limit; size *= 2 {
		wave := r.parallel(ctx, steps[:min(size, len(steps), limit-len(outcomes))])
		outcomes, steps = append(outcomes, wave...), steps[len(wave):]
		if slices.ContainsFunc(wave, func(o Outcome) bool { return o.Err != nil }) {
			return outcomes, steps
		}
	}
	return outcomes, nil
}

func (r *round) parallel(ctx context.Context, steps []*rollout.Step) []Outcome {
	outcomes := make([]Outcome, len(steps))
	var group errgroup.Group
	if group.SetLimit(parallelism); len(steps) > 0 && steps[0].Action == rollout.UpdateInPlace {
		group.SetLimit(updateParallelism)
	}
	for i, step := range steps {
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, stepTimeout)
			defer cancel()
			outcome := &outcomes[i]
			*outcome = Outcome{Step: step, SlotID: step.ID}
			outcome.Err = r.perform(ctx, outcome)
			outcome.verdict = judge(step, outcome.Err)
			return nil
		})
	}
	_ = group.Wait() // errors are in the outcomes
	return outcomes
}

// postpone leaves a step for its retry.
func (r *round) postpone(step *rollout.Step, earlier *failure) {
	r.result.RetryAt = rollout.Earlier(r.result.RetryAt, earlier.retryAt)
	alreadyListed := step.Action == rollout.CreatePod &&
		slices.ContainsFunc(r.result.Outcomes, func(o Outcome) bool { return o.Action == rollout.CreatePod && o.Err != nil })
	if earlier.reported != nil && !alreadyListed {
		r.result.Outcomes = append(r.result.Outcomes, Outcome{Step: step, SlotID: step.ID, Err: earlier.reported, Repeated: true})
	}
}

func (r *round) settle(outcome Outcome) {
	now := r.Clock.Now()
	if writesPod(outcome.Step) && (outcome.verdict != refused || outcome.failedEdit > 0 && !outcome.rehearsed) {
		r.touched.Insert(outcome.Pod.UID)
	}
	if errors.Is(outcome.Err, errSuperseded) {
		r.result.Changed = true
		return
	}
	if outcome.verdict == done {
		r.retries.succeeded(outcome.Step, now)
		r.result.Outcomes, r.result.Changed = append(r.result.Outcomes, outcome), true
		return
	}
	r.result.Doubt = r.result.Doubt || outcome.verdict == unknown || outcome.verdict == outdated && outcome.Action == rollout.CreatePod
	f := r.retries.failed(&outcome, now)
	r.result.RetryAt = rollout.Earlier(r.result.RetryAt, f.retryAt)
	if f.reported != nil {
		outcome.Err = f.reported
		r.result.Outcomes = append(r.result.Outcomes, outcome)
	}
}

func writesPod(step *rollout.Step) bool {
	return step.Action == rollout.EditPod || step.Action == rollout.UpdateInPlace || step.Action == rollout.DeletePod
}
