package safety

import corev1 "k8s.io/api/core/v1"

// ImagesOf lists what a pod's containers and image volumes name, with repeats.
func ImagesOf(spec *corev1.PodSpec) []string {
	var images []string
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			images = append(images, containers[i].Image)
		}
	}
	for i := range spec.EphemeralContainers {
		images = append(images, spec.EphemeralContainers[i].Image)
	}
	for i := range spec.Volumes {
		if source := spec.Volumes[i].Image; source != nil {
			images = append(images, source.Reference)
		}
	}
	return images
}
