package sidecars

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/test/suite"
)

func (s *scene) upgradable(pod string, status corev1.ConditionStatus) {
	s.Helper()
	s.Eventually(func() error {
		return suite.Differs("the condition", status, podedit.Condition(s.pod(pod), record.UpgradableCondition).Status)
	})
}

func TestARolloutKeepsToItsStrategyAndLeavesTheAppAlone(t *testing.T) {
	s := parallel(t)
	s.start(4, side("1"))
	apps := s.containerIDs("app")
	s.patchSet(`updateStrategy: {paused: true, maxUnavailable: 2, partition: 25%}, ` + side("2"))
	s.waitsFor("Paused")
	s.counts(4, 0, 4)

	cluster.Kubelets().Pause(s.name)
	s.patchSet(`updateStrategy: {paused: false}`)
	s.counts(4, 2, 2)
	s.waitsFor("MaxUnavailableReached", "the kubelet has yet to start a container")
	cluster.Kubelets().Resume(s.name)
	s.waitsFor("HeldByPartition")
	suite.Same(s, "images", "side:1 side:2 side:2 side:2", s.images("side"))

	s.patchSet(`updateStrategy: {partition: 0}`)
	s.counts(4, 4, 4)
	s.waitsFor("")
	s.upgradable("p0", corev1.ConditionTrue)
	suite.Same(s, "the apps' containers", apps, s.containerIDs("app"))
}

func TestAnImageThatCannotBePulledTakesDownOnePodUntilItIsUndone(t *testing.T) {
	s := parallel(t)
	cluster.Kubelets().FailImage("lab.test/side:missing")
	s.start(3, side("1"))
	s.patchSet(side("missing"))
	s.waitsFor("ContainerFailing", "side: ImagePullBackOff")
	s.counts(3, 1, 2)
	s.patchSet(side("1"))
	s.counts(3, 3, 3)
}

func TestANewNameForTheSameImageDoesNotStallTheRollout(t *testing.T) {
	s := parallel(t)
	cluster.Kubelets().AliasImage("lab.test/side:stable", "lab.test/side:1")
	s.start(2, side("1"))
	s.patchSet(side("stable"))
	s.counts(2, 2, 2)
}

func TestAHotUpgradeHandsOverAndEmptiesTheOldSlot(t *testing.T) {
	s := parallel(t)
	hot := func(tag string) string {
		return `containers: [{name: side, image: "lab.test/side:` + tag + `", upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: "lab.test/empty:1"}}]`
	}
	s.start(2, hot("1"))
	apps, first := s.containerIDs("app"), s.containerIDs("side-1")
	cluster.Kubelets().FailImage("lab.test/side:absent")
	s.patchSet(hot("absent"))
	s.waitsFor("ContainerFailing", "side-2")
	s.patchSet(hot("1"))
	s.counts(2, 2, 2)
	suite.Same(s, "the working containers after a failed upgrade", first, s.containerIDs("side-1"))

	s.patchSet(hot("2"))
	s.counts(2, 2, 2)
	suite.Same(s, "images", []string{"empty:1 empty:1", "side:2 side:2"}, []string{s.images("side-1"), s.images("side-2")})
	suite.Same(s, "the apps' containers", apps, s.containerIDs("app"))
	s.event(s.pod("p0"), corev1.EventTypeNormal, "ResetContainerSucceed")
}

func TestAChangeThatCannotBeMadeInPlaceReachesOnlyNewPods(t *testing.T) {
	s := parallel(t)
	limited := func(tag, cpu string) string {
		return `containers: [{name: side, image: "lab.test/side:` + tag + `", resources: {limits: {cpu: ` + cpu + `}}}]`
	}
	s.start(3, limited("1", "100m"))
	apps := s.containerIDs("app")
	s.patchSet(limited("2", "200m"))
	s.waitsFor("NotUpgradable", "pod p0 and 2 more", "spec.containers[0].resources.limits.cpu", "recreate these pods")
	suite.Same(s, "the apps' containers", apps, s.containerIDs("app"))
	suite.Same(s, "a new pod's limit", resource.MustParse("200m"), *s.createPod("new").Spec.Containers[0].Resources.Limits.Cpu())
	s.counts(4, 1, 4)
	suite.Same(s, "images", "side:1 side:1 side:1 side:2", s.images("side"))
	suite.Same(s, "pods left behind", 3, s.set().Status.NotUpgradablePods)
	s.upgradable("p0", corev1.ConditionFalse)
	suite.Same(s, "events", 1, s.event(s.set(), corev1.EventTypeNormal, "NotUpgradablePods", "3 not upgradable"))

	s.patchSet(limited("1", "100m"))
	s.upgradable("p0", corev1.ConditionTrue)
	s.upgradable("new", corev1.ConditionFalse)
	s.Must(api.Delete(s.Context(), s.set()))
	s.upgradable("new", corev1.ConditionTrue)
}

func TestASetWaitsForAPodUnavailableBudget(t *testing.T) {
	s := parallel(t)
	budget := s.create("apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget", `spec: {`+selected+`, minAvailable: 2}`)
	s.createSet(side("1"))
	s.create("apiVersion: apps/v1, kind: ReplicaSet", `spec: {replicas: 2, `+selected+`, template: {metadata: {labels: {scene: NAME}}, spec: {containers: [`+app+`]}}}`)
	s.counts(2, 2, 2)
	s.Eventually(func() error {
		s.get(s.name, budget)
		return suite.Lacks(fmt.Sprint(budget.Object["status"]), "currentAvailable:2")
	})
	s.patchSet(side("2"))
	s.waitsFor("HeldByBudget", "pub unavailable allowed is negative")
	s.counts(2, 0, 2)
	s.Must(s.tryPatch(budget, `spec: {minAvailable: 1}`))
	s.counts(2, 2, 2)
}
