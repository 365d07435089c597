package readiness

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/admission/pods"
	"refit.dev/refit/internal/podedit"
)

// Step gives the gate to new pods: to all, or to those of Refit's API group.
// Refit's own controllers need none of this, as they build their pods with it.
func Step(everyPod bool) pods.Step {
	return func(_ context.Context, creation *pods.Creation) error {
		pod := creation.Pod
		owner := metav1.GetControllerOfNoCopy(pod)
		if (everyPod || owner != nil && strings.HasPrefix(owner.APIVersion, pub.Group+"/")) && !podedit.HasGate(pod, pub.KruisePodReady) {
			pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: pub.KruisePodReady})
		}
		return nil
	}
}
