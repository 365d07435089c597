package admit

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// overlap says whether one object can meet two selectors.
type overlap int

const (
	apart overlap = iota
	// tolerated selectors overlap, but OpenKruise takes them for disjoint because
	// only one has Exists on some key. Working manifests rely on that.
	tolerated
	overlapping
)

func terms(selector *metav1.LabelSelector) []metav1.LabelSelectorRequirement {
	all := slices.Clone(selector.MatchExpressions)
	for key, value := range selector.MatchLabels {
		all = append(all, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	return all
}

func overlapOf(a, b *metav1.LabelSelector) overlap {
	if a == nil || b == nil { // Such a set selects no pod.
		return apart
	}
	first, second := terms(a), terms(b)
	return min(admits(first, second), admits(second, first))
}

// admits looks for a term of ours that shuts out all that theirs select.
func admits(ours, theirs []metav1.LabelSelectorRequirement) overlap {
	result := overlapping
	for _, our := range ours {
		required := false
		for _, their := range theirs {
			if their.Key != our.Key || their.Operator != metav1.LabelSelectorOpIn && their.Operator != metav1.LabelSelectorOpExists {
				continue
			}
			required = true
			allowed := func(value string) bool {
				return our.Operator == metav1.LabelSelectorOpExists || slices.Contains(our.Values, value) == (our.Operator == metav1.LabelSelectorOpIn)
			}
			if our.Operator == metav1.LabelSelectorOpDoesNotExist || their.Operator == metav1.LabelSelectorOpIn && !slices.ContainsFunc(their.Values, allowed) {
				return apart
			}
		}
		if our.Operator == metav1.LabelSelectorOpExists && !required {
			result = tolerated
		}
	}
	return result
}
