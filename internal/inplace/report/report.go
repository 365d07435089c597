// Package report is what a node agent tells of a pod's running containers, and
// the hashes in it. Agent and manager share it, so it imports little.
package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Report is the value of pub.RuntimeContainersAnnotation.
type Report struct {
	Containers []Container `json:"containers"`
}

// Container is the newest run of one container.
type Container struct {
	Name         string `json:"name"`
	ContainerID  string `json:"containerID"`
	RestartCount int32  `json:"restartCount"`
	Hashes       Hashes `json:"hashes"`
}

// Hashes say what a container was started with.
type Hashes struct {
	// Spec is the kubelet's own.
	Spec uint64 `json:"plainHash"`
	// Env is 0 until it is known.
	Env uint64 `json:"extractedEnvFromMetadataHash,omitempty"`
}

// Replaced is an entry of pub.ReplacedContainersAnnotation: the container that
// ran when its image was written, and the image it was started from. Image IDs
// alone cannot tell a restart when two names mean the same image.
type Replaced struct {
	ContainerID string `json:"containerID"`
	Image       string `json:"image"`
	// Overtaken are images that left the spec before the kubelet had started them, the latest first.
	Overtaken []string `json:"overtaken,omitempty"`
}

// Find returns the entry of a container, or an empty one.
func (r Report) Find(name string) Container {
	for _, c := range r.Containers {
		if c.Name == name {
			return c
		}
	}
	return Container{}
}

// Source is the label or annotation that an env entry reads.
type Source struct {
	Annotation bool
	Key        string
}

// Sources yields, by position, the container's env entries that read one metadata key.
func Sources(container *corev1.Container) iter.Seq2[int, Source] {
	return func(yield func(int, Source) bool) {
		for i, env := range container.Env {
			// A hot-upgraded sidecar's versions change under it by design.
			if env.Value != "" || env.ValueFrom == nil || env.ValueFrom.FieldRef == nil ||
				env.Name == "SIDECARSET_VERSION" || env.Name == "SIDECARSET_VERSION_ALT" {
				continue
			}
			field, key, _ := strings.Cut(env.ValueFrom.FieldRef.FieldPath, "['")
			key, subscripted := strings.CutSuffix(key, "']")
			if !subscripted || field != "metadata.labels" && field != "metadata.annotations" {
				continue
			}
			if !yield(i, Source{field == "metadata.annotations", key}) {
				return
			}
		}
	}
}

// Pick looks a source up.
func Pick[T any](source Source, labels, annotations map[string]T) (T, bool) {
	if source.Annotation {
		labels = annotations
	}
	value, ok := labels[source.Key]
	return value, ok
}

// ExpectedEnv hashes what the container would read from the pod's metadata now.
func ExpectedEnv(pod *corev1.Pod, container *corev1.Container) uint64 {
	return hashEnv(container, func(_ int, source Source) string {
		value, _ := Pick(source, pod.Labels, pod.Annotations)
		return value
	})
}

// ActualEnv hashes what a container with these variables has read. An entry that
// a later one of the same name overrules left no trace, and counts as up to
// date: otherwise no restart could ever make the two hashes agree.
func ActualEnv(pod *corev1.Pod, container *corev1.Container, variables map[string]string) uint64 {
	return hashEnv(container, func(i int, source Source) string {
		name := container.Env[i].Name
		if slices.ContainsFunc(container.Env[i+1:], func(later corev1.EnvVar) bool { return later.Name == name }) {
			value, _ := Pick(source, pod.Labels, pod.Annotations)
			return value
		}
		return variables[name]
	})
}

func hashEnv(container *corev1.Container, value func(int, Source) string) uint64 {
	var entries []corev1.EnvVar
	for i, source := range Sources(container) {
		entries = append(entries, corev1.EnvVar{Name: container.Env[i].Name, Value: value(i, source)})
	}
	slices.SortStableFunc(entries, func(a, b corev1.EnvVar) int { return cmp.Compare(a.Name, b.Name) })
	return uint64(Hash(entries))
}

// Hash is the kubelet's way to hash an API value: FNV-1a over a dump of the
// bytes of its JSON.
func Hash[T any](value T) uint32 {
	encoded, _ := json.Marshal(value) // API types always encode
	sum := fnv.New32a()
	sum.Write(fmt.Appendf(nil, "([]uint8)%v", encoded))
	return sum.Sum32()
}
