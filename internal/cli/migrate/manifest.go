package migrate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/internal/podtemplate"
)

// Sets stay JSON throughout, so that fields of a newer Kubernetes are carried over or refused, but never lost.
type (
	object = unstructured.Unstructured
	tree   = podtemplate.Tree
)

// translation moves fields from one kind's spec to another's. What stays behind has no counterpart.
type translation struct {
	from, to tree
	notes    []string
}

func (t *translation) find(path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(t.from, strings.Split(path, ".")...)
	return value
}

func (t *translation) take(path string) any {
	value := t.find(path)
	unstructured.RemoveNestedField(t.from, strings.Split(path, ".")...)
	return value
}

func (t *translation) set(value any, path ...string) {
	_ = unstructured.SetNestedField(t.to, value, path...) // every step of these paths is an object
}

func (t *translation) move(from, to string) {
	if value := t.take(from); value != nil {
		t.set(value, strings.Split(to, ".")...)
	}
}

func (t *translation) keep(paths ...string) {
	for _, path := range paths {
		t.move(path, path)
	}
}

// drop removes a field if it has that value.
func (t *translation) drop(path string, value any) bool {
	return t.find(path) == value && t.take(path) != nil
}

// manifestFor gives the counterpart of a set, and what its owner should know about it.
func (r route) manifestFor(source *object) (*object, []string, error) {
	manifest := clean(source)
	t := &translation{from: specOf(manifest), to: tree{}}
	t.keep("selector", "template", "revisionHistoryLimit")
	r.translate(t)
	if fields := lacking("spec", t.from, nil); len(fields) > 0 {
		return nil, nil, fmt.Errorf("a %s has nothing like its %s; remove that or set it to its default, and try again", r.to.GroupKind(), strings.Join(fields, ", "))
	}
	manifest.SetGroupVersionKind(r.to)
	manifest.Object["spec"] = t.to
	return manifest, t.notes, nil
}

// lacking lists the paths at which want says something, and got has nothing.
func lacking(path string, want, got any) (paths []string) {
	switch want := want.(type) {
	case tree:
		got, _ := got.(tree)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			paths = append(paths, lacking(path+"."+key, want[key], got[key])...)
		}
	case []any:
		got, _ := got.([]any)
		if len(got) < len(want) {
			return []string{path}
		}
		for i := range want {
			paths = append(paths, lacking(fmt.Sprintf("%s[%d]", path, i), want[i], got[i])...)
		}
	default:
		if got == nil && !slices.Contains([]any{nil, false, "", "0%", int64(0)}, want) {
			return []string{path}
		}
	}
	return paths
}

// clean copies what belongs in Git: nothing that a server or a controller maintains.
func clean(stored *object) *object {
	manifest := &object{Object: tree{"spec": specOf(stored.DeepCopy())}}
	manifest.SetGroupVersionKind(stored.GroupVersionKind())
	manifest.SetNamespace(stored.GetNamespace())
	manifest.SetName(stored.GetName())
	manifest.SetLabels(stored.GetLabels())
	annotations := stored.GetAnnotations()
	for _, key := range []string{
		corev1.LastAppliedConfigAnnotation, "deployment.kubernetes.io/revision", appsv1.DeprecatedTemplateGeneration, planAnnotation, heldAnnotation,
	} {
		delete(annotations, key)
	}
	if len(annotations) > 0 {
		manifest.SetAnnotations(annotations)
	}
	claims, _ := specOf(manifest)["volumeClaimTemplates"].([]any)
	for _, item := range claims {
		claim, _ := item.(tree)
		delete(claim, "status")
	}
	dropNulls(manifest.Object)
	return manifest
}

func dropNulls(value any) {
	switch value := value.(type) {
	case tree:
		for key, child := range value {
			if dropNulls(child); child == nil {
				delete(value, key)
			}
		}
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}

// specOf and templateOf give parts of the set itself, not copies.
func specOf(set *object) tree {
	spec, _ := set.Object["spec"].(tree)
	return spec
}

func templateOf(set *object) tree {
	template, _ := specOf(set)["template"].(tree)
	return template
}

func number(set *object, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(set.Object, path...)
	return value
}

func text(set *object, path ...string) string {
	value, _, _ := unstructured.NestedString(set.Object, path...)
	return value
}
