package kubelet

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

// advance syncs pod at a moment, and returns when it wants the next sync.
func advance(pod *corev1.Pod, readyAt map[string]time.Time, at time.Duration) time.Duration {
	pass := podSync{
		pod: pod, now: time.Unix(1e9, 0).Add(at), hostIP: "10.0.0.1", readyAt: readyAt, startDelay: 300 * time.Millisecond,
		allocateIP: func() string { return "10.128.0.1" },
	}
	pod.Status = *pass.status()
	return pass.recheckIn
}

func podRunning(image string) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}
}

func TestEveryStartIsUnreadyForTheDelay(t *testing.T) {
	pod, readyAt := podRunning(""), map[string]time.Time{}
	const ms = time.Millisecond
	for _, step := range []struct {
		at, recheckIn time.Duration
		image         string
		ready         corev1.ConditionStatus
	}{
		{0, 300 * ms, "app:1", "False"},
		{200 * ms, 100 * ms, "app:1", "False"},
		{300 * ms, 0, "app:1", "True"},
		{400 * ms, 300 * ms, "app:2", "False"},
		{700 * ms, 0, "app:2", "True"},
	} {
		pod.Spec.Containers[0].Image = step.image
		recheckIn := advance(pod, readyAt, step.at)
		if ready := findCondition(&pod.Status, corev1.PodReady).Status; ready != step.ready || recheckIn != step.recheckIn {
			t.Errorf("at %s: Ready=%s, recheck in %s; want %s, %s", step.at, ready, recheckIn, step.ready, step.recheckIn)
		}
	}
}

func TestSettledPodNeedsNoWrite(t *testing.T) {
	for _, image := range []string{"app:1", "Not An Image"} {
		pod, readyAt := podRunning(image), map[string]time.Time{}
		advance(pod, readyAt, 0)
		advance(pod, readyAt, time.Second)
		settled := pod.Status.DeepCopy()
		advance(pod, readyAt, time.Hour)
		if diff := cmp.Diff(settled, &pod.Status); diff != "" {
			t.Errorf("%s: %s", image, diff)
		}
	}
}

func TestContainerOfAnotherRuntimeIsAdopted(t *testing.T) {
	pod := podRunning("nginx")
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "app", ContainerID: "containerd://489c", Image: "docker.io/library/nginx:latest",
		State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
	}}
	advance(pod, map[string]time.Time{}, 0)
	if got := pod.Status.ContainerStatuses[0]; got.ContainerID != "containerd://489c" || !got.Ready {
		t.Errorf("status = %v", &got)
	}
}
