package kubelet

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
)

const runtimeScheme = "simulated://"

// registry holds every image there is. Its keys are normalized.
type registry struct {
	failing map[string]bool
	aliases map[string]string
}

// pull returns the name and ID that a runtime would report, or why the
// container has to wait.
func (r registry) pull(image string) (name, id string, waiting *corev1.ContainerStateWaiting) {
	name = normalize(image)
	if r.failing[name] {
		return "", "", &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: fmt.Sprintf("Back-off pulling image %q", image)}
	}
	name = cmp.Or(r.aliases[name], name)
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return "", "", &corev1.ContainerStateWaiting{Reason: "InvalidImageName", Message: fmt.Sprintf("Failed to apply default image tag %q: %v", image, err)}
	}
	if _, pinned := named.(reference.Digested); pinned {
		return name, name, nil
	}
	return name, named.Name() + "@sha256:" + hash(name), nil
}

// normalize spells "nginx" as "docker.io/library/nginx:latest".
func normalize(image string) string {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return image
	}
	return named.String()
}

func hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// newContainerID ends in a mark of the image as the spec spelled it, which a
// real kubelet keeps as a hash on the runtime's container.
func newContainerID(pod *corev1.Pod, spec *corev1.Container, restarts int32) string {
	return runtimeScheme + hash(string(pod.UID), spec.Name, strconv.Itoa(int(restarts)))[:48] + imageMark(spec.Image)
}

func imageMark(image string) string { return hash(image)[:16] }

// startedFrom also judges containers that a test has written into the status.
func startedFrom(status *corev1.ContainerStatus, image string) bool {
	if strings.HasPrefix(status.ContainerID, runtimeScheme) {
		return strings.HasSuffix(status.ContainerID, imageMark(image))
	}
	return normalize(status.Image) == normalize(image)
}
