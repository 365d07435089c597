package probe

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/podedit"
)

const maxMessage = 1024

// marks are the labels and annotations that a pod should have, and the
// conditions that have to be written.
type marks struct {
	labels, annotations map[string]string
	conditions          []corev1.PodCondition
}

func marksOn(pod *corev1.Pod) marks {
	m := marks{labels: map[string]string{}, annotations: map[string]string{}}
	maps.Copy(m.labels, pod.Labels)
	maps.Copy(m.annotations, pod.Annotations)
	return m
}

// marksFromResults applies a node's results, given the markers that match the pod.
// A node's word counts only for probes that those markers have.
func marksFromResults(pod *corev1.Pod, markers []marker, results []v1alpha1.ContainerProbeState) marks {
	m := marksOn(pod)
	taken := map[string]bool{}
	for _, result := range results {
		probe := probeNamed(markers, result.Name)
		if probe == nil {
			continue
		}
		switch policies := probe.MarkerPolicy; result.State {
		case v1alpha1.ProbeSucceeded:
			m.remove(policyFor(probe, v1alpha1.ProbeFailed))
		case v1alpha1.ProbeFailed:
			m.remove(policyFor(probe, v1alpha1.ProbeSucceeded))
		case v1alpha1.ProbeUnknown:
			if len(policies) > 0 {
				m.remove(policies[len(policies)-1])
			}
		default:
			continue
		}
		m.set(policyFor(probe, result.State))
		if kind := probe.PodConditionType; !taken[kind] && len(checkConditionType(kind, nil)) == 0 {
			taken[kind] = true
			m.setCondition(pod, corev1.PodConditionType(kind), result)
		}
	}
	return m
}

// marksFromConditions serves a pod on a virtual node, whose provider runs the
// probes and writes the conditions. Nothing is removed.
func marksFromConditions(pod *corev1.Pod, markers []marker) marks {
	m := marksOn(pod)
	states := map[corev1.ConditionStatus]v1alpha1.ProbeState{corev1.ConditionTrue: v1alpha1.ProbeSucceeded, corev1.ConditionFalse: v1alpha1.ProbeFailed}
	for _, marker := range markers {
		for i := range marker.Spec.Probes {
			probe := &marker.Spec.Probes[i]
			if state, known := states[conditionOf(pod, corev1.PodConditionType(probe.PodConditionType)).Status]; known {
				m.set(policyFor(probe, state))
			}
		}
	}
	return m
}

func probeNamed(markers []marker, name string) *v1alpha1.PodContainerProbe {
	markerName, probeName, whole := strings.Cut(name, separator)
	for _, m := range markers {
		for i := range m.Spec.Probes {
			if whole && m.Name == markerName && m.Spec.Probes[i].Name == probeName {
				return &m.Spec.Probes[i]
			}
		}
	}
	return nil
}

// policyFor passes over an invalid policy, for which the server would refuse
// the other markers' marks too.
func policyFor(probe *v1alpha1.PodContainerProbe, state v1alpha1.ProbeState) v1alpha1.ProbeMarkerPolicy {
	i := slices.IndexFunc(probe.MarkerPolicy, func(p v1alpha1.ProbeMarkerPolicy) bool { return p.State == state })
	if i < 0 || len(checkPolicy(probe.MarkerPolicy[i], nil)) > 0 {
		return v1alpha1.ProbeMarkerPolicy{}
	}
	return probe.MarkerPolicy[i]
}

func (m *marks) set(policy v1alpha1.ProbeMarkerPolicy) {
	maps.Copy(m.labels, policy.Labels)
	maps.Copy(m.annotations, policy.Annotations)
}

func (m *marks) remove(policy v1alpha1.ProbeMarkerPolicy) {
	for key := range policy.Labels {
		delete(m.labels, key)
	}
	for key := range policy.Annotations {
		delete(m.annotations, key)
	}
}

func (m *marks) setCondition(pod *corev1.Pod, kind corev1.PodConditionType, result v1alpha1.ContainerProbeState) {
	wanted := corev1.PodCondition{
		Type: kind, Status: corev1.ConditionFalse, LastProbeTime: result.LastProbeTime, LastTransitionTime: result.LastTransitionTime,
		Message: brief.Cut(result.Message, maxMessage),
	}
	if result.State == v1alpha1.ProbeSucceeded {
		wanted.Status = corev1.ConditionTrue
	}
	if present := conditionOf(pod, kind); present.Status != wanted.Status || present.Message != wanted.Message {
		m.conditions = append(m.conditions, wanted)
	}
}

type podPatch struct {
	Metadata podedit.Metadata `json:"metadata"`
	Status   struct {
		Conditions []conditionPatch `json:"conditions"`
	} `json:"status,omitzero"`
}

// conditionPatch omits nothing, so that no part of the old condition stays.
type conditionPatch struct {
	Type               corev1.PodConditionType `json:"type"`
	Status             corev1.ConditionStatus  `json:"status"`
	LastProbeTime      metav1.Time             `json:"lastProbeTime"`
	LastTransitionTime metav1.Time             `json:"lastTransitionTime"`
	Reason             string                  `json:"reason"`
	Message            string                  `json:"message"`
}

// patch returns a strategic merge patch, or nil if the pod has the marks.
func (m *marks) patch(pod *corev1.Pod) ([]byte, error) {
	var p podPatch
	p.Metadata.UID = pod.UID
	p.Metadata.Labels, p.Metadata.Annotations = podedit.DiffKeys(pod.Labels, m.labels), podedit.DiffKeys(pod.Annotations, m.annotations)
	for _, c := range m.conditions {
		p.Status.Conditions = append(p.Status.Conditions, conditionPatch{c.Type, c.Status, c.LastProbeTime, c.LastTransitionTime, c.Reason, c.Message})
	}
	if len(p.Metadata.Labels)+len(p.Metadata.Annotations)+len(m.conditions) == 0 {
		return nil, nil
	}
	return json.Marshal(p)
}
