package rollouttest

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podedit"
)

// Kubelet moves a pod one step on, and reports whether it had one to make.
func (w *World) Kubelet(name string) bool {
	pod := w.Pods[name].DeepCopy()
	image, started := pod.Spec.Containers[0].Image, len(pod.Status.ContainerStatuses) > 0
	switch {
	case pod.DeletionTimestamp != nil:
		w.store(pod, watchEvent{deleted: true})
	case pod.Status.Phase == corev1.PodFailed:
		return false
	case pod.Spec.NodeName == "":
		w.Change(name, func(pod *corev1.Pod) { pod.Spec.NodeName = "node" })
	case !started || pod.Status.ContainerStatuses[0].Image != image:
		w.Change(name, func(pod *corev1.Pod) {
			pod.Status.Phase = corev1.PodRunning
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
				Name: "app", Image: image, ImageID: "id-" + image, ContainerID: "container-" + strconv.Itoa(w.version),
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
			}}
			w.SetReady(pod, false)
		})
	case w.shouldBeReady(pod) != IsTrue(pod, corev1.PodReady):
		w.Change(name, func(pod *corev1.Pod) { w.SetReady(pod, w.shouldBeReady(pod)) })
	default:
		return false
	}
	return true
}

func (w *World) shouldBeReady(pod *corev1.Pod) bool {
	return pod.Spec.Containers[0].Image != w.BrokenImage && pod.Annotations["sick"] == "" &&
		IsTrue(pod, pub.InPlaceUpdateReady) && IsTrue(pod, pub.KruisePodReady)
}

// SetReady sets the Ready condition as of now.
func (w *World) SetReady(pod *corev1.Pod, ready bool) {
	status := map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[ready]
	pod.Status.Conditions = append(slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady }),
		corev1.PodCondition{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(w.Now)})
}

// IsTrue reads a condition.
func IsTrue(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return podedit.Condition(pod, kind).Status == corev1.ConditionTrue
}

// Active is false for no pod, a terminating one and a failed one.
func Active(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed
}

// Available is worked out here anew, so that it does not share the planner's mistakes.
func (w *World) Available(pod *corev1.Pod) bool {
	return serving(pod) && w.Now.Sub(podedit.Condition(pod, corev1.PodReady).LastTransitionTime.Time) >= w.kind.MinReady()
}

func serving(pod *corev1.Pod) bool {
	return Active(pod) && IsTrue(pod, corev1.PodReady) && IsTrue(pod, pub.InPlaceUpdateReady) &&
		slices.Contains([]string{"", "Normal"}, pod.Labels[pub.LifecycleStateLabel])
}

// AnswerHook plays the controller behind HookLabel for one pod.
func (w *World) AnswerHook(name string) {
	pod := w.Pods[name]
	state := pub.LifecycleState(pod.Labels[pub.LifecycleStateLabel])
	release := state == pub.StatePreparingDelete || state == pub.StatePreparingUpdate
	if _, present := pod.Labels[HookLabel]; present != release || state == pub.StateUpdating {
		return
	}
	w.Change(name, func(pod *corev1.Pod) {
		if pod.Labels[HookLabel] = "on"; release {
			delete(pod.Labels, HookLabel)
		}
	})
}
