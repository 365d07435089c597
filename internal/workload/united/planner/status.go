package planner

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/rollout"
)

func (p *planner) report(selector string) {
	status := &p.plan.Status
	status.ObservedGeneration, status.LabelSelector = p.Set.Generation, selector
	if p.reserving() {
		status.LabelSelector += "," + pub.UnitedReservedLabel + "=false"
	}
	p.count()
	status.UpdatedRevision = p.plan.History.Updated.Name
	// A workload's own count dips while it replaces a pod, and may be seen later than the new pod.
	pods := -status.ReservedPods
	for _, s := range p.subsets {
		pods += int32(len(s.pods))
	}
	if status.CurrentRevision == "" || status.UpdatedReadyReplicas >= max(status.Replicas, pods) {
		status.CurrentRevision = status.UpdatedRevision
	}

	set := func(condition pub.UnitedCondition) {
		status.Conditions = withCondition(status.Conditions, condition, p.Now)
	}
	if status.CurrentRevision == status.UpdatedRevision {
		set(pub.UnitedCondition{Type: pub.UnitedUpdated, Status: corev1.ConditionTrue, Reason: "UnitedDeploymentRevisionUpdated"})
	} else {
		set(pub.UnitedCondition{Type: pub.UnitedUpdated, Status: corev1.ConditionFalse, Reason: "UnitedDeploymentRevisionUpdating"})
	}
	if len(p.plan.Surplus) > 0 || findCondition(status.Conditions, pub.UnitedSubsetProvisioned).Status != "" ||
		slices.ContainsFunc(p.subsets, func(s *subset) bool { return s.workload == nil }) {
		set(pub.UnitedCondition{Type: pub.UnitedSubsetProvisioned, Status: corev1.ConditionTrue})
	}
	set(pub.UnitedCondition{Type: pub.UnitedSubsetUpdated, Status: corev1.ConditionTrue})
	reason, message := p.waiting()
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c pub.UnitedCondition) bool {
		return c.Type == "SubsetFailure" || c.Type == pub.WorkloadWaiting && reason == ""
	})
	if reason != "" {
		set(pub.UnitedCondition{Type: pub.WorkloadWaiting, Status: corev1.ConditionTrue, Reason: string(reason), Message: message})
	}
	status.Conditions = withVerdict(status.Conditions, p.stalledSubset(), p.Now)
}

// withVerdict judges by the Waiting condition, unless a subset has stalled.
func withVerdict(conditions []pub.UnitedCondition, verdict pub.WorkloadCondition, now time.Time) []pub.UnitedCondition {
	if waiting := findCondition(conditions, pub.WorkloadWaiting); verdict.Type == "" {
		verdict = rollout.Verdict(pub.WorkloadCondition{Reason: waiting.Reason, Message: waiting.Message}, false)
	}
	conditions = slices.DeleteFunc(conditions, func(c pub.UnitedCondition) bool { return rollout.IsVerdict(c.Type) && c.Type != verdict.Type })
	if verdict.Type == "" {
		return conditions
	}
	return withCondition(conditions, pub.UnitedCondition{Type: verdict.Type, Status: verdict.Status, Reason: verdict.Reason, Message: verdict.Message}, now)
}

func (p *planner) count() {
	status := &p.plan.Status
	status.Replicas, status.ReadyReplicas, status.ReservedPods, status.UpdatedReplicas, status.UpdatedReadyReplicas = 0, 0, 0, 0, 0
	status.SubsetStatuses = slices.DeleteFunc(status.SubsetStatuses, func(entry pub.UnitedSubsetStatus) bool {
		return !slices.ContainsFunc(p.subsets, func(s *subset) bool { return s.Name == entry.Name }) &&
			!slices.ContainsFunc(p.Workloads, func(w *unstructured.Unstructured) bool {
				return w.GetLabels()[pub.UnitedSubsetLabel] == entry.Name && metav1.IsControlledBy(w, p.Set)
			})
	})
	for _, s := range p.subsets {
		status.Replicas += max(s.number("status", "replicas")-s.reserved, 0)
		status.ReadyReplicas += s.ready
		status.ReservedPods += s.reserved
		updated := those(s.pods, func(pod *corev1.Pod) bool { return !p.outdated(pod) })
		status.UpdatedReplicas += int32(len(updated))
		status.UpdatedReadyReplicas += int32(len(those(updated, is.Ready)))

		entry := pub.UnitedSubsetStatus{Name: s.Name, Replicas: s.given, ReadyReplicas: s.ready, Partition: p.partition(s), ReservedPods: s.reserved}
		if p.adaptive() {
			entry.Conditions = s.status.Conditions
		}
		if i := slices.IndexFunc(status.SubsetStatuses, named(s.Name)); i >= 0 {
			status.SubsetStatuses[i] = entry
		} else {
			status.SubsetStatuses = append(status.SubsetStatuses, entry)
		}
	}
}

// Failure is something that a round could not do.
type Failure struct {
	// Condition is SubsetProvisioned or SubsetUpdated.
	Condition pub.WorkloadConditionType
	Reason    rollout.Reason
	Err       error
}

// Conclude returns the planned status, corrected for the round's failures.
// The first failure of each condition is the one shown.
func Conclude(stored, planned v1beta1.UnitedDeploymentStatus, failures []Failure, now time.Time) v1beta1.UnitedDeploymentStatus {
	status := *planned.DeepCopy()
	for _, failure := range slices.Backward(failures) {
		status.ObservedGeneration = stored.ObservedGeneration
		for _, condition := range []pub.UnitedCondition{
			{Type: failure.Condition, Status: corev1.ConditionFalse, Reason: "Error"},
			{Type: pub.WorkloadWaiting, Status: corev1.ConditionTrue, Reason: string(failure.Reason)},
		} {
			condition.Message = failure.Err.Error()
			if was := findCondition(stored.Conditions, condition.Type); was.Status == condition.Status {
				condition.LastTransitionTime = was.LastTransitionTime
			}
			status.Conditions = withCondition(status.Conditions, condition, now)
		}
	}
	if len(failures) > 0 {
		status.Conditions = withVerdict(status.Conditions, pub.WorkloadCondition{}, now)
		for i, condition := range status.Conditions {
			if was := findCondition(stored.Conditions, condition.Type); rollout.IsVerdict(was.Type) {
				status.Conditions[i].LastTransitionTime = was.LastTransitionTime
			}
		}
	}
	return status
}

// findCondition returns an empty condition for an absent one.
func findCondition(conditions []pub.UnitedCondition, kind pub.WorkloadConditionType) pub.UnitedCondition {
	if i := slices.IndexFunc(conditions, func(c pub.UnitedCondition) bool { return c.Type == kind }); i >= 0 {
		return conditions[i]
	}
	return pub.UnitedCondition{}
}

// withCondition moves the time only with the status, unless want brings its own.
func withCondition(conditions []pub.UnitedCondition, want pub.UnitedCondition, now time.Time) []pub.UnitedCondition {
	i := slices.IndexFunc(conditions, func(c pub.UnitedCondition) bool { return c.Type == want.Type })
	if i < 0 {
		i, conditions = len(conditions), append(conditions, pub.UnitedCondition{})
	}
	if conditions[i].Status == want.Status {
		want.LastTransitionTime = cmp.Or(want.LastTransitionTime, conditions[i].LastTransitionTime)
	}
	want.LastTransitionTime = cmp.Or(want.LastTransitionTime, metav1.NewTime(now).Rfc3339Copy())
	conditions[i] = want
	return conditions
}
