// Package target serves the kinds that act on the pods of a workload which they
// name in spec.targetRef: it reads and watches that workload, and finds its pods.
package target

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/brief"
)

// The kinds that need no allow-list.
var (
	Deployment          = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	ReplicaSet          = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	StatefulSet         = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	Job                 = schema.GroupKind{Group: "batch", Kind: "Job"}
	CloneSet            = schema.GroupKind{Group: pub.Group, Kind: "CloneSet"}
	AdvancedStatefulSet = schema.GroupKind{Group: pub.Group, Kind: "StatefulSet"}
)

// versions are those in which the kinds are read, whatever a reference says.
var versions = map[schema.GroupKind]string{
	Deployment: "v1", ReplicaSet: "v1", StatefulSet: "v1", Job: "v1", CloneSet: "v1beta1", AdvancedStatefulSet: "v1beta1",
}

// Known reports whether the kind is one of those above.
func Known(kind schema.GroupKind) bool { return versions[kind] != "" }

// Ref names a workload, in any version of its kind.
type Ref struct {
	schema.GroupKind
	Name string
}

// Of drops the version.
func Of(reference pub.TargetReference) Ref {
	return Ref{reference.GroupVersionKind().GroupKind(), reference.Name}
}

// Owner is the workload that an owner reference names.
func Owner(owner *metav1.OwnerReference) Ref { return Of(Reference(owner)) }

// Reference keeps the version.
func Reference(owner *metav1.OwnerReference) pub.TargetReference {
	return pub.TargetReference{APIVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name}
}

func (r Ref) String() string { return r.GroupKind.String() + " " + r.Name }

// Obstacle is a reason to wait that no retry removes.
type Obstacle struct{ Reason, Message string }

// Reasons that both kinds give.
const (
	Missing    = "TargetMissing"
	NotAllowed = "KindNotAllowed"
	Unreadable = "TargetUnreadable"
	Conflict   = "Conflict"
)

// Obstructed makes an Obstacle.
func Obstructed(reason, format string, values ...any) *Obstacle {
	return &Obstacle{reason, fmt.Sprintf(format, values...)}
}

func (o *Obstacle) Error() string { return o.Message }

// Split tells an obstacle from an error that is worth a retry.
func Split(err error) (*Obstacle, error) {
	if obstacle, ok := errors.AsType[*Obstacle](err); ok {
		return obstacle, nil
	}
	return nil, err
}

// WithWaiting returns the conditions with the obstacle as Waiting, or without Waiting for nil.
func WithWaiting(conditions []metav1.Condition, obstacle *Obstacle, generation int64) []metav1.Condition {
	conditions = slices.Clone(conditions)
	if obstacle == nil {
		meta.RemoveStatusCondition(&conditions, string(pub.WorkloadWaiting))
		return conditions
	}
	meta.SetStatusCondition(&conditions, metav1.Condition{
		Type: string(pub.WorkloadWaiting), Status: metav1.ConditionTrue, ObservedGeneration: generation,
		Reason: obstacle.Reason, Message: fmt.Sprintf("%.2000s", obstacle.Message),
	})
	return conditions
}

// Some lists the first few names, for a message.
func Some(names []string) string {
	return brief.List(slices.Sorted(slices.Values(names)), 5)
}
