package terminator

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	terminatedCondition = "SidecarTerminated"
	// endedAnnotation changes with each write of the phase. A kubelet acts on a new
	// phase only along with new metadata, and otherwise writes its own back.
	endedAnnotation = "refit.dev/job-ended"
	// kubeletsReports is how long a kubelet goes on reporting a container's exit.
	// A report on its way would undo the phase.
	kubeletsReports = 2 * time.Second
)

// kubeletsTurn says how long a phase that is due must still wait.
func (t *terminator) kubeletsTurn(pod *corev1.Pod) time.Duration {
	if decide(pod).phase == "" {
		return 0
	}
	noted, _ := t.dueSince.Get(pod.UID)
	since, known := noted.(time.Time)
	if !known {
		since = time.Now()
		t.dueSince.Set(pod.UID, since, time.Minute)
	}
	return kubeletsReports - time.Since(since)
}

func (t *terminator) setPhase(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase) error {
	before, now := pod.DeepCopy(), time.Now()
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, endedAnnotation, now.UTC().Format(time.RFC3339Nano))
	pod.Status.Phase = phase
	pod.Status.Conditions = append(slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == terminatedCondition }),
		corev1.PodCondition{Type: terminatedCondition, Status: corev1.ConditionTrue, Message: "Terminated by Sidecar Terminator", LastTransitionTime: metav1.NewTime(now)})
	return t.client.Status().Patch(ctx, pod, unchangedSince(before))
}
