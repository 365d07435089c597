package rollout

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/revision"
)

// Facts is what follows from one version of a pod alone, so it is worked out
// once for that version.
type Facts struct {
	Pod *corev1.Pod
	// Hash is that of the pod's revision.
	Hash  string
	State pub.LifecycleState
	// Active pods are neither terminating nor finished.
	Active bool
	// Ready means running, Ready, and not withdrawn for an in-place update.
	Ready  bool
	Update inplace.Progress
	// Fault is set if the pod holds something unreadable.
	Fault error

	// readySince is zero unless the Ready condition is True.
	readySince time.Time
	restarts   int32
	// gatesOwed says that a gate waits for Refit alone.
	gatesOwed      bool
	heldForUpdate  bool
	obstacle       Reason
	obstacleDetail string
}

// Observe works out a pod's facts.
func Observe(pod *corev1.Pod) *Facts {
	f := &Facts{
		Pod:    pod,
		Hash:   revision.HashOf(pod.Labels[appsv1.ControllerRevisionHashLabelKey]),
		State:  pub.LifecycleState(pod.Labels[pub.LifecycleStateLabel]),
		Active: pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed,
		Update: inplace.Observe(pod),
	}
	if f.State == "" {
		f.State = pub.StateNormal
	}
	ready, gate := podedit.Condition(pod, corev1.PodReady), podedit.Condition(pod, pub.InPlaceUpdateReady)
	if ready.Status == corev1.ConditionTrue {
		if f.readySince = ready.LastTransitionTime.Time; f.readySince.IsZero() {
			f.readySince = pod.CreationTimestamp.Add(time.Nanosecond)
		}
		f.Ready = pod.Status.Phase == corev1.PodRunning && (gate.Status == "" || gate.Status == corev1.ConditionTrue)
	}
	for i := range pod.Status.ContainerStatuses {
		f.restarts = max(f.restarts, pod.Status.ContainerStatuses[i].RestartCount)
	}
	f.gatesOwed = podedit.HoldersGateOwed(pod) ||
		f.Update.Stage == inplace.Idle && gate.Status != corev1.ConditionTrue && podedit.HasGate(pod, pub.InPlaceUpdateReady)
	holders, err := podedit.Holders(pod)
	if err != nil {
		err = fmt.Errorf("the message of condition %s is unreadable", pub.KruisePodReady)
	}
	f.heldForUpdate = slices.Contains(holders, updateHolder)
	f.Fault = errors.Join(f.Update.Fault, inplace.ReportFault(pod), err)
	if !f.Ready {
		f.obstacle, f.obstacleDetail = obstacleOf(pod)
	}
	return f
}

// obstacleOf finds why a pod that is not ready will not soon be.
func obstacleOf(pod *corev1.Pod) (Reason, string) {
	if scheduled := podedit.Condition(pod, corev1.PodScheduled); pod.Spec.NodeName == "" && scheduled.Status == corev1.ConditionFalse {
		return Unschedulable, scheduled.Message
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		// The kubelet's message is left out: it may quote a command line or env.
		if waiting := status.State.Waiting; waiting != nil && waiting.Reason != "" &&
			waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing" {
			return ContainerFailing, status.Name + ": " + waiting.Reason
		}
	}
	return "", ""
}

// Slot is one place in a workload (an instance ID, an ordinal or a node) and
// the active pod that fills it, judged at one moment.
type Slot struct {
	*Facts
	ID string
	// Marked says that the pod's deletion has been asked for.
	Marked    bool
	Available bool
	// availableAt is when minReadySeconds are over.
	availableAt time.Time
}

// NewSlot judges an active pod.
func NewSlot(id string, facts *Facts, minReady time.Duration, now time.Time) Slot {
	slot := Slot{Facts: facts, ID: id}
	_, slot.Marked = facts.Pod.Labels[pub.SpecifiedDeleteLabel]
	if facts.Serving() {
		slot.availableAt = facts.readySince.Add(minReady)
		// Without minReadySeconds a node's clock that runs ahead must not matter.
		slot.Available = minReady <= 0 || !now.Before(slot.availableAt)
	}
	return slot
}

// Serving is available but for minReadySeconds.
func (f *Facts) Serving() bool {
	return f.Ready && f.State == pub.StateNormal && f.Update.Stage == inplace.Idle
}

// Wait is a step that leaves the pod alone, and says why.
func (s *Slot) Wait(reason Reason, detail string) Step { return s.step(Wait, reason, detail) }

// Edit is a step that writes to the pod.
func (s *Slot) Edit(reason Reason, edits ...podedit.Edit) Step {
	step := s.step(EditPod, reason, "")
	step.Edits = edits
	return step
}

func (s *Slot) step(action Action, reason Reason, detail string) Step {
	return Step{Action: action, Reason: reason, Detail: detail, ID: s.ID, Pod: s.Pod}
}

// Matters reports whether a change to a pod can bear on a plan. It rules out
// only what busy clusters produce most: others' annotations and status details
// on a pod that serves before and after.
func Matters(before, after *corev1.Pod) bool {
	if !maps.Equal(before.Labels, after.Labels) || !slices.Equal(before.Finalizers, after.Finalizers) ||
		!slices.Equal(before.Status.Conditions, after.Status.Conditions) || before.Status.Phase != after.Status.Phase ||
		after.DeletionTimestamp != nil || podedit.Condition(after, corev1.PodReady).Status != corev1.ConditionTrue ||
		pub.LifecycleState(after.Labels[pub.LifecycleStateLabel]) != pub.StateNormal {
		return true
	}
	return slices.ContainsFunc([]string{
		pub.InPlaceStateAnnotation, pub.InPlaceGraceAnnotation, pub.ReplacedContainersAnnotation, pub.RuntimeContainersAnnotation,
	}, func(key string) bool { return before.Annotations[key] != after.Annotations[key] })
}
