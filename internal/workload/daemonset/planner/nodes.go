package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/nodefit"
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

func classifier(spec *corev1.PodSpec) func(*corev1.Node) nodefit.Class {
	return nodefit.Classifier(spec, Tolerations(spec))
}

// Excludes reports whether the node may not even keep a pod.
func (f *Fleet) Excludes(node *corev1.Node) bool {
	return classifier(&f.History.Update.Template.Spec)(node) == nodefit.Excluded
}
