package kube

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
)

const (
	eventBacklog, eventsRemembered = 256, 128
	eventsPerSecond, eventBurst    = 5, 50
)

// Events writes core/v1 events in the background. It stands in for client-go's
// recorder, whose imports alone would cost the agent much of its memory.
type Events struct {
	resource *Resource[*corev1.Event]
	node     string
	logger   logr.Logger
	backlog  chan happening
}

type happening struct {
	about                            corev1.ObjectReference
	component, kind, reason, message string
}

// series is the stored event that counts a happening's repeats.
type series struct {
	name  string
	count int32
}

// NewEvents writes nothing until Run.
func NewEvents(api *API, node string, logger logr.Logger) (*Events, error) {
	resource, err := NewResource(api, corev1.SchemeGroupVersion.WithResource("events"), &corev1.Event{}, &corev1.EventList{})
	return &Events{resource, node, logger, make(chan happening, eventBacklog)}, err
}

// Recorder emits one component's events. It never blocks; kind is Normal or Warning.
type Recorder func(about corev1.ObjectReference, kind, reason, message string)

// For returns the recorder whose events have this source.component.
func (e *Events) For(component string) Recorder {
	return func(about corev1.ObjectReference, kind, reason, message string) {
		about.ResourceVersion = ""
		select {
		case e.backlog <- happening{about, component, kind, reason, message}:
		default:
			e.logger.Info("Dropping an event: too many are waiting", "reason", reason, "object", about.Name)
		}
	}
}

// PodReference points at a pod, or at one of its containers if a name is given.
func PodReference(pod metav1.Object, container string) corev1.ObjectReference {
	reference := corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.GetNamespace(), Name: pod.GetName(), UID: pod.GetUID()}
	if container != "" {
		reference.FieldPath = "spec.containers{" + container + "}"
	}
	return reference
}

// Run writes until the context ends. An event that cannot be written is logged and lost.
func (e *Events) Run(ctx context.Context) {
	recent, pace := lru.New(eventsRemembered), rate.NewLimiter(eventsPerSecond, eventBurst)
	for pace.Wait(ctx) == nil {
		select {
		case <-ctx.Done():
		case h := <-e.backlog:
			remembered, _ := recent.Get(h)
			earlier, _ := remembered.(series)
			if written, err := e.write(ctx, h, earlier); err == nil {
				recent.Add(h, written)
			} else if ctx.Err() == nil {
				e.logger.Error(err, "Cannot write an event", "reason", h.reason, "object", h.about.Name)
			}
		}
	}
}

func (e *Events) write(ctx context.Context, h happening, earlier series) (series, error) {
	namespace, now := cmp.Or(h.about.Namespace, metav1.NamespaceDefault), metav1.Now()
	if earlier.count > 0 {
		patch := fmt.Appendf(nil, `{"count":%d,"lastTimestamp":%q}`, earlier.count+1, now.UTC().Format(time.RFC3339))
		if _, err := e.resource.Patch(ctx, namespace, earlier.name, types.MergePatchType, patch); !apierrors.IsNotFound(err) {
			return series{earlier.name, earlier.count + 1}, err
		}
	}
	// A name has 253 characters at most, and the suffix takes 17.
	prefix := strings.TrimRight(h.about.Name[:min(len(h.about.Name), 236)], ".-")
	event, err := e.resource.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("%s.%x", prefix, now.UnixNano())},
		InvolvedObject: h.about,
		Type:           h.kind, Reason: h.reason, Message: strings.ToValidUTF8(h.message, "?"),
		Source:              corev1.EventSource{Component: h.component, Host: e.node},
		ReportingController: h.component, ReportingInstance: e.node,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	return series{event.Name, 1}, err
}
