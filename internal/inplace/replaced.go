package inplace

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/inplace/report"
)

// maxOvertaken is more images than a kubelet falls behind by.
const maxOvertaken = 4

// NoteReplaced gives the note on a container whose image is about to be written. It takes the earlier note, if any.
func NoteReplaced(pod *corev1.Pod, container *corev1.Container, note report.Replaced) report.Replaced {
	id := statusOf(pod, container.Name).ContainerID
	if id != "" && (id != note.ContainerID || note.Image == container.Image) && !RunsOvertaken(pod, container, note) {
		return report.Replaced{ContainerID: id, Image: container.Image}
	}
	// The kubelet has not started the present image, and may be busy with it.
	note.Overtaken = append([]string{container.Image}, note.Overtaken[:min(len(note.Overtaken), maxOvertaken-1)]...)
	return note
}

// RunsOvertaken reports whether the kubelet has started an image that the spec no longer names. The container's new IDs
// then prove nothing. Only the agent can tell this from a runtime that knows the new image by the old name.
func RunsOvertaken(pod *corev1.Pod, container *corev1.Container, note report.Replaced) bool {
	status := statusOf(pod, container.Name)
	runs := func(image string) bool { return SameImage(status.Image, image) }
	if !slices.ContainsFunc(note.Overtaken, runs) || runs(container.Image) {
		return false
	}
	reported := readReport(pod).Find(container.Name)
	return reported.ContainerID != status.ContainerID || !specAgrees(pod, container, reported.Hashes)
}
