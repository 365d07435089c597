// Package record reads and writes what SidecarSets keep on a pod. Whoever can
// edit the pod can put anything there, so every reader takes any text.
package record

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
)

// Annotations of injected pods.
const (
	// InjectedAnnotation lists the names of the sets.
	InjectedAnnotation = "kruise.io/sidecarset-injected-list"
	// HashAnnotation and HashWithoutImageAnnotation hold an Entry for each.
	HashAnnotation             = pub.SidecarSetHashAnnotation
	HashWithoutImageAnnotation = pub.SidecarSetHashWithoutImageAnnotation
	// UpdateAnnotation holds the image IDs from before each set's updates.
	UpdateAnnotation = "kruise.io/sidecarset-inplace-update-state"
	// ReplacedAnnotation holds the IDs of the containers that updates replaced.
	ReplacedAnnotation = "refit.dev/replaced-sidecars"
	// WorkingAnnotation names the working slot of each hot-upgrade container.
	WorkingAnnotation = "kruise.io/sidecarset-working-hotupgrade-container"
	// VersionPrefix and a slot's name hold its version; AltVersionPrefix that of the other slot.
	VersionPrefix    = "version.sidecarset.kruise.io/"
	AltVersionPrefix = "versionalt.sidecarset.kruise.io/"
)

// Injected lists the sets that were injected into the pod, sorted.
func Injected(pod *corev1.Pod) []string {
	names := strings.FieldsFunc(pod.Annotations[InjectedAnnotation], func(r rune) bool { return r == ',' || r == ' ' })
	slices.Sort(names)
	return slices.Compact(names)
}

// AddInjected adds a set to that list.
func AddInjected(pod *corev1.Pod, set string) {
	names := append(Injected(pod), set)
	slices.Sort(names)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, InjectedAnnotation, strings.Join(slices.Compact(names), ","))
}

// Entry says which version of one set a pod has.
type Entry struct {
	UpdateTimestamp metav1.Time `json:"updateTimestamp"`
	Hash            string      `json:"hash"`
	SetName         string      `json:"sidecarSetName"`
	Sidecars        []string    `json:"sidecarList"`
	Revision        string      `json:"controllerRevision,omitempty"`
}

// Entries reads HashAnnotation or HashWithoutImageAnnotation, by set. The old
// form, with a bare hash for each set, is read too.
func Entries(pod *corev1.Pod, annotation string) (map[string]Entry, error) {
	entries, ok := decode[Entry](pod.Annotations[annotation])
	if ok {
		return entries, nil
	}
	hashes, ok := decode[string](pod.Annotations[annotation])
	if !ok {
		return entries, fmt.Errorf("annotation %s is unreadable; remove it", annotation)
	}
	for set, hash := range hashes {
		entries[set] = Entry{Hash: hash, SetName: set}
	}
	return entries, nil
}

// SetEntries writes the entries of some sets and keeps the others'.
func SetEntries(pod *corev1.Pod, annotation string, written ...Entry) error {
	entries, err := Entries(pod, annotation)
	if err != nil {
		return err
	}
	for _, entry := range written {
		entries[entry.SetName] = entry
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, annotation, encode(entries))
	return nil
}

// Slots names the two containers that stand for a hot-upgrade container.
func Slots(container string) (first, second string) { return container + "-1", container + "-2" }

// Working finds the working and the idle slot of a hot-upgrade container.
func Working(pod *corev1.Pod, container string) (working, idle string, found bool) {
	all, _ := decode[string](pod.Annotations[WorkingAnnotation])
	switch first, second := Slots(container); all[container] {
	case first:
		return first, second, true
	case second:
		return second, first, true
	}
	return "", "", false
}

// SetWorking makes a slot the working one.
func SetWorking(pod *corev1.Pod, container, slot string) {
	all, _ := decode[string](pod.Annotations[WorkingAnnotation])
	all[container] = slot
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, WorkingAnnotation, encode(all))
}

// SetVersion gives a slot its version, and shows that to the other slot.
func SetVersion(pod *corev1.Pod, slot, other, version string) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, VersionPrefix+slot, version)
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, AltVersionPrefix+other, version)
}

// decode gives a map that can be written to, and an empty one for unreadable text.
func decode[V any](text string) (map[string]V, bool) {
	if text == "" {
		return map[string]V{}, true
	}
	var values map[string]V
	if err := json.Unmarshal([]byte(text), &values); err != nil || values == nil {
		return map[string]V{}, err == nil
	}
	return values, true
}

func encode[V any](values map[string]V) string {
	text, _ := json.Marshal(values) // This package's types always encode.
	return string(text)
}
