package workloads

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func TestStatusCountsPodsByReadinessAndRevision(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {replicas: 5, updateStrategy: {type: InPlaceIfPossible, partition: 3}}`)
	first := s.set().Status.UpdateRevision
	second := s.roll(newImage)
	s.setUnready(s.pods().running(newImage)[0], true)
	status := s.set().Status
	status.Conditions = nil
	suite.Same(s, "status", pub.CloneSetStatus{
		ObservedGeneration: 2, Replicas: 5, ReadyReplicas: 4, AvailableReplicas: 4,
		UpdatedReplicas: 2, UpdatedReadyReplicas: 1, UpdatedAvailableReplicas: 1, ExpectedUpdatedReplicas: 2,
		CurrentRevision: first, UpdateRevision: second, CollisionCount: new(int32(0)), LabelSelector: "app=web",
	}, status)
}

func TestAnEmptySetWritesItsZeroCounts(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {replicas: 0}`)
	revision := s.set().Status.UpdateRevision
	suite.Same(s, "status", fmt.Sprintf(`{"availableReplicas":0,"collisionCount":0,"currentRevision":%q,"labelSelector":"app=web","observedGeneration":1,`+
		`"readyReplicas":0,"replicas":0,"updateRevision":%[1]q,"updatedReadyReplicas":0,"updatedReplicas":0}`, revision),
		s.kubectl("get", "clonesets.v1alpha1.apps.kruise.io/web", "--output", "jsonpath={.status}"))
}

func TestAPodTurnsAvailableAfterMinReadySeconds(t *testing.T) {
	s := parallel(t)
	pod := s.start(`spec: {minReadySeconds: 3}`)[0]
	if ready := podCondition(pod, corev1.PodReady).LastTransitionTime; time.Since(ready.Time) < 3*time.Second {
		s.Errorf("ready at %v and available at %v", ready, time.Now())
	}
}

// progressing waits for a reason, and returns the status and the message.
func (s *scene) progressing(reason string) string {
	s.Helper()
	condition := conditionOf(s.observed(func(set *v1beta1.CloneSet) bool {
		return conditionOf(set, pub.CloneSetProgressing).Reason == reason
	}), pub.CloneSetProgressing)
	return string(condition.Status) + ": " + condition.Message
}

func TestProgressingFollowsARollout(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {replicas: 2, progressDeadlineSeconds: 600, updateStrategy: {type: InPlaceIfPossible, partition: 1, paused: true}}`)
	suite.Same(s, "condition", "True: CloneSet is available", s.progressing("CloneSetAvailable"))
	s.setImage(newImage)
	suite.Same(s, "condition", "True: CloneSet is paused", s.progressing("CloneSetPaused"))
	s.patch(`spec: {updateStrategy: {paused: false}}`)
	suite.Same(s, "condition", "True: CloneSet has been paused due to partition ready", s.progressing("ProgressPartitionAvailable"))
	s.patch(`spec: {progressDeadlineSeconds: null}`)
	s.cleared(pub.CloneSetProgressing)
}

func TestTheDeadlineFiresByItselfAndARollbackClearsIt(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {progressDeadlineSeconds: 2, updateStrategy: {type: InPlaceIfPossible}}`)
	s.setImage(s.brokenImage())
	got := s.progressing("ProgressDeadlineExceeded")
	suite.Same(s, "condition", "False: CloneSet revision "+s.set().Status.UpdateRevision+" has timed out progressing", got)
	s.setImage(oldImage)
	s.progressing("CloneSetAvailable")
}

func TestTimeSpentAvailableDoesNotCountAgainstTheDeadline(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {progressDeadlineSeconds: 600, updateStrategy: {type: InPlaceIfPossible}}`)
	s.progressing("CloneSetAvailable")
	s.Must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		set, longAgo := s.set(), metav1.NewTime(time.Now().Add(-time.Hour))
		for i := range set.Status.Conditions {
			set.Status.Conditions[i].LastUpdateTime, set.Status.Conditions[i].LastTransitionTime = longAgo, longAgo
		}
		return api.Status().Update(s.Context(), set)
	}))
	s.setImage(s.brokenImage())
	s.waiting("ContainerFailing")
	suite.Same(s, "condition", "True: CloneSet is progressing", s.progressing("CloneSetUpdated"))
}

func TestEventsNameEachPodAndRevision(t *testing.T) {
	s := parallel(t)
	pod := s.start(`spec: {updateStrategy: {type: InPlaceIfPossible}}`)[0]
	created := s.event(corev1.EventTypeNormal, "SuccessfulCreate", pod.Name)
	suite.Same(s, "source and object", []string{"cloneset-controller", "CloneSet", "web"},
		[]string{created.Source.Component, created.InvolvedObject.Kind, created.InvolvedObject.Name})
	revision := s.roll(newImage)
	s.Says(s.event(corev1.EventTypeNormal, "SuccessfulUpdatePodInPlace", pod.Name).Message, revision)
	s.setContainer("command", newCommand)
	s.settled()
	s.Says(s.event(corev1.EventTypeNormal, "SuccessfulUpdatePodReCreate", pod.Name).Message, s.set().Status.UpdateRevision)
	s.event(corev1.EventTypeNormal, "SuccessfulDelete", pod.Name)
	for _, event := range s.events() {
		if event.Source.Component == "cloneset-controller" && (event.Type != corev1.EventTypeNormal || event.Count > 1) {
			s.Errorf("%s %s came %d times: %s", event.Type, event.Reason, event.Count, event.Message)
		}
	}
}

func TestAFailedCreationIsReportedWithoutEnvValues(t *testing.T) {
	s := parallel(t)
	const secret = "made-up-password"
	quota := s.limitPods(0)
	s.create(`spec: {template: {spec: {containers: [{name: app, image: a, env: [{name: PASSWORD, value: ` + secret + `}]}]}}}`)
	for _, message := range []string{s.failing(pub.CloneSetFailedScale), s.event(corev1.EventTypeWarning, "FailedCreate", "web-").Message} {
		s.Says(message, "exceeded quota")
		suite.Same(s, "holds the value: "+message, false, strings.Contains(message, secret))
	}
	s.Must(api.Delete(s.Context(), quota))
	s.settled()
	s.cleared(pub.CloneSetFailedScale)
}
