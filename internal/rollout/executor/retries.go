package executor

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/internal/rollout"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 15 * time.Second
	// maxQuietConflicts is how often a step may find the same version outdated
	// before that is a failure worth reporting.
	maxQuietConflicts = 7
)

type verdict int

const (
	done verdict = iota
	// outdated: the object is no longer as the plan saw it. That is routine.
	outdated
	// refused: the server did nothing.
	refused
	// unknown: the write may or may not have happened.
	unknown
)

var (
	// ErrOutdated is for a Workload to refuse a deletion with.
	ErrOutdated   = errors.New("the API server shows otherwise than the cache")
	errSuperseded = errors.New("the pod has changed")
)

func judge(step *rollout.Step, err error) verdict {
	var status apierrors.APIStatus
	switch {
	case err == nil:
		return done
	case errors.Is(err, ErrOutdated), errors.Is(err, errSuperseded), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err),
		apierrors.IsNotFound(err) && step.Action != rollout.CreatePod:
		return outdated
	case errors.As(err, &status) && status.Status().Code < http.StatusInternalServerError:
		return refused
	default:
		return unknown
	}
}

// Retries spaces out one workload's failing steps. It is kept per step because
// pod events start rounds at any time, and because one pod's trouble must not
// delay the others. The zero value is ready.
type Retries struct {
	failures map[stepKey]*failure
	// barrenRounds counts the rounds in a row whose creations all failed.
	barrenRounds int
}

// stepKey is the same for all creations but the independent ones, since they
// mostly fail for a common cause.
type stepKey struct {
	action rollout.Action
	reason rollout.Reason
	object types.UID
	id     string
}

type failure struct {
	verdict    verdict
	version    string
	attempts   int
	retryAt    time.Time
	failedEdit int
	// reported is nil for a routine conflict.
	reported error
	cause    string
}

func keyOf(step *rollout.Step) (key stepKey, version string) {
	switch {
	case step.Claim != nil:
		return stepKey{action: step.Action, reason: step.Reason, object: step.Claim.UID}, step.Claim.ResourceVersion
	case step.Pod != nil:
		return stepKey{action: step.Action, reason: step.Reason, object: step.Pod.UID}, step.Pod.ResourceVersion
	case step.Independent:
		return stepKey{action: step.Action, id: step.ID}, ""
	default:
		return stepKey{action: step.Action}, ""
	}
}

// Reset forgets all failures, for when the workload's spec has changed.
func (r *Retries) Reset() { *r = Retries{} }

func (r *Retries) keepOnly(plan *rollout.Plan) {
	if len(r.failures) == 0 {
		return
	}
	planned := sets.New[stepKey]()
	for _, steps := range append([][]rollout.Step{plan.Upkeep}, plan.Stages...) {
		for i := range steps {
			key, _ := keyOf(&steps[i])
			planned.Insert(key)
		}
	}
	for key := range r.failures {
		if !planned.Has(key) {
			delete(r.failures, key)
		}
	}
}

func (r *Retries) last(step *rollout.Step) *failure {
	key, version := keyOf(step)
	if f := r.failures[key]; f != nil && (f.verdict != outdated || f.version == version) {
		return f
	}
	return nil
}

// pending returns the step's last failure if its retry is not yet due.
func (r *Retries) pending(step *rollout.Step, now time.Time) *failure {
	if f := r.last(step); f != nil && now.Before(f.retryAt) {
		return f
	}
	return nil
}

func (r *Retries) attempts(step *rollout.Step) int {
	if f := r.last(step); f != nil {
		return f.attempts
	}
	return 0
}

// putFailedLast keeps a step that always fails from cutting the others off for good.
func (r *Retries) putFailedLast(steps []*rollout.Step) {
	if len(r.failures) > 0 {
		slices.SortStableFunc(steps, func(a, b *rollout.Step) int { return cmp.Compare(r.attempts(a), r.attempts(b)) })
	}
}

func backoff(attempts int) time.Duration { return min(firstRetry<<min(attempts, 10), lastRetry) }

func (r *Retries) put(key stepKey, f *failure) {
	if r.failures == nil {
		r.failures = map[stepKey]*failure{}
	}
	r.failures[key] = f
}

// creationRound delays the creations that a failure cut off, by more each time
// that none succeeds.
func (r *Retries) creationRound(tried []Outcome, cutOff []*rollout.Step, now time.Time) {
	if len(tried) == 0 {
		return
	}
	if r.barrenRounds++; tried[0].Err == nil {
		r.barrenRounds = 0
	}
	for _, step := range cutOff {
		if step.Independent {
			key, _ := keyOf(step)
			f := cmp.Or(r.failures[key], &failure{verdict: refused})
			f.retryAt = now.Add(backoff(r.barrenRounds))
			r.put(key, f)
		}
	}
}

func (r *Retries) succeeded(step *rollout.Step, now time.Time) {
	key, version := keyOf(step)
	delete(r.failures, key)
	// Not all claims are in a roster, so the next plan may still see this version.
	if step.Action == rollout.EditClaim {
		r.put(key, &failure{verdict: outdated, version: version, retryAt: now.Add(time.Second)})
	}
	// A deletion may have freed the quota that creation waits for.
	if f := r.failures[stepKey{action: rollout.CreatePod}]; f != nil && step.Action == rollout.DeletePod {
		f.attempts, f.retryAt = 0, time.Time{}
	}
}

// failed records a failure, and marks the outcome if it is nothing new.
func (r *Retries) failed(outcome *Outcome, now time.Time) *failure {
	key, version := keyOf(outcome.Step)
	f := r.last(outcome.Step)
	if f == nil {
		f = &failure{}
	}
	f.verdict, f.version, f.failedEdit = outcome.verdict, version, outcome.failedEdit
	f.retryAt = now.Add(backoff(f.attempts))
	if outcome.Independent {
		f.retryAt = now.Add(backoff(max(f.attempts, r.barrenRounds)))
	}
	if outcome.HeldByBudget() {
		f.retryAt = now.Add(min(backoff(f.attempts), budgetRetry))
	}
	if f.attempts++; outcome.verdict != outdated || f.attempts > maxQuietConflicts {
		// Each attempt at a creation may have a new name, which does not make the cause new.
		cause := outcome.Err.Error()
		if outcome.SlotID != "" && !outcome.Independent {
			cause = strings.ReplaceAll(cause, outcome.SlotID, "")
		}
		if status, ok := errors.AsType[*apierrors.StatusError](outcome.Err); ok && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != "" {
			cause = strings.ReplaceAll(cause, status.ErrStatus.Details.Name, "")
		}
		if outcome.Repeated = cause == f.cause; !outcome.Repeated {
			f.reported, f.cause = outcome.Err, cause
		}
	}
	r.put(key, f)
	return f
}
