package affinity

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/allocator"
)

func describe(s *snapshot, d decision) v1alpha1.NodeTopologyStatus {
	status := s.whole.Status()
	status.Mode, status.Message, status.Reserved, status.Shared = d.mode, d.message, d.reserved.String(), d.plan.Shared.String()
	for _, t := range d.targets {
		if t.pod == nil {
			continue
		}
		if entry := t.describe(d.targets); t.notable(entry) {
			status.Containers = append(status.Containers, entry)
		}
	}
	return status
}

// notable leaves out the many containers of the shared pool, each of which would cost a write whenever the pool changes.
func (t *target) notable(entry v1alpha1.ContainerAffinity) bool {
	return t.placed || !slices.Contains([]string{v1alpha1.ReasonPinned, v1alpha1.ReasonNotRunning, v1alpha1.ReasonUnconfirmed, v1alpha1.ReasonUndecided}, entry.Reason)
}

func (t *target) describe(all []*target) v1alpha1.ContainerAffinity {
	entry := v1alpha1.ContainerAffinity{Namespace: t.pod.Namespace, Pod: t.pod.Name, Name: t.name, Exclusive: t.exclusive, Wanted: t.wanted.String()}
	if t.run != nil {
		entry.Observed = t.run.observed.String()
	}
	entry.Reason, entry.Message = t.judge(all)
	return entry
}

func (t *target) judge(all []*target) (reason, message string) {
	switch {
	case t.obstacle.Reason != "":
		return t.obstacle.Reason, t.obstacle.Message
	case t.run == nil:
		return v1alpha1.ReasonNotRunning, ""
	case errors.Is(t.fault, errUnconfirmed):
		return v1alpha1.ReasonUnconfirmed, t.fault.Error()
	case t.fault != nil:
		return v1alpha1.ReasonPinFailed, t.fault.Error()
	case t.run.unread != nil:
		return v1alpha1.ReasonUnconfirmed, t.run.unread.Error()
	case t.run.observed != t.wanted:
		return v1alpha1.ReasonDiffers, "the kubelet's choice is not in force"
	}
	for _, other := range all {
		// The other's name may be of another namespace, and this goes on the pod.
		if t.exclusive && other.pod != t.pod && other.run != nil && other.run.observed.Meets(t.wanted) {
			return v1alpha1.ReasonOverlapped, fmt.Sprintf("a container of another pod still runs on CPUs %s", other.run.observed.And(t.wanted))
		}
	}
	return v1alpha1.ReasonPinned, ""
}

// conditionOf sums up a pod's containers. It is not needed for a pod in the shared pool that has no readiness gate.
func conditionOf(pod *corev1.Pod, all []*target) (condition corev1.PodCondition, needed bool) {
	needed = slices.Contains(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: v1alpha1.CPUsPinned})
	condition = corev1.PodCondition{Type: v1alpha1.CPUsPinned, Status: corev1.ConditionTrue, Reason: v1alpha1.ReasonPinned}
	var lines []string
	for _, t := range all {
		if t.pod != pod || t.role == allocator.Init && t.run == nil {
			continue
		}
		entry := t.describe(all)
		needed = needed || t.notable(entry)
		line := comparison(t.name, entry.Wanted, entry.Observed)
		if entry.Message != "" {
			line += " (" + entry.Message + ")"
		}
		lines = append(lines, line)
		if gravity(entry.Reason) > gravity(condition.Reason) {
			condition.Reason = entry.Reason
		}
	}
	condition.Message = strings.Join(lines, "; ")
	switch {
	case lines == nil:
		// A gate must not hold back a pod that nobody is going to pin.
		condition.Reason, condition.Message = v1alpha1.ReasonNotManaged, "no AffinityPolicy applies to this pod"
	case condition.Reason == v1alpha1.ReasonUnconfirmed || condition.Reason == v1alpha1.ReasonUndecided:
		condition.Status = corev1.ConditionUnknown
	case condition.Reason != v1alpha1.ReasonPinned:
		condition.Status = corev1.ConditionFalse
	}
	return condition, needed
}

func comparison(container, wanted, observed string) string {
	return fmt.Sprintf("%s: wanted %s, observed %s", container, cmp.Or(wanted, "unknown"), cmp.Or(observed, "nothing"))
}

func gravity(reason string) int {
	mildestFirst := []string{v1alpha1.ReasonPinned, v1alpha1.ReasonNotRunning, v1alpha1.ReasonUnconfirmed, v1alpha1.ReasonOverlapped, v1alpha1.ReasonPinFailed}
	if rank := slices.Index(mildestFirst, reason); rank >= 0 {
		return rank
	}
	return len(mildestFirst)
}
