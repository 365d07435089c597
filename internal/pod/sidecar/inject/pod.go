package inject

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/spec"
)

// Choice is the version of one set that a pod is to get.
type Choice struct {
	Set string
	*spec.Version
}

// sidecar is a container as it goes into the pod.
type sidecar struct {
	corev1.Container
	after bool
	set   string
	path  *field.Path
}

type injection struct {
	pod *corev1.Pod
	// declared holds the names that the sets use, with the set of each.
	declared         map[string]string
	containers, init []sidecar
}

// Into gives a pod the chosen versions, in their order. An error leaves the pod half changed.
func Into(pod *corev1.Pod, chosen []Choice, sortContainers bool, now time.Time) (warnings []string, err error) {
	in := injection{pod: pod, declared: map[string]string{}}
	var due []Choice
	for _, choice := range chosen {
		if name, holder := in.declare(choice); holder != "" {
			warnings = append(warnings, fmt.Sprintf("SidecarSet %s is not injected: SidecarSet %s also has a container %s", choice.Set, holder, name))
		} else if !carries(pod, choice) {
			due = append(due, choice)
		}
	}
	// Patches go first, since transferEnv may read what they write.
	for _, choice := range due {
		if err := choice.Patch(&pod.ObjectMeta); err != nil {
			return warnings, fmt.Errorf("SidecarSet %s: spec.patchPodMetadata: %w", choice.Set, err)
		}
	}
	for _, choice := range due {
		if err := in.prepare(choice); err != nil {
			return warnings, fmt.Errorf("SidecarSet %s: %w", choice.Set, err)
		}
	}
	if err := stamp(pod, due, now); err != nil {
		return warnings, fmt.Errorf("SidecarSet %s: %w", due[0].Set, err)
	}
	byName := func(a, b sidecar) int { return cmp.Compare(a.Name, b.Name) }
	if slices.SortStableFunc(in.init, byName); sortContainers {
		slices.SortStableFunc(in.containers, byName)
	}
	pod.Spec.InitContainers, pod.Spec.Containers = merge(pod.Spec.InitContainers, in.init), merge(pod.Spec.Containers, in.containers)
	for _, added := range slices.Concat(in.init, in.containers) {
		if fault := unfit(pod, &added); fault != nil {
			return warnings, fmt.Errorf("SidecarSet %s: %w", added.set, fault)
		}
	}
	return warnings, nil
}

// declare claims a set's container names, unless an earlier set holds one. Two
// sets that were written at the same moment can have passed each other's check.
func (in *injection) declare(choice Choice) (name, holder string) {
	var names []string
	for _, container := range slices.Concat(choice.InitContainers, choice.Containers) {
		names = append(append(names, container.Name), container.NamesInPod()...)
	}
	for _, name := range names {
		if holder := in.declared[name]; holder != "" {
			return name, holder
		}
	}
	for _, name := range names {
		in.declared[name] = choice.Set
	}
	return "", ""
}

// carries recognizes an earlier pass through admission. To inject again would
// undo what other webhooks have done to the sidecars since.
func carries(pod *corev1.Pod, choice Choice) bool {
	entries, _ := record.Entries(pod, record.HashAnnotation)
	holds := func(list []corev1.Container, wanted []spec.Container) bool {
		return !slices.ContainsFunc(wanted, func(w spec.Container) bool {
			return !slices.ContainsFunc(list, func(c corev1.Container) bool {
				return c.Name == w.NamesInPod()[0] && c.Image == w.Image && isInjected(&c)
			})
		})
	}
	entry := entries[choice.Set]
	return entry.Hash == choice.Hash && entry.Revision == choice.Revision && slices.Contains(record.Injected(pod), choice.Set) &&
		holds(pod.Spec.Containers, choice.Containers) && holds(pod.Spec.InitContainers, choice.InitContainers)
}

// prepare renders a set's containers, and gives the pod their volumes and pull secrets.
func (in *injection) prepare(choice Choice) error {
	pod, mounted := in.pod, sets.New[string]()
	for _, list := range []struct {
		name     string
		declared []spec.Container
		rendered *[]sidecar
	}{{"initContainers", choice.InitContainers, &in.init}, {"containers", choice.Containers, &in.containers}} {
		for i := range list.declared {
			declared, path := &list.declared[i], spec.Path(list.name).Index(i)
			rendered, err := in.render(declared, path)
			if err != nil {
				return err
			}
			for _, container := range rendered {
				*list.rendered = append(*list.rendered, sidecar{container, declared.PodInjectPolicy != pub.BeforeAppContainer, choice.Set, path})
			}
			for _, mount := range declared.VolumeMounts {
				mounted.Insert(mount.Name)
			}
			for _, device := range declared.VolumeDevices {
				mounted.Insert(device.Name)
			}
		}
	}
	for _, volume := range choice.Volumes {
		if mounted.Has(volume.Name) && !slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }) {
			pod.Spec.Volumes = append(pod.Spec.Volumes, *volume.DeepCopy())
		}
	}
	seen := sets.New[string]()
	pod.Spec.ImagePullSecrets = slices.DeleteFunc(append(pod.Spec.ImagePullSecrets, choice.ImagePullSecrets...), func(secret corev1.LocalObjectReference) bool {
		repeated := seen.Has(secret.Name)
		seen.Insert(secret.Name)
		return repeated
	})
	return nil
}

// stamp records on the pod what it got.
func stamp(pod *corev1.Pod, due []Choice, now time.Time) error {
	if len(due) == 0 {
		return nil
	}
	var whole, withoutImage []record.Entry
	for _, choice := range due {
		record.AddInjected(pod, choice.Set)
		entry := record.Entry{UpdateTimestamp: metav1.NewTime(now), Hash: choice.HashWithoutImage, SetName: choice.Set, Sidecars: choice.Tracked()}
		withoutImage = append(withoutImage, entry)
		entry.Hash, entry.Revision = choice.Hash, choice.Revision
		whole = append(whole, entry)
	}
	return errors.Join(record.SetEntries(pod, record.HashAnnotation, whole...), record.SetEntries(pod, record.HashWithoutImageAnnotation, withoutImage...))
}

func merge(own []corev1.Container, added []sidecar) []corev1.Container {
	var before, after []corev1.Container
	for _, s := range added {
		switch i := slices.IndexFunc(own, func(c corev1.Container) bool { return c.Name == s.Name }); {
		case i >= 0:
			own[i] = s.Container
		case s.after:
			after = append(after, s.Container)
		default:
			before = append(before, s.Container)
		}
	}
	return slices.Concat(before, own, after)
}
