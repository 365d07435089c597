package inplace

import (
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace/report"
)

// agentReport is what a node agent found in the runtime.
type agentReport struct{ report.Report }

// readReport takes an unreadable report for none: the agent writes it anew.
func readReport(pod *corev1.Pod) agentReport {
	r, _ := readAnnotation[agentReport](pod, pub.RuntimeContainersAnnotation)
	return r
}

// ReportFault says whether the node agent's report on the pod is unreadable.
func ReportFault(pod *corev1.Pod) error {
	_, err := readAnnotation[agentReport](pod, pub.RuntimeContainersAnnotation)
	return err
}

// firstStale finds a container that is not reported, as it runs now, to agree.
func (r agentReport) firstStale(pod *corev1.Pod, agrees func(*corev1.Pod, *corev1.Container, report.Hashes) bool) (string, bool) {
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		id, reported := statusOf(pod, container.Name).ContainerID, r.Find(container.Name)
		if id == "" || reported.ContainerID != id || !agrees(pod, container, reported.Hashes) {
			return container.Name, true
		}
	}
	return "", false
}

// specAgrees accepts the kubelet's hash of 1.31 and later, or the earlier one.
func specAgrees(_ *corev1.Pod, container *corev1.Container, hashes report.Hashes) bool {
	return hashes.Spec == uint64(report.Hash(map[string]string{"image": container.Image, "name": container.Name})) ||
		hashes.Spec == uint64(report.Hash(container))
}

func envAgrees(pod *corev1.Pod, container *corev1.Container, hashes report.Hashes) bool {
	return hashes.Env == report.ExpectedEnv(pod, container)
}
