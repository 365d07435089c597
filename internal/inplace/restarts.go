package inplace

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/inplace/report"
)

// Restarted names the containers that restart because of a write to a pod.
func Restarted(before, after *corev1.Pod) []string {
	r, _ := readRecord(after)
	restartsForEnv := r.state != nil && r.state.UpdateEnvFromMetadata
	was := slices.Concat(before.Spec.InitContainers, before.Spec.Containers)
	var names []string
	for i, is := range slices.Concat(after.Spec.InitContainers, after.Spec.Containers) {
		if is.Image != was[i].Image || restartsOnResize(&is, diffResources(was[i].Resources, is.Resources)) ||
			restartsForEnv && i >= len(after.Spec.InitContainers) && report.ExpectedEnv(before, &was[i]) != report.ExpectedEnv(after, &is) {
			names = append(names, is.Name)
		}
	}
	return names
}
