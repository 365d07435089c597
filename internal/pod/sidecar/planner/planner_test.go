package planner_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/pod/sidecar/planner"
	"refit.dev/refit/internal/pod/sidecar/record"
	. "refit.dev/refit/internal/pod/sidecar/sidecartest"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
)

func TestTheStrategyShapesTheRollout(t *testing.T) {
	for _, c := range []struct {
		strategy, rounds string
		rest             rollout.Reason
	}{
		{`{}`, "p0 p1 p2 p3 p4", ""},
		{`{maxUnavailable: 30%}`, "p0,p1 p2,p3 p4", ""},
		{`{maxUnavailable: 0}`, "", rollout.MaxUnavailableReached},
		{`{maxUnavailable: 9, partition: 2}`, "p0,p1,p2", rollout.HeldByPartition},
		{`{partition: 50%}`, "p0 p1", rollout.HeldByPartition},
		{`{partition: 99%}`, "p0", rollout.HeldByPartition},
		{`{partition: 100%}`, "", rollout.HeldByPartition},
		{`{partition: 5}`, "", rollout.HeldByPartition},
		{`{paused: true}`, "", rollout.Paused},
		{`{type: NotUpdate}`, "", rollout.NotUpdate},
		{`{selector: {matchLabels: {rack: r1}}}`, "p3 p4", rollout.HeldByUpdateSelector},
		{`{priorityStrategy: {weightPriority: [{weight: 1, matchSelector: {matchLabels: {rack: r1}}}]}}`, "p3 p4 p0 p1 p2", ""},
		{`{maxUnavailable: 5, scatterStrategy: [{key: rack, value: "*"}]}`, "p3,p0,p1,p2,p4", ""},
	} {
		w := newWorld(t, 5, cold("c:1"))
		w.pods[3].Labels["rack"], w.pods[4].Labels["rack"] = "r1", "r1"
		w.edit(cold("c:2") + `, updateStrategy: ` + c.strategy)
		Equal(t, c.strategy, c.rounds, w.roll())
		w.waitsFor(c.rest)
	}
}

func TestABrokenImageStopsTheRolloutAndCanBeUndone(t *testing.T) {
	w := newWorld(t, 3, cold("c:1"))
	w.edit(cold("broken:2"))
	Equal(t, "the first round", "p0", w.round())
	w.waitsFor(rollout.MaxUnavailableReached, "pod p0: the kubelet has yet to start a container from its new image (c)")
	Equal(t, "further rounds", "", w.roll())
	w.edit(cold("c:1") + `, updateStrategy: {maxUnavailable: 0}`)
	Equal(t, "the way back", "p0", w.roll())
	w.waitsFor("")
}

func TestUnreadyOldPodsGoFirstAndCostNothing(t *testing.T) {
	w := newWorld(t, 3, cold("c:1"))
	w.pods[2].Status.Conditions[0].Status = corev1.ConditionFalse
	w.edit(cold("c:2"))
	Equal(t, "the first round", "p2,p0", w.round())
}

func TestPodsThatCannotTakeAChangeAreNamedWithTheField(t *testing.T) {
	verdict := func(pod *corev1.Pod) string {
		condition := podedit.Condition(pod, record.UpgradableCondition)
		return fmt.Sprint(condition.Status, " ", condition.Reason, " ", condition.Message)
	}
	const limited = `containers: [{name: c, image: "c:%d", resources: {limits: {cpu: %s}}}]`
	w := newWorld(t, 3, fmt.Sprintf(limited, 1, "100m"))
	w.edit(fmt.Sprintf(limited, 2, "200m"))
	Equal(t, "rounds", "", w.roll())
	w.waitsFor(rollout.NotUpgradable, "pod p0 and 2 more", "spec.containers[0].resources.limits.cpu changed", "recreate")
	Equal(t, "updated and left behind", []int32{0, 3}, []int32{w.plan().Updated, w.plan().NotUpgradable})
	Equal(t, "the condition", `False UpdateImmutableField {"s":false}`, verdict(w.pods[0]))

	planner.Forget("s", w.pods[2:])[0].Edits[0](w.pods[2], noon)
	Equal(t, "once the set is deleted", `True AllSidecarsetUpgradable {}`, verdict(w.pods[2]))
	w.edit(fmt.Sprintf(limited, 1, "100m"))
	w.roll()
	Equal(t, "once the change is undone", `True AllSidecarsetUpgradable {"s":true}`, verdict(w.pods[0]))
}

func TestPatchesGoWithAnUpdateAndOneBadPodHoldsUpNoOther(t *testing.T) {
	const patch = `, patchPodMetadata: [{patchPolicy: MergePatchJson, annotations: {k: '{"b":2}'}}]`
	w := newWorld(t, 2, cold("c:1"))
	w.pods[0].Annotations["k"], w.pods[1].Annotations["k"] = "text", `{"a":1}`
	w.edit(cold("c:1") + patch)
	Equal(t, "for the patch alone", "", w.roll())
	w.edit(cold("c:2") + patch)
	Equal(t, "rounds", "p1", w.roll())
	Equal(t, "the annotation", `{"a":1,"b":2}`, w.pods[1].Annotations["k"])
	w.waitsFor(rollout.CannotPatchMetadata, "pod p0", "annotation k")
}

func TestAHotUpgradeAlternatesTheSlots(t *testing.T) {
	w := newWorld(t, 1, hot("c:1"))
	Equal(t, "injected", "c-1 | c:1 1 0 | empty 0 1", w.slots())
	w.edit(hot("c:2"))
	w.round()
	Equal(t, "upgraded", "c-2 | c:1 1 7 | c:2 7 1", w.slots())
	Equal(t, "before the new container runs", "", w.round())
	w.kubelet(w.pods...)
	Equal(t, "ready before the reset", 0, w.plan().Ready)
	w.edit(hot("c:3"))
	w.set.ResourceVersion = "8"
	w.round()
	Equal(t, "reset, ahead of the next upgrade", "c-2 | empty 0 7 | c:2 7 0", w.slots())
	Equal(t, "before the old container is gone", "", w.round())
	w.roll()
	Equal(t, "upgraded again", "c-1 | c:3 8 0 | empty 0 8", w.slots())
}

func TestAHotUpgradeThatOpenKruiseBeganResumesAtItsReset(t *testing.T) {
	w := newWorld(t, 2, hot("c:1"))
	w.edit(hot("c:2"))
	w.round()
	delete(w.pods[0].Annotations, record.ReplacedAnnotation)
	Equal(t, "while it is unsettled", "", w.round())
	w.waitsFor(rollout.MaxUnavailableReached)
	w.kubelet(w.pods...)
	Equal(t, "the next round", "p0", w.round())
	Equal(t, "slots", "c-2 | empty 0 7 | c:2 7 0", w.slots())
}

func TestABrokenHotUpgradeNeverTouchesTheHealthySlot(t *testing.T) {
	for next, want := range map[string]string{"c:1": "c-1 | c:1 1 0 | empty 0 1", "c:3": "c-2 | empty 0 7 | c:3 7 0"} {
		w := newWorld(t, 1, hot("c:1"))
		healthy := record.Status(w.pods[0], "c-1").ContainerID
		w.edit(hot("broken:2"))
		w.roll()
		w.edit(hot(next))
		w.round()
		w.kubelet(w.pods...)
		Equal(t, "the healthy container", healthy, record.Status(w.pods[0], "c-1").ContainerID)
		w.roll()
		Equal(t, "slots after "+next, want, w.slots())
		w.waitsFor("")
	}
}

func TestRandomRolloutsKeepTheBudgetAndConverge(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		containers, allowed := []func(string) string{cold, hot}[seed%2], 1+random.Int32N(3)
		strategy := fmt.Sprintf(`, updateStrategy: {maxUnavailable: %d}`, allowed)
		w := newWorld(t, 6, containers("c:1")+strategy)
		for range 60 {
			switch random.IntN(8) {
			case 0:
				w.edit(containers([]string{"c:1", "c:2", "c:3", "broken:4"}[random.IntN(4)]) + strategy)
			case 1, 2, 3:
				before := w.plan()
				w.round()
				if after := w.plan(); after.Ready < before.Ready && before.Ready-after.Ready+before.Updated-before.UpdatedReady > allowed {
					t.Fatalf("seed %d: %d ready pods became %d, with %d updated ones unready", seed, before.Ready, after.Ready, before.Updated-before.UpdatedReady)
				}
			default:
				w.kubelet(w.pods[random.IntN(len(w.pods))])
			}
		}
		w.edit(containers("c:2") + strategy)
		w.roll()
		Equal(t, fmt.Sprint("updated and ready pods of seed ", seed), 6, w.plan().UpdatedReady)
		for _, pod := range w.pods {
			working, _, isHot := record.Working(pod, "c")
			if !isHot {
				working = "c"
			}
			Equal(t, fmt.Sprint("the image of seed ", seed), "c:2", record.Status(pod, working).Image)
		}
	}
}

func FuzzJudge(f *testing.F) {
	keys := []string{record.InjectedAnnotation, record.HashAnnotation, record.HashWithoutImageAnnotation, record.UpdateAnnotation, record.ReplacedAnnotation, record.WorkingAnnotation}
	for i, text := range []string{"s,t", `{"s":"old"}`, `{`, `{"s":{"lastContainerStatuses":{"c-1":{}}}}`, `{"c-2":null}`, `{"c":"c-2"}`} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, key uint8, text string) {
		w := newWorld(t, 2, hot("c:1"))
		w.pods[0].Annotations[keys[int(key)%len(keys)]] = text
		w.edit(hot("c:2") + `, updateStrategy: {maxUnavailable: 2}`)
		w.roll()
		Equal(t, "the other pod's image", "c:2", record.Status(w.pods[1], "c-2").Image)
	})
}
