package kubelet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// podSync works out one pod's next status.
type podSync struct {
	pod        *corev1.Pod
	now        time.Time
	hostIP     string
	allocateIP func() string
	images     registry
	unready    bool
	startDelay time.Duration
	readyAt    map[string]time.Time

	infeasible string
	// recheckIn is when the next container becomes ready; 0 if none is due.
	recheckIn time.Duration
}

func (s *podSync) status() *corev1.PodStatus {
	status := s.pod.Status.DeepCopy()
	status.ObservedGeneration = s.pod.Generation
	s.admit(status)
	if len(status.ContainerStatuses) > 0 {
		s.infeasible = infeasibility(s.pod)
	}
	incomplete, unready := s.runInitContainers(status)
	unready = append(unready, s.runContainers(status, len(incomplete) == 0)...)

	status.Phase = corev1.PodRunning
	if slices.ContainsFunc(status.ContainerStatuses, neverStarted) {
		status.Phase = corev1.PodPending
	}

	conditions := conditionWriter{status: status, generation: s.pod.Generation, now: s.now}
	conditions.set(corev1.PodReadyToStartContainers, met())
	conditions.set(corev1.PodInitialized, unless(incomplete, "ContainersNotInitialized", "containers with incomplete status: %s"))
	containersReady := unless(unready, "ContainersNotReady", "containers with unready status: %s")
	if len(unready) == 0 {
		conditions.set(corev1.PodReady, gatesOpen(s.pod))
	} else {
		conditions.set(corev1.PodReady, containersReady)
	}
	conditions.set(corev1.ContainersReady, containersReady)
	conditions.set(corev1.PodScheduled, met())
	if s.infeasible == "" {
		conditions.remove(corev1.PodResizePending)
	} else {
		conditions.set(corev1.PodResizePending, verdict{corev1.ConditionTrue, corev1.PodReasonInfeasible, s.infeasible})
	}
	return status
}

func neverStarted(status corev1.ContainerStatus) bool { return status.ContainerID == "" }

func (s *podSync) admit(status *corev1.PodStatus) {
	if status.StartTime == nil {
		status.StartTime = new(stamp(s.now))
	}
	if status.HostIP == "" {
		status.HostIP, status.HostIPs = s.hostIP, []corev1.HostIP{{IP: s.hostIP}}
	}
	if status.PodIP == "" {
		status.PodIP = s.hostIP
		if !s.pod.Spec.HostNetwork {
			status.PodIP = s.allocateIP()
		}
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
}

// runInitContainers names those that hold up the pod, and the unready sidecars.
func (s *podSync) runInitContainers(status *corev1.PodStatus) (incomplete, unready []string) {
	// A sidecar that fails later does not undo the pod's initialization.
	initialized := slices.ContainsFunc(status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !neverStarted(c) })
	previous := status.InitContainerStatuses
	status.InitContainerStatuses = nil
	for i := range s.pod.Spec.InitContainers {
		spec := &s.pod.Spec.InitContainers[i]
		container := statusOf(previous, spec.Name)
		switch {
		case len(incomplete) > 0:
			hold(spec, &container)
		case isSidecar(spec):
			s.keepRunning(spec, &container)
		default:
			s.runOnce(spec, &container)
		}
		if container.State.Waiting != nil && !initialized {
			incomplete = append(incomplete, spec.Name)
		}
		if isSidecar(spec) && !container.Ready {
			unready = append(unready, spec.Name)
		}
		status.InitContainerStatuses = append(status.InitContainerStatuses, container)
	}
	return incomplete, unready
}

func (s *podSync) runContainers(status *corev1.PodStatus, initialized bool) (unready []string) {
	previous := status.ContainerStatuses
	status.ContainerStatuses = nil
	for i := range s.pod.Spec.Containers {
		spec := &s.pod.Spec.Containers[i]
		container := statusOf(previous, spec.Name)
		if initialized {
			s.keepRunning(spec, &container)
		} else {
			hold(spec, &container)
		}
		if !container.Ready {
			unready = append(unready, spec.Name)
		}
		status.ContainerStatuses = append(status.ContainerStatuses, container)
	}
	// Kubelets sort these by name, which catches code that relies on position.
	slices.SortFunc(status.ContainerStatuses, func(a, b corev1.ContainerStatus) int { return strings.Compare(a.Name, b.Name) })
	return unready
}

func gatesOpen(pod *corev1.Pod) verdict {
	var closed []string
	for _, gate := range pod.Spec.ReadinessGates {
		switch condition := findCondition(&pod.Status, gate.ConditionType); {
		case condition == nil:
			closed = append(closed, fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType))
		case condition.Status != corev1.ConditionTrue:
			closed = append(closed, fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %v", gate.ConditionType, condition.Status))
		}
	}
	if len(closed) > 0 {
		return verdict{corev1.ConditionFalse, "ReadinessGatesNotReady", strings.Join(closed, ", ")}
	}
	return met()
}

func hasFinished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func finishedStatus(pod *corev1.Pod, phase corev1.PodPhase, now time.Time) *corev1.PodStatus {
	exitCode, reason := int32(0), "PodCompleted"
	if phase == corev1.PodFailed {
		exitCode, reason = 1, "PodFailed"
	}
	status := pod.Status.DeepCopy()
	status.Phase, status.ObservedGeneration = phase, pod.Generation
	for _, containers := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range containers {
			if containers[i].State.Terminated == nil {
				stop(&containers[i], exitCode, now)
			}
		}
	}
	conditions := conditionWriter{status: status, generation: pod.Generation, now: now}
	conditions.set(corev1.PodReadyToStartContainers, verdict{status: corev1.ConditionFalse})
	conditions.set(corev1.PodReady, verdict{status: corev1.ConditionFalse, reason: reason})
	conditions.set(corev1.ContainersReady, verdict{status: corev1.ConditionFalse, reason: reason})
	return status
}
