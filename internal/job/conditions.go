package job

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/brief"
)

const (
	maxNames = 3
)

// The reasons for waiting that the kinds have in common.
const (
	InvalidSpec        = "InvalidSpec"
	Paused             = "Paused"
	WriteRefused       = "WriteRefused"
	ParallelismReached = "ParallelismReached"
)

// Note is a reason and its message. The zero value says nothing.
type Note struct{ Reason, Message string }

// Notef formats a note.
func Notef(reason, format string, args ...any) Note {
	return Note{reason, fmt.Sprintf(format, args...)}
}

// Stamp is a time as it will be stored.
func Stamp(now time.Time) *metav1.Time { return new(metav1.NewTime(now.Truncate(time.Second))) }

// Find returns the condition of that type if it is true, and else nil.
func Find(conditions []pub.JobCondition, kind pub.JobConditionType) *pub.JobCondition {
	for i := range conditions {
		if conditions[i].Type == kind && conditions[i].Status == corev1.ConditionTrue {
			return &conditions[i]
		}
	}
	return nil
}

// Set makes a condition true, or removes it for the zero note. Its times move
// only with its reason, so that an idle job's status rests.
func Set(conditions *[]pub.JobCondition, kind pub.JobConditionType, note Note, now time.Time) {
	if known := Find(*conditions, kind); known != nil && note.Reason != "" {
		if known.Reason != note.Reason {
			known.LastProbeTime = *Stamp(now)
		}
		known.Reason, known.Message = note.Reason, note.Message
		return
	}
	*conditions = slices.DeleteFunc(*conditions, func(c pub.JobCondition) bool { return c.Type == kind })
	if note.Reason != "" {
		*conditions = append(*conditions, pub.JobCondition{
			Type: kind, Status: corev1.ConditionTrue, LastProbeTime: *Stamp(now), LastTransitionTime: *Stamp(now), Reason: note.Reason, Message: note.Message,
		})
	}
}

// Waiting is what the conditions say that the job waits for.
func Waiting(conditions []pub.JobCondition) Note {
	if waiting := Find(conditions, pub.JobWaiting); waiting != nil {
		return Note{waiting.Reason, waiting.Message}
	}
	return Note{}
}

// Names lists the first few in order, and counts the rest.
func Names(names []string) string {
	return brief.List(slices.Sorted(slices.Values(names)), maxNames)
}

// Standing holds the reasons of the warnings that are still true.
type Standing []string

// Announce records the warnings whose reason the last call lacked.
func (s *Standing) Announce(recorder record.EventRecorder, object runtime.Object, warnings []Note) {
	var reasons []string
	for _, warning := range warnings {
		if reasons = append(reasons, warning.Reason); !slices.Contains(*s, warning.Reason) {
			recorder.Event(object, corev1.EventTypeWarning, warning.Reason, warning.Message)
		}
	}
	*s = reasons
}
