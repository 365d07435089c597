package rollout

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
)

// Rehearsal is one object's controller, cut off from writing. The command line
// asks it what the manager waits for, and what it would do.
type Rehearsal interface {
	// Pods are the object's, as the cluster had them.
	Pods() []*corev1.Pod
	// Plan decides for those pods, or for imagined ones. Pods must not change in place.
	Plan(ctx context.Context, pods []*corev1.Pod, now time.Time) (*Plan, error)
	// Imagine takes a step of the last plan that makes a pod, which it returns, or that concerns claims.
	Imagine(step *Step) (*corev1.Pod, error)
	// Standing judges a pod as the object's status does, but for minReadySeconds.
	Standing(pod *corev1.Pod) Standing
	Hooks() pub.Lifecycle
}

// Standing is where one pod is in a rollout.
type Standing struct {
	Revision string
	// Counted is false for a pod that is ending, or that the object leaves out.
	Counted, Updated, Available bool
}
