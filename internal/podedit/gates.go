package podedit

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HasGate reports whether the pod's readiness depends on the condition.
func HasGate(pod *corev1.Pod, gate corev1.PodConditionType) bool {
	return slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
}

// Condition finds one of the pod's conditions. An absent one has no status.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == kind {
			return pod.Status.Conditions[i]
		}
	}
	return corev1.PodCondition{}
}

// OpenGate sets a gate's condition True, if the pod has the gate. Ready is left
// to the kubelet, which alone knows about the containers.
func OpenGate(pod *corev1.Pod, gate corev1.PodConditionType, message string, now time.Time) {
	if HasGate(pod, gate) {
		setCondition(pod, corev1.PodCondition{Type: gate, Status: corev1.ConditionTrue, Message: message}, now)
	}
}

// CloseGate sets a gate's condition False, if the pod has the gate, and takes
// the pod out of its Services without waiting for the kubelet to notice.
func CloseGate(pod *corev1.Pod, gate corev1.PodConditionType, reason, message string, now time.Time) {
	if !HasGate(pod, gate) {
		return
	}
	setCondition(pod, corev1.PodCondition{Type: gate, Status: corev1.ConditionFalse, Reason: reason, Message: message}, now)
	if Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue {
		setCondition(pod, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "ReadinessGatesNotReady"}, now)
	}
}

func setCondition(pod *corev1.Pod, want corev1.PodCondition, now time.Time) {
	want.LastTransitionTime = metav1.NewTime(now).Rfc3339Copy()
	for i, have := range pod.Status.Conditions {
		if have.Type != want.Type {
			continue
		}
		if have.Status != want.Status || have.Reason != want.Reason || have.Message != want.Message {
			pod.Status.Conditions[i] = want
		}
		return
	}
	pod.Status.Conditions = append(pod.Status.Conditions, want)
}
