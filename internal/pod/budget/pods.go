// Package budget is PodUnavailableBudget: it counts a budget's pods, links them
// to it, and charges it for every request that would take one down.
package budget

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/podedit"
)

// LinkOf names the budget that guards the pod, if any.
func LinkOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[policy.LinkAnnotation], pod.Annotations[policy.OlderLinkAnnotation])
}

// isName reports whether a link could name a budget. Anyone may write one.
func isName(link string) bool { return len(validation.IsDNS1123Subdomain(link)) == 0 }

func available(pod *corev1.Pod) bool {
	if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning ||
		!is.Ready(pod) || markedUnavailable(pod) {
		return false
	}
	// Ready follows a closed gate only once the kubelet has seen it.
	if slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return podedit.Condition(pod, gate.ConditionType).Status == corev1.ConditionFalse
	}) {
		return false
	}
	allDigests := true
	for i := range pod.Spec.Containers {
		if container := &pod.Spec.Containers[i]; !strings.Contains(container.Image, "@") {
			allDigests = false
		} else if !runsDigest(pod, container) {
			return false
		}
	}
	return allDigests || !record.Unsettled(pod) && inplace.Observe(pod).Stage == inplace.Idle
}

func markedUnavailable(pod *corev1.Pod) bool {
	for key := range pod.Labels {
		if strings.HasPrefix(key, policy.UnavailableLabelPrefix) {
			return true
		}
	}
	return false
}

// runsDigest compares digests alone: a runtime reports an image under whichever
// of its names it likes.
func runsDigest(pod *corev1.Pod, container *corev1.Container) bool {
	wanted, err := imageref.Parse(container.Image)
	return err == nil && slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
		return s.Name == container.Name && (strings.HasSuffix(s.ImageID, wanted.Tag) || strings.HasSuffix(s.Image, wanted.Tag))
	})
}

func optedOut(pod *corev1.Pod) bool {
	lifted, err := strconv.ParseBool(pod.Annotations[policy.NoProtectAnnotation])
	return err == nil && lifted
}

// compile lets a selector that admission would refuse match nothing.
func compile(selector *metav1.LabelSelector) labels.Selector {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil || compiled.Empty() {
		return labels.Nothing()
	}
	return compiled
}

func selects(selector *metav1.LabelSelector, pod *corev1.Pod) bool {
	return compile(selector).Matches(labels.Set(pod.Labels))
}
