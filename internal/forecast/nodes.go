package forecast

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace/report"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/rollout"
)

// answer plays whoever a wait is for, and reports whether that changed something.
func (w *world) answer(wait *rollout.Step) bool {
	if wait.Pod == nil {
		return false
	}
	l, hooks := w.byUID[wait.Pod.UID], w.Hooks()
	var hook *pub.LifecycleHook
	switch wait.Reason {
	case rollout.HeldByPreDeleteHook:
		hook = hooks.PreDelete
	case rollout.HeldByInPlaceUpdateHook, rollout.AwaitingHookAfterUpdate:
		hook = hooks.InPlaceUpdate
	case rollout.HeldByPreNormalHook:
		hook = hooks.PreNormal
	case rollout.AwaitingScheduler, rollout.AwaitingRestart, rollout.AwaitingEnvRestart, rollout.AwaitingResize:
		l.owed, l.healthy = true, l.healthy || wait.Reason != rollout.AwaitingResize
	case rollout.PodNotReady:
		l.healthy = l.healthy || wait.Pod.Status.Phase == corev1.PodPending
		l.owed = l.owed || l.healthy
	}
	if hook == nil {
		return false
	}
	w.Hooked, l.pod = true, l.pod.DeepCopy()
	if wait.Reason == rollout.AwaitingHookAfterUpdate || wait.Reason == rollout.HeldByPreNormalHook {
		rollout.PutMarks(hook, l.pod)
		return true
	}
	for key := range hook.LabelsHandler {
		delete(l.pod.Labels, key)
	}
	l.pod.Finalizers = podedit.Without(l.pod.Finalizers, hook.FinalizersHandler)
	return true
}

// runNode plays the scheduler, the kubelet and the agent for one pod.
func (w *world) runNode(l *life) bool {
	if l.pod != nil && l.pod.DeletionTimestamp != nil {
		l.pod = nil
		return true
	}
	if l.pod == nil || !l.owed || podedit.Condition(l.pod, corev1.PodScheduled).Status == corev1.ConditionFalse {
		return false
	}
	before, pod := l.pod, l.pod.DeepCopy()
	l.owed = false
	pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, string(pod.UID))
	if l.healthy {
		pod.Status.Phase, pod.Status.ObservedGeneration = corev1.PodRunning, 0
		pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses = running(pod, pod.Spec.InitContainers), running(pod, pod.Spec.Containers)
		reportContainers(pod)
	}
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		if j := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == status.Name }); j >= 0 {
			status.Resources = &pod.Spec.Containers[j].Resources
		}
	}
	if ready := podedit.Condition(pod, corev1.PodReady); l.healthy && gatesOpen(pod) && ready.Status != corev1.ConditionTrue {
		pod.Status.Conditions = append(slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady }),
			corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.now)})
	}
	if equality.Semantic.DeepEqual(before, pod) {
		return false
	}
	l.pod = pod
	return true
}

// running gives statuses whose IDs follow from what the containers were started with.
func running(pod *corev1.Pod, containers []corev1.Container) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for i := range containers {
		c := &containers[i]
		statuses = append(statuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, ImageID: c.Image, ContainerID: c.Image + strconv.FormatUint(report.ExpectedEnv(pod, c), 10),
			Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		})
	}
	return statuses
}

// reportContainers renews the agent's report, where there is an agent.
func reportContainers(pod *corev1.Pod) {
	if _, reported := pod.Annotations[pub.RuntimeContainersAnnotation]; !reported {
		return
	}
	var found report.Report
	for i, status := range pod.Status.ContainerStatuses {
		hashes := report.Hashes{Env: report.ExpectedEnv(pod, &pod.Spec.Containers[i])}
		found.Containers = append(found.Containers, report.Container{Name: status.Name, ContainerID: status.ContainerID, Hashes: hashes})
	}
	text, _ := json.Marshal(found) // it holds only strings and numbers
	pod.Annotations[pub.RuntimeContainersAnnotation] = string(text)
}

func isRefits(gate corev1.PodReadinessGate) bool {
	return gate.ConditionType == pub.InPlaceUpdateReady || gate.ConditionType == pub.KruisePodReady
}

// gatesOpen takes others' gates for open.
func gatesOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return isRefits(gate) && podedit.Condition(pod, gate.ConditionType).Status != corev1.ConditionTrue
	})
}

// isHealthy reports whether only Refit's gates could keep the pod from being ready.
func isHealthy(pod *corev1.Pod) bool {
	return podedit.Condition(pod, corev1.ContainersReady).Status == corev1.ConditionTrue &&
		!slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
			return !isRefits(gate) && podedit.Condition(pod, gate.ConditionType).Status != corev1.ConditionTrue
		})
}
