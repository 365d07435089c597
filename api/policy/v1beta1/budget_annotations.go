package v1beta1

import (
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations of budgets: the v1alpha1 forms of two fields.
const (
	OperationsAnnotation    = "kruise.io/pub-protect-operations"
	TotalReplicasAnnotation = "pub.kruise.io/protect-total-replicas"
)

// Annotations and labels of pods.
const (
	// LinkAnnotation names the budget that guards the pod.
	LinkAnnotation = "pub.kruise.io/related-pub"
	// OlderLinkAnnotation is written with LinkAnnotation, and read in its absence.
	OlderLinkAnnotation = "kruise.io/related-pub"
	// NoProtectAnnotation set to true lifts the guard.
	NoProtectAnnotation = "pub.kruise.io/no-protect"
	// UnavailableLabelPrefix begins the key of a label that makes a pod count as down.
	UnavailableLabelPrefix = "unavailable-pod.kruise.io/"
)

// ParseOperations reads OperationsAnnotation. It returns nil and false if it names an unknown one.
func ParseOperations(text string) ([]Operation, bool) {
	var operations []Operation
	for item := range strings.SplitSeq(text, ",") {
		switch operation := Operation(strings.TrimSpace(item)); operation {
		case "":
		case Delete, Update, Evict, Resize:
			operations = append(operations, operation)
		default:
			return nil, false
		}
	}
	return operations, true
}

// Operations gives the field, or else what the annotation says.
func (b *PodUnavailableBudget) Operations() []Operation {
	if len(b.Spec.ProtectOperations) > 0 {
		return b.Spec.ProtectOperations
	}
	operations, _ := ParseOperations(b.Annotations[OperationsAnnotation])
	return operations
}

// FixedTotal gives the field, or else what the annotation says, or nil.
func (b *PodUnavailableBudget) FixedTotal() *int32 {
	if b.Spec.ProtectTotalReplicas != nil {
		return b.Spec.ProtectTotalReplicas
	}
	if total, err := strconv.ParseInt(b.Annotations[TotalReplicasAnnotation], 10, 32); err == nil && total > 0 {
		return new(int32(total))
	}
	return nil
}

// AnnotateOperations makes the annotation say what the field does. It keeps a
// spelling that already does, which would otherwise show as drift.
func (b *PodUnavailableBudget) AnnotateOperations() {
	var names []string
	for _, operation := range b.Spec.ProtectOperations {
		names = append(names, string(operation))
	}
	if said, _ := ParseOperations(b.Annotations[OperationsAnnotation]); len(names) == 0 {
		delete(b.Annotations, OperationsAnnotation)
	} else if !slices.Equal(said, b.Spec.ProtectOperations) {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, OperationsAnnotation, strings.Join(names, ","))
	}
}

// AnnotateTotal is AnnotateOperations for the total.
func (b *PodUnavailableBudget) AnnotateTotal() {
	total := b.Spec.ProtectTotalReplicas
	if said, err := strconv.ParseInt(b.Annotations[TotalReplicasAnnotation], 10, 32); total == nil {
		delete(b.Annotations, TotalReplicasAnnotation)
	} else if err != nil || said != int64(*total) {
		metav1.SetMetaDataAnnotation(&b.ObjectMeta, TotalReplicasAnnotation, strconv.Itoa(int(*total)))
	}
}
