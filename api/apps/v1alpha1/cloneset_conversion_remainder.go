package v1alpha1

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// remainderAnnotation holds a remainder. It is never stored, and an object
// that was only ever written through v1alpha1 does not show it.
const remainderAnnotation = pub.BetaFieldsAnnotation

// remainder is what the v1alpha1 form of a set cannot express. Each part
// records what was shown in its place, and lapses when a client edits that.
type remainder struct {
	Exclude     *shown[bool]               `json:"excludePreparingDelete,omitempty"`
	Manner      *shown[manner]             `json:"updateStrategy,omitempty"`
	Parallelism *shown[dual[intOrPercent]] `json:"imagePreDownloadParallelism,omitempty"`
	Timeout     *shown[dual[int32]]        `json:"imagePreDownloadTimeoutSeconds,omitempty"`
	MinReady    *shown[dual[int32]]        `json:"imagePreDownloadMinUpdatedReadyPods,omitempty"`
}

type intOrPercent = intstr.IntOrString

// shown is a v1beta1 value and the text that stands for it in v1alpha1.
type shown[T any] struct {
	As    string `json:"shownAs"`
	Value T      `json:"value"`
}

// manner is all that v1alpha1's updateStrategy.type stands for.
type manner struct {
	Type               pub.UpdateStrategyType `json:"type,omitempty"`
	Policy             pub.PodUpdatePolicy    `json:"podUpdatePolicy,omitempty"`
	EmptyRollingUpdate bool                   `json:"emptyRollingUpdate,omitempty"`
}

// dual is a setting that v1beta1 can hold as a field, an annotation or both.
type dual[T comparable] struct {
	Field      *T      `json:"field,omitempty"`
	Annotation *string `json:"annotation,omitempty"`
}

// takeRemainder removes the annotation. One that is damaged says nothing.
func takeRemainder(meta *metav1.ObjectMeta) remainder {
	text := meta.Annotations[remainderAnnotation]
	delete(meta.Annotations, remainderAnnotation)
	var rest remainder
	if json.Unmarshal([]byte(text), &rest) != nil {
		return remainder{}
	}
	return rest
}

func (r remainder) excludePreparingDelete(labels map[string]string) bool {
	label := labels[pub.ExcludePreparingDeleteLabel]
	if r.Exclude != nil && r.Exclude.As == label {
		return r.Exclude.Value
	}
	return label == "true"
}

func (r remainder) manner(t CloneSetUpdateStrategyType) manner {
	switch {
	case r.Manner != nil && r.Manner.As == string(t):
		return r.Manner.Value
	case t == "" || t == OnDelete:
		return manner{Type: pub.UpdateStrategyType(t)}
	default:
		return manner{Type: pub.RollingUpdate, Policy: pub.PodUpdatePolicy(t)}
	}
}

// readPreDownload turns annotations into fields, and puts back the annotations
// that v1beta1 had.
func (r remainder) readPreDownload(meta *metav1.ObjectMeta) pub.InPlaceUpdateStrategy {
	return pub.InPlaceUpdateStrategy{
		ImagePreDownloadParallelism:         readDual(meta, pub.PreDownloadParallelismAnnotation, r.Parallelism, parseIntOrPercent),
		ImagePreDownloadTimeoutSeconds:      readDual(meta, pub.PreDownloadTimeoutAnnotation, r.Timeout, parseInt),
		ImagePreDownloadMinUpdatedReadyPods: readDual(meta, pub.PreDownloadMinReadyAnnotation, r.MinReady, parseInt),
	}
}

// annotateRemainder writes into s's annotations what its spec lacks of hub's.
func (s *CloneSet) annotateRemainder(hub *v1beta1.CloneSet) error {
	var rest remainder
	if exclude := hub.Spec.ScaleStrategy.ExcludePreparingDelete; exclude != rest.excludePreparingDelete(s.Labels) {
		rest.Exclude = &shown[bool]{As: s.Labels[pub.ExcludePreparingDeleteLabel], Value: exclude}
	}

	actual := manner{Type: hub.Spec.UpdateStrategy.Type}
	var inPlace pub.InPlaceUpdateStrategy
	if rolling := hub.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		actual.Policy, actual.EmptyRollingUpdate = rolling.PodUpdatePolicy, isEmpty(*rolling)
		inPlace = ptr.Deref(rolling.InPlaceUpdateStrategy, inPlace)
	}
	if t := s.Spec.UpdateStrategy.Type; actual != rest.manner(t) {
		rest.Manner = &shown[manner]{As: string(t), Value: actual}
	}

	meta := &s.ObjectMeta
	delete(meta.Annotations, remainderAnnotation)
	rest.Parallelism = writeDual(meta, pub.PreDownloadParallelismAnnotation, inPlace.ImagePreDownloadParallelism, parseIntOrPercent)
	rest.Timeout = writeDual(meta, pub.PreDownloadTimeoutAnnotation, inPlace.ImagePreDownloadTimeoutSeconds, parseInt)
	rest.MinReady = writeDual(meta, pub.PreDownloadMinReadyAnnotation, inPlace.ImagePreDownloadMinUpdatedReadyPods, parseInt)
	if rest != (remainder{}) {
		encoded, err := json.Marshal(rest)
		if err != nil {
			return fmt.Errorf("encoding annotation %s: %w", remainderAnnotation, err)
		}
		metav1.SetMetaDataAnnotation(meta, remainderAnnotation, string(encoded))
	}
	// The server would fail every list that holds an object over the limit.
	if validation.ValidateAnnotationsSize(meta.Annotations) != nil {
		meta.Annotations = maps.Clone(hub.Annotations)
	}
	return nil
}

func readDual[T comparable](meta *metav1.ObjectMeta, key string, rest *shown[dual[T]], parse func(string) *T) *T {
	text, annotated := meta.Annotations[key]
	switch {
	case !annotated:
		return nil
	case rest == nil || rest.As != text:
		return parse(text)
	case rest.Value.Annotation == nil:
		delete(meta.Annotations, key)
	default:
		meta.Annotations[key] = *rest.Value.Annotation
	}
	return rest.Value.Field
}

// writeDual shows a field as an annotation. It returns nil if the two agree already.
func writeDual[T comparable](meta *metav1.ObjectMeta, key string, field *T, parse func(string) *T) *shown[dual[T]] {
	text, annotated := meta.Annotations[key]
	if (annotated && ptr.Equal(parse(text), field)) || (!annotated && field == nil) {
		return nil
	}
	rest := &shown[dual[T]]{As: text, Value: dual[T]{Field: field}}
	if annotated {
		rest.Value.Annotation = &text
	}
	if field != nil {
		rest.As = fmt.Sprint(*field)
		if stringer, ok := any(field).(fmt.Stringer); ok {
			rest.As = stringer.String()
		}
		metav1.SetMetaDataAnnotation(meta, key, rest.As)
	}
	return rest
}

func parseIntOrPercent(text string) *intOrPercent { return new(intstr.Parse(text)) }

func parseInt(text string) *int32 {
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil
	}
	return new(int32(number))
}
