package podedit

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
)

// Holder is one party that keeps a pod's KruisePodReady gate closed.
type Holder struct {
	UserAgent string `json:"userAgent"`
	Key       string `json:"key"`
}

// Holders reads the list in the KruisePodReady condition's message.
func Holders(pod *corev1.Pod) ([]Holder, error) {
	message := Condition(pod, pub.KruisePodReady).Message
	if message == "" || message == "[]" {
		return nil, nil
	}
	var holders []Holder
	if err := json.Unmarshal([]byte(message), &holders); err != nil {
		return nil, err
	}
	return holders, nil
}

// Hold adds a holder. An unreadable list is replaced, since it names nobody.
func Hold(pod *corev1.Pod, holder Holder, now time.Time) {
	if holders, _ := Holders(pod); !slices.Contains(holders, holder) {
		setHolders(pod, append(holders, holder), now)
	}
}

// Release removes a holder, and opens the gate if it was the last.
func Release(pod *corev1.Pod, holder Holder, now time.Time) {
	if holders, _ := Holders(pod); slices.Contains(holders, holder) {
		setHolders(pod, slices.DeleteFunc(holders, func(h Holder) bool { return h == holder }), now)
	}
}

// HoldersGateOwed reports whether the KruisePodReady condition has yet to be
// given a status, or FirstGates has opened it over a holder.
func HoldersGateOwed(pod *corev1.Pod) bool {
	holders, _ := Holders(pod)
	status := Condition(pod, pub.KruisePodReady).Status
	return HasGate(pod, pub.KruisePodReady) && (status == "" || status == corev1.ConditionTrue && len(holders) > 0)
}

// SettleHoldersGate gives KruisePodReady its first status, which follows from
// its holders: one may have come before anyone set the condition.
func SettleHoldersGate(pod *corev1.Pod, now time.Time) {
	if !HoldersGateOwed(pod) {
		return
	}
	if holders, _ := Holders(pod); len(holders) > 0 {
		setHolders(pod, holders, now)
	} else {
		OpenGate(pod, pub.KruisePodReady, "", now)
	}
}

func setHolders(pod *corev1.Pod, holders []Holder, now time.Time) {
	if len(holders) == 0 {
		OpenGate(pod, pub.KruisePodReady, "[]", now)
		return
	}
	slices.SortFunc(holders, func(a, b Holder) int {
		return cmp.Or(cmp.Compare(a.UserAgent, b.UserAgent), cmp.Compare(a.Key, b.Key))
	})
	message, _ := json.Marshal(slices.Compact(holders)) // strings always encode
	CloseGate(pod, pub.KruisePodReady, "", string(message), now)
}
