package demo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/cli/manifest"
	"refit.dev/refit/internal/podtemplate"
)

const (
	maxPods  = 1000
	minNodes = 3
	maxNodes = 20
)

// Script is what a demo will apply and roll, checked as far as it can be
// without a cluster.
type Script struct {
	// supporting is everything but the CloneSets.
	supporting     []manifest.Object
	releases       []release
	storageClasses sets.Set[string]
	pods           int
}

// release is one CloneSet and the change to its first container.
type release struct {
	object             manifest.Object
	container          string
	oldImage, newImage string
}

func (r release) key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.object.GetNamespace(), Name: r.object.GetName()}
}

// workload is the part of a CloneSet that both versions share.
type workload struct {
	Spec struct {
		Replicas *int32                         `json:"replicas"`
		Template corev1.PodTemplateSpec         `json:"template"`
		Claims   []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
	} `json:"spec"`
}

// Prepare checks objects and picks each CloneSet's new image: image itself, or
// a made-up next one if it is empty.
func Prepare(objects []manifest.Object, image string) (*Script, error) {
	if image != "" {
		if err := checkImage(image); err != nil {
			return nil, fmt.Errorf("--image: %w", err)
		}
	}
	script := &Script{storageClasses: sets.New[string]()}
	kinds := map[string]bool{}
	var faults []error
	for _, object := range objects {
		kinds[object.GetKind()] = true
		var err error
		if object.GetKind() == "CloneSet" {
			object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
			err = script.addRelease(object, image)
		} else {
			err = script.addSupporting(object)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("%s: %s: %w", object.Source, object, err))
		}
	}
	switch {
	case len(faults) > 0:
		return nil, errors.Join(faults...)
	case len(objects) == 0:
		return nil, errors.New("the input holds no objects; the demo needs a CloneSet to roll")
	case len(script.releases) == 0:
		return nil, fmt.Errorf("the input holds no CloneSet, only %v; add one, or leave out -f to see the example", slices.Sorted(maps.Keys(kinds)))
	case script.pods > maxPods:
		return nil, fmt.Errorf("the CloneSets ask for %d pods and the demo runs at most %d; lower spec.replicas", script.pods, maxPods)
	}
	return script, nil
}

// nodes gives small sets a node for each pod, as anti-affinity and host ports need.
func (s *Script) nodes() int { return min(max(s.pods, minNodes), maxNodes) }

func (s *Script) addSupporting(object manifest.Object) error {
	s.supporting = append(s.supporting, object)
	if object.GroupVersionKind().GroupKind() != (schema.GroupKind{Kind: "PersistentVolumeClaim"}) {
		return nil
	}
	claim, err := decode[corev1.PersistentVolumeClaim](object)
	s.needStorage(claim)
	return err
}

func (s *Script) needStorage(claims ...corev1.PersistentVolumeClaim) {
	for _, claim := range claims {
		if class := ptr.Deref(claim.Spec.StorageClassName, ""); class != "" {
			s.storageClasses.Insert(class)
		}
	}
}

func (s *Script) addRelease(object manifest.Object, image string) error {
	if version := object.GroupVersionKind().GroupVersion(); version != v1alpha1.GroupVersion && version != v1beta1.GroupVersion {
		return fmt.Errorf("apiVersion is %q; use %s/v1alpha1 or %[2]s/v1beta1", object.GetAPIVersion(), pub.Group)
	}
	set, err := decode[workload](object)
	if err != nil {
		return err
	}
	containers := set.Spec.Template.Spec.Containers
	if len(containers) == 0 {
		return errors.New("spec.template.spec.containers is empty; add a container")
	}
	next := release{object: object, container: containers[0].Name, oldImage: containers[0].Image, newImage: image}
	if i := slices.IndexFunc(s.releases, func(other release) bool { return other.key() == next.key() }); i >= 0 {
		return fmt.Errorf("already defined in %s; keep one of the two", s.releases[i].object.Source)
	}
	for i, container := range containers {
		if err := checkImage(container.Image); err != nil {
			return fmt.Errorf("spec.template.spec.containers[%d].image: %w", i, err)
		}
	}
	if image == "" {
		if next.newImage, err = nextImage(next.oldImage); err != nil {
			return fmt.Errorf("cannot derive a new image from %q; give one with --image: %w", next.oldImage, err)
		}
	}
	if next.newImage == next.oldImage {
		return fmt.Errorf("it already runs %s; give another --image", image)
	}
	s.releases = append(s.releases, next)
	s.needStorage(set.Spec.Claims...)
	s.pods += max(0, int(ptr.Deref(set.Spec.Replicas, 1)))
	return nil
}

// decode names every field whose value has the wrong shape.
func decode[T workload | corev1.PersistentVolumeClaim](object manifest.Object) (T, error) {
	var decoded T
	data, err := object.MarshalJSON()
	if err != nil {
		return decoded, err
	}
	if err := json.Unmarshal(data, &decoded); err != nil {
		return decoded, podtemplate.ShapeErrors[T](data, nil, err).ToAggregate()
	}
	return decoded, nil
}
