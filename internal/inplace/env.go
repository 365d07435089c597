package inplace

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/internal/inplace/report"
)

// envKeys holds the new values of the labels and annotations that one
// container's env reads.
type envKeys struct {
	// CreationTimestamp is always null; the stored format has it.
	CreationTimestamp *metav1.Time      `json:"creationTimestamp"`
	Labels            map[string]string `json:"labels,omitempty"`
	Annotations       map[string]string `json:"annotations,omitempty"`
}

// keysReadBy gives the changed keys that the container reads. A removed key has
// no value to give, but counts as read.
func (m metadataChange) keysReadBy(container *corev1.Container) (keys envKeys, reads bool) {
	keys = envKeys{Labels: map[string]string{}, Annotations: map[string]string{}}
	for _, source := range report.Sources(container) {
		value, changed := report.Pick(source, m.Labels, m.Annotations)
		reads = reads || changed
		switch {
		case value == nil:
		case source.Annotation:
			keys.Annotations[source.Key] = *value
		default:
			keys.Labels[source.Key] = *value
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
	for _, source := range report.Sources(container) {
		if _, ok := report.Pick(source, k.Labels, k.Annotations); ok {
			return true
		}
	}
	return false
}

func (k envKeys) applyTo(pod *corev1.Pod) {
	pod.Labels, pod.Annotations = labels.Merge(pod.Labels, k.Labels), labels.Merge(pod.Annotations, k.Annotations)
}
