package workloads

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

// rolling is a parallel set that can be updated in place.
func rolling(replicas int, strategy string) string {
	return fmt.Sprintf(`spec: {replicas: %d, %s, updateStrategy: {rollingUpdate: {%s}}, template: {spec: {%s}}}`, replicas, inParallel, strategy, inPlaceGate)
}

func isUpdated(pod *corev1.Pod) bool { return imageOf(pod) == newImage }

func (s *scene) setRolling(fields string) {
	s.Helper()
	s.patch(`spec: {updateStrategy: {rollingUpdate: {` + fields + `}}}`)
}

func TestAStatefulSetRollsFromTheTopUnderEachPolicy(t *testing.T) {
	t.Parallel()
	for _, management := range []string{"OrderedReady", "Parallel"} {
		for policy, kept := range map[string]int{"ReCreate": 0, "InPlaceIfPossible": 3, "InPlaceOnly": 3} {
			t.Run(management+policy, func(t *testing.T) {
				s := parallel(t).of(statefulSet)
				before := s.start(strings.Replace(rolling(3, `podUpdatePolicy: `+policy), "Parallel", management, 1))
				film := s.film()
				s.setImage(newImage)
				suite.Same(s, "pods kept", kept, len(s.split(0, 3).kept(before)))
				suite.Same(s, "order", []string{"web-2", "web-1", "web-0"}, film.order(isUpdated).names())
				film.keptBudget(2, 3)
				status := s.statefulSet().Status
				suite.Same(s, "current revision", status.UpdateRevision, status.CurrentRevision)
				suite.Same(s, "current replicas", 3, status.CurrentReplicas)
				if kept > 0 {
					s.Says(s.event("Normal", "SuccessfulUpdatePodInPlace", "web-0").Message, status.UpdateRevision)
				}
			})
		}
	}
}

func TestAStatefulPartitionCountsPodsAndOutlastsTheirLoss(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.start(`spec: {replicas: 4, reserveOrdinals: ["0-4", 6], ` + inParallel + `, updateStrategy: {rollingUpdate: {partition: 2}}}`)
	s.setImage(newImage)
	before := s.split(2, 2)
	suite.Same(s, "updated", []string{"web-8", "web-9"}, before.running(newImage).names())

	s.Must(api.DeleteAllOf(s.Context(), &corev1.Pod{}, client.InNamespace(s.namespace), client.GracePeriodSeconds(0)))
	suite.Same(s, "updated after all were lost", []string{"web-8", "web-9"}, s.split(2, 2).running(newImage).names())
	s.setRolling(`partition: 9`)
	s.waitingFor("HeldByPartition")
	status := s.statefulSet().Status
	suite.Same(s, "current and updated", []int32{2, 2}, []int32{status.CurrentReplicas, status.UpdatedReplicas})
	s.setRolling(`partition: 0`)
	s.split(0, 4)
}

func TestAPausedStatefulSetScalesAndNothingElse(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(rolling(2, `paused: true`))
	s.mark(before[0])
	s.setImage(newImage)
	s.scale(3)
	s.podsWhere(3, isAvailable)
	s.waitingFor("Paused")
	suite.Same(s, "pods kept", before.containers(), s.pods().running(oldImage).containers())
	s.setRolling(`paused: false`)
	s.split(0, 3)
}

func TestAStatefulSetUnderOnDeleteUpdatesOnlyThePodsThatGo(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(`spec: {replicas: 2, updateStrategy: {type: OnDelete}}`)
	s.mark(before[1])
	s.setImage(newImage)
	s.waitingFor("OnDelete")
	s.Must(api.Delete(s.Context(), before[0]))
	suite.Same(s, "old pods", before[1:].identities(), s.split(1, 1).running(oldImage).identities())
}

func TestAnUnorderedUpdateFollowsPriority(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(rolling(4, `partition: 1, podUpdatePolicy: InPlaceIfPossible, unorderedUpdate: {priorityStrategy: {weightPriority: [
		{weight: 50, matchSelector: {matchLabels: {role: first}}}, {weight: 30, matchSelector: {matchLabels: {role: second}}}]}}`))
	s.patchPod(before[0], `labels: {role: first}`)
	s.patchPod(before[2], `labels: {role: second}`)
	s.noticed(before[3])
	film := s.film()
	s.setImage(newImage)
	s.split(1, 3)
	suite.Same(s, "order", []string{"web-0", "web-2", "web-3"}, film.order(isUpdated).names())
}

func TestABrokenImageHaltsAParallelSetAndARollbackHealsIt(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(rolling(4, `maxUnavailable: 70%, podUpdatePolicy: InPlaceIfPossible`))
	film, broken := s.film(), s.brokenImage()
	s.setImage(broken)
	s.waitingFor("ContainerFailing")
	suite.Same(s, "broken", []string{"web-2", "web-3"}, s.podsWhere(2, func(pod *corev1.Pod) bool { return imageOf(pod) == broken }).names())
	s.setImage(oldImage)
	suite.Same(s, "pods", before.identities(), s.split(4, 0).identities())
	film.keptBudget(2, 4)
}

func TestInPlaceOnlySaysWhyAStatefulSetStalls(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(rolling(1, `paused: true`))
	s.setContainer("command", newCommand)
	s.setRolling(`paused: false, podUpdatePolicy: InPlaceOnly`)
	s.Says(s.waitingFor("CannotUpdateInPlace"), "web-0")
	s.event("Warning", "FailedUpdatePodInPlace", "web-0")
	suite.Same(s, "containers", before.containers(), s.pods().containers())
}

func TestLabelledStatefulPodsGoFromTheTopWithinTheBudget(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(rolling(5, `paused: true, maxUnavailable: 1, partition: 5`))
	for _, i := range []int{0, 4, 2} {
		s.patchPod(before[i], `labels: {`+pub.SpecifiedDeleteLabel+`: "false"}`)
	}
	s.noticed(before[1])
	film := s.film()
	s.setImage(newImage)
	s.setRolling(`paused: false`)
	after := s.replaced(before[0])
	suite.Same(s, "order", []string{"web-4", "web-2", "web-0"}, film.order(isTerminating).names())
	suite.Same(s, "pods that the partition keeps old", before.names(), after.running(oldImage).names())
	film.keptBudget(4, 5)
}

func TestAnUnavailableLabelledPodPassesABlockedOne(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(rolling(3, ``))
	s.setUnready(before[0], true)
	s.mark(before[2])
	s.mark(before[0])
	s.gone(before[0])
	s.podsWhere(3, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	s.waitingFor("MaxUnavailableReached")
	suite.Same(s, "pods kept", []string{"web-1", "web-2"}, s.pods().where(isActive).kept(before).names())
	cluster.Kubelets().SetUnready(s.namespace, "web-0", false)
	s.replaced(before[2])
}

func TestALabelledPodThatTerminatesIsDeletedOnce(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(rolling(2, ``))
	s.patchPod(before[1], finalizer)
	s.mark(before[1])
	s.waitingFor("PodTerminating")
	s.noticed(before[0])
	suite.Same(s, "current replicas", 1, s.statefulSet().Status.CurrentReplicas)
	suite.Same(s, "events", 1, s.event("Normal", "SuccessfulDelete", "web-1").Count)
	s.patchPod(before[1], `finalizers: null`)
	s.replaced(before[1])
}

func hooked(replicas int, hooks string) string {
	return fmt.Sprintf(`spec: {replicas: %d, lifecycle: {%s}, updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible}},
		template: {metadata: {%s}, spec: {%s}}}`, replicas, hooks, hold, inPlaceGate)
}

// held waits until that pod, and no other, is in the state.
func (s *scene) held(state, name string) {
	s.Helper()
	s.Eventually(func() error {
		return suite.Differs("pods in "+state, []string{name}, s.pods().where(inState(state)).names())
	})
}

func TestAnOrderedSetFinishesAnUpdateThatAHookHeld(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(hooked(2, `inPlaceUpdate: {`+hookLabel+`, markPodNotReady: true}`))
	film := s.film()
	s.setImage(newImage)
	for _, pod := range slices.Backward(before) {
		s.held("PreparingUpdate", pod.Name)
		s.patchPod(pod, release)
		s.held("Updated", pod.Name)
		s.patchPod(pod, hold)
	}
	suite.Same(s, "pods", before.identities(), s.split(0, 2).identities())
	suite.Same(s, "states", []string{"Normal", "PreparingUpdate", "Updating", "Updated", "Normal"}, film.story(before[0], stateOf))
	film.keptBudget(1, 2)
}

func TestAnOrderedSetHoldsOnePodAtATimeForDeletion(t *testing.T) {
	s := parallel(t).of(statefulSet)
	before := s.start(hooked(3, `preDelete: {`+hookLabel+`}`))
	film := s.film()
	s.scale(1)
	for _, pod := range slices.Backward(before[1:]) {
		s.held("PreparingDelete", pod.Name)
		s.Says(s.waitingFor("HeldByPreDeleteHook"), pod.Name)
		s.patchPod(pod, release)
	}
	s.settledAs("web-0")
	film.always("one pod at most is held", func(frame pods) bool { return len(frame.where(inState("PreparingDelete"))) <= 1 })

	s.mark(before[0])
	s.waitingFor("HeldByPreDeleteHook")
	suite.Same(s, "current replicas, with the held pod", 1, s.statefulSet().Status.CurrentReplicas)
	s.patchPod(before[0], release)
	s.replaced(before[0])
}

func TestAHeldStatefulPodReturnsUnlessItWasDrained(t *testing.T) {
	t.Parallel()
	for _, drained := range []bool{false, true} {
		t.Run(fmt.Sprint("drained=", drained), func(t *testing.T) {
			s := parallel(t).of(statefulSet)
			before := s.start(hooked(2, fmt.Sprintf(`preDelete: {%s, markPodNotReady: %t}`, hookLabel, drained)))
			s.scale(1)
			s.held("PreparingDelete", "web-1")
			s.scale(2)
			if drained {
				s.waitingFor("HeldByPreDeleteHook")
				s.patchPod(before[1], release)
				s.gone(before[1])
			}
			suite.Same(s, "the pod is kept", !drained, len(s.settled().kept(before)) == 2)
		})
	}
}

func TestPreNormalHoldsBackTheNextOrdinal(t *testing.T) {
	s := parallel(t).of(statefulSet)
	s.create(`spec: {replicas: 2, lifecycle: {preNormal: {` + hookLabel + `}}}`)
	for count, name := range []string{"web-0", "web-1"} {
		s.held("PreparingNormal", name)
		s.waitingFor("HeldByPreNormalHook")
		suite.Same(s, "pods", count+1, len(s.pods()))
		s.patchPod(s.pods()[count], hold)
	}
	s.settled()
}
