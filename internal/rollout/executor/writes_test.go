package executor

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/roster"
)

type staleWorkload struct{ Workload }

func (staleWorkload) Confirm(context.Context, *rollout.Step) error { return ErrOutdated }

func TestAPodIsNotDoomedForItsNodeOnAStaleView(t *testing.T) {
	r := &round{Executor: &Executor{Pods: roster.New[*corev1.Pod]("DaemonSet")}, workload: staleWorkload{}, retries: &Retries{}}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "a", ResourceVersion: "1", OwnerReferences: []metav1.OwnerReference{
		{APIVersion: "apps.kruise.io/v1beta1", Kind: "DaemonSet", UID: "set", Controller: new(true)},
	}}}
	r.Pods.Watched(pod)
	hook := &rollout.Step{Action: rollout.EditPod, Reason: rollout.NodeExcluded, Pod: pod}
	if err := r.perform(t.Context(), &Outcome{Step: hook}); !errors.Is(err, ErrOutdated) {
		t.Errorf("got %v", err)
	}
}
