package metadata

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace/report"
	"refit.dev/refit/internal/podedit"
)

const sidecarSetHashAnnotation = "kruise.io/sidecarset-hash"

// reported says whether the pod is one that gets a report.
func reported(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	_, hasSidecars := pod.Annotations[sidecarSetHashAnnotation]
	return pod.DeletionTimestamp == nil && (hasSidecars || owner != nil && strings.HasPrefix(owner.APIVersion, pub.Group+"/"))
}

// storedReport takes an unreadable report for none, so that it is written anew.
func storedReport(pod *corev1.Pod) report.Report {
	var stored report.Report
	if json.Unmarshal([]byte(pod.Annotations[pub.RuntimeContainersAnnotation]), &stored) != nil {
		return report.Report{}
	}
	return stored
}

func anyContainerID(pod *corev1.Pod) string {
	for i := range pod.Status.ContainerStatuses {
		if id := pod.Status.ContainerStatuses[i].ContainerID; id != "" {
			return id
		}
	}
	return ""
}

// needsLook is false for most events, which then cost no call to the runtime.
func needsLook(pod *corev1.Pod, withEnv bool) bool {
	if !reported(pod) || anyContainerID(pod) == "" {
		return false
	}
	stored := storedReport(pod)
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		entry := stored.Find(status.Name)
		if status.ContainerID != "" && (entry.ContainerID != status.ContainerID || withEnv && entry.Hashes.Env == 0 && status.State.Running != nil) {
			return true
		}
	}
	return withEnv && len(outdated(pod, stored)) > 0
}

func updating(pod *corev1.Pod) bool {
	return podedit.Condition(pod, pub.InPlaceUpdateReady).Status == corev1.ConditionFalse
}

// outdated names the containers that an in-place update waits for the agent to
// stop. One with a new image is left to the kubelet, or its hook would run twice.
func outdated(pod *corev1.Pod, r report.Report) []string {
	if !updating(pod) {
		return nil
	}
	var replaced map[string]report.Replaced
	_ = json.Unmarshal([]byte(pod.Annotations[pub.ReplacedContainersAnnotation]), &replaced) // absent or unreadable, it excuses no container
	var names []string
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		entry, old := r.Find(container.Name), replaced[container.Name]
		newImage := old.ContainerID == entry.ContainerID && old.Image != container.Image
		if entry.Hashes.Env != 0 && entry.Hashes.Env != report.ExpectedEnv(pod, container) && !newImage {
			names = append(names, container.Name)
		}
	}
	return names
}
