package planner

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
)

const podsNamed = 3

// waiting gives the most urgent reason of any subset, or none if all is as asked.
func (p *planner) waiting() (rollout.Reason, string) {
	var allocated int32
	for _, s := range p.subsets {
		allocated += s.given
	}
	var restReason rollout.Reason
	var restMessage string
	for _, find := range []func(*subset) (rollout.Reason, string){p.noRoom, p.reported, p.unsettled, p.held} {
		for _, s := range p.subsets {
			reason, message := find(s)
			message = "subset " + s.Name + ": " + message
			if reason != "" && !reason.AtRest() {
				return reason, message
			} else if restReason == "" {
				restReason, restMessage = reason, message
			}
		}
	}
	for _, s := range p.subsets {
		if s.unschedulable && allocated < p.total {
			condition := s.schedulable()
			return rollout.Unschedulable, fmt.Sprintf("only %d of %d replicas have a subset; %s is closed until %s, after %s", allocated, p.total,
				s.Name, condition.LastTransitionTime.Add(p.pause()).UTC().Format("15:04:05 MST"), condition.Message)
		}
	}
	if allocated < p.total {
		return rollout.InvalidSpec, fmt.Sprintf("only %d of %d replicas have a subset; add one without maxReplicas to spec.topology.subsets", allocated, p.total)
	}
	return restReason, restMessage
}

func (p *planner) noRoom(s *subset) (rollout.Reason, string) {
	if pods := those(s.pods, unplaced); len(pods) > 0 {
		return rollout.Unschedulable, noNodeFor(pods)
	}
	return "", ""
}

func noNodeFor(pods []*corev1.Pod) string {
	return fmt.Sprintf("no node takes %s (%s); add nodes to the subset, or lower its share",
		namesOf(pods), podedit.Condition(pods[0], corev1.PodScheduled).Message)
}

// conditions are the workload's own, with its name before each message.
func (s *subset) conditions() (conditions []pub.WorkloadCondition) {
	if s.workload == nil {
		return nil
	}
	items, _ := valueAt(s.workload.Object, "status", "conditions").([]any)
	for _, item := range items {
		fields, _ := item.(tree)
		text := func(name string) string { value, _ := fields[name].(string); return value }
		conditions = append(conditions, pub.WorkloadCondition{
			Type: pub.WorkloadConditionType(text("type")), Status: corev1.ConditionStatus(text("status")), Reason: text("reason"),
			Message: fmt.Sprintf("%s %s: %s", s.workload.GetKind(), s.workload.GetName(), text("message")),
		})
	}
	return conditions
}

// reported passes on what the workload says of itself.
func (p *planner) reported(s *subset) (rollout.Reason, string) {
	for _, condition := range s.conditions() {
		switch {
		case condition.Status != corev1.ConditionTrue:
		case condition.Type == pub.WorkloadWaiting:
			return rollout.Reason(condition.Reason), condition.Message
		case condition.Type == "ReplicaFailure":
			return rollout.WriteRefused, condition.Message
		}
	}
	return "", ""
}

// stalledSubset finds a workload that has the present template, and is past its deadline.
func (p *planner) stalledSubset() pub.WorkloadCondition {
	for _, s := range p.subsets {
		for _, condition := range s.conditions() {
			if condition.Reason == pub.ProgressDeadlineExceeded && s.revision() == p.revision && s.observed() {
				condition.Type, condition.Status = pub.WorkloadStalled, corev1.ConditionTrue
				return condition
			}
		}
	}
	return pub.WorkloadCondition{}
}

// observed says that the workload's status describes its present spec.
func (s *subset) observed() bool {
	return int64(s.number("status", "observedGeneration")) >= s.workload.GetGeneration()
}

func (p *planner) unsettled(s *subset) (rollout.Reason, string) {
	if pods := those(s.pods, func(pod *corev1.Pod) bool { return !is.Ready(pod) }); len(pods) > 0 {
		return rollout.PodNotReady, "not ready: " + namesOf(pods) + "; see their events and containers"
	}
	switch {
	case int32(len(s.pods)) != s.given:
		return rollout.AwaitingScaling, fmt.Sprintf("its %s has %d of %d pods; if that lasts, see its events", p.template.Kind.Kind, len(s.pods), s.given)
	case s.reserved > 0:
		return rollout.MinReadySeconds, fmt.Sprintf("%d pods keep their substitutes until they are updated and have been ready for %s", s.reserved, p.pause())
	}
	return "", ""
}

func (p *planner) held(s *subset) (rollout.Reason, string) {
	old := those(s.pods, p.outdated)
	switch {
	case len(old) == 0:
		return "", ""
	case p.template.Strategy() == string(pub.OnDelete):
		return rollout.OnDelete, "outdated until deleted: " + namesOf(old)
	case p.template.takesPartition() && len(old) <= int(p.partition(s)):
		return rollout.HeldByPartition, "the partition holds " + namesOf(old) + "; lower it in spec.updateStrategy.manualUpdate.partitions"
	case valueAt(s.workload.Object, "spec", "paused") == true:
		return rollout.Paused, "its Deployment is paused; remove paused from the template to update " + namesOf(old)
	default:
		return rollout.Outdated, fmt.Sprintf("its %s has yet to update %s", p.template.Kind.Kind, namesOf(old))
	}
}

func namesOf(pods []*corev1.Pod) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return brief.List(names, podsNamed)
}
