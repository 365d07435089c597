package executor

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/roster"
)

type staleWorkload struct{ Workload }

func (staleWorkload) Confirm(context.Context, *rollout.Step) error { return ErrOutdated }

func TestAPodIsNotDoomedForItsNodeOnAStaleView(t *testing.T) {
	r := &round{Executor: &Executor{Pods: roster.New[*corev1.Pod]("DaemonSet")}, workload: staleWorkload{}, retries: &Retries{}}
	hook := &rollout.Step{Action: rollout.EditPod, Reason: rollout.NodeExcluded, Pod: &corev1.Pod{}}
	if err := r.perform(t.Context(), &Outcome{Step: hook}); !errors.Is(err, ErrOutdated) {
		t.Errorf("got %v", err)
	}
}
