package kubelet

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
)

// infeasibility says why the pod's requests exceed any node, if they do.
func infeasibility(pod *corev1.Pod) string {
	requests, capacity := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}), machine()
	const format = "Node didn't have enough capacity: %s, requested: %d, capacity: %d"
	switch {
	case requests.Memory().Cmp(*capacity.Memory()) > 0:
		return fmt.Sprintf(format, corev1.ResourceMemory, requests.Memory().Value(), capacity.Memory().Value())
	case requests.Cpu().Cmp(*capacity.Cpu()) > 0:
		return fmt.Sprintf(format, corev1.ResourceCPU, requests.Cpu().MilliValue(), capacity.Cpu().MilliValue())
	}
	return ""
}

// allocate grants a container its resources. A resize is granted for the whole
// pod or not at all.
func (s *podSync) allocate(spec *corev1.Container, status *corev1.ContainerStatus) {
	if status.Resources == nil || s.infeasible == "" {
		status.Resources = spec.Resources.DeepCopy()
		status.AllocatedResources = status.Resources.Requests
	}
}

func (s *podSync) resizeRestarts(spec *corev1.Container, status *corev1.ContainerStatus) bool {
	if status.Resources == nil || s.infeasible != "" {
		return false
	}
	for _, policy := range spec.ResizePolicy {
		name := policy.ResourceName
		unchanged := spec.Resources.Requests[name].Equal(status.Resources.Requests[name]) &&
			spec.Resources.Limits[name].Equal(status.Resources.Limits[name])
		if policy.RestartPolicy == corev1.RestartContainer && !unchanged {
			return true
		}
	}
	return false
}
