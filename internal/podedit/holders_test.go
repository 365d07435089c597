package podedit

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
)

func TestTheGateFollowsItsHolders(t *testing.T) {
	const theirs = `{"userAgent":"Other","key":"z"}`
	ours, now := Holder{UserAgent: "Lifecycle", Key: "preDeleteHook"}, time.Now()
	pod := &corev1.Pod{Spec: corev1.PodSpec{ReadinessGates: []corev1.PodReadinessGate{{ConditionType: pub.KruisePodReady}}}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: pub.KruisePodReady, Message: "[" + theirs + "]"}}
	expect := func(status corev1.ConditionStatus, message string) {
		t.Helper()
		if got := Condition(pod, pub.KruisePodReady); got.Status != status || got.Message != message {
			t.Fatalf("got %s %s, want %s %s", got.Status, got.Message, status, message)
		}
	}
	SettleHoldersGate(pod, now)
	expect("False", "["+theirs+"]")
	Hold(pod, ours, now)
	Hold(pod, ours, now)
	expect("False", `[{"userAgent":"Lifecycle","key":"preDeleteHook"},`+theirs+"]")
	Release(pod, Holder{UserAgent: "Other", Key: "z"}, now)
	Release(pod, ours, now)
	expect("True", "[]")

	pod.Spec.ReadinessGates = nil
	Hold(pod, ours, now)
	expect("True", "[]")
}
