// Package plan decides the next step of a ContainerRecreateRequest. It is pure,
// and light enough for the agent.
package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/is"
)

// Run is the newest run of a container, as the runtime has it.
type Run struct {
	// ID has the form of a pod's status.
	ID                       string
	RestartCount             int32
	Created, Running, Exited bool
	ExitCode                 int32
	StartedAt                time.Time
}

// Facts are what a decision rests on.
type Facts struct {
	Request *v1beta1.ContainerRecreateRequest
	Pod     *corev1.Pod
	// Runs is by container name, and so is StopErrors.
	Runs       map[string]Run
	StopErrors map[string]error
	// Stopping says that a stop is under way in the pod.
	Stopping bool
	// DrainedAt is when the unready grace period ends; zero if it has not begun.
	DrainedAt time.Time
}

// Plan is the status to write, and what to do once it is stored.
type Plan struct {
	Status v1beta1.ContainerRecreateRequestStatus
	// Stop names a container, if one is due.
	Stop      string
	RecheckIn time.Duration
}

// Seconds turns a number from a spec into a duration that cannot overflow.
func Seconds[N int32 | int64](n N) time.Duration {
	return time.Duration(min(max(int64(n), 0), math.MaxInt32)) * time.Second
}

// Strategy returns the request's strategy, which may be absent.
func Strategy(request *v1beta1.ContainerRecreateRequest) pub.RecreateStrategy {
	return ptr.Deref(request.Spec.Strategy, pub.RecreateStrategy{})
}

// Queue sorts one pod's unfinished requests, the one to serve first.
func Queue(requests []*v1beta1.ContainerRecreateRequest) {
	rank := map[pub.RecreatePhase]int{pub.RecreateRecreating: -2, pub.RecreatePending: -1}
	slices.SortFunc(requests, func(a, b *v1beta1.ContainerRecreateRequest) int {
		return cmp.Or(cmp.Compare(rank[a.Status.Phase], rank[b.Status.Phase]),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
}

// Complete ends a request, and leaves its containers' states as they are.
func Complete(status *v1beta1.ContainerRecreateRequestStatus, message string, now time.Time) {
	status.Phase, status.Message, status.CompletionTime = pub.RecreateCompleted, message, new(metav1.NewTime(now).Rfc3339Copy())
}

// Decide advances the request whose turn it is.
func Decide(facts Facts, now time.Time) Plan {
	d := decision{Facts: facts, strategy: Strategy(facts.Request), now: now}
	d.Status = *facts.Request.Status.DeepCopy()
	d.Status.Phase, d.Status.Message = pub.RecreateRecreating, ""
	d.Status.ContainerStatusSnapshot = Snapshot(facts.Request, facts.Pod)
	d.Status.ContainerRecreateStates = nil
	for _, container := range facts.Request.Spec.Containers {
		d.Status.ContainerRecreateStates = append(d.Status.ContainerRecreateStates, d.judge(container))
	}
	d.advance()
	return d.Plan
}

type decision struct {
	Facts
	Plan
	strategy pub.RecreateStrategy
	now      time.Time
}

func (d *decision) recheckAt(at time.Time) {
	if wait := at.Sub(d.now); d.RecheckIn == 0 || wait < d.RecheckIn {
		d.RecheckIn = wait
	}
}

func final(state pub.RecreateState) bool {
	return state.Phase == pub.RecreateSucceeded || state.Phase == pub.RecreateFailed
}

func (d *decision) judge(container pub.RecreateContainer) pub.RecreateState {
	state := pub.RecreateState{Name: container.Name}
	for _, stored := range d.Request.Status.ContainerRecreateStates {
		if stored.Name == container.Name {
			state = stored
		}
	}
	if final(state) {
		return state
	}
	state.Phase, state.Message = pub.RecreatePending, ""
	run, found := d.Runs[container.Name]
	switch err := d.StopErrors[container.Name]; {
	case found && run.Exited:
		state.Phase, state.IsKilled = pub.RecreateRecreating, true
		if reason := neverReturns(d.Pod, container.Name, run.ExitCode); reason != "" {
			state.Phase, state.Message = pub.RecreateFailed, reason
		}
	case found && d.replaced(container, state, run):
		state.Phase, state.IsKilled = pub.RecreateRecreating, true
		if d.isBack(container.Name, run) {
			state.Phase = pub.RecreateSucceeded
		}
	case err != nil:
		state.Phase, state.Message = pub.RecreateFailed, fmt.Sprintf("kill container error: %.1000s", err.Error())
	case !found && is.Ended(d.Pod):
		state.Phase, state.Message = pub.RecreateFailed, neverReturns(d.Pod, container.Name, 0)
	case !found:
		state.Message = "not found container on Node"
	}
	return state
}

// replaced goes by IDs and counts, since the node's clock may differ from the server's.
func (d *decision) replaced(container pub.RecreateContainer, state pub.RecreateState, run Run) bool {
	switch admitted := container.StatusContext; {
	case state.StoppedContainerID != "":
		return run.ID != state.StoppedContainerID
	case d.strategy.ForceRecreate || admitted == nil:
		return state.IsKilled
	default:
		return run.ID != admitted.ContainerID || run.RestartCount > admitted.RestartCount
	}
}

func (d *decision) isBack(name string, run Run) bool {
	status := ContainerStatus(d.Pod, name)
	if !run.Running || status.ContainerID != run.ID || status.State.Running == nil || !status.Ready {
		return false
	}
	if proven := run.StartedAt.Add(Seconds(d.strategy.MinStartedSeconds)); d.strategy.MinStartedSeconds > 0 && proven.After(d.now) {
		d.recheckAt(proven)
		return false
	}
	return true
}

func (d *decision) advance() {
	states := d.Status.ContainerRecreateStates
	if !slices.ContainsFunc(states, func(state pub.RecreateState) bool { return !final(state) }) {
		Complete(&d.Status, "", d.now)
		return
	}
	for i := range states {
		switch state := &states[i]; {
		// A container that ended for good was stopped all the same, so it holds up
		// only those that were to wait for its return.
		case state.Phase == pub.RecreateFailed && d.strategy.FailurePolicy != pub.RecreateFailurePolicyIgnore && (!state.IsKilled || d.strategy.OrderedRecreate):
			Complete(&d.Status, fmt.Sprintf("container %s failed, and failurePolicy is Fail", state.Name), d.now)
			return
		case state.Phase == pub.RecreateRecreating && d.strategy.OrderedRecreate:
			return
		case state.Phase == pub.RecreatePending:
			// A runtime ignores the stop of a container that has yet to start.
			if run, found := d.Runs[state.Name]; found && !run.Created && !d.Stopping && d.drained() {
				d.Stop, state.StoppedContainerID = state.Name, run.ID
			}
			return
		}
	}
}

func (d *decision) drained() bool {
	switch {
	case d.strategy.UnreadyGracePeriodSeconds == nil:
		return true
	case d.DrainedAt.IsZero():
		return false
	case d.DrainedAt.After(d.now):
		d.recheckAt(d.DrainedAt)
		return false
	}
	return true
}
