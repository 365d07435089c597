package record

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/inplace/report"
)

// update is one set's part of UpdateAnnotation.
type update struct {
	Revision        string                `json:"revision"`
	UpdateTimestamp metav1.Time           `json:"updateTimestamp"`
	Last            map[string]lastStatus `json:"lastContainerStatuses"`
}

type lastStatus struct {
	ImageID string `json:"imageID,omitempty"`
}

type replaced = report.Replaced

// Updates is what a pod records of the images written to its sidecars. An
// unreadable annotation records nothing.
type Updates struct {
	pod      *corev1.Pod
	bySet    map[string]update
	replaced map[string]replaced
}

// ReadUpdates reads them.
func ReadUpdates(pod *corev1.Pod) Updates {
	u := Updates{pod: pod}
	u.bySet, _ = decode[update](pod.Annotations[UpdateAnnotation])
	u.replaced, _ = decode[replaced](pod.Annotations[ReplacedAnnotation])
	return u
}

// SetImage gives one of the pod's containers an image, and records what it ran before.
func SetImage(pod *corev1.Pod, set, hash, name, image string, now time.Time) {
	container, status := Container(pod, name), Status(pod, name)
	if container == nil || container.Image == image {
		return
	}
	u := ReadUpdates(pod)
	state := u.bySet[set]
	if state.Last == nil {
		state = update{Revision: hash, UpdateTimestamp: metav1.NewTime(now), Last: map[string]lastStatus{}}
	}
	state.Last[name], u.bySet[set] = lastStatus{status.ImageID}, state
	u.replaced[name] = inplace.NoteReplaced(pod, container, u.replaced[name])
	container.Image = image
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, UpdateAnnotation, encode(u.bySet))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, ReplacedAnnotation, encode(u.replaced))
}

// Wrote reports whether Refit has ever written the container's image.
func (u Updates) Wrote(name string) bool {
	_, noted := u.replaced[name]
	return noted
}

// Settled reports whether the kubelet has caught up with the image of one of a
// set's containers.
func (u Updates) Settled(set, name string) bool {
	container, status := Container(u.pod, name), Status(u.pod, name)
	if container == nil || status.Name == "" || inplace.RunsOvertaken(u.pod, container, u.replaced[name]) {
		return false
	}
	wanted := digestOf(container.Image)
	last, written := u.bySet[set].Last[name]
	switch {
	case wanted != "" && wanted == digestOf(status.ImageID):
		return true
	case wanted == "" && (!written || status.ImageID != "" && status.ImageID != last.ImageID):
		return true
	}
	if before := u.replaced[name]; before.ContainerID != "" && status.ContainerID == before.ContainerID {
		// The runtime may already report the new name for the old container.
		// Only an update undone before the kubelet acted needs no restart.
		return before.Image == container.Image
	}
	// A new container is proof, unless the kubelet started it before it saw the new spec.
	seen := u.pod.Status.ObservedGeneration == 0 || u.pod.Status.ObservedGeneration >= u.pod.Generation
	if u.Wrote(name) && status.State.Running != nil && seen {
		return true
	}
	return wanted == "" && inplace.SameImage(status.Image, container.Image)
}

// Unsettled reports whether a SidecarSet has written an image that the pod does not run yet.
func Unsettled(pod *corev1.Pod) bool {
	if pod.Annotations[UpdateAnnotation] == "" {
		return false
	}
	u := ReadUpdates(pod)
	for set, state := range u.bySet {
		for name := range state.Last {
			if Container(pod, name) != nil && !u.Settled(set, name) {
				return true
			}
		}
	}
	return false
}

// Container finds one of the pod's regular containers, or returns nil.
func Container(pod *corev1.Pod, name string) *corev1.Container {
	if i := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &pod.Spec.Containers[i]
	}
	return nil
}

// Status returns an empty status for a container that has none.
func Status(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	if i := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
		return &pod.Status.ContainerStatuses[i]
	}
	return &corev1.ContainerStatus{}
}

// digestOf ignores the repository, which runtimes spell in their own ways.
func digestOf(image string) string {
	_, digest, _ := strings.Cut(image, "@")
	return digest
}
