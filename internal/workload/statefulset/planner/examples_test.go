package planner_test

import (
	"runtime"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
)

func TestWantedOrdinals(t *testing.T) {
	for want, c := range map[string]struct {
		replicas, start int32
		reserved        []string
	}{
		"1 3 4":                 {3, 0, []string{"0", "2"}},
		"0 4 6 7":               {4, 0, []string{"1-3", "5"}},
		"5 7 8":                 {3, 5, []string{"2", "6"}},
		"0 9":                   {2, 0, []string{"4-8", "1-5", "2", "2", "50-99"}},
		"2000000001 2000000002": {2, 0, []string{"0-2000000000"}},
		"0 1":                   {2, -4, []string{"-1", "3-1", "x", "0-"}},
	} {
		w := newWorld(t, c.replicas, parallel, strategy{})
		w.Enable("StatefulSetStartOrdinal=true")
		w.set.Spec.Ordinals = &v1beta1.StatefulSetOrdinals{Start: c.start}
		w.reserve(c.reserved...)
		sim.Expect(t, "created", w.Act(), "CreatePod v1 "+want)
	}
}

func TestAHugeReservedRangeCostsNoMemory(t *testing.T) {
	bytesPerPlan := func(reserved string) uint64 {
		w := newWorld(t, 3, parallel, strategy{})
		w.reserve(reserved)
		w.Waves()
		const plans = 100
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for range plans {
			w.Plan()
		}
		runtime.ReadMemStats(&after)
		return (after.TotalAlloc - before.TotalAlloc) / plans
	}
	// The same plan varies by an allocation from run to run.
	const noise = 1 << 10
	if huge, small := bytesPerPlan("0-2000000000"), bytesPerPlan("0-1"); huge > small+noise {
		t.Errorf("a plan takes %d bytes, and %d with a small range", huge, small)
	}
}

func TestReservingALiveOrdinalInOrderAddsTheNewOneFirst(t *testing.T) {
	w := newWorld(t, 3, ordered, strategy{})
	sim.Expect(t, "at first", w.Waves(), []string{"CreatePod v1 0", "CreatePod v1 1", "CreatePod v1 2"})
	w.reserve("1")
	sim.Expect(t, "reserved", w.Waves(), []string{"CreatePod v1 3", "DeletePod v1 1"})
	*w.set.Spec.Replicas = 1
	sim.Expect(t, "scaled down", w.Waves(), []string{"DeletePod v1 3", "DeletePod v1 2"})
}

func TestTheScaleLimitCreatesOnePodForEachThatTurnsAvailable(t *testing.T) {
	w := newWorld(t, 20, parallel, strategy{})
	w.set.Spec.ScaleStrategy = &v1beta1.StatefulSetScaleStrategy{MaxUnavailable: sim.Amount("5")}
	sim.Expect(t, "at first", w.Act(), "CreatePod v1 0 1 2 3 4")
	sim.Expect(t, "reason", w.WaitingFor(), rollout.ScaleUpLimited)
	w.BringUp("web-2")
	sim.Expect(t, "then", w.Act(), "CreatePod v1 5")
}

func TestAFinishedPodIsReplacedUnderAScaleLimitOfOne(t *testing.T) {
	w := settled(t, 3, parallel, strategy{})
	w.set.Spec.ScaleStrategy = &v1beta1.StatefulSetScaleStrategy{MaxUnavailable: sim.Amount("1")}
	w.Change("web-1", func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed })
	sim.Expect(t, "waves", w.Waves(), []string{"DeletePod v1 1", "CreatePod v1 1"})
}

func TestThePartitionCountsPodsAndNotOrdinals(t *testing.T) {
	w := newWorld(t, 4, ordered, strategy{Partition: new(int32(2)), PodUpdatePolicy: pub.InPlaceIfPossible})
	w.reserve("0-4", "6")
	w.Waves()
	w.SetTemplate(sim.Template{Image: "v2"})
	sim.Expect(t, "waves", w.Waves(), []string{"UpdateInPlace v2 9", "UpdateInPlace v2 8"})
	sim.Expect(t, "reason", w.WaitingFor(), rollout.HeldByPartition)
	w.each(w.Evict, 5, 7, 8, 9)
	sim.Expect(t, "after losing every pod", w.Waves(), []string{"CreatePod v1 5", "CreatePod v1 7", "CreatePod v2 8", "CreatePod v2 9"})
}

func TestARolloutBesideAPodThatIsDown(t *testing.T) {
	for name, c := range map[string]struct {
		unready        int
		maxUnavailable string
		want           []string
	}{
		"stops before it":     {0, "1", nil},
		"takes it along":      {0, "2", []string{"UpdateInPlace v2 4", "UpdateInPlace v2 3", "UpdateInPlace v2 2", "UpdateInPlace v2 1 0"}},
		"starts with it free": {4, "1", []string{"UpdateInPlace v2 4"}},
	} {
		w := settled(t, 5, parallel, strategy{PodUpdatePolicy: pub.InPlaceIfPossible, MaxUnavailable: sim.Amount(c.maxUnavailable)})
		w.each(w.Sicken, c.unready)
		w.SetTemplate(sim.Template{Image: "v2"})
		sim.Expect(t, name, w.Waves(), c.want)
	}
}

func TestAnUnorderedRolloutFollowsPriorityAndRefillsThePartition(t *testing.T) {
	w := settled(t, 4, parallel, strategy{Partition: new(int32(2)), PodUpdatePolicy: pub.InPlaceIfPossible, UnorderedUpdate: &pub.UnorderedUpdate{
		PriorityStrategy: &pub.UpdatePriorityStrategy{WeightPriority: []pub.UpdatePriorityWeightTerm{
			{Weight: 1, MatchSelector: metav1.LabelSelector{MatchLabels: map[string]string{appsv1.PodIndexLabel: "0"}}},
		}},
	}})
	w.SetTemplate(sim.Template{Image: "v2"})
	sim.Expect(t, "waves", w.Waves(), []string{"UpdateInPlace v2 0", "UpdateInPlace v2 3"})
	w.each(w.Evict, 0, 1)
	sim.Expect(t, "refilled", w.Waves(), []string{"CreatePod v1 0, CreatePod v2 1"})
}

func TestSpecifiedDelete(t *testing.T) {
	toB := func(w *world) { w.rolling().Partition = new(int32(4)); w.SetTemplate(sim.Template{Image: "v2"}) }
	for name, c := range map[string]struct {
		maxUnavailable string
		setting        func(*world)
		marked         []int
		want           []string
	}{
		"from the top, within the budget": {"2", func(*world) {}, []int{0, 3, 5}, []string{"DeletePod v1 5 3", "CreatePod v1 3 5", "DeletePod v1 0", "CreatePod v1 0"}},
		"a blocked pod does not block one that is down": {
			"2", func(w *world) { w.each(w.Sicken, 0, 2) }, []int{2, 4}, []string{"DeletePod v1 2", "CreatePod v1 2", "DeletePod v1 4", "CreatePod v1 4"},
		},
		"before the rollout, whatever the partition": {
			"1", toB, []int{1}, []string{"DeletePod v1 1", "CreatePod v1 1", "DeletePod v1 5", "CreatePod v2 5", "DeletePod v1 4", "CreatePod v2 4"},
		},
		"never in place": {
			"2", func(w *world) { toB(w); w.rolling().PodUpdatePolicy = pub.InPlaceIfPossible }, []int{5}, []string{"DeletePod v1 5, UpdateInPlace v2 4", "CreatePod v2 5"},
		},
		"not while paused":                  {"2", func(w *world) { w.rolling().Paused = true }, []int{1}, nil},
		"not under OnDelete":                {"2", func(w *world) { w.set.Spec.UpdateStrategy = pub.StatefulSetUpdateStrategy{Type: pub.OnDelete} }, []int{1}, nil},
		"not in order while a pod is down":  {"1", func(w *world) { w.set.Spec.PodManagementPolicy = ordered; w.each(w.Sicken, 2) }, []int{2, 4}, nil},
		"a reserved ordinal is scaled away": {"1", func(w *world) { w.reserve("3"); w.each(w.Sicken, 0) }, []int{3}, []string{"CreatePod v1 6, DeletePod v1 3"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 6, parallel, strategy{MaxUnavailable: sim.Amount(c.maxUnavailable)})
			c.setting(w)
			w.each(w.Mark, c.marked...)
			sim.Expect(t, "waves", w.Waves(), c.want)
		})
	}
}

func TestAPodHeldForDeletionHoldsTheBudgetAndStaysCounted(t *testing.T) {
	w := settled(t, 6, parallel, strategy{})
	w.holdForDeletion()
	w.each(w.Mark, 4, 5)
	sim.Expect(t, "held", w.Waves(), []string{"EditPod v1 5"})
	sim.Expect(t, "counted", w.judge(w.Known()).Count().UpdatedReplicas, 6)
	w.AnswerHook("web-5")
	sim.Expect(t, "released", w.Act(), "DeletePod v1 5")
	sim.Expect(t, "no longer counted", w.judge(w.Known()).Count().UpdatedReplicas, 5)
	sim.Expect(t, "then", w.Waves(), []string{"CreatePod v1 5", "EditPod v1 4"})
}

func TestOrderedScalingHoldsOnePodAtATimeAndRevivesIt(t *testing.T) {
	w := settled(t, 3, ordered, strategy{})
	w.holdForDeletion()
	*w.set.Spec.Replicas = 1
	sim.Expect(t, "held", w.Waves(), []string{"EditPod v1 2"})
	*w.set.Spec.Replicas = 3
	w.Waves()
	sim.Expect(t, "available", len(w.Where(w.Available)), 3)
}

func TestAPodThatWillNotFinishTerminatingDelaysNoOther(t *testing.T) {
	w := settled(t, 4, parallel, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	w.each(w.Evict, 1, 3)
	w.BringUp("web-3")
	sim.Expect(t, "recreated", w.Act(), "CreatePod v1 3")
	w.BringUp("web-3")
	w.SetTemplate(sim.Template{Image: "v2"})
	sim.Expect(t, "the rollout", w.Act(), "")
	reason, message := rollout.Explain(w.Plan().Waits)
	sim.Expect(t, "reason", string(reason)+" "+message[:len("pod web-1")], "PodTerminating pod web-1")
}

func TestFinishedPodsDoNotBlockEachOtherWhenScalingDownInOrder(t *testing.T) {
	w := settled(t, 3, ordered, strategy{})
	w.each(func(name string) { w.Change(name, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }) }, 1, 2)
	*w.set.Spec.Replicas = 1
	sim.Expect(t, "waves", w.Waves(), []string{"DeletePod v1 2", "DeletePod v1 1"})
}
