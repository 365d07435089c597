package inplace

import (
	"slices"
	"time"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podedit"
)

// Stage is where a pod stands in an in-place update.
type Stage int

// The stages. Those that end in Due call for a write; the others for patience.
const (
	// Idle means that no update is under way, or that it is complete.
	Idle Stage = iota
	InGrace
	ResizeDue
	AwaitingEnvRestart
	AwaitingResize
	ResizeInfeasible
	AwaitingRestart
	AwaitingBatchReady
	BatchDue
	// RestoreDue means that the record of an unfinished update is unreadable.
	RestoreDue
)

// Progress is what a pod says about its in-place update.
type Progress struct {
	Stage Stage
	// Detail is the container that is waited for, or the kubelet's objection.
	Detail    string
	GraceEnds time.Time
	// Untidy says that the record holds more than history, which Finish removes.
	Untidy bool
	// Fault is set if one of the pod's annotations is unreadable.
	Fault error
}

// Observe reads a pod's progress. It depends on nothing but the pod.
func Observe(pod *corev1.Pod) Progress {
	r, fault := readRecord(pod)
	gate := podedit.Condition(pod, pub.InPlaceUpdateReady)
	closed := gate.Status == corev1.ConditionFalse
	updating := pub.LifecycleState(pod.Labels[pub.LifecycleStateLabel]) == pub.StateUpdating

	untidy := !r.state.next().empty() || len(r.replaced) > 0

	progress := Progress{Fault: fault}
	switch {
	case r.grace != nil:
		progress.Stage = InGrace
		if r.state != nil {
			progress.GraceEnds = r.state.UpdateTimestamp.Add(time.Duration(r.grace.Seconds) * time.Second)
		}
	case fault != nil && (updating || closed):
		progress.Stage = RestoreDue
	case r.state == nil:
	// A record older than the closing of the gate is history: the pod was
	// withdrawn, and the write that should have followed never came.
	case updating, untidy, closed && !r.state.UpdateTimestamp.Before(&gate.LastTransitionTime):
		progress.Stage, progress.Detail = r.stage(pod)
		progress.Untidy = untidy && progress.Stage == Idle
	}
	return progress
}

func (r *record) stage(pod *corev1.Pod) (Stage, string) {
	owed := r.state.next().owedBy(pod)
	for _, name := range r.state.latestBatch() {
		if _, ok := owed.Resources[name]; ok {
			return ResizeDue, name
		}
	}
	if stage, detail := r.awaited(pod); stage != Idle {
		return stage, detail
	}
	if owed.empty() {
		return Idle, ""
	}
	for _, container := range pod.Spec.Containers {
		if slices.Contains(r.state.PreCheck.RequiredReady, container.Name) && !statusOf(pod, container.Name).Ready {
			return AwaitingBatchReady, container.Name
		}
	}
	return BatchDue, ""
}

// awaited finds what the node has yet to do for the batches written so far.
func (r *record) awaited(pod *corev1.Pod) (Stage, string) {
	reported := readReport(pod)
	if r.state.UpdateEnvFromMetadata {
		if name, found := reported.firstStale(pod, envAgrees); found {
			return AwaitingEnvRestart, name
		}
	}
	if r.state.UpdateResources {
		if stage, detail := awaitedResize(pod); stage != Idle {
			return stage, detail
		}
	}
	if _, found := reported.firstStale(pod, specAgrees); !found {
		return Idle, ""
	}
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		if last, written := r.state.LastContainerStatuses[container.Name]; written && !r.runsNewImage(pod, container, last) {
			return AwaitingRestart, container.Name
		}
	}
	return Idle, ""
}

func awaitedResize(pod *corev1.Pod) (Stage, string) {
	for _, container := range pod.Spec.Containers {
		var actual corev1.ResourceRequirements
		if reported := statusOf(pod, container.Name).Resources; reported != nil {
			actual = *reported
		}
		if hasResources(actual, container.Resources) {
			continue
		}
		// Kubelets before 1.33 use the status field instead of the condition.
		pending := podedit.Condition(pod, corev1.PodResizePending)
		if pending.Reason == corev1.PodReasonInfeasible || pod.Status.Resize == corev1.PodResizeStatusInfeasible {
			return ResizeInfeasible, pending.Message
		}
		return AwaitingResize, container.Name
	}
	return Idle, ""
}

func (r *record) runsNewImage(pod *corev1.Pod, container *corev1.Container, last lastStatus) bool {
	status, before := statusOf(pod, container.Name), r.replaced[container.Name]
	if RunsOvertaken(pod, container, before) {
		return false
	}
	if status.ImageID != "" && status.ImageID != last.ImageID {
		return true
	}
	if before.ContainerID != "" && status.State.Running != nil {
		if status.ContainerID == before.ContainerID {
			// The runtime may already report the new name for the old container.
			// Only an update undone before the kubelet acted needs no restart.
			return before.Image == container.Image
		}
		// A restart that the kubelet made before it saw the new spec proves nothing.
		if pod.Status.ObservedGeneration == 0 || pod.Status.ObservedGeneration >= pod.Generation {
			return true
		}
	}
	return status.Image != "" && SameImage(status.Image, container.Image)
}

// SameImage takes "nginx" and "docker.io/library/nginx:latest" for the same.
func SameImage(a, b string) bool {
	fullA, errA := reference.ParseDockerRef(a)
	fullB, errB := reference.ParseDockerRef(b)
	return a == b || errA == nil && errB == nil && fullA.String() == fullB.String()
}
