// Package podedit describes changes to a running pod as plain functions, and
// turns them into patches that name only what changed. Fields that Refit does
// not know therefore survive every write.
package podedit

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Edit changes a copy of a pod, and becomes one write. It may change labels,
// annotations and finalizers together with one of: conditions; images and the
// removal of owners; or, alone, containers' resources.
type Edit func(pod *corev1.Pod, now time.Time)

// The subresources that a Patch may have to go to.
const (
	Status = "status"
	Resize = "resize"
)

// Patch applies only to the pod as it was seen.
type Patch struct {
	Type        types.PatchType
	Subresource string
	Body        []byte
}

type patchBody struct {
	Metadata metadataPatch `json:"metadata"`
	Spec     struct {
		Containers []containerPatch `json:"containers"`
	} `json:"spec,omitzero"`
	Status struct {
		Conditions []conditionPatch `json:"conditions"`
	} `json:"status,omitzero"`
}

type metadataPatch struct {
	ResourceVersion   string             `json:"resourceVersion"`
	Labels            map[string]*string `json:"labels,omitempty"`
	Annotations       map[string]*string `json:"annotations,omitempty"`
	Finalizers        []string           `json:"finalizers,omitempty"`
	RemovedFinalizers []string           `json:"$deleteFromPrimitiveList/finalizers,omitempty"`
	RemovedOwners     []removedOwner     `json:"ownerReferences,omitempty"`
}

type removedOwner struct {
	Directive string    `json:"$patch"`
	UID       types.UID `json:"uid"`
}

type containerPatch struct {
	Name      string                       `json:"name"`
	Image     string                       `json:"image,omitempty"`
	Resources *corev1.ResourceRequirements `json:"resources,omitempty"`
}

// conditionPatch writes an empty reason or message as null, which removes it.
type conditionPatch struct {
	Type               corev1.PodConditionType `json:"type"`
	Status             corev1.ConditionStatus  `json:"status"`
	LastTransitionTime metav1.Time             `json:"lastTransitionTime"`
	Reason             *string                 `json:"reason"`
	Message            *string                 `json:"message"`
}

// Patch runs the edit on a copy of the pod, for this very version of it. It
// returns nil if nothing changed.
func (edit Edit) Patch(pod *corev1.Pod, now time.Time) (*Patch, error) {
	after := pod.DeepCopy()
	edit(after, now)
	return diff(pod, after)
}

func diff(pod, after *corev1.Pod) (*Patch, error) {
	patch := Patch{Type: types.StrategicMergePatchType}
	body := patchBody{Metadata: diffMetadata(&pod.ObjectMeta, &after.ObjectMeta)}
	for i, container := range after.Spec.Containers {
		change := containerPatch{Name: container.Name}
		if container.Image != pod.Spec.Containers[i].Image {
			change.Image = container.Image
		}
		if !equality.Semantic.DeepEqual(container.Resources, pod.Spec.Containers[i].Resources) {
			change.Resources = &corev1.ResourceRequirements{Limits: container.Resources.Limits, Requests: container.Resources.Requests}
			patch.Subresource = Resize
		}
		if change.Image != "" || change.Resources != nil {
			body.Spec.Containers = append(body.Spec.Containers, change)
		}
	}
	for _, c := range after.Status.Conditions {
		if !slices.Contains(pod.Status.Conditions, c) {
			body.Status.Conditions = append(body.Status.Conditions,
				conditionPatch{c.Type, c.Status, c.LastTransitionTime, orNull(c.Reason), orNull(c.Message)})
			patch.Subresource = Status
		}
	}
	if body.Metadata.empty() && body.Spec.Containers == nil && body.Status.Conditions == nil {
		return nil, nil
	}
	var err error
	patch.Body, err = json.Marshal(body)
	return &patch, err
}

func diffMetadata(before, after *metav1.ObjectMeta) metadataPatch {
	patch := metadataPatch{
		ResourceVersion:   before.ResourceVersion,
		Labels:            DiffKeys(before.Labels, after.Labels),
		Annotations:       DiffKeys(before.Annotations, after.Annotations),
		Finalizers:        Without(after.Finalizers, before.Finalizers),
		RemovedFinalizers: Without(before.Finalizers, after.Finalizers),
	}
	for _, owner := range before.OwnerReferences {
		if !slices.ContainsFunc(after.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == owner.UID }) {
			patch.RemovedOwners = append(patch.RemovedOwners, removedOwner{"delete", owner.UID})
		}
	}
	return patch
}

func (m metadataPatch) empty() bool {
	return len(m.Labels)+len(m.Annotations)+len(m.Finalizers)+len(m.RemovedFinalizers)+len(m.RemovedOwners) == 0
}

// DiffKeys gives the new value of each key that differs, nil for a removed one.
func DiffKeys(before, after map[string]string) map[string]*string {
	diff := map[string]*string{}
	for key := range before {
		if _, kept := after[key]; !kept {
			diff[key] = nil
		}
	}
	for key, value := range after {
		if old, had := before[key]; !had || old != value {
			diff[key] = &value
		}
	}
	return diff
}

// Without lists the items that are not among the excluded.
func Without(items, excluded []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(excluded, item) })
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
