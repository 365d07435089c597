package sidecar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/overtaken"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
)

const (
	// Writes go in waves of 1, 2, 4, ... up to this, so that a refusal is met by few.
	largestWave = 32
	// A round ends after this many steps of a stage, so that other sets get their turn.
	maxStageSteps = 256
	// stepTimeout outlasts the 30 s that a webhook may take.
	stepTimeout              = 45 * time.Second
	firstPause, longestPause = 100 * time.Millisecond, 15 * time.Second
	// budgetPause is short because nothing tells a set that a budget has room again.
	budgetPause = time.Second
)

// outcome is what became of some steps.
type outcome struct {
	// again says that the plan is out of date: a pod was written, or had moved on.
	again   bool
	refusal error
}

// act carries out the first stage that changes something, and the upkeep.
func (r *reconciler) act(ctx context.Context, plan *rollout.Plan, m *memory) (again bool) {
	var total outcome
	for _, stage := range plan.Stages {
		if !total.again {
			r.run(ctx, stage, m, &total)
		}
	}
	r.run(ctx, plan.Upkeep, m, &total)
	if m.refusal = total.refusal; m.refusal == nil {
		m.pause = 0
	} else {
		m.pause = min(max(2*m.pause, firstPause), longestPause)
		if strings.Contains(m.refusal.Error(), rollout.BudgetRefusal) {
			m.pause = min(m.pause, budgetPause)
		}
		m.retryAt = r.Clock.Now().Add(m.pause)
	}
	return total.again
}

func (r *reconciler) run(ctx context.Context, steps []rollout.Step, m *memory, total *outcome) {
	steps = steps[:min(len(steps), maxStageSteps)]
	for size, refused := 1, false; len(steps) > 0 && !refused; size = min(2*size, largestWave) {
		wave := steps[:min(size, len(steps))]
		steps = steps[len(wave):]
		written, faults := make([]*corev1.Pod, len(wave)), make([]error, len(wave))
		var writes sync.WaitGroup
		for i := range wave {
			writes.Go(func() { written[i], faults[i] = r.write(ctx, &wave[i]) })
		}
		writes.Wait()
		for i, err := range faults {
			switch pod := wave[i].Pod; {
			case err == nil && written[i] != nil:
				m.learn(written[i])
				total.again = true
				r.announce(&wave[i], nil)
			case err == nil, overtaken.Is(err): // The newer pod arrives as an event.
			default:
				refused = true
				total.refusal = cmp.Or(total.refusal, fmt.Errorf("pod %s/%s: %w", pod.Namespace, pod.Name, errors.New(brief.Cause(err))))
				m.verified = m.verified && isFinal(err)
				r.announce(&wave[i], errors.New(brief.Cause(err)))
			}
		}
	}
}

// write returns nil for a step that changes nothing.
func (r *reconciler) write(ctx context.Context, step *rollout.Step) (*corev1.Pod, error) {
	patch, err := step.Edits[0].Patch(step.Pod, r.Clock.Now())
	if err != nil || patch == nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: step.Pod.Namespace, Name: step.Pod.Name}}
	if patch.Subresource == podedit.Status {
		return pod, r.client.Status().Patch(ctx, pod, client.RawPatch(patch.Type, patch.Body))
	}
	return pod, r.client.Patch(ctx, pod, client.RawPatch(patch.Type, patch.Body))
}

func (r *reconciler) announce(step *rollout.Step, err error) {
	r.Steps.Count("SidecarSet", step, err)
	switch {
	case step.Reason != rollout.HandedOver:
	case err == nil:
		r.Recorder.Event(step.Pod, corev1.EventTypeNormal, "ResetContainerSucceed", "The hot upgrade is complete, and the old container is emptied")
	default:
		r.Recorder.Eventf(step.Pod, corev1.EventTypeWarning, "ResetContainerFailed", "Cannot empty the old container of a hot upgrade: %v", err)
	}
}

// isFinal reports whether the server said that it wrote nothing.
func isFinal(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && status.ErrStatus.Code < 500
}
