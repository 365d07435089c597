// Package nodefit is what the kinds that run a pod on each node share: which
// nodes take the pod, and how it is tied to one.
package nodefit

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Class is what a node may do with a pod. A greater one allows more.
type Class int

const (
	// Gone is a node that pods name but that does not exist.
	Gone Class = iota
	// Excluded may not even keep a pod.
	Excluded
	// KeepOnly keeps a pod that it has, and takes no new one.
	KeepOnly
	// Eligible takes a new pod.
	Eligible
)

// Classifier judges nodes as the scheduler and the kubelet would, but for
// their room. The tolerations stand in for the spec's.
func Classifier(spec *corev1.PodSpec, tolerations []corev1.Toleration) func(*corev1.Node) Class {
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *spec})
	return func(node *corev1.Node) Class {
		// The scheduler ignores spec.os, and the kubelet then rejects pod after pod.
		if spec.OS != nil {
			if system, labelled := node.Labels[corev1.LabelOSStable]; labelled && system != string(spec.OS.Name) {
				return Excluded
			}
		}
		matches, err := affinity.Match(node)
		if spec.NodeName != "" && spec.NodeName != node.Name || !matches && err == nil {
			return Excluded
		}
		result := Eligible
		if err != nil { // an affinity that cannot be read is no evidence against a pod
			result = KeepOnly
		}
		for i := range node.Spec.Taints {
			taint := &node.Spec.Taints[i]
			if slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), taint, true) }) {
				continue
			}
			if taint.Effect == corev1.TaintEffectNoExecute {
				return Excluded
			}
			if taint.Effect == corev1.TaintEffectNoSchedule {
				result = KeepOnly
			}
		}
		return result
	}
}

// Pin confines a pod to a node, in place of the template's required node affinity.
func Pin(spec *corev1.PodSpec, node string) {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	if spec.Affinity.NodeAffinity == nil {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}}
}

// NodeOf is the node that a pod is bound or pinned to, if any.
func NodeOf(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}
