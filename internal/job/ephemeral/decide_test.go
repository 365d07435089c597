package ephemeral

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/alarm"
)

func TestAPodKeepsItsPlaceUntilAllItsContainersHaveEnded(t *testing.T) {
	broken := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}
	for room, other := range []corev1.ContainerState{{Running: &corev1.ContainerStateRunning{}}, broken} {
		j, pods := &v1alpha1.EphemeralJob{}, make([]corev1.Pod, 2)
		for name, state := range map[string]corev1.ContainerState{"a": broken, "b": other} {
			pods[0].Spec.EphemeralContainers = append(pods[0].Spec.EphemeralContainers, corev1.EphemeralContainer{
				EphemeralContainerCommon: corev1.EphemeralContainerCommon{Name: name, Env: []corev1.EnvVar{{Name: v1alpha1.EphemeralJobIDVariable}}},
			})
			pods[0].Status.EphemeralContainerStatuses = append(pods[0].Status.EphemeralContainerStatuses, corev1.ContainerStatus{Name: name, State: state})
		}
		targets := (&terms{names: sets.New("a", "b")}).targetsOf(j, pods, nil)
		if d := decide(j, targets, nil, &alarm.Alarm{}); d.room != room || d.status.Failed != 1 {
			t.Errorf("room %d and %d failed, want %d and 1", d.room, d.status.Failed, room)
		}
	}
}
