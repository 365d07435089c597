package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podedit"
)

// The reasons of a subset's Schedulable condition.
const (
	reasonReschedule = "reschedule"
	reasonRecover    = "recover"
	reasonCreated    = "created"
)

func (p *planner) adaptive() bool {
	return p.Set.Spec.Topology.ScheduleStrategy.Type == pub.UnitedAdaptive
}

func (p *planner) tuning() pub.UnitedAdaptiveStrategy {
	return ptr.Deref(p.Set.Spec.Topology.ScheduleStrategy.Adaptive, pub.UnitedAdaptiveStrategy{})
}

func (p *planner) reserving() bool { return p.adaptive() && p.tuning().ReserveUnschedulablePods }

func (p *planner) patience() time.Duration {
	return time.Duration(ptr.Deref(p.tuning().RescheduleCriticalSeconds, 30)) * time.Second
}

// pause is at least a second, or a subset with stuck pods would start a new period in every round.
func (p *planner) pause() time.Duration {
	return time.Duration(max(ptr.Deref(p.tuning().UnschedulableDuration, 300), 1)) * time.Second
}

func (p *planner) stuck(pod *corev1.Pod) bool {
	return unplaced(pod) && p.passed(pod.CreationTimestamp.Add(p.patience()))
}

func (s *subset) schedulable() pub.UnitedCondition {
	return findCondition(s.status.Conditions, pub.UnitedSubsetSchedulable)
}

func (p *planner) setSchedulable(s *subset, status corev1.ConditionStatus, reason, message string) {
	s.status.Conditions = withCondition(s.status.Conditions,
		pub.UnitedCondition{Type: pub.UnitedSubsetSchedulable, Status: status, Reason: reason, Message: message}, p.Now)
}

// judgeRoom closes a subset with stuck pods for a while.
func (p *planner) judgeRoom() {
	for _, s := range p.subsets {
		if was := s.schedulable(); was.Status == corev1.ConditionFalse {
			if s.unschedulable = !p.passed(was.LastTransitionTime.Add(p.pause())); s.unschedulable {
				continue
			}
			p.setSchedulable(s, corev1.ConditionTrue, reasonRecover, "")
		}
		if stuck := those(s.pods, p.stuck); len(stuck) > 0 && s.ready < s.number("status", "replicas") {
			p.setSchedulable(s, corev1.ConditionFalse, reasonReschedule, noNodeFor(stuck))
			s.unschedulable = true
			p.passed(p.Now.Add(p.pause()))
		}
	}
}

// reserve decides each pod's label, and what the subset can be counted on for.
func (p *planner) reserve() {
	rolling := p.rollingSince()
	for _, s := range p.subsets {
		closed := s.schedulable().Status == corev1.ConditionFalse
		held := p.heldBack(s)
		for _, pod := range s.pods {
			label, overdue := pod.Labels[pub.UnitedReservedLabel], p.outdated(pod) && !held[pod]
			var reserved bool
			switch {
			case label == "true":
				reserved = overdue || !p.proven(pod)
			case label == "" && closed:
				reserved = true
			case overdue:
				reserved = p.passed(rolling.Add(p.patience()))
			default:
				reserved = p.stuck(pod)
			}
			if label != strconv.FormatBool(reserved) {
				p.plan.Marks = append(p.plan.Marks, Mark{Pod: pod, Reserved: reserved})
			}
			if reserved {
				s.reserved++
			}
			if reserved && overdue && is.Ready(pod) {
				s.replaceable++
			}
		}
		// Pods that are yet to appear in a closed subset will start reserved, so their substitutes stay.
		if s.workload != nil && closed {
			s.capacity = max(min(s.running, int32(len(s.pods)))-s.reserved, 0)
		} else if s.reserved > 0 {
			s.capacity = max(s.running-s.reserved, 0)
		}
	}
}

func (p *planner) proven(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && is.Ready(pod) &&
		p.passed(podedit.Condition(pod, corev1.PodReady).LastTransitionTime.Add(p.pause()))
}

// heldBack picks the outdated pods that the partition accounts for: the soundest,
// as a CloneSet updates the others first.
func (p *planner) heldBack(s *subset) map[*corev1.Pod]bool {
	if !p.template.takesPartition() {
		return nil
	}
	flaws := func(pod *corev1.Pod) (count int) {
		if !is.Ready(pod) {
			count += 2
		}
		if pod.Labels[pub.UnitedReservedLabel] == "true" {
			count++
		}
		return count
	}
	old := those(s.pods, p.outdated)
	slices.SortStableFunc(old, func(a, b *corev1.Pod) int { return cmp.Compare(flaws(a), flaws(b)) })
	held := map[*corev1.Pod]bool{}
	for _, pod := range old[:min(int(p.asked(s)), len(old))] {
		held[pod] = true
	}
	return held
}

// rollingSince is when the present rollout began, which may be in this round.
func (p *planner) rollingSince() time.Time {
	stored, name := &p.Set.Status, p.plan.History.Updated.Name
	condition := findCondition(stored.Conditions, pub.UnitedUpdated)
	if condition.LastTransitionTime.IsZero() || (condition.Status == corev1.ConditionTrue) != (stored.CurrentRevision == name) {
		return p.Now
	}
	return condition.LastTransitionTime.Time
}

// judgeReserved follows allocation, since a subset that grows stays closed.
func (p *planner) judgeReserved() {
	for _, s := range p.subsets {
		was := s.schedulable()
		switch {
		case s.isNew && s.workload == nil && len(p.Set.Status.SubsetStatuses) > 0:
			p.setSchedulable(s, corev1.ConditionFalse, reasonCreated, "")
		case s.reserved > 0:
			p.setSchedulable(s, corev1.ConditionFalse, reasonReschedule,
				fmt.Sprintf("%d pods are reserved until they have been ready for %s", s.reserved, p.pause()))
		case was.Status == corev1.ConditionFalse && s.given > min(s.running, int32(len(s.pods))):
		default:
			p.setSchedulable(s, corev1.ConditionTrue, reasonReschedule, "")
		}
	}
}
