package podedit

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/api/apps/pub"
)

// FollowUp is Patch for a write that comes right after closing a gate. The
// kubelet answers that with a status of its own, so a patch tied to the pod's
// version would often conflict. This one is tied to all that an edit reads
// instead: metadata, images, running containers and the gate.
func (edit Edit) FollowUp(pod *corev1.Pod, now time.Time) (*Patch, error) {
	after := pod.DeepCopy()
	edit(after, now)
	if patch, err := diff(pod, after); err != nil || patch == nil || patch.Subresource != "" || len(after.OwnerReferences) != len(pod.OwnerReferences) {
		return patch, err
	}
	// A test for null passes where the field is absent.
	operations := []jsonpatch.Operation{
		jsonpatch.NewOperation("test", "/metadata/uid", pod.UID),
		jsonpatch.NewOperation("test", "/metadata/labels", pod.Labels),
		jsonpatch.NewOperation("test", "/metadata/annotations", pod.Annotations),
		jsonpatch.NewOperation("test", "/metadata/finalizers", pod.Finalizers),
		jsonpatch.NewOperation("add", "/metadata/labels", after.Labels),
		jsonpatch.NewOperation("add", "/metadata/annotations", after.Annotations),
		jsonpatch.NewOperation("add", "/metadata/finalizers", after.Finalizers),
	}
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == pub.InPlaceUpdateReady }); i >= 0 {
		path := fmt.Sprintf("/status/conditions/%d/", i)
		operations = append(operations, jsonpatch.NewOperation("test", path+"type", pub.InPlaceUpdateReady), jsonpatch.NewOperation("test", path+"status", pod.Status.Conditions[i].Status))
	}
	for i, status := range pod.Status.ContainerStatuses {
		if status.ContainerID != "" {
			operations = append(operations, jsonpatch.NewOperation("test", fmt.Sprintf("/status/containerStatuses/%d/containerID", i), status.ContainerID))
		}
	}
	for i, container := range pod.Spec.Containers {
		if path, image := fmt.Sprintf("/spec/containers/%d/image", i), after.Spec.Containers[i].Image; image != container.Image {
			operations = append(operations, jsonpatch.NewOperation("test", path, container.Image), jsonpatch.NewOperation("replace", path, image))
		}
	}
	body, err := json.Marshal(operations)
	return &Patch{Type: types.JSONPatchType, Body: body}, err
}

// Explain turns the server's answer to a failed test, a bare 422, into the
// conflict that it is.
func (p *Patch) Explain(pod *corev1.Pod, err error) error {
	if p.Type == types.JSONPatchType && apierrors.IsInvalid(err) && strings.HasPrefix(err.Error(), "the server rejected our request") {
		return apierrors.NewConflict(corev1.Resource("pods"), pod.Name, errors.New("the pod has changed"))
	}
	return err
}
