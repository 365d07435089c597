package rollout

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podedit"
)

var (
	deleteHolder = podedit.Holder{UserAgent: "Lifecycle", Key: "preDeleteHook"}
	updateHolder = podedit.Holder{UserAgent: "Lifecycle", Key: "preUpdateHook"}
)

// HoldsForUpdate tells the holder of a pod that is drained for an update, and meant to serve again.
func HoldsForUpdate(holder podedit.Holder) bool { return holder == updateHolder }

// hookMarks names the hook's labels and finalizers that the pod has, and those
// it lacks. A hook holds a pod that has any, and is met by one that lacks none.
func hookMarks(hook *pub.LifecycleHook, pod *corev1.Pod) (present, missing string) {
	if hook == nil {
		return "", ""
	}
	marks := map[bool][]string{}
	for _, key := range slices.Sorted(maps.Keys(hook.LabelsHandler)) {
		value, ok := pod.Labels[key]
		has := ok && value == hook.LabelsHandler[key]
		marks[has] = append(marks[has], "label "+key+"="+hook.LabelsHandler[key])
	}
	for _, finalizer := range hook.FinalizersHandler {
		has := slices.Contains(pod.Finalizers, finalizer)
		marks[has] = append(marks[has], "finalizer "+finalizer)
	}
	return strings.Join(marks[true], ", "), strings.Join(marks[false], ", ")
}

func met(hook *pub.LifecycleHook, pod *corev1.Pod) bool {
	_, missing := hookMarks(hook, pod)
	return missing == ""
}

func hasMarks(hook *pub.LifecycleHook) bool {
	return hook != nil && len(hook.LabelsHandler)+len(hook.FinalizersHandler) > 0
}

func marksNotReady(hook *pub.LifecycleHook) bool { return hook != nil && hook.MarkPodNotReady }

// PutMarks gives a pod the labels and finalizers of a hook.
func PutMarks(hook *pub.LifecycleHook, pod *corev1.Pod) {
	pod.Labels = labels.Merge(pod.Labels, hook.LabelsHandler)
	pod.Finalizers = append(pod.Finalizers, podedit.Without(hook.FinalizersHandler, pod.Finalizers)...)
}

// SetState moves a pod to a lifecycle state.
func SetState(pod *corev1.Pod, state pub.LifecycleState, now time.Time) {
	if pod.Labels[pub.LifecycleStateLabel] != string(state) {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, pub.LifecycleStateLabel, string(state))
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pub.LifecycleTimestampAnnotation, now.UTC().Format(time.RFC3339))
	}
}

// enterHook drains the pod, if the hook asks for that, in the same write that
// tells the hook's controller to begin.
func enterHook(pod *corev1.Pod, state pub.LifecycleState, hook *pub.LifecycleHook, holder podedit.Holder, now time.Time) {
	if marksNotReady(hook) {
		podedit.Hold(pod, holder, now)
	}
	SetState(pod, state, now)
}
