package inplace

import (
	"iter"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// envKeys holds the new values of the labels and annotations that one
// container's env reads.
type envKeys struct {
	// CreationTimestamp is always null; the stored format has it.
	CreationTimestamp *metav1.Time      `json:"creationTimestamp"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
}

// envSource is the label or annotation that an env entry reads.
type envSource struct {
	annotation bool
	key        string
}

// envSources yields the container's env entries that read one metadata key.
func envSources(container *corev1.Container) iter.Seq2[string, envSource] {
	return func(yield func(string, envSource) bool) {
		for _, env := range container.Env {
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
			if !yield(env.Name, envSource{field == "metadata.annotations", key}) {
				return
			}
		}
	}
}

func pick[T any](source envSource, labels, annotations map[string]T) (T, bool) {
	if source.annotation {
		labels = annotations
	}
	value, ok := labels[source.key]
	return value, ok
}

// keysReadBy gives the changed keys that the container reads. A removed key has
// no value to give, but counts as read.
func (m metadataChange) keysReadBy(container *corev1.Container) (keys envKeys, reads bool) {
	keys = envKeys{Labels: map[string]string{}, Annotations: map[string]string{}}
	for _, source := range envSources(container) {
		value, changed := pick(source, m.Labels, m.Annotations)
		reads = reads || changed
		switch {
		case value == nil:
		case source.annotation:
			keys.Annotations[source.key] = *value
		default:
			keys.Labels[source.key] = *value
		}
	}
	return keys, reads
}

func (k envKeys) with(later envKeys) envKeys {
	return envKeys{Labels: labels.Merge(k.Labels, later.Labels), Annotations: labels.Merge(k.Annotations, later.Annotations)}
}

// dropChangedBy forgets the values that a later change overrules.
func (k envKeys) dropChangedBy(later metadataChange) {
	maps.DeleteFunc(k.Labels, func(key, _ string) bool { _, ok := later.Labels[key]; return ok })
	maps.DeleteFunc(k.Annotations, func(key, _ string) bool { _, ok := later.Annotations[key]; return ok })
}

func (k envKeys) readBy(container *corev1.Container) bool {
	for _, source := range envSources(container) {
		if _, ok := pick(source, k.Labels, k.Annotations); ok {
			return true
		}
	}
	return false
}

func (k envKeys) applyTo(pod *corev1.Pod) {
	pod.Labels, pod.Annotations = labels.Merge(pod.Labels, k.Labels), labels.Merge(pod.Annotations, k.Annotations)
}
