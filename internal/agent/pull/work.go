package pull

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/image/task"
)

const (
	firstPause, longestPause = time.Second, 30 * time.Second
	// maxMessage keeps a NodeImage full of failures within the API server's limit.
	maxMessage = 1024
)

var (
	errDeadline  = errors.New(task.DeadlineMessage)
	errAbandoned = errors.New("canceled: the job that asked for this version is gone")
)

// work ends silently if its context does.
func (p *puller) work(ctx context.Context, current *pull) {
	if want := current.wanted(); want.abandoned {
		p.finish(current, want.version, "", errAbandoned)
		return
	}
	version, failures := current.wanted().version, int32(0)
	for p.takeSlot(ctx, current) {
		want := current.wanted()
		if want.version != version { // a job has joined, and is owed its own attempts
			version, failures = want.version, 0
		}
		result, err := p.limitedAttempt(ctx, current, want)
		p.slots.Release(1)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil && result.pulled:
			version = anyVersion
			fallthrough
		case err == nil, errors.Is(err, errDeadline), failures >= want.limits.Retries:
			if p.finish(current, version, result.imageID, err) {
				p.announce(current, err)
				return
			}
		default:
			p.update(current, func() { current.status.Message = brief(err) })
			pause := min(firstPause<<min(failures, 5), longestPause)
			if deadline := current.deadline(); !deadline.IsZero() {
				pause = min(pause, deadline.Sub(p.kit.Clock.Now()))
			}
			failures++
			sleep(ctx, p.kit.Clock, pause)
		}
	}
}

// anyVersion marks a result that also serves the jobs that have joined meanwhile.
const anyVersion = -1

func (p *puller) update(current *pull, change func()) {
	current.mu.Lock()
	change()
	current.mu.Unlock()
	p.wake()
}

// now is as exact as the API server stores it.
func (p *puller) now() *metav1.Time {
	return new(metav1.NewTime(p.kit.Clock.Now().Truncate(time.Second)))
}

func (p *puller) takeSlot(ctx context.Context, current *pull) bool {
	asked := p.kit.Clock.Now()
	if ctx.Err() != nil {
		return false
	}
	if !p.slots.TryAcquire(1) {
		p.update(current, func() { current.status.Phase = pub.PullWaiting })
		if p.slots.Acquire(ctx, 1) != nil {
			return false
		}
	}
	p.update(current, func() {
		current.status.Phase = pub.PullRunning
		if current.status.StartTime == nil {
			current.status.StartTime, current.deadlineFrom = p.now(), asked
		}
		current.deadlineFrom = current.deadlineFrom.Add(p.kit.Clock.Since(asked))
	})
	return true
}

// limitedAttempt reads the limits anew when they run out, as a job that joins may have raised them.
func (p *puller) limitedAttempt(ctx context.Context, current *pull, want wanted) (result, error) {
	began := p.kit.Clock.Now()
	left := func() (time.Duration, error) {
		end, cause := began.Add(task.Seconds(current.wanted().limits.Timeout)), fmt.Errorf("pulling image %s is canceled", current.id)
		if deadline := current.deadline(); !deadline.IsZero() && !deadline.After(end) {
			end, cause = deadline, errDeadline
		}
		return end.Sub(p.kit.Clock.Now()), cause
	}
	if remaining, cause := left(); remaining <= 0 {
		return result{}, cause
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p.running.Go(func() {
		remaining, cause := left()
		for remaining > 0 && sleep(ctx, p.kit.Clock, remaining) {
			remaining, cause = left()
		}
		cancel(cause)
	})
	outcome, err := p.attempt(ctx, current, want)
	if _, absent := errors.AsType[absentRuntime](err); err != nil && ctx.Err() != nil && !absent {
		err = context.Cause(ctx)
	}
	return outcome, err
}

// finish does nothing, and says so, if a job has joined since that version.
func (p *puller) finish(current *pull, version int64, imageID string, err error) (finished bool) {
	p.update(current, func() {
		if finished = version == anyVersion || version == current.want.version; !finished {
			return
		}
		status := &current.status
		status.CompletionTime = p.now()
		if err != nil {
			status.Phase, status.Message = pub.PullFailed, brief(err)
		} else {
			status.Phase, status.Message, status.Progress, status.ImageID = pub.PullSucceeded, "", 100, imageID
		}
	})
	return finished
}

func (p *puller) announce(current *pull, err error) {
	want := current.wanted()
	if err == nil {
		p.kit.Pulled.Send(current.id.String())
		p.record(want.nodeImage, corev1.EventTypeNormal, task.SucceededReason, fmt.Sprintf("node %s has image %s", p.kit.Node, current.id))
		return
	}
	message := fmt.Sprintf("node %s failed to pull %s: %s", p.kit.Node, current.id, brief(err))
	p.kit.Logger.Info("Gave up a pull", "image", current.id.String(), "cause", brief(err))
	for _, about := range append([]corev1.ObjectReference{want.nodeImage}, want.owners...) {
		p.record(about, corev1.EventTypeWarning, task.FailedReason, message)
	}
}

// brief keeps both ends of a long error, as runtimes put the cause last.
func brief(err error) string {
	message := err.Error()
	if len(message) > maxMessage {
		message = message[:maxMessage/2] + " ... " + message[len(message)-maxMessage/2:]
	}
	return strings.ToValidUTF8(message, "?")
}

func sleep(ctx context.Context, clock clock.Clock, duration time.Duration) bool {
	timer := clock.NewTimer(duration)
	defer timer.Stop()
	select {
	case <-timer.C():
		return true
	case <-ctx.Done():
		return false
	}
}
