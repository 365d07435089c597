package launch

import (
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/sidecar/record"
)

// barrierKey finds the key that a container waits for. Anything else under the
// variable's name, such as a literal or another pod's barrier, is none.
func barrierKey(pod *corev1.Pod, container *corev1.Container) (key string, priority int, found bool) {
	for _, env := range container.Env {
		if env.Name != barrierEnv || env.ValueFrom == nil || env.ValueFrom.ConfigMapKeyRef == nil {
			continue
		}
		source := env.ValueFrom.ConfigMapKeyRef
		number, prefixed := strings.CutPrefix(source.Key, keyPrefix)
		if priority, err := strconv.Atoi(number); err == nil && prefixed && source.Name == pod.Name+barrierSuffix {
			return source.Key, priority, true
		}
	}
	return "", 0, false
}

func hasBarrier(pod *corev1.Pod) bool {
	return is.Active(pod) && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		_, _, found := barrierKey(pod, &c)
		return found
	})
}

func isCompleted(pod *corev1.Pod) bool { return pod.Annotations[completedAnnotation] == "true" }

// isHeld reports whether a container may be waiting for its key.
func isHeld(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Waiting != nil && status.State.Waiting.Reason == "CreateContainerConfigError"
	})
}

// passed also holds for a container that has done its work, and so will never be ready.
func passed(pod *corev1.Pod, name string) bool {
	status := record.Status(pod, name)
	ended := status.State.Terminated
	return status.Ready || ended != nil && ended.ExitCode == 0 && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways
}

// released gives the keys that the barrier must have by now, and whether those are all.
func released(pod *corev1.Pod) (keys map[string]string, all bool) {
	turn := math.MinInt
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		if _, priority, found := barrierKey(pod, container); found && !isCompleted(pod) && !passed(pod, container.Name) {
			turn = max(turn, priority)
		}
	}
	keys, all = map[string]string{}, true
	for i := range pod.Spec.Containers {
		switch key, priority, found := barrierKey(pod, &pod.Spec.Containers[i]); {
		case found && priority >= turn:
			keys[key] = "true"
		case found:
			all = false
		}
	}
	return keys, all
}
