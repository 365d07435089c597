package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func isSidecar(spec *corev1.Container) bool {
	return ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func statusOf(statuses []corev1.ContainerStatus, name string) corev1.ContainerStatus {
	if i := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == name }); i >= 0 {
		return statuses[i]
	}
	return corev1.ContainerStatus{Name: name}
}

// hold keeps a container waiting for the init containers before it.
func hold(spec *corev1.Container, status *corev1.ContainerStatus) {
	status.Image, status.Started = spec.Image, new(false)
	status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}}
}

// runOnce takes an init container to its end. A later change of its image
// does not run it again.
func (s *podSync) runOnce(spec *corev1.Container, status *corev1.ContainerStatus) {
	if status.State.Terminated == nil && s.start(spec, status) {
		stop(status, 0, s.now)
		status.Ready = true
	}
}

// keepRunning starts, restarts or resizes a container to match its spec.
func (s *podSync) keepRunning(spec *corev1.Container, status *corev1.ContainerStatus) {
	if status.State.Running != nil && (!startedFrom(status, spec.Image) || s.resizeRestarts(spec, status)) {
		stop(status, 0, s.now)
	}
	if status.State.Running == nil && !s.start(spec, status) {
		return
	}
	s.allocate(spec, status)
	remaining := s.readyAt[status.ContainerID].Sub(s.now)
	status.Ready = remaining <= 0 && !s.unready
	if remaining > 0 && (s.recheckIn == 0 || remaining < s.recheckIn) {
		s.recheckIn = remaining
	}
}

// start reports whether the container runs. If its image cannot be pulled,
// the status goes on showing the stopped container's ID, image and count.
func (s *podSync) start(spec *corev1.Container, status *corev1.ContainerStatus) bool {
	if status.State.Terminated != nil {
		status.LastTerminationState = status.State
	}
	name, id, waiting := s.images.pull(spec.Image)
	if waiting != nil {
		if status.ContainerID == "" {
			status.Image = spec.Image
		}
		status.State, status.Ready, status.Started = corev1.ContainerState{Waiting: waiting}, false, new(false)
		return false
	}
	if status.ContainerID != "" {
		status.RestartCount++
	}
	status.ContainerID = newContainerID(s.pod, spec, status.RestartCount)
	status.Image, status.ImageID, status.Started = name, id, new(true)
	status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: stamp(s.now)}}
	s.allocate(spec, status)
	if s.startDelay > 0 {
		s.readyAt[status.ContainerID] = s.now.Add(s.startDelay)
	}
	return true
}

func stop(status *corev1.ContainerStatus, exitCode int32, now time.Time) {
	ended := &corev1.ContainerStateTerminated{ExitCode: exitCode, Reason: "Completed", FinishedAt: stamp(now), ContainerID: status.ContainerID}
	if exitCode != 0 {
		ended.Reason = "Error"
	}
	if running := status.State.Running; running != nil {
		ended.StartedAt = running.StartedAt
	}
	status.State, status.Ready, status.Started = corev1.ContainerState{Terminated: ended}, false, new(false)
}

func stamp(now time.Time) metav1.Time { return metav1.NewTime(now.Truncate(time.Second)) }
