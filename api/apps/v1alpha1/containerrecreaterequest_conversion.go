package v1alpha1

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// The annotations that stand for parts of a request's v1beta1 status.
const (
	// RecreateSnapshotAnnotation is status.containerStatusSnapshot, as JSON.
	RecreateSnapshotAnnotation = "crr.apps.kruise.io/sync-container-statuses"
	// RecreateDrainAnnotation is the time of condition PreRecreateGrace.
	RecreateDrainAnnotation = "crr.apps.kruise.io/unready-acquired"
)

// recreateRemainder is the value of remainderAnnotation on a request whose
// conditions say more than RecreateDrainAnnotation can.
type recreateRemainder struct {
	Conditions shown[[]metav1.Condition] `json:"conditions"`
}

// ConvertTo fills in the v1beta1 form of the request. An annotation that does
// not parse stays an annotation.
func (r *ContainerRecreateRequest) ConvertTo(hub conversion.Hub) error {
	to, ok := hub.(*v1beta1.ContainerRecreateRequest)
	if !ok {
		return fmt.Errorf("cannot convert a ContainerRecreateRequest to %T", hub)
	}
	from := r.DeepCopy()
	to.ObjectMeta, to.Spec = from.ObjectMeta, from.Spec
	to.Status = v1beta1.ContainerRecreateRequestStatus{RecreateProgress: from.Status}

	var snapshot []pub.RecreateSnapshot
	if json.Unmarshal([]byte(to.Annotations[RecreateSnapshotAnnotation]), &snapshot) == nil && len(snapshot) > 0 {
		to.Status.ContainerStatusSnapshot = snapshot
		delete(to.Annotations, RecreateSnapshotAnnotation)
	}

	var rest recreateRemainder
	if json.Unmarshal([]byte(to.Annotations[remainderAnnotation]), &rest) == nil {
		to.Status.Conditions = rest.Conditions.Value
	}
	delete(to.Annotations, remainderAnnotation)
	drained := to.Annotations[RecreateDrainAnnotation]
	implied := drainConditions(drained)
	if implied != nil {
		delete(to.Annotations, RecreateDrainAnnotation)
	} else {
		drained = ""
	}
	if drained != rest.Conditions.As {
		others := slices.DeleteFunc(to.Status.Conditions, func(c metav1.Condition) bool { return c.Type == pub.PreRecreateGrace })
		to.Status.Conditions = slices.Concat(others, implied)
	}
	return nil
}

// ConvertFrom fills in the request from its v1beta1 form.
func (r *ContainerRecreateRequest) ConvertFrom(hub conversion.Hub) error {
	original, ok := hub.(*v1beta1.ContainerRecreateRequest)
	if !ok {
		return fmt.Errorf("cannot convert %T to a ContainerRecreateRequest", hub)
	}
	from := original.DeepCopy()
	r.ObjectMeta, r.Spec, r.Status = from.ObjectMeta, from.Spec, from.Status.RecreateProgress
	if snapshot := from.Status.ContainerStatusSnapshot; len(snapshot) > 0 {
		r.annotate(RecreateSnapshotAnnotation, snapshot)
	}
	var drained string
	for _, c := range from.Status.Conditions {
		if c.Type == pub.PreRecreateGrace && c.Status == metav1.ConditionTrue {
			drained = c.LastTransitionTime.UTC().Format(time.RFC3339)
			metav1.SetMetaDataAnnotation(&r.ObjectMeta, RecreateDrainAnnotation, drained)
		}
	}
	if !slices.EqualFunc(from.Status.Conditions, drainConditions(drained), sameCondition) {
		r.annotate(remainderAnnotation, recreateRemainder{shown[[]metav1.Condition]{As: drained, Value: from.Status.Conditions}})
	}
	return nil
}

// annotate leaves out a value that would make the whole request unreadable.
func (r *ContainerRecreateRequest) annotate(key string, value any) {
	encoded, _ := json.Marshal(value) // API types always encode
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, key, string(encoded))
	if validation.ValidateAnnotationsSize(r.Annotations) != nil {
		delete(r.Annotations, key)
	}
}

func drainConditions(annotation string) []metav1.Condition {
	since, err := time.Parse(time.RFC3339, annotation)
	if err != nil || since.IsZero() {
		return nil
	}
	return []metav1.Condition{{Type: pub.PreRecreateGrace, Status: metav1.ConditionTrue, Reason: pub.PreRecreateGrace, LastTransitionTime: metav1.NewTime(since)}}
}

func sameCondition(a, b metav1.Condition) bool {
	a.LastTransitionTime.Time, b.LastTransitionTime.Time = a.LastTransitionTime.UTC(), b.LastTransitionTime.UTC()
	return a == b
}
