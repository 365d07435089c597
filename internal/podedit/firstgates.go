package podedit

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/api/apps/pub"
)

// FirstGates opens the gates of a pod that has just been created. It is tied to
// the UID alone, as the binding would cross any version. It leaves messages be:
// a holder that came first stays listed, and closes its gate in the next round.
func FirstGates(pod *corev1.Pod, now time.Time) (*Patch, error) {
	type opened struct {
		Type               corev1.PodConditionType `json:"type"`
		Status             corev1.ConditionStatus  `json:"status"`
		LastTransitionTime metav1.Time             `json:"lastTransitionTime"`
	}
	var body struct {
		Metadata Metadata `json:"metadata"`
		Status   struct {
			Conditions []opened `json:"conditions"`
		} `json:"status"`
	}
	body.Metadata.UID = pod.UID
	for _, gate := range []corev1.PodConditionType{pub.InPlaceUpdateReady, pub.KruisePodReady} {
		if HasGate(pod, gate) {
			body.Status.Conditions = append(body.Status.Conditions, opened{gate, corev1.ConditionTrue, metav1.NewTime(now)})
		}
	}
	if body.Status.Conditions == nil {
		return nil, nil
	}
	text, err := json.Marshal(body)
	return &Patch{Type: types.StrategicMergePatchType, Subresource: Status, Body: text}, err
}
