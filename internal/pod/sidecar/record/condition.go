package record

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UpgradableCondition says, by set, whether the pod can take its changes in place.
const UpgradableCondition corev1.PodConditionType = "SidecarSetUpgradable"

func conditionIndex(pod *corev1.Pod) int {
	return slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == UpgradableCondition })
}

// Upgradable reads the condition's verdicts. An unreadable message holds none.
func Upgradable(pod *corev1.Pod) map[string]bool {
	i := conditionIndex(pod)
	if i < 0 {
		return map[string]bool{}
	}
	verdicts, _ := decode[bool](pod.Status.Conditions[i].Message)
	return verdicts
}

// SetUpgradable writes the condition from all its verdicts.
func SetUpgradable(pod *corev1.Pod, verdicts map[string]bool, now time.Time) {
	want := corev1.PodCondition{
		Type: UpgradableCondition, Status: corev1.ConditionTrue, Reason: "AllSidecarsetUpgradable",
		Message: encode(verdicts), LastTransitionTime: metav1.NewTime(now),
	}
	if slices.Contains(slices.Collect(maps.Values(verdicts)), false) {
		want.Status, want.Reason = corev1.ConditionFalse, "UpdateImmutableField"
	}
	i := conditionIndex(pod)
	if i < 0 {
		pod.Status.Conditions = append(pod.Status.Conditions, want)
		return
	}
	if have := pod.Status.Conditions[i]; have.Status == want.Status {
		want.LastTransitionTime = have.LastTransitionTime
	}
	pod.Status.Conditions[i] = want
}
