package planner_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout/rollouttest"
	"refit.dev/refit/internal/workload/united/planner"
)

const (
	adaptive  = `topology: {scheduleStrategy: {type: Adaptive}, subsets: [{name: a, maxReplicas: 3}, {name: b}]}`
	reserving = `topology: {scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true}}, subsets: [{name: a, maxReplicas: 3}, {name: b}]}`
)

func TestMain(m *testing.M) { rollouttest.Main(m) }

func TestTheRemainderGoesToTheLargestSubsetsThenTheLastNames(t *testing.T) {
	w := newWorld(t, `topology: {subsets: [{name: a}, {name: b}, {name: c}]}`)
	w.gives(10, 3, 3, 4)
	w.gives(11, 3, 4, 4)
	w.gives(7, 2, 2, 3)
	newWorld(t, `topology: {subsets: [{name: c}, {name: a}]}`).gives(3, 2, 1)
}

func TestFixedSharesComeFirst(t *testing.T) {
	w := newWorld(t, `topology: {subsets: [{name: a, replicas: 1}, {name: b, replicas: 50%}, {name: c}]}`)
	w.gives(6, 1, 3, 2)
	w.gives(7, 1, 4, 2)
}

func TestContradictingCountsFreezeTheSharesButNotTheRollout(t *testing.T) {
	w := newWorld(t, `topology: {subsets: [{name: a, replicas: 50%}, {name: b, replicas: 50%}]}`)
	w.gives(4, 2, 2)
	w.edit(`template: {` + cloneSet("v2", "") + `}`)
	same(t, "frozen", true, w.gives(5, 2, 2).Frozen != nil)
	same(t, "the containers", "[map[image:v2 name:app resources:map[]]]", at(t, w.Workloads[0], "spec", "template", "spec", "containers"))
	same(t, "frozen", false, w.gives(6, 3, 3).Frozen != nil)
}

func TestMinimumsAreMetBeforeAnySubsetGetsMore(t *testing.T) {
	w := newWorld(t, `topology: {subsets: [{name: a, minReplicas: 2, maxReplicas: 4}, {name: b, minReplicas: 2}]}`)
	w.gives(3, 2, 1)
	w.gives(5, 3, 2)
	w.gives(10, 4, 6)
}

func TestReplicasLeaveAFullSubsetAndReadyPodsNeverMoveBack(t *testing.T) {
	w := newWorld(t, adaptive)
	w.gives(1, 1, 0)
	w.full["a"] = true
	same(t, "the recheck", w.Now.Add(30*time.Second), w.gives(5, 3, 2).RecheckAt)
	same(t, "the condition and the wait", []string{"", "Unschedulable"}, []string{w.schedulable(0), w.waitsFor()})
	w.pass(31)
	same(t, "the recheck", w.Now.Add(300*time.Second), w.gives(5, 1, 4).RecheckAt)
	same(t, "the condition and the wait", []string{"False reschedule", ""}, []string{w.schedulable(0), w.waitsFor()})
	w.full["a"] = false
	w.pass(301)
	w.gives(5, 1, 4)
	same(t, "the condition", "True recover", w.schedulable(0))
	w.gives(7, 3, 4)
	w.gives(4, 3, 1)
}

func TestReplicasThatNoSubsetTakesAreReported(t *testing.T) {
	w := newWorld(t, adaptive)
	w.full["b"] = true
	w.gives(5, 3, 2)
	w.pass(31)
	w.gives(5, 3, 0)
	same(t, "the wait", "Unschedulable", w.waitsFor())
}

func withTwoReserved(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, reserving)
	w.gives(1, 1, 0)
	w.full["a"] = true
	w.gives(4, 3, 1)
	w.pass(31)
	w.gives(4, 3, 3)
	return w
}

func TestReservedPodsHaveSubstitutesUntilTheyHaveProvedThemselves(t *testing.T) {
	w := withTwoReserved(t)
	same(t, "replicas and reserved pods", []int32{4, 2}, []int32{w.Set.Status.Replicas, w.Set.Status.ReservedPods})
	same(t, "the selector", "app=web,apps.kruise.io/united-deployment-reserved-pod=false", w.Set.Status.LabelSelector)
	same(t, "the condition", "False reschedule", w.schedulable(0))
	w.full["a"] = false
	w.gives(4, 3, 3)
	w.pass(301)
	w.gives(4, 3, 1)
	same(t, "the condition", "True reschedule", w.schedulable(0))
}

func TestReservedPodsDoNotCountWhenScalingIn(t *testing.T) {
	withTwoReserved(t).gives(2, 2, 1)
	withTwoReserved(t).gives(1, 1, 0)
}

func TestANewSubsetsPodsStartReserved(t *testing.T) {
	w := newWorld(t, `topology: {scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true}}, subsets: [{name: b}]}`)
	w.gives(4, 4)
	w.edit(reserving)
	w.step()
	same(t, "the condition", "False created", w.schedulable(1))
	w.gives(4, 3, 4)
	w.pass(301)
	w.gives(4, 3, 1)
}

func TestOldPodsAreReservedUnlessThePartitionHoldsThem(t *testing.T) {
	w := newWorld(t, reserving)
	w.gives(3, 3, 0)
	w.pass(1000)
	w.edit(`template: {` + cloneSet("v2", "") + `}, updateStrategy: {manualUpdate: {partitions: {a: 2}}}`)
	w.gives(3, 3, 0)
	w.pass(31)
	w.gives(3, 3, 1)
	limit := []string{"spec", "updateStrategy", "rollingUpdate", "maxUnavailable"}
	same(t, "the allowance for the reserved pod", "1", at(t, w.Workloads[0], limit...))

	w.edit(`updateStrategy: {manualUpdate: {partitions: {a: 3}}}`)
	w.gives(3, 3, 0)
	same(t, "the allowance and the wait", []string{"<nil>", "HeldByPartition"}, []string{at(t, w.Workloads[0], limit...), w.waitsFor()})
}

func TestAllocationsAddUpAndKeepEveryBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mode := rapid.SampledFrom([]string{"even", "bounded", "adaptive", "reserving"}).Draw(t, "mode")
		w := newWorld(t, "")
		w.Set.Spec.Topology = drawTopology(t, mode)
		for range 4 {
			total := rapid.Int32Range(0, 20).Draw(t, "replicas")
			w.edit(fmt.Sprint("replicas: ", total))
			// The last subset always has room.
			for _, subset := range w.Set.Spec.Topology.Subsets[:len(w.Set.Spec.Topology.Subsets)-1] {
				w.full[subset.Name] = rapid.Bool().Draw(t, "full")
			}
			for range 3 {
				before := w.allocation()
				if plan := w.step(); plan.Frozen == nil {
					checkAllocation(t, w, mode, total)
				} else if before != nil {
					same(t, "a frozen allocation", before, w.allocation())
				}
				w.pass(rapid.SampledFrom([]int{0, 31, 301}).Draw(t, "seconds"))
			}
		}
	})
}

func drawTopology(t *rapid.T, mode string) (topology pub.UnitedTopology) {
	count := rapid.Ptr(rapid.OneOf(
		rapid.Map(rapid.Int32Range(0, 6), intstr.FromInt32),
		rapid.Map(rapid.IntRange(0, 60), func(p int) intstr.IntOrString { return intstr.FromString(fmt.Sprint(p, "%")) }),
	), true)
	for i := range rapid.IntRange(1, 4).Draw(t, "subsets") {
		subset := pub.UnitedSubset{Name: string(rune('a' + i))}
		if mode == "even" {
			subset.Replicas = count.Draw(t, "fixed")
		} else {
			subset.MinReplicas, subset.MaxReplicas = count.Draw(t, "min"), count.Draw(t, "max")
		}
		topology.Subsets = append(topology.Subsets, subset)
	}
	topology.Subsets[len(topology.Subsets)-1].MaxReplicas = nil
	if mode == "adaptive" || mode == "reserving" {
		topology.ScheduleStrategy = pub.UnitedScheduleStrategy{Type: pub.UnitedAdaptive, Adaptive: &pub.UnitedAdaptiveStrategy{ReserveUnschedulablePods: mode == "reserving"}}
	}
	return topology
}

func checkAllocation(t *rapid.T, w *world, mode string, total int32) {
	value := func(count *intstr.IntOrString, absent int32) int32 {
		switch {
		case count == nil:
			return absent
		case count.Type == intstr.Int:
			return count.IntVal
		}
		var percent float64
		_, err := fmt.Sscanf(count.StrVal, "%g%%", &percent)
		w.must(err)
		return int32(math.Floor(float64(total)*percent/100 + 0.5))
	}
	var sum, minimums int32
	short := false
	for i, subset := range w.Set.Spec.Topology.Subsets {
		given, lowest := w.allocation()[i], value(subset.MinReplicas, 0)
		if given > value(subset.MaxReplicas, math.MaxInt32) || given != value(subset.Replicas, given) || given < 0 {
			t.Fatalf("subset %s has %d of %d", subset.Name, given, total)
		}
		sum, minimums, short = sum+given, minimums+lowest, short || given < lowest
	}
	if short && minimums <= total {
		t.Fatalf("%v of %d leaves a minimum unmet", w.allocation(), total)
	}
	// Substitutes come on top, for the subsets that are closed.
	var substitutes int32
	for i, status := range w.Set.Status.SubsetStatuses {
		if mode == "reserving" && (w.schedulable(i) == "False reschedule" || w.schedulable(i) == "False created") {
			substitutes += status.Replicas
		}
	}
	if sum < total || sum > total+substitutes {
		t.Fatalf("%v does not add up to %d", w.allocation(), total)
	}
}

func TestCountsAreNumbersOrWholePercentages(t *testing.T) {
	for _, text := range []string{"5", "101%", "-1%", "2.5%", "%", ""} {
		if number, err := planner.Count(intstr.FromString(text), 10); err == nil {
			t.Errorf("%q counts as %d", text, number)
		}
	}
	if number, err := planner.Count(intstr.FromString("100%"), math.MaxInt32); err != nil || number != math.MaxInt32 {
		t.Errorf("all of the most replicas: %d, %v", number, err)
	}
}
