package inplace

import (
	"encoding/json"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/podtemplate"
)

// metadataChange encodes as the metadata of a strategic merge patch. A nil
// value removes its key.
type metadataChange struct {
	RemovedFinalizers []string           `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
	Annotations       map[string]*string `json:"annotations,omitempty"`
	Finalizers        []string           `json:"finalizers,omitempty"`
	Labels            map[string]*string `json:"labels,omitempty"`
}

type metadataPatch[T any] struct {
	Metadata T `json:"metadata"`
}

// A template copied from a pod may hold these, but they are the controller's.
var (
	ownLabels = []string{
		appsv1.ControllerRevisionHashLabelKey, appsv1.DefaultDeploymentUniqueLabelKey, pub.InstanceIDLabel, pub.LifecycleStateLabel,
	}
	ownAnnotations = []string{
		pub.InPlaceStateAnnotation, pub.InPlaceGraceAnnotation, pub.ReplacedContainersAnnotation, pub.RuntimeContainersAnnotation,
	}
)

func diffMetadata(from, to *metav1.ObjectMeta) metadataChange {
	change := metadataChange{
		Labels:            podedit.DiffKeys(from.Labels, to.Labels),
		Annotations:       podedit.DiffKeys(from.Annotations, to.Annotations),
		Finalizers:        podedit.Without(to.Finalizers, from.Finalizers),
		RemovedFinalizers: podedit.Without(from.Finalizers, to.Finalizers),
	}
	for _, key := range ownLabels {
		delete(change.Labels, key)
	}
	for _, key := range ownAnnotations {
		delete(change.Annotations, key)
	}
	return change
}

// decodeMetadata reads the patch of a grace annotation. OpenKruise writes null
// for a whole map or list once the template's last entry goes. That must remove
// only what came from the workload's earlier templates, not everyone's entries.
func decodeMetadata(data []byte, pod *corev1.Pod, earlier []*podtemplate.Template) (metadataChange, error) {
	if len(data) == 0 {
		return metadataChange{}, nil
	}
	var typed metadataPatch[metadataChange]
	if err := json.Unmarshal(data, &typed); err != nil {
		return metadataChange{}, err
	}
	var raw metadataPatch[map[string]json.RawMessage]
	if err := json.Unmarshal(data, &raw); err != nil {
		return metadataChange{}, err
	}
	change := typed.Metadata
	wiped := func(field string) bool { return string(raw.Metadata[field]) == "null" }
	for _, template := range earlier {
		if wiped("labels") {
			change.Labels = removeShared(change.Labels, pod.Labels, template.Labels)
		}
		if wiped("annotations") {
			change.Annotations = removeShared(change.Annotations, pod.Annotations, template.Annotations)
		}
		if wiped("finalizers") {
			change.RemovedFinalizers = append(change.RemovedFinalizers, template.Finalizers...)
		}
	}
	return change, nil
}

func removeShared(removals map[string]*string, onPod, inTemplate map[string]string) map[string]*string {
	if removals == nil {
		removals = map[string]*string{}
	}
	for key, value := range inTemplate {
		if have, ok := onPod[key]; ok && have == value {
			removals[key] = nil
		}
	}
	return removals
}

func (m metadataChange) encode() []byte {
	if m.empty() {
		return nil
	}
	return []byte(encode(metadataPatch[metadataChange]{m}))
}

func (m metadataChange) empty() bool {
	return len(m.Labels)+len(m.Annotations)+len(m.Finalizers)+len(m.RemovedFinalizers) == 0
}

// omit leaves keys to the batches of the containers that read them.
func (m metadataChange) omit(keys envKeys) {
	maps.DeleteFunc(m.Labels, func(key string, _ *string) bool { _, ok := keys.Labels[key]; return ok })
	maps.DeleteFunc(m.Annotations, func(key string, _ *string) bool { _, ok := keys.Annotations[key]; return ok })
}

func (m metadataChange) applyTo(pod *corev1.Pod) {
	for key, value := range m.Labels {
		if delete(pod.Labels, key); value != nil {
			metav1.SetMetaDataLabel(&pod.ObjectMeta, key, *value)
		}
	}
	for key, value := range m.Annotations {
		if delete(pod.Annotations, key); value != nil {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, *value)
		}
	}
	pod.Finalizers = slices.Concat(podedit.Without(pod.Finalizers, m.RemovedFinalizers), podedit.Without(m.Finalizers, pod.Finalizers))
}
