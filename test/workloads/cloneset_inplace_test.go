package workloads

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

// updateState is the part of a pod's record that outside tools read.
type updateState struct {
	Revision              string
	UpdateTimestamp       time.Time
	UpdateImages          bool
	LastContainerStatuses map[string]struct{ ImageID string }
}

func (s *scene) updateState(pod *corev1.Pod) (state updateState) {
	s.Helper()
	s.Must(json.Unmarshal([]byte(pod.Annotations[pub.InPlaceStateAnnotation]), &state))
	return state
}

func inGrace(pod *corev1.Pod) bool { return pod.Annotations[pub.InPlaceGraceAnnotation] != "" }

func TestAnImageChangeRestartsOneContainerBehindAClosedGate(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {updateStrategy: {type: InPlaceIfPossible}, template: {spec: {
		containers: [{name: app, image: "lab.test/app:1"}, {name: aide, image: "lab.test/aide:1"}]}}}`)[0]
	film := s.film()
	s.setImage(newImage)
	after := s.settled()[0]
	suite.Same(s, "restarts", []int32{1, 0}, []int32{statusOf(after, "app").RestartCount, statusOf(after, "aide").RestartCount})
	suite.Same(s, "states", []string{"Normal", "Updating", "Normal"}, film.story(after, stateOf))
	suite.Same(s, "gate and image", []string{
		"True  " + oldImage, "False StartInPlaceUpdate " + oldImage, "False StartInPlaceUpdate " + newImage, "True  " + newImage,
	}, film.story(after, func(pod *corev1.Pod) string {
		gate := podCondition(pod, pub.InPlaceUpdateReady)
		return fmt.Sprintf("%s %s %s", gate.Status, gate.Reason, imageOf(pod))
	}))
	film.always("a closed gate comes with Ready=False", func(frame pods) bool {
		return isReady(frame[0]) || podCondition(frame[0], corev1.PodReady).Status == corev1.ConditionFalse
	})

	state, revision := s.updateState(after), s.set().Status.UpdateRevision
	suite.Same(s, "revisions", []string{revision, revision, revision}, []string{state.Revision, after.Labels[revisionLabel], "web-" + after.Labels["pod-template-hash"]})
	suite.Same(s, "updateImages", true, state.UpdateImages)
	suite.Same(s, "recorded image ID", statusOf(before, "app").ImageID, state.LastContainerStatuses["app"].ImageID)
	suite.Same(s, "annotations", []string{pub.InPlaceStateAnnotation, pub.LifecycleTimestampAnnotation}, sortedKeys(after.Annotations))
}

func TestANewNameForTheSameImageCompletes(t *testing.T) {
	s := parallel(t)
	const alias = "lab.test/app:stable"
	cluster.Kubelets().AliasImage(alias, oldImage)
	before := s.start(`spec: {replicas: 3, updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 1}}`)
	film := s.film()
	s.setImage(alias)
	after := s.settled()
	suite.Same(s, "pods", before.identities(), after.running(alias).identities())
	suite.Same(s, "image ID", statusOf(before[0], "app").ImageID, statusOf(after[0], "app").ImageID)
	film.keptBudget(2, 3)
}

func (s *scene) checkGrace(graced *corev1.Pod, period time.Duration) {
	s.Helper()
	after := s.settled()[0]
	suite.Same(s, "image during the grace period", oldImage, imageOf(graced))
	suite.Same(s, "ready during the grace period", false, isReady(graced))
	suite.Same(s, "revision during the grace period", after.Labels[revisionLabel], graced.Labels[revisionLabel])
	suite.Same(s, "image", newImage, imageOf(after))
	suite.Same(s, "in a grace period", false, inGrace(after))
	began := s.updateState(graced).UpdateTimestamp
	suite.Same(s, "start of the update", began, s.updateState(after).UpdateTimestamp)
	if restarted := statusOf(after, "app").State.Running.StartedAt; restarted.Sub(began) < period {
		s.Errorf("the update began at %v, and the container restarted at %v", began, restarted)
	}
}

func TestTheGracePeriodEndsEvenIfTheSetIsPaused(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {updateStrategy: {type: InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 3}}}`)
	film := s.film()
	s.setImage(newImage)
	s.observed(func(set *v1beta1.CloneSet) bool { return set.Status.UpdatedReplicas == 1 })
	s.patch(`spec: {updateStrategy: {paused: true}}`)
	s.checkGrace(film.order(inGrace)[0], 3*time.Second)
}

func TestTheGracePeriodOutlastsAManagerRestart(t *testing.T) {
	s := alone(t, setup{})
	s.start(`spec: {updateStrategy: {type: InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 4}}}`)
	s.setImage(newImage)
	graced := s.podsWhere(1, inGrace)[0]
	s.restartManager()
	s.checkGrace(graced, 4*time.Second)
}

func TestAMetadataChangeKeepsThePodReadyAndOthersKeys(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {updateStrategy: {type: InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 600}},
		template: {metadata: {labels: {tier: old, gone: soon}, annotations: {last: one}}}}`)
	s.patchPod(before[0], `labels: {theirs: kept}, annotations: {theirs: kept}`)
	film := s.film()
	s.patch(`spec: {template: {metadata: {labels: {tier: new, gone: null}, annotations: null, finalizers: [lab.test/hold]}}}`)
	after := s.settled()
	pod := after[0]
	suite.Same(s, "containers", before.containers(), after.containers())
	suite.Same(s, "labels", []string{"new", "", "kept"}, []string{pod.Labels["tier"], pod.Labels["gone"], pod.Labels["theirs"]})
	suite.Same(s, "annotations", []string{pub.InPlaceStateAnnotation, pub.LifecycleTimestampAnnotation, "theirs"}, sortedKeys(pod.Annotations))
	suite.Same(s, "finalizers", []string{"lab.test/hold"}, pod.Finalizers)
	film.always("the pod is ready", func(frame pods) bool { return isReady(frame[0]) })
}

func TestARefusedImageWriteIsReportedAndLeavesPodsServing(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 3, updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 1}}`)
	lift := s.forbid("pods", "UPDATE", "object.spec.containers[0].image != '"+newImage+"'")
	s.Eventually(func() error {
		probe := client.RawPatch(types.StrategicMergePatchType, s.json(`spec: {containers: [{name: app, image: "`+newImage+`"}]}`))
		if api.Patch(s.Context(), before[0].DeepCopy(), probe, client.DryRunAll) == nil {
			return errors.New("the policy is not in force")
		}
		return nil
	})
	film := s.film()
	s.setImage(newImage)
	s.Says(s.failing(pub.CloneSetFailedUpdate), "not in this namespace")
	s.event(corev1.EventTypeWarning, "FailedUpdatePodInPlace", "not in this namespace")
	suite.Same(s, "containers", before.containers(), s.podsWhere(3, isAvailable).containers())

	lift()
	suite.Same(s, "pods", before.identities(), s.split(0, 3).identities())
	s.cleared(pub.CloneSetFailedUpdate)
	film.keptBudget(2, 3)
}
