// Package terminator stops the sidecars of a pod whose main containers have
// finished, so that its job can complete.
package terminator

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/sidecar/record"
)

const (
	stopEnv       = "KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT"
	ignoreCodeEnv = "KRUISE_TERMINATE_SIDECAR_IGNORE_EXIT_CODE"
	imageEnv      = "KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT_WITH_IMAGE"
)

// sidecar is a marked container that has not terminated.
type sidecar struct {
	name string
	// stoppable says how it ends on a real node, and exitImage on a virtual one.
	stoppable bool
	exitImage string
	running   bool
}

// turn is what is due in a finished pod.
type turn struct {
	sidecars []sidecar
	// phase, if set, is written first, so that these sidecars' exit codes do not count.
	phase corev1.PodPhase
}

func literal(container *corev1.Container, name string) (value string) {
	for _, env := range container.Env {
		if env.Name == name {
			value = env.Value
		}
	}
	return value
}

// decide returns no sidecars if nothing is due.
func decide(pod *corev1.Pod) turn {
	policy := pod.Spec.RestartPolicy
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodPending || policy != corev1.RestartPolicyNever && policy != corev1.RestartPolicyOnFailure {
		return turn{}
	}
	var ordinary, ignored []sidecar
	var exitCodes []int32
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		status := record.Status(pod, container.Name)
		s := sidecar{container.Name, strings.EqualFold(literal(container, stopEnv), "true"), literal(container, imageEnv), status.State.Running != nil}
		switch ended := status.State.Terminated; {
		case status.Name == "":
			return turn{}
		case !s.stoppable && s.exitImage == "":
			if ended == nil || policy == corev1.RestartPolicyOnFailure && ended.ExitCode != 0 {
				return turn{}
			}
			exitCodes = append(exitCodes, ended.ExitCode)
		case ended != nil:
		case s.stoppable && strings.EqualFold(literal(container, ignoreCodeEnv), "true"):
			ignored = append(ignored, s)
		default:
			ordinary = append(ordinary, s)
		}
	}
	switch {
	case len(exitCodes) == 0: // A pod of sidecars alone has no job that could be over.
		return turn{}
	case len(ordinary) > 0 || len(ignored) == 0:
		return turn{sidecars: ordinary}
	case is.Ended(pod):
		return turn{sidecars: ignored}
	case slices.ContainsFunc(exitCodes, func(code int32) bool { return code != 0 }):
		return turn{ignored, corev1.PodFailed}
	default:
		return turn{ignored, corev1.PodSucceeded}
	}
}
