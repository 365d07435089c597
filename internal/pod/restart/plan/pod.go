package plan

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/is"
)

// Container finds one of the pod's regular containers, or returns nil.
func Container(pod *corev1.Pod, name string) *corev1.Container {
	for i := range pod.Spec.Containers {
		if pod.Spec.Containers[i].Name == name {
			return &pod.Spec.Containers[i]
		}
	}
	return nil
}

// ContainerStatus returns an empty status for a container that has none.
func ContainerStatus(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	for i := range pod.Status.ContainerStatuses {
		if pod.Status.ContainerStatuses[i].Name == name {
			return &pod.Status.ContainerStatuses[i]
		}
	}
	return &corev1.ContainerStatus{}
}

// Snapshot lists the request's containers whose replacements run. Once filled, it is never emptied.
func Snapshot(request *v1beta1.ContainerRecreateRequest, pod *corev1.Pod) []pub.RecreateSnapshot {
	var snapshot []pub.RecreateSnapshot
	for _, container := range request.Spec.Containers {
		status := ContainerStatus(pod, container.Name)
		if status.State.Running != nil && (container.StatusContext == nil || container.StatusContext.ContainerID != status.ContainerID) {
			snapshot = append(snapshot, pub.RecreateSnapshot{Name: status.Name, Ready: status.Ready, RestartCount: status.RestartCount, ContainerID: status.ContainerID})
		}
	}
	if snapshot == nil {
		return request.Status.ContainerStatusSnapshot
	}
	return snapshot
}

// neverReturns gives the reason, if the kubelet will not replace a container that has exited.
func neverReturns(pod *corev1.Pod, name string, exitCode int32) string {
	if is.Ended(pod) {
		return fmt.Sprintf("the container will not start again: the pod's phase is %s", pod.Status.Phase)
	}
	policy := pod.Spec.RestartPolicy
	if container := Container(pod, name); container != nil && container.RestartPolicy != nil {
		policy = corev1.RestartPolicy(*container.RestartPolicy)
		// Every action that a rule can have starts the container again.
		for _, rule := range container.RestartPolicyRules {
			if codes := rule.ExitCodes; codes != nil && slices.Contains(codes.Values, exitCode) == (codes.Operator == corev1.ContainerRestartRuleOnExitCodesOpIn) {
				return ""
			}
		}
	}
	if policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && exitCode == 0 {
		return fmt.Sprintf("the container will not start again: it exited with code %d under restartPolicy %s", exitCode, policy)
	}
	return ""
}
