package terminator

import (
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// podOf takes words such as "main=0 side=runs". A name's start says how the container is marked.
func podOf(policy corev1.RestartPolicy, containers string) *corev1.Pod {
	pod := &corev1.Pod{Spec: corev1.PodSpec{RestartPolicy: policy}, Status: corev1.PodStatus{Phase: corev1.PodRunning}}
	for word := range strings.FieldsSeq(containers) {
		name, state, _ := strings.Cut(word, "=")
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name, Env: map[string][]corev1.EnvVar{
			"side": {{Name: stopEnv, Value: "True"}},
			"igno": {{Name: stopEnv, Value: "true"}, {Name: ignoreCodeEnv, Value: "TRUE"}},
			"swap": {{Name: imageEnv, Value: "exit:1"}},
			"main": {{Name: stopEnv, Value: "false"}, {Name: ignoreCodeEnv, Value: "true"}},
		}[name[:4]]})
		status := corev1.ContainerStatus{Name: name, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}
		if code, err := strconv.ParseInt(state, 10, 32); err == nil {
			status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: int32(code)}}
		}
		if state != "unreported" {
			pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
		}
	}
	return pod
}

func TestSidecarsEndOnceTheMainContainersHave(t *testing.T) {
	const never, onFailure = corev1.RestartPolicyNever, corev1.RestartPolicyOnFailure
	for _, c := range []struct {
		policy           corev1.RestartPolicy
		containers, want string
	}{
		{never, "main=0 side=runs swap=runs side2=0", "side swap"},
		{never, "main=1 side=runs", "side"},
		{never, "main=0 main2=runs side=runs", ""},
		{never, "main=0 side=runs side2=unreported", ""},
		{never, "side=runs ignored=runs", ""},
		{onFailure, "main=1 side=runs", ""},
		{onFailure, "main=0 side=runs", "side"},
		{corev1.RestartPolicyAlways, "main=0 side=runs", ""},
		{never, "main=0 side=runs ignored=runs", "side"},
		{never, "main=0 side=143 ignored=runs", "Succeeded ignored"},
		{never, "main=0 main2=2 ignored=runs", "Failed ignored"},
		{never, "main=0 ignored=1", ""},
	} {
		due := decide(podOf(c.policy, c.containers))
		got := string(due.phase)
		for _, s := range due.sidecars {
			got += " " + s.name
		}
		if strings.TrimSpace(got) != c.want {
			t.Errorf("%s under %s: got %q, want %q", c.containers, c.policy, got, c.want)
		}
	}
}
