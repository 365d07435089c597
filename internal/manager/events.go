package manager

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
)

// newBroadcaster writes core/v1 events, whose source.component scripts select on.
func newBroadcaster(sink record.EventSink) record.EventBroadcaster {
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{SpamKeyFunc: spamKey}))
	broadcaster.StartRecordingToSink(sink)
	return broadcaster
}

// spamKey gives each reason its own allowance, so that an event for each of a
// thousand pods cannot silence the one that says why a rollout is stuck.
func spamKey(event *corev1.Event) string {
	object := event.InvolvedObject
	return strings.Join([]string{event.Source.Component, object.Kind, object.Namespace, object.Name, string(object.UID), event.Type, event.Reason}, "/")
}
