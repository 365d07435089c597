package workloads

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/test/suite"
)

// kind has the version in which its manifests are written, unless they name another.
type kind struct{ name, version string }

var (
	cloneSet    = kind{"CloneSet", "apps.kruise.io/v1alpha1"}
	statefulSet = kind{"StatefulSet", "apps.kruise.io/v1beta1"}
	daemonSet   = kind{"DaemonSet", "apps.kruise.io/v1beta1"}
)

// of makes the scene one about another kind than CloneSet.
func (s *scene) of(wanted kind) *scene {
	if s.kind = wanted; wanted == daemonSet {
		// Left behind, they would all answer a later test's change to a node.
		s.Cleanup(func() {
			s.Must(api.DeleteAllOf(context.WithoutCancel(s.Context()), &v1beta1.DaemonSet{}, client.InNamespace(s.namespace)))
		})
	}
	return s
}

func (s *scene) statefulSet() *v1beta1.StatefulSet {
	s.Helper()
	set := &v1beta1.StatefulSet{}
	s.get(s.name, set)
	return set
}

func (s *scene) daemonSet() *v1beta1.DaemonSet {
	s.Helper()
	set := &v1beta1.DaemonSet{}
	s.get(s.name, set)
	return set
}

// summary is what can be read of a set of any kind.
type summary struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		ObservedGeneration         int64
		ReadyReplicas, NumberReady int32
		UpdateRevision             string
		Conditions                 []pub.WorkloadCondition
	}
}

func (set *summary) ready() int32 { return set.Status.ReadyReplicas + set.Status.NumberReady }

func (set *summary) condition(wanted pub.WorkloadConditionType) pub.WorkloadCondition {
	return workload.Conditions(set.Status.Conditions).Find(wanted)
}

func (s *scene) summary() *summary {
	s.Helper()
	object, set := s.manifest(inBeta), &summary{}
	s.get(s.name, object)
	encoded, err := object.MarshalJSON()
	s.Must(errors.Join(err, json.Unmarshal(encoded, set)))
	return set
}

// reports waits until the status is for the present spec and passes check.
func (s *scene) reports(check func(*summary) bool) (set *summary) {
	s.Helper()
	s.Eventually(func() error {
		if set = s.summary(); set.Status.ObservedGeneration != set.Generation || !check(set) {
			return fmt.Errorf("generation %d has status %+v\npods: %v", set.Generation, set.Status, s.pods())
		}
		return nil
	})
	return set
}

// waitingFor waits until the set gives that reason for doing no more, and returns its message.
func (s *scene) waitingFor(reason string) string {
	s.Helper()
	return s.reports(func(set *summary) bool {
		return set.condition(pub.WorkloadWaiting).Reason == reason
	}).condition(pub.WorkloadWaiting).Message
}

// failing waits for a condition that reports a failure, and returns its message.
func (s *scene) failing(condition pub.WorkloadConditionType) string {
	s.Helper()
	return s.reports(func(set *summary) bool { return set.condition(condition).Status == corev1.ConditionTrue }).condition(condition).Message
}

func (s *scene) cleared(condition pub.WorkloadConditionType) {
	s.Helper()
	s.reports(func(set *summary) bool { return set.condition(condition).Type == "" })
}

// goal is how many pods a set should have, and whether its status says that it has them.
type goal struct {
	set     client.Object
	pods    int32
	reached bool
}

// A rollout of the other kinds has ended once it waits for nothing but a person.
func rests(conditions []pub.WorkloadCondition) bool {
	return rollout.Reason(workload.Conditions(conditions).Find(pub.WorkloadWaiting).Reason).AtRest()
}

func (s *scene) goal() goal {
	switch s.kind {
	case statefulSet:
		set := s.statefulSet()
		status, want := set.Status, *set.Spec.Replicas
		return goal{set, want, status.ObservedGeneration == set.Generation && status.Replicas == want && status.AvailableReplicas == want &&
			(status.UpdatedAvailableReplicas == want || rests(status.Conditions))}
	case daemonSet:
		set := s.daemonSet()
		status, want := set.Status, set.Status.DesiredNumberScheduled
		return goal{set, want + status.NumberMisscheduled, status.ObservedGeneration == set.Generation && status.NumberAvailable == want &&
			(status.UpdatedNumberScheduled == want || rests(status.Conditions))}
	default:
		return s.cloneSetGoal()
	}
}

// settled waits until the set has as many pods as it should, updated as far as
// they should be and all available, and no others.
func (s *scene) settled() (own pods) {
	s.Helper()
	s.Eventually(func() error {
		goal := s.goal()
		own = s.pods().where(func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, goal.set) && !isFinished(pod) })
		if !goal.reached || len(own) != int(goal.pods) || len(own.where(isAvailable)) != len(own) {
			return fmt.Errorf("generation %d wants %d pods, and has status %+v\npods: %v", goal.set.GetGeneration(), goal.pods, s.summary().Status, s.pods())
		}
		return nil
	})
	return own
}

// settledAs is settled for a set whose pods' names are known.
func (s *scene) settledAs(names ...string) pods {
	s.Helper()
	s.Eventually(func() error { return suite.Differs("pods", names, s.pods().names()) })
	return s.settled()
}

// replaced waits until the set has settled without the pod.
func (s *scene) replaced(pod *corev1.Pod) pods {
	s.Helper()
	s.gone(pod)
	return s.settled()
}

func TestEveryExampleTurnsAvailable(t *testing.T) {
	t.Parallel()
	for _, kind := range []kind{cloneSet, statefulSet, daemonSet} {
		t.Run(kind.name, func(t *testing.T) {
			s := parallel(t).of(kind)
			s.kubectl("apply", "--warnings-as-errors", "--filename", filepath.Join("..", "..", "examples", strings.ToLower(kind.name)+".yaml"))
			s.name = s.kubectl("get", kind.name+".apps.kruise.io", "--output", "jsonpath={.items[0].metadata.name}")
			if running := s.settled(); len(running) < 3 {
				s.Errorf("the example runs only:%v", running)
			}
		})
	}
}
