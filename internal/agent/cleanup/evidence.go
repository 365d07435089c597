package cleanup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/image/safety"
	"refit.dev/refit/internal/is"
)

var errNoSandboxImage = errors.New("the runtime names no sandbox image and pins none, so any image might be it")

// evidence reads from one runtime what holds its images.
type evidence struct {
	runtime *cri.Runtime
	// configured is the sandbox image in the runtime's settings, if it tells.
	configured string
	pinned     map[string]bool
	// sandboxes has the image of each sandbox, which never changes.
	sandboxes map[string]string
}

// images lists the node's images, and notes which of them the runtime needs for itself.
func (e *evidence) images(ctx context.Context) ([]v1alpha1.LocalImage, error) {
	state, err := e.runtime.Containers.Status(ctx, &runtimeapi.StatusRequest{Verbose: true})
	if err != nil {
		return nil, fmt.Errorf("reading the runtime's settings: %w", err)
	}
	var settings struct{ SandboxImage string }
	_ = json.Unmarshal([]byte(state.Info["config"]), &settings) // CRI promises no format; guard notices if nothing tells
	listed, err := e.runtime.Images.ListImages(ctx, &runtimeapi.ListImagesRequest{})
	if err != nil {
		return nil, fmt.Errorf("listing images: %w", err)
	}
	e.configured, e.pinned = settings.SandboxImage, map[string]bool{}
	var images []v1alpha1.LocalImage
	seen := map[string]bool{}
	for _, image := range listed.Images {
		if local := e.note(image); !seen[local.ID] {
			images, seen[local.ID] = append(images, local), true
		}
	}
	return images, nil
}

// image reads one image anew. It returns nil for one that is gone.
func (e *evidence) image(ctx context.Context, id string) (*v1alpha1.LocalImage, error) {
	answer, err := e.runtime.Images.ImageStatus(ctx, &runtimeapi.ImageStatusRequest{Image: &runtimeapi.ImageSpec{Image: id}})
	if err != nil {
		return nil, fmt.Errorf("reading image %s: %w", id, err)
	}
	if answer.Image == nil {
		return nil, nil
	}
	return new(e.note(answer.Image)), nil
}

func (e *evidence) note(image *runtimeapi.Image) v1alpha1.LocalImage {
	if image.Pinned {
		e.pinned[image.Id] = true
	}
	return v1alpha1.LocalImage{
		ID: image.Id, SizeBytes: int64(image.Size),
		Names: slices.Sorted(slices.Values(image.RepoTags)), Digests: slices.Sorted(slices.Values(image.RepoDigests)),
	}
}

// guard reads containers and sandboxes anew. Call images first.
func (e *evidence) guard(ctx context.Context, pods []*corev1.Pod) (*safety.Guard, error) {
	guard := &safety.Guard{AnyRegistry: e.runtime.Name == "cri-o"}
	if err := e.readSandboxes(ctx); err != nil {
		return nil, err
	}
	known := e.configured != "" || len(e.pinned) > 0
	guard.Hold(e.configured, v1alpha1.KeptSandbox, "")
	for _, image := range e.sandboxes {
		guard.Hold(image, v1alpha1.KeptSandbox, "")
		known = known || image != ""
	}
	if !known {
		return nil, errNoSandboxImage
	}
	for id := range e.pinned {
		guard.Hold(id, v1alpha1.KeptPinned, "")
	}
	listed, err := e.runtime.Containers.ListContainers(ctx, &runtimeapi.ListContainersRequest{})
	if err != nil {
		return nil, fmt.Errorf("listing containers: %w", err)
	}
	for _, c := range listed.Containers {
		holder := "container " + c.Id
		if pod := c.Labels[cri.PodNameLabel]; pod != "" {
			holder = "pod " + c.Labels[cri.PodNamespaceLabel] + "/" + pod
		}
		// Runtimes differ in which of these is an ID, a tag or a digest.
		for _, reference := range []string{c.GetImage().GetImage(), c.ImageRef, c.ImageId} {
			guard.Hold(reference, v1alpha1.KeptInUse, holder)
		}
	}
	for _, pod := range pods {
		if !is.Ended(pod) {
			for _, image := range safety.ImagesOf(&pod.Spec) {
				guard.Hold(image, v1alpha1.KeptForPod, "pod "+pod.Namespace+"/"+pod.Name)
			}
		}
	}
	return guard, nil
}

func (e *evidence) readSandboxes(ctx context.Context) error {
	listed, err := e.runtime.Containers.ListPodSandbox(ctx, &runtimeapi.ListPodSandboxRequest{})
	if err != nil {
		return fmt.Errorf("listing sandboxes: %w", err)
	}
	images := make(map[string]string, len(listed.Items))
	for _, sandbox := range listed.Items {
		image, read := e.sandboxes[sandbox.Id]
		if !read {
			answer, err := e.runtime.Containers.PodSandboxStatus(ctx, &runtimeapi.PodSandboxStatusRequest{PodSandboxId: sandbox.Id, Verbose: true})
			if err != nil && status.Code(err) != codes.NotFound {
				return fmt.Errorf("reading sandbox %s: %w", sandbox.Id, err)
			}
			var info struct{ Image string }
			_ = json.Unmarshal([]byte(answer.GetInfo()["info"]), &info) // as with the settings
			image = info.Image
		}
		images[sandbox.Id] = image
	}
	e.sandboxes = images
	return nil
}
