package inplace

import (
	"math"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const barrierEnv = "KRUISE_CONTAINER_BARRIER"

// launchPriority reads a container's priority from the barrier that admission
// gave it. Anything else under that name is no priority.
func launchPriority(container *corev1.Container) (int, bool) {
	for _, env := range container.Env {
		if env.Name == barrierEnv && env.ValueFrom != nil && env.ValueFrom.ConfigMapKeyRef != nil {
			number, prefixed := strings.CutPrefix(env.ValueFrom.ConfigMapKeyRef.Key, "p_")
			priority, err := strconv.Atoi(number)
			return priority, prefixed && err == nil
		}
	}
	return 0, false
}

// chooseBatch picks the changed containers that go now: those without a launch
// priority, those with the highest, and all that read a key which is written
// with these, since they restart with it.
func chooseBatch(pod *corev1.Pod, owed containerChanges, metadata metadataChange) sets.Set[string] {
	var changed []*corev1.Container
	highest := math.MinInt
	for i := range pod.Spec.Containers {
		if container := &pod.Spec.Containers[i]; owed.concerns(container.Name) {
			changed = append(changed, container)
			if priority, ok := launchPriority(container); ok {
				highest = max(highest, priority)
			}
		}
	}
	chosen := sets.New[string]()
	var written envKeys
	for grew := true; grew; {
		grew = false
		for _, container := range changed {
			priority, ordered := launchPriority(container)
			_, readsRemovedKey := metadata.keysReadBy(container)
			_, restartsForEnv := owed.EnvKeys[container.Name]
			if !chosen.Has(container.Name) && (!ordered || priority == highest || restartsForEnv && readsRemovedKey || written.readBy(container)) {
				chosen.Insert(container.Name)
				written, grew = written.with(owed.EnvKeys[container.Name]), true
			}
		}
	}
	return chosen
}

// writeBatch gives the pod the metadata and the next batch of what it is owed,
// and records the rest. Resources stay recorded until Resize has written them,
// which takes a request of its own.
func (r *record) writeBatch(pod *corev1.Pod, changes containerChanges, metadata metadataChange, now time.Time) {
	owed := changes.owedBy(pod)
	chosen := chooseBatch(pod, owed, metadata)
	metadata.applyTo(pod)
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		if !chosen.Has(container.Name) {
			continue
		}
		if image, ok := owed.Images[container.Name]; ok {
			r.noteRunning(pod, container)
			container.Image = image
		}
		if keys, ok := owed.EnvKeys[container.Name]; ok {
			keys.applyTo(pod)
		}
		delete(owed.Images, container.Name)
		delete(owed.EnvKeys, container.Name)
	}
	s := r.state
	s.Batches = append(s.Batches, batch{Timestamp: metav1.NewTime(now), Containers: sets.List(chosen)})
	s.NextImages, s.NextEnvKeys, s.NextResources, s.PreCheck = owed.Images, owed.EnvKeys, owed.Resources, preCheck{}
	if !owed.empty() {
		s.PreCheck.RequiredReady = sets.List(chosen)
	}
}

// noteRunning records what a container runs before its image is written.
func (r *record) noteRunning(pod *corev1.Pod, container *corev1.Container) {
	status := statusOf(pod, container.Name)
	if r.state.LastContainerStatuses == nil {
		r.state.LastContainerStatuses = map[string]lastStatus{}
	}
	r.state.LastContainerStatuses[container.Name] = lastStatus{ImageID: status.ImageID}
	if r.replaced == nil {
		r.replaced = map[string]replaced{}
	}
	r.replaced[container.Name] = NoteReplaced(pod, container, r.replaced[container.Name])
}

// statusOf returns an empty status for a container that has none yet.
func statusOf(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	for i := range pod.Status.ContainerStatuses {
		if pod.Status.ContainerStatuses[i].Name == name {
			return &pod.Status.ContainerStatuses[i]
		}
	}
	return &corev1.ContainerStatus{}
}
