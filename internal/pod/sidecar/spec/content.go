// Package spec decodes a SidecarSet into what injection, admission and the
// planner work with.
package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/podtemplate"
)

// Container is a decoded sidecar.
type Container struct {
	corev1.Container    `json:",inline"`
	pub.SidecarSettings `json:",inline"`

	// runsOnce marks an ordinary init container.
	runsOnce bool
}

// Hot reports whether the container is injected as two slots.
func (c *Container) Hot() bool { return c.UpgradeStrategy.UpgradeType == pub.HotUpgrade && !c.runsOnce }

// Native reports whether an init container keeps running.
func Native(c *corev1.Container) bool {
	return ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// NamesInPod are those of the containers that stand for it.
func (c *Container) NamesInPod() []string {
	if c.Hot() {
		first, second := record.Slots(c.Name)
		return []string{first, second}
	}
	return []string{c.Name}
}

// Content is the lists that a revision records, with their defaults. It is
// shared: treat it as read-only.
type Content struct {
	Containers       []Container                   `json:"containers"`
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets"`
	InitContainers   []Container                   `json:"initContainers"`
	Patches          []pub.SidecarPodPatch         `json:"patchPodMetadata"`
	Volumes          []corev1.Volume               `json:"volumes"`
}

// Decode reads the content of a set's spec.
func Decode(written *pub.SidecarSetContent) (*Content, error) {
	text, err := json.Marshal(written)
	if err != nil {
		return nil, err
	}
	return decode(text)
}

// DecodeRevision reads the data of a revision.
func DecodeRevision(data []byte) (*Content, error) {
	var patch struct {
		Spec json.RawMessage `json:"spec"`
	}
	if err := json.Unmarshal(data, &patch); err != nil {
		return nil, err
	}
	return decode(patch.Spec)
}

func decode(text []byte) (*Content, error) {
	var tree podtemplate.Tree
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &tree); err != nil {
		return nil, err
	}
	DefaultContent(tree)
	for key, value := range tree {
		if list, ok := value.([]any); ok && len(list) == 0 {
			delete(tree, key)
		}
	}
	text, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	content := &Content{}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(text, content); err != nil {
		return nil, podtemplate.ShapeErrors[Content](text, Path(), err).ToAggregate()
	}
	for i := range content.InitContainers {
		content.InitContainers[i].runsOnce = !Native(&content.InitContainers[i].Container)
	}
	return content, nil
}

// Tracked names, sorted, the containers and native sidecars.
func (c *Content) Tracked() []string {
	names := []string{}
	for _, container := range append(slices.Clip(c.Containers), c.Natives()...) {
		names = append(names, container.Name)
	}
	slices.Sort(names)
	return names
}

// Natives lists the native sidecars.
func (c *Content) Natives() []Container {
	return slices.DeleteFunc(slices.Clone(c.InitContainers), func(c Container) bool { return !Native(&c.Container) })
}

// hashed is the part of the content that pods are compared by.
type hashed struct {
	Containers     []Container `json:"containers"`
	InitContainers []Container `json:"initContainers,omitempty"`
}

func (c *Content) hashed(images bool) hashed {
	h := hashed{Containers: slices.Clone(c.Containers)}
	if len(c.Natives()) > 0 {
		h.InitContainers = slices.Clone(c.InitContainers)
	}
	for _, list := range [][]Container{h.Containers, h.InitContainers} {
		for i := range list {
			if !images {
				list[i].Image = ""
			}
		}
	}
	return h
}

// Hashes gives the hash of the containers, and the same without their images.
func (c *Content) Hashes() (whole, withoutImage string) {
	hash := func(images bool) string {
		text, _ := json.Marshal(c.hashed(images)) // It was decoded from JSON.
		sum := sha256.Sum256(text)
		return rand.SafeEncodeString(hex.EncodeToString(sum[:]))
	}
	return hash(true), hash(false)
}

// Obstacles lists the fields, images aside, in which the hashed containers of two contents differ.
func Obstacles(from, to *Content) []string {
	var paths []string
	for _, difference := range podtemplate.Differences(treeOf(from.hashed(false)), treeOf(to.hashed(false))) {
		paths = append(paths, fmt.Sprint("spec.", difference.Path))
	}
	return paths
}

// RevisionData is the patch that returns a set to this content. Contents that
// mean the same give the same bytes.
func (c *Content) RevisionData() []byte {
	tree := treeOf(c)
	tree["$patch"] = "replace"
	data, _ := json.Marshal(podtemplate.Tree{"spec": tree}) // A tree always encodes.
	return data
}

func treeOf[T *Content | hashed](value T) podtemplate.Tree {
	tree := podtemplate.Tree{}
	if text, err := json.Marshal(value); err == nil {
		_ = kjson.UnmarshalCaseSensitivePreserveInts(text, &tree) // It was just encoded.
	}
	return tree
}
