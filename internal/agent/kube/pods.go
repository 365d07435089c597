package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// TrimPod drops the bulk of a pod: scheduling, all volumes but images, and of its
// containers all but name, image, ports, hooks, restart policy, and the names and sources
// of env entries. A Guaranteed pod keeps its requests, and any pod whether it is a HostProcess pod.
func TrimPod(pod *corev1.Pod) {
	spec := &pod.Spec
	var images []corev1.Volume
	for _, volume := range spec.Volumes {
		if volume.Image != nil {
			images = append(images, volume)
		}
	}
	spec.Volumes, spec.Affinity, spec.Tolerations, spec.TopologySpreadConstraints = images, nil, nil, nil
	hostProcess := HostProcess(pod)
	spec.NodeSelector, spec.SecurityContext = nil, nil
	if hostProcess {
		spec.SecurityContext = &corev1.PodSecurityContext{WindowsOptions: &corev1.WindowsSecurityContextOptions{HostProcess: new(true)}}
	}
	for i, c := range spec.EphemeralContainers {
		spec.EphemeralContainers[i].EphemeralContainerCommon = corev1.EphemeralContainerCommon{Name: c.Name, Image: c.Image}
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			var kept corev1.ResourceRequirements
			if pod.Status.QOSClass == corev1.PodQOSGuaranteed {
				kept.Requests = granted(pod, c)
			}
			*c = corev1.Container{
				Name: c.Name, Image: c.Image, Ports: c.Ports, Lifecycle: c.Lifecycle, Env: c.Env,
				RestartPolicy: c.RestartPolicy, RestartPolicyRules: c.RestartPolicyRules, Resources: kept,
			}
			for j := range c.Env {
				c.Env[j].Value = ""
			}
		}
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			s := &statuses[i]
			s.VolumeMounts, s.Resources, s.AllocatedResources, s.User = nil, nil, nil, nil
		}
	}
}

// granted differs from the requests while the kubelet defers or refuses a resize.
func granted(pod *corev1.Pod, c *corev1.Container) corev1.ResourceList {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == c.Name && len(status.AllocatedResources) > 0 {
			return status.AllocatedResources
		}
	}
	return c.Resources.Requests
}

// HostProcess reports whether the pod's containers run on a Windows host itself. Either all do, or none.
func HostProcess(pod *corev1.Pod) bool {
	asks := func(options *corev1.WindowsSecurityContextOptions) bool {
		return options != nil && options.HostProcess != nil && *options.HostProcess
	}
	for i := range pod.Spec.Containers {
		if own := pod.Spec.Containers[i].SecurityContext; own != nil && asks(own.WindowsOptions) {
			return true
		}
	}
	return pod.Spec.SecurityContext != nil && asks(pod.Spec.SecurityContext.WindowsOptions)
}
