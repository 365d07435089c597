package workloads

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

func (s *scene) set() *v1beta1.CloneSet {
	s.Helper()
	set := &v1beta1.CloneSet{}
	s.get(s.name, set)
	return set
}

// observed waits until the status is for the present spec and passes check.
func (s *scene) observed(check func(*v1beta1.CloneSet) bool) *v1beta1.CloneSet {
	s.Helper()
	var set *v1beta1.CloneSet
	s.Eventually(func() error {
		if set = s.set(); set.Status.ObservedGeneration != set.Generation || !check(set) {
			return fmt.Errorf("generation %d has status %+v\npods: %v", set.Generation, set.Status, s.pods())
		}
		return nil
	})
	return set
}

// waiting waits until the set says that it can do no more, for the given
// reason. What has not happened by then does not happen.
func (s *scene) waiting(reason string) *v1beta1.CloneSet {
	s.Helper()
	return s.observed(func(set *v1beta1.CloneSet) bool {
		waiting := conditionOf(set, pub.WorkloadWaiting)
		return waiting.Status == corev1.ConditionTrue && waiting.Reason == reason
	})
}

func conditionOf(set *v1beta1.CloneSet, kind pub.WorkloadConditionType) pub.WorkloadCondition {
	for _, condition := range set.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return pub.WorkloadCondition{}
}

func (s *scene) cloneSetGoal() goal {
	set := s.set()
	status, replicas := set.Status, *set.Spec.Replicas
	return goal{set, replicas, status.ObservedGeneration == set.Generation && status.Replicas == replicas &&
		status.AvailableReplicas == replicas && status.UpdatedAvailableReplicas >= status.ExpectedUpdatedReplicas}
}
