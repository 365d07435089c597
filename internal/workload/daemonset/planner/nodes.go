package planner

import (
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/internal/nodefit"
)

// Nodes are the cluster's, put in order once for many plans.
type Nodes struct {
	// sorted is in descending order of name.
	sorted []node
	places map[unique.Handle[string]]int
}

// node is what decides which pods a node takes.
type node struct {
	name   string
	labels labels.Set
	taints []corev1.Taint
}

// SortNodes leaves its argument as it is.
func SortNodes(nodes []corev1.Node) *Nodes {
	n := &Nodes{sorted: make([]node, len(nodes)), places: make(map[unique.Handle[string]]int, len(nodes))}
	for i := range nodes {
		n.sorted[i] = node{nodes[i].Name, nodes[i].Labels, nodes[i].Spec.Taints}
	}
	slices.SortFunc(n.sorted, func(a, b node) int { return strings.Compare(b.name, a.name) })
	for place := range n.sorted {
		n.places[unique.Make(n.sorted[place].name)] = place
	}
	return n
}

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

func classifier(spec *corev1.PodSpec) func(*corev1.Node) nodefit.Class {
	return nodefit.Classifier(spec, Tolerations(spec))
}

// Excludes reports whether the node may not even keep a pod.
func (f *Fleet) Excludes(node *corev1.Node) bool {
	return classifier(&f.History.Update.Template.Spec)(node) == nodefit.Excluded
}
