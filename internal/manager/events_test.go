package manager

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
)

func TestFloodOfOneReasonSilencesNoOther(t *testing.T) {
	correlator := record.NewEventCorrelatorWithOptions(record.CorrelatorOptions{SpamKeyFunc: spamKey})
	skipped := func(reason string) bool {
		result, err := correlator.EventCorrelate(&corev1.Event{InvolvedObject: corev1.ObjectReference{Name: "web"}, Type: corev1.EventTypeWarning, Reason: reason})
		if err != nil {
			t.Fatal(err)
		}
		return result.Skip
	}
	for range 100 {
		skipped("FailedCreate")
	}
	if !skipped("FailedCreate") || skipped("FailedUpdate") {
		t.Error("want the flood limited, and the other reason let through")
	}
}
