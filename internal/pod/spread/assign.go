package spread

import (
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"refit.dev/refit/api/apps/pub"
)

// bestSubset finds the subset of a pod that ran before it was spread, or nowhere.
func bestSubset(s *spread, pod *corev1.Pod, node *corev1.Node, hasRoom func(position int) bool) int {
	best, highest := nowhere, int64(-1)
	for i := range s.Spec.Subsets {
		sub := &s.Spec.Subsets[i]
		if !suits(sub, pod, node) {
			continue
		}
		var score int64
		if preferred, err := nodeaffinity.NewPreferredSchedulingTerms(sub.PreferredNodeSelector); err == nil {
			score = 100 * preferred.Score(node)
		}
		if hasPatch(sub) && looksPatched(pod, sub) {
			score += 10
		}
		if hasRoom(i) {
			score++
		}
		if score > highest {
			best, highest = i, score
		}
	}
	return best
}

func suits(sub *subset, pod *corev1.Pod, node *corev1.Node) bool {
	spec := (&corev1.PodSpec{Affinity: pod.Spec.Affinity, Tolerations: pod.Spec.Tolerations}).DeepCopy()
	steer(spec, sub)
	// Neither a preference nor a cordon says that a running pod is out of place.
	if _, barred := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, spec.Tolerations, func(taint *corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && taint.Key != corev1.TaintNodeUnschedulable
	}, true); barred {
		return false
	}
	if !requiresNodes(sub) {
		return true
	}
	matches, _ := scheduling.MatchNodeSelectorTerms(node, spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	return matches
}

func looksPatched(pod *corev1.Pod, sub *subset) bool {
	after, err := patched(pod, sub)
	if err != nil {
		return false
	}
	after.Annotations = pod.Annotations
	return equality.Semantic.DeepEqual(pod.Spec, after.Spec) && equality.Semantic.DeepEqual(pod.Labels, after.Labels)
}

// enlisted returns the labels and annotations of a running pod that joins a
// subset. The rest of a patch could take the pod from its owner.
func enlisted(s *spread, pod *corev1.Pod, position int) metav1.ObjectMeta {
	sub := &s.Spec.Subsets[position]
	if !strings.EqualFold(s.Annotations[pub.SpreadIgnoreMetadataAnnotation], "true") {
		if after, err := patched(pod, sub); err == nil {
			pod = after
		}
	}
	wanted := (&metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}).DeepCopy()
	metav1.SetMetaDataAnnotation(wanted, pub.MatchedSpreadAnnotation, membership{Name: s.Name, Subset: sub.Name}.String())
	return *wanted
}
