package spread

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/pod/target"
	"refit.dev/refit/internal/rollout"
)

// reschedules is false for the last subset, as nothing follows it.
func (p *plan) reschedules(position int) bool {
	return patience(p.spread) > 0 && position < len(p.limits)-1
}

func (p *plan) stuckAmong(position int, members []*member) (stuck []*corev1.Pod) {
	for _, m := range members {
		if !p.reschedules(position) || !target.Unschedulable(m.pod) {
			continue
		}
		if deadline := m.pod.CreationTimestamp.Add(patience(p.spread)); p.now.After(deadline) {
			stuck = append(stuck, m.pod)
		} else {
			p.due = rollout.Earlier(p.due, deadline)
		}
	}
	return stuck
}

// judge gives the conditions of a subset, in one version or in all.
func (p *plan) judge(position int, members []*member, before []metav1.Condition) []metav1.Condition {
	if patience(p.spread) == 0 {
		return nil
	}
	last := meta.FindStatusCondition(before, pub.SpreadSchedulable)
	verdict := metav1.Condition{Type: pub.SpreadSchedulable, Status: metav1.ConditionTrue, Reason: "Sufficient", LastTransitionTime: metav1.NewTime(p.now)}
	stillClosed := last != nil && last.Status == metav1.ConditionFalse && p.reschedules(position) && p.now.Before(last.LastTransitionTime.Add(closureLasts))
	if stuck := p.stuckAmong(position, members); len(stuck) > 0 || stillClosed {
		verdict.Status, verdict.Reason = metav1.ConditionFalse, "PodUnschedulable"
		verdict.Message = fmt.Sprintf("a pod found no node within %s", patience(p.spread))
	}
	if last != nil && last.Status == verdict.Status && !last.LastTransitionTime.IsZero() {
		verdict.LastTransitionTime = last.LastTransitionTime
	}
	if end := verdict.LastTransitionTime.Add(closureLasts); verdict.Status == metav1.ConditionFalse && end.After(p.now) {
		p.due = rollout.Earlier(p.due, end)
	}
	return []metav1.Condition{verdict}
}

// obstacle is the chief reason why pods are not where the spec wants them, or nil.
func (p *plan) obstacle() *target.Obstacle {
	var pending, unassigned, closed []string
	for _, m := range p.members {
		switch {
		case m.position == nowhere:
			unassigned = append(unassigned, m.pod.Name)
		case target.Unschedulable(m.pod):
			pending = append(pending, fmt.Sprintf("%s (subset %q)", m.pod.Name, p.spread.Spec.Subsets[m.position].Name))
		}
	}
	for _, entry := range p.status.SubsetStatuses {
		if meta.IsStatusConditionFalse(entry.Conditions, pub.SpreadSchedulable) {
			closed = append(closed, fmt.Sprintf("%q", entry.Name))
		}
	}
	switch {
	case len(pending) > 0:
		return target.Obstructed("PodsUnschedulable",
			"no node takes %s; add nodes to the subset, or let strategy Adaptive move pods to a later one", target.Some(pending))
	case len(closed) > 0:
		return target.Obstructed("SubsetUnschedulable",
			"new pods skip subset %s for %s after a pod found no node there; add nodes to it", target.Some(closed), closureLasts)
	case len(unassigned) > 0:
		return target.Obstructed("PodsUnassigned",
			"no subset holds %s: all were full, none suits the node, or the subset was removed; adjust the subsets and replace these pods", target.Some(unassigned))
	default:
		return nil
	}
}
