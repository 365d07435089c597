package planner_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
)

func hook(drains bool) *pub.LifecycleHook {
	return &pub.LifecycleHook{LabelsHandler: map[string]string{hookLabel: "on"}, MarkPodNotReady: drains}
}

// heldForUpdate has one of three pods drained in PreparingUpdate.
func heldForUpdate(t *testing.T) (*world, string) {
	w := settled(t, 3, strategy{PodUpdatePolicy: pub.InPlaceIfPossible, MaxUnavailable: amount("1")})
	w.set.Spec.Lifecycle = &pub.Lifecycle{InPlaceUpdate: hook(true)}
	w.setTemplate(template{image: "v2"})
	w.waves()
	held := w.inState(pub.StatePreparingUpdate)
	expect(t, "held pods", len(held), 1)
	expect(t, "ready", isTrue(w.pods[held[0]], corev1.PodReady), false)
	expect(t, "reason", w.waitingFor(), rollout.HeldByInPlaceUpdateHook)
	return w, held[0]
}

func TestAHeldPodReturnsToServiceWhenItIsNoLongerChosen(t *testing.T) {
	for name, undo := range map[string]func(*world){
		"template reverted": func(w *world) { w.setTemplate(template{image: "v1"}) },
		"partition raised":  func(w *world) { w.rolling().Partition = amount("100%") },
		"OnDelete":          func(w *world) { w.set.Spec.UpdateStrategy.Type = pub.OnDelete },
	} {
		t.Run(name, func(t *testing.T) {
			w, _ := heldForUpdate(t)
			undo(w)
			expect(t, "waves", w.waves(), nil)
			expect(t, "available", len(w.where(w.available)), 3)
		})
	}
}

func TestAHookThatIsMetEarlyStillEndsTheDrain(t *testing.T) {
	w, held := heldForUpdate(t)
	w.rolling().Partition = amount("2")
	answerHook(w, held)
	expect(t, "released", w.act(), "UpdateInPlace v2 x1")
	w.change(held, func(pod *corev1.Pod) { pod.Labels[hookLabel] = "on" })
	w.waves()
	expect(t, "available", len(w.where(w.available)), 3)
}

func TestAnUpdatedPodIsHeldAgainForANewerRevision(t *testing.T) {
	w, held := heldForUpdate(t)
	answerHook(w, held)
	w.waves()
	expect(t, "updated", w.inState(pub.StateUpdated), []string{held})
	expect(t, "reason", w.waitingFor(), rollout.AwaitingHookAfterUpdate)
	w.setTemplate(template{image: "v3"})
	w.waves()
	expect(t, "held again", w.inState(pub.StatePreparingUpdate), []string{held})
	expect(t, "label", w.pods[held].Labels[hookLabel], "on")
}

func TestOtherHooksCauseNoStopInUpdated(t *testing.T) {
	w := settled(t, 1, strategy{PodUpdatePolicy: pub.InPlaceIfPossible})
	w.set.Spec.Lifecycle = &pub.Lifecycle{PreDelete: hook(false)}
	var states []string
	w.onWrite = func(before, after *corev1.Pod) {
		if state := after.Labels[pub.LifecycleStateLabel]; state != before.Labels[pub.LifecycleStateLabel] {
			states = append(states, state)
		}
	}
	w.setTemplate(template{image: "v2"})
	w.waves()
	expect(t, "states", states, []string{"Updating", "Normal"})
}

func TestAPodHeldForDeletionIsRevivedUnlessDrained(t *testing.T) {
	for drains, want := range map[bool]int{false: 0, true: 1} {
		w := settled(t, 3, strategy{})
		w.set.Spec.Lifecycle = &pub.Lifecycle{PreDelete: hook(drains)}
		*w.set.Spec.Replicas = 2
		w.waves()
		expect(t, "reason", w.waitingFor(), rollout.HeldByPreDeleteHook)
		*w.set.Spec.Replicas = 3
		w.waves()
		expect(t, "still held", len(w.inState(pub.StatePreparingDelete)), want)
		expect(t, "pods", len(w.pods), 3)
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
		w.mark(w.names()[0])
		expect(t, "by default", w.waves(), []string{"EditPod v1 x1"})
		exclude(w)
		expect(t, name, w.waves(), []string{"CreatePod v1 x1"})
	}
}

func TestARollbackWithdrawsTheRolloutsOwnMark(t *testing.T) {
	w := settled(t, 2, strategy{})
	w.set.Spec.Lifecycle = &pub.Lifecycle{PreDelete: hook(false)}
	before := w.names()
	w.setTemplate(template{image: "v2"})
	w.waves()
	held := w.inState(pub.StatePreparingDelete)
	expect(t, "mark", w.pods[held[0]].Labels[pub.SpecifiedDeleteLabel], "true")
	w.setTemplate(template{image: "v1"})
	w.waves()
	expect(t, "available", w.where(w.available), before)
}
