package rollout

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Census keeps the facts of a set's pods from round to round. It keeps them in the order of
// SortCheapestFirst, so that a round sorts only the pods that have changed.
type Census struct {
	selector labels.Selector
	inOrder  []*counted
	// byPod goes by the pointer, which stands for one version.
	byPod map[*corev1.Pod]*counted
}

type counted struct {
	facts   *Facts
	present bool
}

// NewCensus is for a workload with that selector.
func NewCensus(selector labels.Selector) *Census {
	return &Census{selector: selector, byPod: map[*corev1.Pod]*counted{}}
}

// Take returns the facts of exactly these pods.
func (c *Census) Take(pods []*corev1.Pod) []*Facts {
	var changed []*counted
	for _, pod := range pods {
		if known := c.byPod[pod]; known != nil {
			known.present = true
		} else {
			c.byPod[pod] = &counted{facts: ObserveMember(pod, c.selector)}
			changed = append(changed, c.byPod[pod])
		}
	}
	slices.SortFunc(changed, func(a, b *counted) int { return cheapestFirst(a.facts, b.facts) })
	merged := make([]*counted, 0, len(pods))
	for _, known := range c.inOrder {
		if !known.present {
			delete(c.byPod, known.facts.Pod)
			continue
		}
		for len(changed) > 0 && cheapestFirst(changed[0].facts, known.facts) < 0 {
			merged, changed = append(merged, changed[0]), changed[1:]
		}
		merged, known.present = append(merged, known), false
	}
	c.inOrder = slices.Concat(merged, changed)
	facts := make([]*Facts, len(c.inOrder))
	for i, each := range c.inOrder {
		facts[i] = each.facts
	}
	return facts
}
