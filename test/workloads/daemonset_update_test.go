package workloads

import (
	"maps"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/test/suite"
)

func daemonRolling(strategy string) string {
	return `spec: {updateStrategy: {rollingUpdate: {` + strategy + `}}}`
}

func TestADaemonSetRollsNodeByNodeUnderEachStrategy(t *testing.T) {
	t.Parallel()
	for strategy, want := range map[string]struct{ kept, leastAvailable, mostActive int }{
		`rollingUpdateType: Standard`:          {0, 2, 3},
		`rollingUpdateType: InPlaceIfPossible`: {3, 2, 3},
		`maxSurge: 1`:                          {0, 3, 4},
	} {
		t.Run(strategy, func(t *testing.T) {
			s := parallel(t).of(daemonSet)
			before := s.start(daemonRolling(strategy))
			film := s.film()
			s.setImage(newImage)
			after := s.split(0, 3)
			suite.Same(s, "pods kept", want.kept, len(after.kept(before)))
			suite.Same(s, "order", []string{"node-3", "node-2", "node-1"}, film.order(isUpdated).each(nodeOf))
			film.keptBudget(want.leastAvailable, want.mostActive)
			hash := s.daemonSet().Status.UpdateRevision
			for _, pod := range after.kept(before) {
				suite.Same(s, "labels", map[string]string{"app": "web", revisionLabel: hash}, ownLabels(pod))
				s.Says(pod.Annotations[pub.InPlaceStateAnnotation], `{"revision":"`+hash+`"`)
				s.event("Normal", "SuccessfulUpdatePodInPlace", pod.Name)
			}
		})
	}
}

func TestDaemonPodsWithoutTheGateAreRecreatedOnce(t *testing.T) {
	s := parallel(t).of(daemonSet)
	first := s.start(`spec: {template: {spec: {nodeName: node-1}}}`)
	s.setRolling(`rollingUpdateType: InPlaceIfPossible`)
	s.setImage(newImage)
	second := s.split(0, 1)
	suite.Same(s, "pods kept", nil, second.kept(first).names())
	s.setImage(oldImage)
	suite.Same(s, "pods", second.identities(), s.split(1, 0).identities())
	suite.Same(s, "revision numbers", []int64{2, 3}, slices.Sorted(maps.Values(s.revisions())))
}

func TestPauseSelectorAndPartitionChooseTheNodes(t *testing.T) {
	s := parallel(t).of(daemonSet)
	before := s.start(daemonRolling(`paused: true, partition: 70%,
		selector: {matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [node-3]}]}`))
	s.mark(before[0]) // It means nothing to a DaemonSet.
	s.setImage(newImage)
	s.waitingFor("Paused")
	suite.Same(s, "containers", before.containers(), s.pods().containers())
	s.setRolling(`paused: false`)
	suite.Same(s, "updated", []string{"node-2"}, s.split(2, 1).running(newImage).nodes())
	s.setRolling(`partition: 0`)
	s.waitingFor("HeldBySelector")
	suite.Same(s, "updated", allNodes[:2], s.split(1, 2).running(newImage).nodes())
	s.setRolling(`partition: 3`)
	s.Must(api.Delete(s.Context(), before.on("node-3")))
	s.split(0, 3)
}

func TestADaemonSetUnderOnDeleteUpdatesOnlyThePodsThatGo(t *testing.T) {
	s := parallel(t).of(daemonSet)
	before := s.start(`spec: {updateStrategy: {type: OnDelete}}`)
	s.setImage(newImage)
	s.waitingFor("OnDelete")
	s.Must(api.Delete(s.Context(), before[0]))
	suite.Same(s, "old pods", before[1:].identities(), s.split(2, 1).running(oldImage).identities())
}

func TestAnUnavailableDaemonPodUsesTheBudgetAndGoesFirst(t *testing.T) {
	s := parallel(t).of(daemonSet)
	before := s.start(``)
	s.setUnready(before.on("node-1"), true)
	film := s.film()
	s.setImage(s.brokenImage())
	s.waitingFor("ContainerFailing")
	suite.Same(s, "old pods", allNodes[1:], s.pods().running(oldImage).nodes())
	s.setImage(newImage)
	s.split(0, 3)
	film.keptBudget(2, 3)
}

func TestABrokenSurgePodLeavesTheOldOneServing(t *testing.T) {
	s := parallel(t).of(daemonSet)
	before := s.start(daemonRolling(`maxSurge: 34%`))
	film := s.film()
	s.setImage(s.brokenImage())
	s.podsWhere(5, isActive)
	s.waitingFor("ContainerFailing")
	suite.Same(s, "updated nodes, for which the old pod speaks", 0, s.daemonSet().Status.UpdatedNumberScheduled)
	s.setImage(oldImage)
	suite.Same(s, "containers", before.containers(), s.settled().containers())
	film.keptBudget(3, 5)
}

func TestASmallBurstStillReachesEveryNode(t *testing.T) {
	s := parallel(t).of(daemonSet)
	cluster.Kubelets().Pause(s.namespace) // A burst limits writes, not unready pods.
	s.create(`spec: {burstReplicas: 1%, updateStrategy: {rollingUpdate: {maxUnavailable: 100%}}}`)
	s.occupies(0, allNodes...)
	cluster.Kubelets().Resume(s.namespace)
	s.settled()
	s.setImage(newImage)
	s.split(0, 3)
}

func TestPartitionedScalingStartsOnTheFirstNodes(t *testing.T) {
	s := parallel(t).of(daemonSet)
	s.create(`spec: {scaleStrategy: {partitionedScaling: true}, updateStrategy: {rollingUpdate: {partition: 70%}}}`)
	s.podsWhere(1, isAvailable)
	s.waitingFor("HeldByPartition")
	suite.Same(s, "nodes", allNodes[:1], s.pods().nodes())
	s.setRolling(`partition: 0`)
	suite.Same(s, "nodes", allNodes, s.settled().nodes())
}

func TestPreDeleteHoldsADaemonPodWhichThenGoesEvenAfterARollback(t *testing.T) {
	s := parallel(t).of(daemonSet)
	before := s.start(`spec: {lifecycle: {preDelete: {` + hookLabel + `, markPodNotReady: true}}, ` + hookedPods + `}`)
	film, last := s.film(), before.on("node-3")
	s.setImage(newImage)
	s.held("PreparingDelete", last.Name)
	s.podsWhere(2, isReady)
	s.setImage(oldImage)
	s.Says(s.waitingFor("HeldByPreDeleteHook"), last.Name)
	s.patchPod(last, release)
	suite.Same(s, "nodes whose pod is kept", allNodes[:2], s.replaced(last).kept(before).nodes())
	film.keptBudget(2, 3)

	s.patch(`spec: {template: {spec: {nodeName: nowhere}}}`)
	for _, pod := range s.podsWhere(3, inState("PreparingDelete")) {
		s.patchPod(pod, release)
	}
	s.occupies(0)
}

func TestTheTemplateGenerationAnnotationBlocksNoRollout(t *testing.T) {
	s := parallel(t).of(daemonSet)
	before := s.start(`metadata: {annotations: {` + appsv1.DeprecatedTemplateGeneration + `: "4"}}`)
	suite.Same(s, "label", "4", before[0].Labels["pod-template-generation"])
	s.setImage(newImage)
	s.split(0, 3)
	s.setImage(oldImage)
	s.split(3, 0)
}

func TestAnUnfinishedResizeOfADaemonPodUsesTheBudget(t *testing.T) {
	s := alone(t, resizing).of(daemonSet)
	before := s.start(`spec: {updateStrategy: {rollingUpdate: {rollingUpdateType: InPlaceIfPossible}},
		template: {spec: {containers: [{name: app, image: "lab.test/app:1", resources: {requests: {cpu: 10m}}}]}}}`)
	film := s.film()
	s.setContainer("resources/requests/cpu", "20m")
	s.podsWhere(3, func(pod *corev1.Pod) bool { return grantedCPU(pod) == "20m" })
	suite.Same(s, "containers", before.containers(), s.settled().containers())
	hash := s.daemonSet().Status.UpdateRevision
	film.always("one resize at most is under way", func(frame pods) bool {
		return len(frame.where(func(pod *corev1.Pod) bool { return pod.Labels[revisionLabel] == hash && grantedCPU(pod) != "20m" })) <= 1
	})
}
