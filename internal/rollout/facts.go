package rollout

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/revision"
)

// Facts is what follows from one version of a pod alone, so it is worked out
// once for that version. A plan reads little else of a pod that it leaves alone:
// thousands of whole pods do not fit the processor's caches.
type Facts struct {
	Gist
	Pod        *corev1.Pod
	Name, Node string
	// NodeKey is Node in a form that is looked up without reading the pod.
	NodeKey unique.Handle[string]
	Phase   corev1.PodPhase
	// Deselected says that the workload's selector does not match the pod.
	Deselected bool
	Update     inplace.Progress
	// Fault is set if the pod holds something unreadable.
	Fault error

	// readySince is zero unless the Ready condition is True.
	readySince time.Time
	created    time.Time
	restarts   int32
	// progress ranks the pod from unscheduled to running.
	progress int8
	// gated says that the pod has the gate InPlaceUpdateReady.
	gated bool
	// gatesOwed says that a gate waits for Refit alone.
	gatesOwed bool
	// unborn says that no gate has had a status yet.
	unborn         bool
	heldForUpdate  bool
	obstacle       Reason
	obstacleDetail string
}

// Gist is the facts that a plan reads of each pod again and again. Slots hold a copy, and lie side by side in memory.
type Gist struct {
	// Hash is that of the pod's revision.
	Hash  string
	State pub.LifecycleState
	// Active pods are neither terminating nor finished.
	Active, Terminating bool
	// HasHashLabel and HasNameLabel say that pod-template-hash, or a StatefulSet's pod-name label, needs no repair.
	HasHashLabel, HasNameLabel bool
	// Ready means running, Ready, and not withdrawn for an in-place update.
	Ready bool
	// InGrace says that an update in place waits out its grace period.
	InGrace bool

	serving, tidy, deletionRequested bool
}

// Observe works out a pod's facts.
func Observe(pod *corev1.Pod) *Facts {
	f := &Facts{
		Pod: pod, Name: strings.Clone(pod.Name), Node: pod.Spec.NodeName, NodeKey: unique.Make(pod.Spec.NodeName), created: pod.CreationTimestamp.Time, progress: progressOf(pod),
		Phase:  shared(pod.Status.Phase),
		Update: inplace.Observe(pod),
		Gist: Gist{
			Hash:   shared(revision.HashOf(pod.Labels[appsv1.ControllerRevisionHashLabelKey])),
			State:  shared(pub.LifecycleState(pod.Labels[pub.LifecycleStateLabel])),
			Active: is.Active(pod),
		},
	}
	f.Terminating, f.HasNameLabel = pod.DeletionTimestamp != nil, pod.Labels[appsv1.StatefulSetPodNameLabel] == pod.Name
	_, f.HasHashLabel = pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	_, f.deletionRequested = pod.Labels[pub.SpecifiedDeleteLabel]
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
	f.gated = podedit.HasGate(pod, pub.InPlaceUpdateReady)
	f.gatesOwed = podedit.HoldersGateOwed(pod) || f.Update.Stage == inplace.Idle && gate.Status != corev1.ConditionTrue && f.gated
	f.unborn = f.gatesOwed && gate.Status == "" && podedit.Condition(pod, pub.KruisePodReady).Status == ""
	holders, err := podedit.Holders(pod)
	if err != nil {
		err = fmt.Errorf("the message of condition %s is unreadable", pub.KruisePodReady)
	}
	f.heldForUpdate = slices.Contains(holders, updateHolder)
	f.Fault = errors.Join(f.Update.Fault, inplace.ReportFault(pod), err)
	f.InGrace, f.serving = f.Update.Stage == inplace.InGrace, f.Ready && f.State == pub.StateNormal && f.Update.Stage == inplace.Idle
	f.tidy = !f.gatesOwed && !f.Update.Untidy && !f.heldForUpdate
	if !f.Ready {
		f.obstacle, f.obstacleDetail = obstacleOf(pod)
	}
	return f
}

// ObserveMember is Observe for a pod that a workload with that selector controls.
func ObserveMember(pod *corev1.Pod, selector labels.Selector) *Facts {
	f := Observe(pod)
	f.Deselected = !selector.Matches(labels.Set(pod.Labels))
	return f
}

// shared gives one copy of a word that most pods have in common.
func shared[Word ~string](word Word) Word { return unique.Make(word).Value() }

func progressOf(pod *corev1.Pod) int8 {
	phases := []corev1.PodPhase{corev1.PodPending, corev1.PodUnknown, corev1.PodRunning}
	rank := max(slices.Index(phases, pod.Status.Phase), 0)
	if pod.Spec.NodeName != "" {
		rank += len(phases)
	}
	return int8(rank)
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

// Obstacle says why a pod that is not ready will not soon be. It is empty if nothing is known.
func (f *Facts) Obstacle() (Reason, string) { return f.obstacle, f.obstacleDetail }

// Serving is available but for minReadySeconds.
func (g *Gist) Serving() bool { return g.serving }

// Matters reports whether a change to a pod can bear on a plan. It rules out
// only what busy clusters produce most: others' annotations and status details
// on a pod that serves before and after.
func Matters(before, after *corev1.Pod) bool {
	if !maps.Equal(before.Labels, after.Labels) || !slices.Equal(before.Finalizers, after.Finalizers) ||
		!slices.Equal(before.Status.Conditions, after.Status.Conditions) || before.Status.Phase != after.Status.Phase ||
		after.DeletionTimestamp != nil || !is.Ready(after) ||
		!slices.Contains([]string{"", string(pub.StateNormal)}, after.Labels[pub.LifecycleStateLabel]) ||
		!slices.EqualFunc(before.Status.ContainerStatuses, after.Status.ContainerStatuses, func(a, b corev1.ContainerStatus) bool {
			return a.ContainerID == b.ContainerID && equality.Semantic.DeepEqual(a.Resources, b.Resources)
		}) {
		return true
	}
	return slices.ContainsFunc([]string{
		pub.InPlaceStateAnnotation, pub.InPlaceGraceAnnotation, pub.ReplacedContainersAnnotation, pub.RuntimeContainersAnnotation,
	}, func(key string) bool { return before.Annotations[key] != after.Annotations[key] })
}
