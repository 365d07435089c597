package planner_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
)

func TestPartitionRoundsUpButLeavesOnePodToUpdate(t *testing.T) {
	for _, c := range []struct {
		partition      string
		replicas, kept int32
	}{{"50%", 5, 3}, {"99%", 3, 2}, {"1%", 1, 1}, {"7", 5, 5}, {"100%", 4, 4}, {"12.5%", 8, 1}, {"-1", 3, 0}, {"half", 3, 3}} {
		w := newWorld(t, c.replicas, strategy{Partition: sim.Amount(c.partition)})
		sim.Expect(t, c.partition, c.replicas-w.count().ExpectedUpdatedReplicas, c.kept)
	}
}

func TestRolloutTranscripts(t *testing.T) {
	const inPlace = pub.InPlaceIfPossible
	for name, c := range map[string]struct {
		replicas int32
		strategy strategy
		want     []string
	}{
		"maxUnavailable rounds up without surge": {
			8, strategy{PodUpdatePolicy: inPlace, MaxUnavailable: sim.Amount("30%")},
			[]string{"UpdateInPlace v2 x3", "UpdateInPlace v2 x3", "UpdateInPlace v2 x2"},
		},
		"maxUnavailable rounds down with surge": {
			8, strategy{PodUpdatePolicy: inPlace, MaxUnavailable: sim.Amount("30%"), MaxSurge: sim.Amount("25%")},
			[]string{"CreatePod v2 x2, UpdateInPlace v2 x2", "UpdateInPlace v2 x4", "DeletePod v1 x2"},
		},
		"two of ten at a time by default": {
			10, strategy{PodUpdatePolicy: inPlace}, slices.Repeat([]string{"UpdateInPlace v2 x2"}, 5),
		},
		"a fraction of a percent counts": {
			8, strategy{PodUpdatePolicy: inPlace, MaxUnavailable: sim.Amount("37.6%")}, slices.Repeat([]string{"UpdateInPlace v2 x4"}, 2),
		},
		"recreation stops at the partition": {
			5, strategy{Partition: sim.Amount("3"), MaxUnavailable: sim.Amount("1")}, slices.Repeat([]string{"DeletePod v1 x1, CreatePod v2 x1"}, 2),
		},
		"surge alone replaces one pod at a time": {
			4, strategy{MaxSurge: sim.Amount("1"), MaxUnavailable: sim.Amount("0")},
			slices.Concat([]string{"CreatePod v2 x1"}, slices.Repeat([]string{"DeletePod v1 x1, CreatePod v2 x1"}, 3), []string{"DeletePod v1 x1"}),
		},
		"surge pods take the place of the last old ones": {
			10, strategy{PodUpdatePolicy: inPlace, MaxSurge: sim.Amount("3"), MaxUnavailable: sim.Amount("2")},
			[]string{"CreatePod v2 x3, UpdateInPlace v2 x2", "UpdateInPlace v2 x5", "DeletePod v1 x3"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, c.replicas, c.strategy)
			w.SetTemplate(sim.Template{Image: "v2"})
			sim.Expect(t, "waves", w.Waves(), c.want)
		})
	}
}

func TestAnotherPodStartsAsEachTurnsAvailable(t *testing.T) {
	w := settled(t, 10, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	w.SetTemplate(sim.Template{Image: "v2"})
	w.Act()
	sim.Expect(t, "reason", w.WaitingFor(), rollout.MaxUnavailableReached)
	w.BringUp(w.Running("v2")[0])
	sim.Expect(t, "next", w.Act(), "UpdateInPlace v2 x1")
}

func canary(t *testing.T, replicas int32, partition string) *world {
	w := settled(t, replicas, strategy{Partition: sim.Amount(partition), MaxUnavailable: sim.Amount("1")})
	w.SetTemplate(sim.Template{Image: "v2"})
	w.Waves()
	return w
}

func TestACanaryRestsAtItsPartition(t *testing.T) {
	w := canary(t, 5, "3")
	sim.Expect(t, "pods", []int{len(w.Running("v1")), len(w.Running("v2")), int(w.count().ExpectedUpdatedReplicas)}, []int{3, 2, 2})
	sim.Expect(t, "current revision", w.History.Current.Name, "web-v1")
	sim.Expect(t, "reason", w.WaitingFor(), rollout.HeldByPartition)
}

func TestScalingOutFillsThePartitionFirst(t *testing.T) {
	w := canary(t, 5, "50%")
	*w.set.Spec.Replicas = 8
	sim.Expect(t, "waves", w.Waves(), []string{"CreatePod v1 x1, CreatePod v2 x2"})
}

func TestScalingInTakesOldPodsDownToThePartition(t *testing.T) {
	w := canary(t, 10, "5")
	*w.set.Spec.Replicas, w.rolling().Partition = 6, sim.Amount("2")
	sim.Expect(t, "waves", w.Waves(), []string{"DeletePod v1 x3, DeletePod v2 x1"})
}

func TestRaisingThePartitionUndoesNothingWithoutItsGate(t *testing.T) {
	w := canary(t, 4, "1")
	w.rolling().Partition, w.rolling().PodUpdatePolicy = sim.Amount("3"), pub.InPlaceIfPossible
	sim.Expect(t, "without the gate", w.Waves(), nil)
	w.Enable("CloneSetPartitionRollback=true")
	sim.Expect(t, "with it", w.Waves(), []string{"UpdateInPlace v1 x1", "UpdateInPlace v1 x1"})
}

func TestRequestedDeletionBesideAPodThatIsDown(t *testing.T) {
	for name, c := range map[string]struct {
		maxUnavailable string
		marked         int
		want           []string
	}{
		"waits for a surge pod":            {"1", 1, []string{"CreatePod v1 x1", "DeletePod v1 x1"}},
		"fits a larger budget":             {"2", 1, []string{"DeletePod v1 x1, CreatePod v1 x1"}},
		"is free for the pod that is down": {"1", 0, []string{"DeletePod v1 x1, CreatePod v1 x1"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 5, strategy{MaxUnavailable: sim.Amount(c.maxUnavailable), MaxSurge: sim.Amount("1")})
			names := w.Names()
			w.Sicken(names[0])
			w.Mark(names[c.marked])
			sim.Expect(t, "waves", w.Waves(), c.want)
			sim.Expect(t, "the marked pod is left", w.Pods[names[c.marked]] != nil, false)
		})
	}
}

func TestAMarkedPodThatIsDownStillUsesTheBudget(t *testing.T) {
	w := settled(t, 5, strategy{MaxUnavailable: sim.Amount("1")})
	names := w.Names()
	w.Sicken(names[0])
	w.Mark(names[0])
	w.Mark(names[1])
	sim.Expect(t, "waves", w.Waves(), slices.Repeat([]string{"DeletePod v1 x1, CreatePod v1 x1"}, 2))
}

func TestScaleLimitCreatesOnePodForEachThatTurnsAvailable(t *testing.T) {
	w := newWorld(t, 10, strategy{})
	w.set.Spec.ScaleStrategy.MaxUnavailable = sim.Amount("3")
	sim.Expect(t, "at first", w.Act(), "CreatePod v1 x3")
	sim.Expect(t, "reason", w.WaitingFor(), rollout.ScaleUpLimited)
	w.BringUp(w.Names()[0])
	sim.Expect(t, "then", w.Act(), "CreatePod v1 x1")
}

func TestAnUnusableScaleLimitIsNoLimit(t *testing.T) {
	for _, limit := range []string{"0", "0%", "-1", "some"} {
		w := newWorld(t, 4, strategy{})
		w.set.Spec.ScaleStrategy.MaxUnavailable = sim.Amount(limit)
		sim.Expect(t, limit, w.Act(), "CreatePod v1 x4")
	}
}

func TestABrokenReleaseHaltsAndCanBeUndone(t *testing.T) {
	w := settled(t, 10, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	w.BrokenImage = "broken"
	w.SetTemplate(sim.Template{Image: "broken"})
	sim.Expect(t, "forward", w.Waves(), []string{"UpdateInPlace broken x2"})
	w.SetTemplate(sim.Template{Image: "v1"})
	sim.Expect(t, "back", w.Waves(), []string{"UpdateInPlace v1 x2"})
	sim.Expect(t, "available", len(w.Where(w.Available)), 10)
}

func TestPauseScalesSurgeAwayOldPodsFirst(t *testing.T) {
	w := settled(t, 4, strategy{MaxSurge: sim.Amount("1"), MaxUnavailable: sim.Amount("0")})
	w.SetTemplate(sim.Template{Image: "v2"})
	w.Act()
	w.rolling().Paused = true
	sim.Expect(t, "waves", w.Waves(), []string{"DeletePod v1 x1"})
	sim.Expect(t, "reason", w.WaitingFor(), rollout.Paused)
}

func TestOnDeleteReplacesOnlyWhatIsAskedFor(t *testing.T) {
	for name, leftover := range map[string]*strategy{"bare": nil, "leftover surge": {MaxSurge: sim.Amount("2"), MaxUnavailable: sim.Amount("1")}} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 3, strategy{})
			w.set.Spec.UpdateStrategy = v1beta1.CloneSetUpdateStrategy{Type: pub.OnDelete, RollingUpdate: leftover}
			w.SetTemplate(sim.Template{Image: "v2"})
			sim.Expect(t, "unasked", w.Waves(), nil)
			w.Mark(w.Names()[0])
			sim.Expect(t, "asked", w.Waves(), []string{"DeletePod v1 x1, CreatePod v2 x1"})
			sim.Expect(t, "reason", w.WaitingFor(), rollout.OnDelete)
		})
	}
}

func TestInPlaceOnlyNamesTheFieldInTheWay(t *testing.T) {
	w := settled(t, 2, strategy{PodUpdatePolicy: pub.InPlaceOnly})
	w.SetTemplate(sim.Template{Image: "v2", Command: "c"})
	sim.Expect(t, "waves", w.Waves(), nil)
	reason, message := rollout.Explain(w.Plan().Waits)
	sim.Expect(t, "reason", reason, rollout.CannotUpdateInPlace)
	sim.Expect(t, "message", message, "pod web-00000 and 1 more: InPlaceOnly forbids recreation; undo the change or use InPlaceIfPossible "+
		"(spec.template.spec.containers[0].command[0] cannot change in place)")
}

func TestAvailabilityIsRecheckedAtTheFirstPodsOwnTime(t *testing.T) {
	w := newWorld(t, 2, strategy{})
	w.set.Spec.MinReadySeconds = 10
	w.Act()
	start := w.Now
	w.BringUp(w.Names()[0])
	w.Now = start.Add(7 * time.Second)
	w.BringUp()
	sim.Expect(t, "recheck", w.Plan().RecheckAt(), start.Add(10*time.Second))
}

func TestANewPodCostsOneWriteBeyondItsCreationAndAnUpdateThree(t *testing.T) {
	w := newWorld(t, 1, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	writes := 0
	w.OnWrite = func(_, _ *corev1.Pod) { writes++ }
	w.Waves()
	sim.Expect(t, "writes to create", writes, 2)
	w.SetTemplate(sim.Template{Image: "v2"})
	w.Waves()
	sim.Expect(t, "writes to update", writes-2, 3)
}

func BenchmarkPlan(b *testing.B) {
	sim.BenchmarkPlan(b, func(size int) *sim.World {
		return newWorld(b, int32(size), strategy{PodUpdatePolicy: pub.InPlaceIfPossible}).World
	})
}

func TestABrokenSurgePodIsMendedWhileAMarkedPodWaitsForIt(t *testing.T) {
	w := settled(t, 1, strategy{PodUpdatePolicy: pub.InPlaceIfPossible, MaxSurge: sim.Amount("1"), MaxUnavailable: sim.Amount("0")})
	w.BrokenImage = "broken"
	w.SetTemplate(sim.Template{Image: "broken"})
	w.Mark(w.Names()[0])
	sim.Expect(t, "forward", w.Waves(), []string{"CreatePod broken x1"})
	w.SetTemplate(sim.Template{Image: "v1"})
	sim.Expect(t, "back", w.Waves(), []string{"UpdateInPlace v1 x1", "DeletePod v1 x1"})
}
