package planner_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
)

func hook(drains bool) *pub.LifecycleHook {
	return &pub.LifecycleHook{LabelsHandler: map[string]string{sim.HookLabel: "on"}, MarkPodNotReady: drains}
}

// heldForUpdate has one of three pods drained in PreparingUpdate.
func heldForUpdate(t *testing.T) (*world, string) {
	w := settled(t, 3, strategy{PodUpdatePolicy: pub.InPlaceIfPossible, MaxUnavailable: sim.Amount("1")})
	w.set.Spec.Lifecycle = &pub.Lifecycle{InPlaceUpdate: hook(true)}
	w.SetTemplate(sim.Template{Image: "v2"})
	w.Waves()
	held := w.InState(pub.StatePreparingUpdate)
	sim.Expect(t, "held pods", len(held), 1)
	sim.Expect(t, "ready", sim.IsTrue(w.Pods[held[0]], corev1.PodReady), false)
	sim.Expect(t, "reason", w.WaitingFor(), rollout.HeldByInPlaceUpdateHook)
	return w, held[0]
}

func TestAHeldPodReturnsToServiceWhenItIsNoLongerChosen(t *testing.T) {
	for name, undo := range map[string]func(*world){
		"template reverted": func(w *world) { w.SetTemplate(sim.Template{Image: "v1"}) },
		"partition raised":  func(w *world) { w.rolling().Partition = sim.Amount("100%") },
		"OnDelete":          func(w *world) { w.set.Spec.UpdateStrategy.Type = pub.OnDelete },
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := heldForUpdate(t)
			undo(w)
			sim.Expect(t, "waves", w.Waves(), nil)
			sim.Expect(t, "available", len(w.Where(w.Available)), 3)
		})
	}
}

func TestAHookThatIsMetEarlyStillEndsTheDrain(t *testing.T) {
	w, held := heldForUpdate(t)
	w.rolling().Partition = sim.Amount("2")
	w.AnswerHook(held)
	sim.Expect(t, "released", w.Act(), "UpdateInPlace v2 x1")
	w.Change(held, func(pod *corev1.Pod) { pod.Labels[sim.HookLabel] = "on" })
	w.Waves()
	sim.Expect(t, "available", len(w.Where(w.Available)), 3)
}

func TestAnUpdatedPodIsHeldAgainForANewerRevision(t *testing.T) {
	w, held := heldForUpdate(t)
	w.AnswerHook(held)
	w.Waves()
	sim.Expect(t, "updated", w.InState(pub.StateUpdated), []string{held})
	sim.Expect(t, "reason", w.WaitingFor(), rollout.AwaitingHookAfterUpdate)
	w.SetTemplate(sim.Template{Image: "v3"})
	w.Waves()
	sim.Expect(t, "held again", w.InState(pub.StatePreparingUpdate), []string{held})
	sim.Expect(t, "label", w.Pods[held].Labels[sim.HookLabel], "on")
}

func TestOtherHooksCauseNoStopInUpdated(t *testing.T) {
	w := settled(t, 1, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	w.set.Spec.Lifecycle = &pub.Lifecycle{PreDelete: hook(false)}
	var states []string
	w.OnWrite = func(before, after *corev1.Pod) {
		if state := after.Labels[pub.LifecycleStateLabel]; state != before.Labels[pub.LifecycleStateLabel] {
			states = append(states, state)
		}
	}
	w.SetTemplate(sim.Template{Image: "v2"})
	w.Waves()
	sim.Expect(t, "states", states, []string{"Updating", "Normal"})
}

func TestAPodHeldForDeletionIsRevivedUnlessDrained(t *testing.T) {
	for drains, want := range map[bool]int{false: 0, true: 1} {
		w := settled(t, 3, strategy{})
		w.set.Spec.Lifecycle = &pub.Lifecycle{PreDelete: hook(drains)}
		*w.set.Spec.Replicas = 2
		w.Waves()
		sim.Expect(t, "reason", w.WaitingFor(), rollout.HeldByPreDeleteHook)
		*w.set.Spec.Replicas = 3
		w.Waves()
		sim.Expect(t, "still held", len(w.InState(pub.StatePreparingDelete)), want)
		sim.Expect(t, "pods", len(w.Pods), 3)
	}
}

func TestExcludePreparingDeleteReplacesAHeldPodAtOnce(t *testing.T) {
	for name, exclude := range map[string]func(*world){
		"field": func(w *world) { w.set.Spec.ScaleStrategy.ExcludePreparingDelete = true },
		"label": func(w *world) { w.set.Labels = map[string]string{pub.ExcludePreparingDeleteLabel: "true"} },
		"flag":  func(w *world) { w.options.ExcludePreparingDelete = true },
	} {
		w := settled(t, 2, strategy{})
		w.set.Spec.Lifecycle = &pub.Lifecycle{PreDelete: hook(false)}
		w.Mark(w.Names()[0])
		sim.Expect(t, "by default", w.Waves(), []string{"EditPod v1 x1"})
		exclude(w)
		sim.Expect(t, name, w.Waves(), []string{"CreatePod v1 x1"})
	}
}

func TestARollbackWithdrawsTheRolloutsOwnMark(t *testing.T) {
	w := settled(t, 2, strategy{})
	w.set.Spec.Lifecycle = &pub.Lifecycle{PreDelete: hook(false)}
	before := w.Names()
	w.SetTemplate(sim.Template{Image: "v2"})
	w.Waves()
	held := w.InState(pub.StatePreparingDelete)
	sim.Expect(t, "mark", w.Pods[held[0]].Labels[pub.SpecifiedDeleteLabel], "true")
	w.SetTemplate(sim.Template{Image: "v1"})
	w.Waves()
	sim.Expect(t, "available", w.Where(w.Available), before)
}
