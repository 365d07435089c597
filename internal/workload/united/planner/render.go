package planner

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podtemplate"
)

// Render returns a new workload for a subset, without replicas, partition and owner.
func (t *Template) Render(set *v1beta1.UnitedDeployment, subset pub.UnitedSubset, revision string) (*unstructured.Unstructured, error) {
	selector := set.Spec.Selector.DeepCopy()
	if selector == nil {
		selector = &metav1.LabelSelector{}
	}
	selector.MatchLabels = labels.Merge(selector.MatchLabels, labels.Set{pub.UnitedSubsetLabel: subset.Name})
	spec := runtime.DeepCopyJSON(t.Spec)
	var err error
	if spec["selector"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(selector); err != nil {
		return nil, err
	}
	if spec["template"], err = t.PodFor(subset, revision); err != nil {
		return nil, err
	}
	patch, err := patchText(subset)
	if err != nil {
		return nil, err
	}

	workload := &unstructured.Unstructured{Object: tree{"spec": spec}}
	workload.SetGroupVersionKind(t.Kind.GroupVersionKind)
	workload.SetNamespace(set.Namespace)
	workload.SetGenerateName(set.Name + "-" + subset.Name + "-")
	if len(apivalidation.NameIsDNSSubdomain(workload.GetGenerateName(), true)) > 0 {
		workload.SetGenerateName(set.Name + "-")
	}
	workload.SetLabels(labels.Merge(labels.Merge(t.Metadata.Labels, selector.MatchLabels), labels.Set{pub.UnitedRevisionLabel: revision}))
	workload.SetAnnotations(labels.Merge(t.Metadata.Annotations, labels.Set{pub.UnitedPatchAnnotation: patch}))
	return workload, nil
}

// PodFor returns a subset's pod template. Its steps and their order are frozen:
// any other result would roll the pods of every subset at its next rewrite.
func (t *Template) PodFor(subset pub.UnitedSubset, revision string) (podtemplate.Tree, error) {
	pod := t.Pod.Document().Tree()
	maps.Copy(section(pod, "metadata", "labels"), tree{pub.UnitedSubsetLabel: subset.Name, pub.UnitedRevisionLabel: revision})
	placement, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&subset)
	if err != nil {
		return nil, err
	}
	if expressions := valueAt(placement, "nodeSelectorTerm", "matchExpressions"); expressions != nil {
		required := section(pod, "spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
		terms, _ := required["nodeSelectorTerms"].([]any)
		if len(terms) == 0 {
			terms = []any{tree{}}
			required["nodeSelectorTerms"] = terms
		}
		for _, term := range terms {
			if term, ok := term.(tree); ok {
				appendAll(term, "matchExpressions", expressions)
			}
		}
	}
	if tolerations := placement["tolerations"]; tolerations != nil {
		appendAll(section(pod, "spec"), "tolerations", tolerations)
	}
	if subset.Patch == nil {
		return pod, nil
	}
	var patch tree
	if kjson.UnmarshalCaseSensitivePreserveInts(subset.Patch.Raw, &patch) != nil {
		return nil, fmt.Errorf("the patch of subset %s must be an object with metadata or spec", subset.Name)
	}
	if pod, err = merge(pod, patch); err != nil {
		// The library's message quotes parts of the template, and env values may be secrets.
		return nil, fmt.Errorf("the patch of subset %s is no strategic merge patch of a pod template; "+
			"check its shape, and give each list item its key, such as a container's name", subset.Name)
	}
	return pod, nil
}

func merge(pod, patch tree) (merged tree, err error) {
	// The library panics on a merge key that is a list or a map.
	defer func() {
		if recover() != nil {
			err = errors.New("a list has a malformed item")
		}
	}()
	return strategicpatch.StrategicMergeMapPatch(pod, patch, corev1.PodTemplateSpec{})
}

func appendAll(object tree, key string, list any) {
	have, _ := object[key].([]any)
	more, _ := runtime.DeepCopyJSONValue(list).([]any)
	object[key] = append(have, more...)
}

func patchText(subset pub.UnitedSubset) (string, error) {
	if subset.Patch == nil {
		return "", nil
	}
	text, err := json.Marshal(subset.Patch)
	return string(text), err
}
