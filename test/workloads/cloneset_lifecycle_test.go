package workloads

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func (s *scene) expectHolder(pod *corev1.Pod, key string) {
	s.Helper()
	gate := podCondition(pod, pub.KruisePodReady)
	suite.Same(s, "gate", `False [{"userAgent":"Lifecycle","key":"`+key+`"}]`, string(gate.Status)+" "+gate.Message)
	suite.Same(s, "ready", false, isReady(pod))
}

func TestBothGatesFollowTheTemplatesOwn(t *testing.T) {
	s := parallel(t)
	s.create(`spec: {template: {spec: {readinessGates: [{conditionType: lab.test/balanced}]}}}`)
	pod := s.podsWhere(1, func(pod *corev1.Pod) bool {
		return podCondition(pod, pub.InPlaceUpdateReady).Status == corev1.ConditionTrue && podCondition(pod, pub.KruisePodReady).Status == corev1.ConditionTrue
	})[0]
	suite.Same(s, "gates", []corev1.PodReadinessGate{
		{ConditionType: "lab.test/balanced"}, {ConditionType: pub.InPlaceUpdateReady}, {ConditionType: pub.KruisePodReady},
	}, pod.Spec.ReadinessGates)
}

func TestAnyPodWithTheKruiseGateTurnsReady(t *testing.T) {
	s := parallel(t)
	s.add(`apiVersion: v1, kind: Pod, metadata: {name: foreign},
		spec: {readinessGates: [{conditionType: KruisePodReady}], containers: [{name: app, image: a}]}`)
	suite.Same(s, "gate", corev1.ConditionTrue, podCondition(s.podsWhere(1, isReady)[0], pub.KruisePodReady).Status)
}

func TestPreNormalKeepsAPodUnavailableUntilItHasEveryMark(t *testing.T) {
	s := parallel(t)
	s.create(`spec: {lifecycle: {preNormal: {` + hookLabel + `, finalizersHandler: [lab.test/hook], markPodNotReady: true}}}`)
	pod := s.podsWhere(1, isReady)[0]
	s.patchPod(pod, hold)
	s.observed(func(set *v1beta1.CloneSet) bool { return set.Status.ReadyReplicas == 1 })
	s.noticed(pod)
	suite.Same(s, "availableReplicas", 0, s.waiting("HeldByPreNormalHook").Status.AvailableReplicas)
	suite.Same(s, "state", "PreparingNormal", stateOf(s.pods()[0]))
	s.patchPod(pod, `finalizers: [lab.test/hook]`)
	s.settled()
}

func TestPreDeleteHoldsAPodOutOfService(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*scene){
		"scale-in":   func(s *scene) { s.scale(0) },
		"mark":       func(s *scene) { s.mark(s.pods()[0]) },
		"recreation": func(s *scene) { s.setImage(newImage) },
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			s.start(`spec: {lifecycle: {preDelete: {` + hookLabel + `, markPodNotReady: true}}, ` + hookedPods + `}`)
			film := s.film()
			remove(s)
			s.podsWhere(1, inState("PreparingDelete"))
			s.waiting("HeldByPreDeleteHook")
			held := film.order(inState("PreparingDelete"))[0]
			s.expectHolder(held, "preDeleteHook")
			suite.Same(s, "pods", []string{held.Name}, s.pods().where(isActive).names())
			s.patchPod(held, release)
			s.gone(held)
			s.settled()
		})
	}
}

func TestAHeldPodReturnsWhenItIsNeededAgain(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 2, lifecycle: {preDelete: {` + hookLabel + `}}, ` + hookedPods + `}`)
	s.scale(1)
	suite.Same(s, "ready", true, isReady(s.podsWhere(1, inState("PreparingDelete"))[0]))
	s.scale(2)
	suite.Same(s, "pods", before.containers(), s.settled().containers())
}

func TestExcludePreparingDeleteReplacesAHeldPodAtOnce(t *testing.T) {
	t.Parallel()
	const (
		spec  = `lifecycle: {preDelete: {` + hookLabel + `}}, ` + hookedPods
		label = `metadata: {labels: {` + pub.ExcludePreparingDeleteLabel + `: "true"}}, `
	)
	for name, manifest := range map[string]string{
		"field":          inBeta + `spec: {scaleStrategy: {excludePreparingDelete: true}, ` + spec + `}`,
		"label in alpha": label + `spec: {` + spec + `}`,
		"label in beta":  inBeta + label + `spec: {` + spec + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			before := s.start(manifest)
			s.mark(before[0])
			s.podsWhere(2, isReady)
			suite.Same(s, "held pods", before.names(), s.pods().where(inState("PreparingDelete")).names())
		})
	}
}

const heldForUpdate = `spec: {updateStrategy: {type: InPlaceIfPossible},
	lifecycle: {inPlaceUpdate: {` + hookLabel + `, markPodNotReady: true}}, ` + hookedPods + `}`

func TestTheUpdateHookRunsBeforeAndAfterTheUpdate(t *testing.T) {
	s := parallel(t)
	pod := s.start(heldForUpdate)[0]
	film := s.film()
	s.setImage(newImage)
	s.podsWhere(1, inState("PreparingUpdate"))
	s.waiting("HeldByInPlaceUpdateHook")
	s.expectHolder(film.order(inState("PreparingUpdate"))[0], "preUpdateHook")
	suite.Same(s, "image while held", oldImage, imageOf(s.pods()[0]))

	s.patchPod(pod, release)
	updated := s.podsWhere(1, func(pod *corev1.Pod) bool { return stateOf(pod) == "Updated" && isReady(pod) })[0]
	suite.Same(s, "image", newImage, imageOf(updated))
	suite.Same(s, "holders", "[]", podCondition(updated, pub.KruisePodReady).Message)
	suite.Same(s, "availableReplicas", 0, s.waiting("AwaitingHookAfterUpdate").Status.AvailableReplicas)

	s.patchPod(pod, hold)
	s.settled()
	suite.Same(s, "states", []string{"Normal", "PreparingUpdate", "Updating", "Updated", "Normal"}, film.story(pod, stateOf))
}

func TestAPodHeldForAnUpdateThatIsCalledOffServesAgain(t *testing.T) {
	t.Parallel()
	for name, callOff := range map[string]func(*scene){
		"template reverted": func(s *scene) { s.setImage(oldImage) },
		"partition raised":  func(s *scene) { s.patch(`spec: {updateStrategy: {partition: 1}}`) },
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			before := s.start(heldForUpdate)
			s.setImage(newImage)
			s.podsWhere(1, inState("PreparingUpdate"))
			callOff(s)
			suite.Same(s, "containers", before.containers(), s.settled().containers())
		})
	}
}

func TestOtherHooksAddNoStopToAnUpdate(t *testing.T) {
	s := parallel(t)
	pod := s.start(`spec: {updateStrategy: {type: InPlaceIfPossible}, lifecycle: {preDelete: {` + hookLabel + `}}, ` + hookedPods + `}`)[0]
	film := s.film()
	s.setImage(newImage)
	s.settled()
	suite.Same(s, "states", []string{"Normal", "Updating", "Normal"}, film.story(pod, stateOf))
}
