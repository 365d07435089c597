package spread

import (
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"refit.dev/refit/api/apps/pub"
)

// inject makes a new pod a member of the subset at that position.
func inject(pod *corev1.Pod, s *spread, position int, uid string) error {
	sub := &s.Spec.Subsets[position]
	steer(&pod.Spec, sub)
	after, err := patched(pod, sub)
	if err != nil {
		return fmt.Errorf("the patch of subset %q does not fit the pod: %w", sub.Name, err)
	}
	if after.Spec.PriorityClassName != pod.Spec.PriorityClassName {
		// The API server filled these in from the former class, and refuses a mismatch.
		after.Spec.Priority, after.Spec.PreemptionPolicy = nil, nil
	}
	*pod = *after
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pub.MatchedSpreadAnnotation, membership{s.Name, sub.Name, uid}.String())
	if hasCosts(s) {
		// Nearly always what the controller would set, which saves a write for each pod.
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.PodDeletionCost, strconv.Itoa(costWithin(position, len(s.Spec.Subsets))))
	}
	return nil
}

// steer adds the subset's tolerations and node terms.
func steer(spec *corev1.PodSpec, sub *subset) {
	sub = sub.DeepCopy()
	spec.Tolerations = append(spec.Tolerations, sub.Tolerations...)
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	if spec.Affinity.NodeAffinity == nil {
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	affinity := spec.Affinity.NodeAffinity
	affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution, sub.PreferredNodeSelector...)
	if !requiresNodes(sub) {
		return
	}
	required := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil || len(required.NodeSelectorTerms) == 0 {
		required = &corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)}
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = required
	}
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		term.MatchExpressions = append(term.MatchExpressions, sub.RequiredNodeSelector.MatchExpressions...)
		term.MatchFields = append(term.MatchFields, sub.RequiredNodeSelector.MatchFields...)
	}
}

// requiresNodes is false for an empty term, which in a pod would match no node.
func requiresNodes(sub *subset) bool {
	term := sub.RequiredNodeSelector
	return term != nil && len(term.MatchExpressions)+len(term.MatchFields) > 0
}

func hasPatch(sub *subset) bool { return len(sub.Patch.Raw) > 0 }

// patched returns the pod itself if the subset has no patch.
func patched(pod *corev1.Pod, sub *subset) (after *corev1.Pod, err error) {
	if !hasPatch(sub) {
		return pod, nil
	}
	// The library panics on a merge key that is a list or a map.
	defer func() {
		if cause := recover(); cause != nil {
			after, err = nil, fmt.Errorf("a list in it has a malformed item: %v", cause)
		}
	}()
	text, err := json.Marshal(pod)
	if err == nil {
		text, err = strategicpatch.StrategicMergePatch(text, sub.Patch.Raw, &corev1.Pod{})
	}
	if err != nil {
		return nil, err
	}
	after = &corev1.Pod{}
	return after, utiljson.Unmarshal(text, after)
}
