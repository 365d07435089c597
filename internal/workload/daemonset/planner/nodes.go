package planner

import (
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// class is what a node may do with the set's pods.
type class int

const (
	// gone is a node that pods name but that does not exist.
	gone class = iota
	excluded
	// keepOnly keeps a pod that it has, and takes no new one.
	keepOnly
	eligible
)

// Tolerations are the template's and those that every daemon pod gets, so that
// it runs on, and stays on, a node that is in trouble.
func Tolerations(spec *corev1.PodSpec) []corev1.Toleration {
	all := slices.Clone(spec.Tolerations)
	add := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
			if i := slices.IndexFunc(all, func(t corev1.Toleration) bool { return t.MatchToleration(&toleration) }); i >= 0 {
				all[i] = toleration
			} else {
				all = append(all, toleration)
			}
		}
	}
	add(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	add(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		add(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return all
}

// classifier judges nodes as the scheduler and the kubelet would.
func classifier(spec *corev1.PodSpec) func(*corev1.Node) class {
	affinity, tolerations := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *spec}), Tolerations(spec)
	return func(node *corev1.Node) class {
		// The scheduler ignores spec.os, and the kubelet then rejects pod after pod.
		if system, labelled := node.Labels[corev1.LabelOSStable]; spec.OS != nil && labelled && system != string(spec.OS.Name) {
			return excluded
		}
		matches, err := affinity.Match(node)
		if spec.NodeName != "" && spec.NodeName != node.Name || !matches && err == nil {
			return excluded
		}
		result := eligible
		if err != nil { // an affinity that cannot be read is no evidence against a pod
			result = keepOnly
		}
		for i := range node.Spec.Taints {
			taint := &node.Spec.Taints[i]
			if slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), taint, true) }) {
				continue
			}
			if taint.Effect == corev1.TaintEffectNoExecute {
				return excluded
			}
			if taint.Effect == corev1.TaintEffectNoSchedule {
				result = keepOnly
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

// nodeOf is the node that a pod is bound or pinned to, if any.
func nodeOf(pod *corev1.Pod) string {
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

// Excludes reports whether the node may not even keep a pod.
func (f *Fleet) Excludes(node *corev1.Node) bool {
	return classifier(&f.History.Update.Template.Spec)(node) == excluded
}
