package launch

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/admission/pods"
	. "refit.dev/refit/internal/pod/sidecar/sidecartest"
)

func withPriorities(values ...string) *corev1.Pod {
	pod := &corev1.Pod{}
	pod.GenerateName = "web-"
	for i, value := range values {
		container := corev1.Container{Name: string(rune('a' + i))}
		if value != "-" {
			container.Env = []corev1.EnvVar{{Name: priorityEnv, Value: value}}
		}
		pod.Spec.Containers = append(pod.Spec.Containers, container)
	}
	return pod
}

func keysOf(pod *corev1.Pod) (keys []string) {
	for i := range pod.Spec.Containers {
		if key, _, found := barrierKey(pod, &pod.Spec.Containers[i]); found {
			keys = append(keys, key)
		}
	}
	return keys
}

func TestContainersGetTheKeysOfTheirPriorities(t *testing.T) {
	ordered := withPriorities("1", "many", "-")
	ordered.Annotations = map[string]string{orderAnnotation: "Ordered", completedAnnotation: "true"}
	for want, pod := range map[string]*corev1.Pod{
		"p_0 p_-1 p_-2": ordered, "p_0 p_5 p_-3": withPriorities("-", "5", "-3"), "": withPriorities("0", "-"), " ": withPriorities("many"),
	} {
		Equal(t, "error", nil, Step(t.Context(), &pods.Creation{Pod: pod}))
		Equal(t, "keys", strings.Fields(want), keysOf(pod))
		Equal(t, "named", len(keysOf(pod)) > 0, pod.Name != "")
		Equal(t, "completed", false, isCompleted(pod))
		again := pod.DeepCopy()
		Equal(t, "error", nil, Step(t.Context(), &pods.Creation{Pod: again}))
		Equal(t, "after a second pass", pod, again)
	}
}

func TestAPodThatCannotBeOrderedIsRefused(t *testing.T) {
	long := withPriorities("1", "2")
	long.Name = strings.Repeat("a", 246)
	for want, pod := range map[string]*corev1.Pod{"container b: env KRUISE_CONTAINER_PRIORITY": withPriorities("1", "1.5"), "at most 245": long} {
		if err := Step(t.Context(), &pods.Creation{Pod: pod}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKeysAreReleasedFromTheHighestPriorityDown(t *testing.T) {
	for statuses, want := range map[string]string{
		``:                       "p_2",
		`{name: a, ready: true}`: "p_2",
		`{name: a, ready: true}, {name: b, ready: true}`:                         "p_1 p_2",
		`{name: a, ready: true}, {name: b, state: {terminated: {exitCode: 0}}}`:  "p_1 p_2",
		`{name: a, ready: true}, {name: b, state: {terminated: {exitCode: 1}}}`:  "p_2",
		`{name: a, ready: true}, {name: b, ready: true}, {name: d, ready: true}`: "p_0 p_1 p_2",
	} {
		pod := withPriorities("2", "2", "0", "1")
		Equal(t, "error", nil, Step(t.Context(), &pods.Creation{Pod: pod}))
		pod.Spec.RestartPolicy, pod.Status.ContainerStatuses = corev1.RestartPolicyNever, *Parse[[]corev1.ContainerStatus](t, "["+statuses+"]")
		keys, all := released(pod)
		Equal(t, statuses, strings.Fields(want), slices.Sorted(maps.Keys(keys)))
		Equal(t, "all released", len(keys) == 3, all)
	}
}

func FuzzPriorities(f *testing.F) {
	f.Add("Ordered", "1", "p_1")
	f.Add("", "-9223372036854775808", "p_+0")
	f.Fuzz(func(t *testing.T, order, priority, key string) {
		pod := withPriorities(priority, "-", "-")
		pod.Name, pod.Annotations = "web", map[string]string{orderAnnotation: order, completedAnnotation: order}
		pod.Spec.Containers[1].Env = []corev1.EnvVar{{Name: barrierEnv, Value: key}, {Name: barrierEnv, ValueFrom: &corev1.EnvVarSource{}}}
		pod.Spec.Containers[2].Env = []corev1.EnvVar{{Name: barrierEnv, ValueFrom: &corev1.EnvVarSource{
			ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "web-barrier"}, Key: key},
		}}}
		for range 2 {
			if keys, _ := released(pod); hasBarrier(pod) != (len(keys) > 0) {
				t.Fatalf("keys %v for %v", keys, pod)
			}
			_ = Step(t.Context(), &pods.Creation{Pod: pod}) // A refused pod is read all the same.
		}
	})
}
