package planner_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

type strategy = v1beta1.CloneSetRollingUpdate

// settled is a set whose pods are all available at image v1.
func settled(t *testing.T, replicas int32, s strategy) *world {
	w := newWorld(t, replicas, s)
	w.waves()
	return w
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) enable(gate string) {
	var err error
	if w.options.Gates, err = features.Parse(gate + "=true"); err != nil {
		w.t.Fatalf("parsing: %v", err)
	}
}

func (w *world) count() pub.CloneSetStatus {
	return planner.Judge(w.snapshot(), w.options, w.now).Count()
}

func TestPartitionRoundsUpButLeavesOnePodToUpdate(t *testing.T) {
	for _, c := range []struct {
		partition      string
		replicas, kept int32
	}{{"50%", 5, 3}, {"99%", 3, 2}, {"1%", 1, 1}, {"7", 5, 5}, {"100%", 4, 4}, {"12.5%", 8, 1}, {"-1", 3, 0}, {"half", 3, 3}} {
		w := newWorld(t, c.replicas, strategy{Partition: amount(c.partition)})
		expect(t, c.partition, c.replicas-w.count().ExpectedUpdatedReplicas, c.kept)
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
			8, strategy{PodUpdatePolicy: inPlace, MaxUnavailable: amount("30%")},
			[]string{"UpdateInPlace v2 x3", "UpdateInPlace v2 x3", "UpdateInPlace v2 x2"},
		},
		"maxUnavailable rounds down with surge": {
			8, strategy{PodUpdatePolicy: inPlace, MaxUnavailable: amount("30%"), MaxSurge: amount("25%")},
			[]string{"CreatePod v2 x2, UpdateInPlace v2 x2", "UpdateInPlace v2 x4", "DeletePod v1 x2"},
		},
		"two of ten at a time by default": {
			10, strategy{PodUpdatePolicy: inPlace}, slices.Repeat([]string{"UpdateInPlace v2 x2"}, 5),
		},
		"a fraction of a percent counts": {
			8, strategy{PodUpdatePolicy: inPlace, MaxUnavailable: amount("37.6%")}, slices.Repeat([]string{"UpdateInPlace v2 x4"}, 2),
		},
		"recreation stops at the partition": {
			5, strategy{Partition: amount("3"), MaxUnavailable: amount("1")}, slices.Repeat([]string{"DeletePod v1 x1, CreatePod v2 x1"}, 2),
		},
		"surge alone replaces one pod at a time": {
			4, strategy{MaxSurge: amount("1"), MaxUnavailable: amount("0")},
			slices.Concat([]string{"CreatePod v2 x1"}, slices.Repeat([]string{"DeletePod v1 x1, CreatePod v2 x1"}, 3), []string{"DeletePod v1 x1"}),
		},
		"surge pods take the place of the last old ones": {
			10, strategy{PodUpdatePolicy: inPlace, MaxSurge: amount("3"), MaxUnavailable: amount("2")},
			[]string{"CreatePod v2 x3, UpdateInPlace v2 x2", "UpdateInPlace v2 x5", "DeletePod v1 x3"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, c.replicas, c.strategy)
			w.setTemplate(template{image: "v2"})
			expect(t, "waves", w.waves(), c.want)
		})
	}
}

func TestAnotherPodStartsAsEachTurnsAvailable(t *testing.T) {
	w := settled(t, 10, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	w.setTemplate(template{image: "v2"})
	w.act()
	expect(t, "reason", w.waitingFor(), rollout.MaxUnavailableReached)
	w.bringUp(w.running("v2")[0])
	expect(t, "next", w.act(), "UpdateInPlace v2 x1")
}

func canary(t *testing.T, replicas int32, partition string) *world {
	w := settled(t, replicas, strategy{Partition: amount(partition), MaxUnavailable: amount("1")})
	w.setTemplate(template{image: "v2"})
	w.waves()
	return w
}

func TestACanaryRestsAtItsPartition(t *testing.T) {
	w := canary(t, 5, "3")
	expect(t, "pods", []int{len(w.running("v1")), len(w.running("v2")), int(w.count().ExpectedUpdatedReplicas)}, []int{3, 2, 2})
	expect(t, "current revision", w.history.Current.Name, "web-v1")
	expect(t, "reason", w.waitingFor(), rollout.HeldByPartition)
}

func TestScalingOutFillsThePartitionFirst(t *testing.T) {
	w := canary(t, 5, "50%")
	*w.set.Spec.Replicas = 8
	expect(t, "waves", w.waves(), []string{"CreatePod v1 x1, CreatePod v2 x2"})
}

func TestScalingInTakesOldPodsDownToThePartition(t *testing.T) {
	w := canary(t, 10, "5")
	*w.set.Spec.Replicas, w.rolling().Partition = 6, amount("2")
	expect(t, "waves", w.waves(), []string{"DeletePod v1 x3, DeletePod v2 x1"})
}

func TestRaisingThePartitionUndoesNothingWithoutItsGate(t *testing.T) {
	w := canary(t, 4, "1")
	w.rolling().Partition, w.rolling().PodUpdatePolicy = amount("3"), pub.InPlaceIfPossible
	expect(t, "without the gate", w.waves(), nil)
	w.enable("CloneSetPartitionRollback")
	expect(t, "with it", w.waves(), []string{"UpdateInPlace v1 x1", "UpdateInPlace v1 x1"})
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
			w := settled(t, 5, strategy{MaxUnavailable: amount(c.maxUnavailable), MaxSurge: amount("1")})
			names := w.names()
			w.sicken(names[0])
			w.mark(names[c.marked])
			expect(t, "waves", w.waves(), c.want)
			expect(t, "the marked pod is left", w.pods[names[c.marked]] != nil, false)
		})
	}
}

func TestAMarkedPodThatIsDownStillUsesTheBudget(t *testing.T) {
	w := settled(t, 5, strategy{MaxUnavailable: amount("1")})
	names := w.names()
	w.sicken(names[0])
	w.mark(names[0])
	w.mark(names[1])
	expect(t, "waves", w.waves(), slices.Repeat([]string{"DeletePod v1 x1, CreatePod v1 x1"}, 2))
}

func TestScaleLimitCreatesOnePodForEachThatTurnsAvailable(t *testing.T) {
	w := newWorld(t, 10, strategy{})
	w.set.Spec.ScaleStrategy.MaxUnavailable = amount("3")
	expect(t, "at first", w.act(), "CreatePod v1 x3")
	expect(t, "reason", w.waitingFor(), rollout.ScaleUpLimited)
	w.bringUp(w.names()[0])
	expect(t, "then", w.act(), "CreatePod v1 x1")
}

func TestAnUnusableScaleLimitIsNoLimit(t *testing.T) {
	for _, limit := range []string{"0", "0%", "-1", "some"} {
		w := newWorld(t, 4, strategy{})
		w.set.Spec.ScaleStrategy.MaxUnavailable = amount(limit)
		expect(t, limit, w.act(), "CreatePod v1 x4")
	}
}

func TestABrokenReleaseHaltsAndCanBeUndone(t *testing.T) {
	w := settled(t, 10, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	w.brokenImage = "broken"
	w.setTemplate(template{image: "broken"})
	expect(t, "forward", w.waves(), []string{"UpdateInPlace broken x2"})
	w.setTemplate(template{image: "v1"})
	expect(t, "back", w.waves(), []string{"UpdateInPlace v1 x2"})
	expect(t, "available", len(w.where(w.available)), 10)
}

func TestPauseScalesSurgeAwayOldPodsFirst(t *testing.T) {
	w := settled(t, 4, strategy{MaxSurge: amount("1"), MaxUnavailable: amount("0")})
	w.setTemplate(template{image: "v2"})
	w.act()
	w.rolling().Paused = true
	expect(t, "waves", w.waves(), []string{"DeletePod v1 x1"})
	expect(t, "reason", w.waitingFor(), rollout.Paused)
}

func TestOnDeleteReplacesOnlyWhatIsAskedFor(t *testing.T) {
	for name, leftover := range map[string]*strategy{"bare": nil, "leftover surge": {MaxSurge: amount("2"), MaxUnavailable: amount("1")}} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, 3, strategy{})
			w.set.Spec.UpdateStrategy = v1beta1.CloneSetUpdateStrategy{Type: pub.OnDelete, RollingUpdate: leftover}
			w.setTemplate(template{image: "v2"})
			expect(t, "unasked", w.waves(), nil)
			w.mark(w.names()[0])
			expect(t, "asked", w.waves(), []string{"DeletePod v1 x1, CreatePod v2 x1"})
			expect(t, "reason", w.waitingFor(), rollout.OnDelete)
		})
	}
}

func TestInPlaceOnlyNamesTheFieldInTheWay(t *testing.T) {
	w := settled(t, 2, strategy{PodUpdatePolicy: pub.InPlaceOnly})
	w.setTemplate(template{image: "v2", command: "c"})
	expect(t, "waves", w.waves(), nil)
	reason, message := rollout.Explain(w.plan().Waits)
	expect(t, "reason", reason, rollout.CannotUpdateInPlace)
	expect(t, "message", message, "pod web-00000 and 1 more: InPlaceOnly forbids recreation; undo the change or use InPlaceIfPossible "+
		"(spec.template.spec.containers[0].command[0] cannot change in place)")
}

func TestAvailabilityIsRecheckedAtTheFirstPodsOwnTime(t *testing.T) {
	w := newWorld(t, 2, strategy{})
	w.set.Spec.MinReadySeconds = 10
	w.act()
	start := w.now
	w.bringUp(w.names()[0])
	w.now = start.Add(7 * time.Second)
	w.bringUp()
	expect(t, "recheck", w.plan().RecheckAt(), start.Add(10*time.Second))
}

func TestANewPodCostsOneWriteBeyondItsCreationAndAnUpdateThree(t *testing.T) {
	w := newWorld(t, 1, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	writes := 0
	w.onWrite = func(_, _ *corev1.Pod) { writes++ }
	w.waves()
	expect(t, "writes to create", writes, 2)
	w.setTemplate(template{image: "v2"})
	w.waves()
	expect(t, "writes to update", writes-2, 3)
}
