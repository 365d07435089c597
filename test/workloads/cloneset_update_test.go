package workloads

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func TestEachPolicyRollsOutWithinItsBudget(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		strategy                         string
		kept, leastAvailable, mostActive int
	}{
		{`type: ReCreate`, 0, 4, 5},
		{`type: ReCreate, maxUnavailable: 0, maxSurge: 1`, 0, 5, 6},
		{`type: ReCreate, maxUnavailable: 30%, maxSurge: 25%`, 0, 4, 7},
		{`type: InPlaceIfPossible, maxUnavailable: 2`, 5, 3, 5},
		{`type: InPlaceIfPossible, maxUnavailable: 0, maxSurge: 1`, 4, 5, 6},
		{`type: InPlaceOnly, maxUnavailable: 12.5%`, 5, 4, 5},
	} {
		t.Run(test.strategy, func(t *testing.T) {
			s := parallel(t)
			before := s.start(`spec: {replicas: 5, updateStrategy: {` + test.strategy + `}}`)
			film := s.film()
			s.setImage(newImage)
			after := s.settled()
			suite.Same(s, "updated pods", 5, len(after.running(newImage)))
			suite.Same(s, "pods kept", test.kept, len(after.kept(before)))
			suite.Same(s, "the kept pods' nodes and addresses", before.kept(after).identities(), after.kept(before).identities())
			film.keptBudget(test.leastAvailable, test.mostActive)
		})
	}
}

const newCommand = `[serve, --fast]`

func TestInPlaceIfPossibleRecreatesForAnyOtherChange(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 2, updateStrategy: {type: InPlaceIfPossible}}`)
	film := s.film()
	s.setContainer("command", newCommand)
	suite.Same(s, "pods kept", nil, s.settled().kept(before).names())
	film.keptBudget(1, 2)
}

func TestInPlaceOnlyLeavesPodsAloneAndSaysWhy(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 2, updateStrategy: {type: InPlaceOnly}}`)
	film := s.film()
	s.setContainer("command", newCommand)
	s.Says(s.failing(pub.CloneSetFailedUpdate), "command")
	s.setContainer("command", `null`)
	s.cleared(pub.CloneSetFailedUpdate)
	suite.Same(s, "containers", before.containers(), s.settled().containers())
	film.keptBudget(2, 2)
}

func TestOnDeleteUpdatesOnlyThePodsThatGo(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 3, updateStrategy: {type: OnDelete}}`)
	s.setImage(newImage)
	s.waiting("OnDelete")
	suite.Same(s, "pods", before.containers(), s.pods().containers())

	s.Must(api.Delete(s.Context(), before[0]))
	s.mark(before[1])
	s.observed(func(set *v1beta1.CloneSet) bool { return set.Status.UpdatedAvailableReplicas == 2 })
	suite.Same(s, "old pods", before[2:].names(), s.pods().where(isActive).running(oldImage).names())
}

func TestOnDeleteMakesNoSurgePods(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 2, updateStrategy: {type: OnDelete, maxSurge: 1}}`)
	s.setImage(newImage)
	s.waiting("OnDelete")
	suite.Same(s, "pods", before.names(), s.pods().names())
}

func TestAPartitionHoldsPodsBackWhileTheSetScales(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {replicas: 5, updateStrategy: {type: InPlaceIfPossible, partition: 50%}}`)
	first := s.set().Status.UpdateRevision
	s.setImage(newImage)
	s.waiting("HeldByPartition")
	s.split(3, 2)
	s.scale(8)
	before := s.split(4, 4)

	s.patch(`spec: {updateStrategy: {partition: 7}}`)
	suite.Same(s, "currentRevision", first, s.waiting("HeldByPartition").Status.CurrentRevision)
	suite.Same(s, "pods after raising the partition", before.containers(), s.pods().containers())

	s.patch(`spec: {updateStrategy: {partition: 0, maxUnavailable: 50%}}`)
	s.split(0, 8)
	status := s.set().Status
	suite.Same(s, "currentRevision", status.UpdateRevision, status.CurrentRevision)
}

func TestWithTheGateRaisingThePartitionRollsBack(t *testing.T) {
	s := alone(t, setup{gates: "CloneSetPartitionRollback=true,CloneSetShortHash=true"})
	before := s.start(`spec: {replicas: 4, updateStrategy: {type: InPlaceIfPossible, partition: 1}}`)
	film := s.film()
	s.setImage(newImage)
	s.split(1, 3)
	s.patch(`spec: {updateStrategy: {partition: 3}}`)
	after := s.split(3, 1)
	suite.Same(s, "pods", before.identities(), after.identities())
	suite.Same(s, "short label", s.set().Status.CurrentRevision, "web-"+after.running(oldImage)[0].Labels[revisionLabel])
	film.keptBudget(3, 4)
}

func TestACanaryThatLosesItsLastOldPodKeepsItsCurrentRevision(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {replicas: 2, updateStrategy: {partition: 50%}}`)
	first := s.set().Status.UpdateRevision
	s.setImage(newImage)
	halfway := s.split(1, 1)
	changes := s.watch(&v1beta1.CloneSetList{}, s.set().ResourceVersion)
	s.Must(api.Delete(s.Context(), halfway.running(oldImage)[0]))
	s.Must(api.Delete(s.Context(), halfway.running(newImage)[0]))
	s.scale(4)
	s.split(2, 2)
	for last, seen := s.set().ResourceVersion, ""; seen != last; {
		_, set := next[*v1beta1.CloneSet](s, changes)
		suite.Same(s, "currentRevision", first, set.Status.CurrentRevision)
		seen = set.ResourceVersion
	}
}

func TestAPausedSetUpdatesNothingAndStillScales(t *testing.T) {
	s := parallel(t)
	before := s.start(`spec: {replicas: 2, updateStrategy: {type: InPlaceIfPossible, paused: true, maxSurge: 1}}`)
	film := s.film()
	s.setImage(newImage)
	s.waiting("Paused")
	s.scale(3)
	s.observed(func(set *v1beta1.CloneSet) bool { return set.Status.UpdatedAvailableReplicas == 1 })
	s.waiting("Paused")
	suite.Same(s, "old pods", before.containers(), s.pods().running(oldImage).containers())
	film.keptBudget(2, 3)
	s.patch(`spec: {updateStrategy: {paused: false}}`)
	s.split(0, 3)
}

func TestABrokenImageHaltsTheRolloutAndARollbackHealsIt(t *testing.T) {
	t.Parallel()
	for policy, kept := range map[string]int{"ReCreate": 3, "InPlaceIfPossible": 5} {
		t.Run(policy, func(t *testing.T) {
			s := parallel(t)
			before := s.start(`spec: {replicas: 5, updateStrategy: {type: ` + policy + `, maxUnavailable: 2}}`)
			film, broken := s.film(), s.brokenImage()
			s.setImage(broken)
			s.podsWhere(2, func(pod *corev1.Pod) bool { return imageOf(pod) == broken && statusOf(pod, "app").State.Waiting != nil })
			s.waiting("ContainerFailing")
			s.setImage(oldImage)
			suite.Same(s, "pods kept", kept, len(s.split(5, 0).kept(before)))
			suite.Same(s, "pods that got the broken image", 2, len(film.order(func(pod *corev1.Pod) bool { return imageOf(pod) == broken })))
			film.keptBudget(3, 5)
		})
	}
}

func TestPriorityAndScatterOrderARollout(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		strategy string
		// groups gives each pod's label. want is how the order of them starts.
		groups, want string
	}{
		"weights": {`priorityStrategy: {weightPriority: [
			{weight: 10, matchSelector: {matchLabels: {group: b}}}, {weight: 50, matchSelector: {matchLabels: {group: c}}}]}`, "b a c a", "c b a a"},
		"numbers": {`priorityStrategy: {orderPriority: [{orderedKey: group}]}`, "r-9 r-10 r r-2", "r-10 r-9 r-2 r"},
		"scatter": {`scatterStrategy: [{key: group, value: M}]`, "N N M M M N N N N N", "M N N N M"},
	} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t)
			groups := strings.Fields(test.groups)
			all := s.start(fmt.Sprintf(`spec: {replicas: %d, updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 1, %s}}`, len(groups), test.strategy))
			for i, pod := range all {
				s.patchPod(pod, `labels: {group: "`+groups[i]+`"}`)
			}
			s.noticed(all[0])
			film := s.film()
			s.setImage(newImage)
			s.settled()
			order := film.order(func(pod *corev1.Pod) bool { return imageOf(pod) == newImage }).
				each(func(pod *corev1.Pod) string { return pod.Labels["group"] })
			if got := strings.Join(order, " "); !strings.HasPrefix(got, test.want) {
				s.Errorf("the order was %s, want %s", got, test.want)
			}
		})
	}
}
