package executor

import (
	"errors"
	"net/http"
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
	errPodExists  = errors.New("the pod still exists")
	errSuperseded = errors.New("the pod has changed")
)

func judge(step *rollout.Step, err error) verdict {
	var status apierrors.APIStatus
	switch {
	case err == nil:
		return done
	case errors.Is(err, errPodExists), errors.Is(err, errSuperseded), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err),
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
type Retries struct{ failures map[stepKey]*failure }

// stepKey has no object for creations, which mostly fail for a common cause.
type stepKey struct {
	action rollout.Action
	reason rollout.Reason
	object types.UID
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
		return stepKey{step.Action, step.Reason, step.Claim.UID}, step.Claim.ResourceVersion
	case step.Pod != nil:
		return stepKey{step.Action, step.Reason, step.Pod.UID}, step.Pod.ResourceVersion
	default:
		return stepKey{action: step.Action}, ""
	}
}

// Reset forgets all failures, for when the workload's spec has changed.
func (r *Retries) Reset() { r.failures = nil }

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

func (r *Retries) succeeded(step *rollout.Step) {
	key, _ := keyOf(step)
	delete(r.failures, key)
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
	f.retryAt = now.Add(min(firstRetry<<min(f.attempts, 10), lastRetry))
	if f.attempts++; outcome.verdict != outdated || f.attempts > maxQuietConflicts {
		// Each attempt at a creation has a new ID, which does not make the cause new.
		cause := outcome.Err.Error()
		if outcome.SlotID != "" {
			cause = strings.ReplaceAll(cause, outcome.SlotID, "")
		}
		if outcome.Repeated = cause == f.cause; !outcome.Repeated {
			f.reported, f.cause = outcome.Err, cause
		}
	}
	if r.failures == nil {
		r.failures = map[stepKey]*failure{}
	}
	r.failures[key] = f
	return f
}
