// Package probe is the manager's half of PodProbeMarkers: it admits them, tells
// each node what to probe, and marks pods with the results.
package probe

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/is"
)

// separator joins a marker's name, which cannot contain it, to a probe's.
const separator = "#"

// marker is a PodProbeMarker with its selector compiled.
type marker struct {
	*v1alpha1.PodProbeMarker

	selector labels.Selector
}

// compile lets a selector that admission would refuse match nothing.
func compile(stored *v1alpha1.PodProbeMarker) marker {
	selector, err := metav1.LabelSelectorAsSelector(stored.Spec.Selector)
	if err != nil || selector.Empty() {
		selector = labels.Nothing()
	}
	return marker{stored, selector}
}

// inForce returns the markers that are not being deleted, oldest first.
func inForce(stored []v1alpha1.PodProbeMarker) []marker {
	var markers []marker
	for i := range stored {
		if stored[i].DeletionTimestamp == nil {
			markers = append(markers, compile(&stored[i]))
		}
	}
	slices.SortFunc(markers, func(a, b marker) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	return markers
}

func (m marker) matches(pod *corev1.Pod) bool {
	return pod.Namespace == m.Namespace && probeable(pod) && m.selector.Matches(labels.Set(pod.Labels))
}

func matching(markers []marker, pod *corev1.Pod) []marker {
	return slices.DeleteFunc(slices.Clone(markers), func(m marker) bool { return !m.matches(pod) })
}

func probeable(pod *corev1.Pod) bool {
	return is.Active(pod) && pod.Spec.NodeName != "" && conditionOf(pod, corev1.PodInitialized).Status == corev1.ConditionTrue
}

// conditionOf returns the zero condition for a missing one.
func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == kind {
			return pod.Status.Conditions[i]
		}
	}
	return corev1.PodCondition{}
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// holds reports whether a node is asked to run any of the marker's probes.
func holds(spec v1alpha1.NodePodProbeSpec, m metav1.Object) bool {
	prefix := m.GetName() + separator
	return slices.ContainsFunc(spec.PodProbes, func(entry v1alpha1.PodProbe) bool {
		return entry.Namespace == m.GetNamespace() &&
			slices.ContainsFunc(entry.Probes, func(p v1alpha1.ContainerProbe) bool { return strings.HasPrefix(p.Name, prefix) })
	})
}
