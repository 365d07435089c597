package kube

import corev1 "k8s.io/api/core/v1"

// TrimPod drops the bulk of a pod: scheduling, all volumes but images, and of its
// containers all but name, image, ports, hooks, restart policy, and the names and sources
// of env entries.
func TrimPod(pod *corev1.Pod) {
	spec := &pod.Spec
	var images []corev1.Volume
	for _, volume := range spec.Volumes {
		if volume.Image != nil {
			images = append(images, volume)
		}
	}
	spec.Volumes, spec.Affinity, spec.Tolerations, spec.TopologySpreadConstraints = images, nil, nil, nil
	spec.NodeSelector, spec.SecurityContext = nil, nil
	for i, c := range spec.EphemeralContainers {
		spec.EphemeralContainers[i].EphemeralContainerCommon = corev1.EphemeralContainerCommon{Name: c.Name, Image: c.Image}
	}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			c := &containers[i]
			*c = corev1.Container{
				Name: c.Name, Image: c.Image, Ports: c.Ports, Lifecycle: c.Lifecycle, Env: c.Env,
				RestartPolicy: c.RestartPolicy, RestartPolicyRules: c.RestartPolicyRules,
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
