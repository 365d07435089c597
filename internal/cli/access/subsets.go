package access

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/workload/united/planner"
)

// SubsetWorkloads lists those of a namespace that bear a subset's name, whoever controls them.
func (c *Cluster) SubsetWorkloads(ctx context.Context, namespace string) ([]*unstructured.Unstructured, error) {
	var all []*unstructured.Unstructured
	for _, kind := range planner.Kinds() {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind.GroupVersionKind)
		if err := c.List(ctx, &list, client.InNamespace(namespace), client.HasLabels{pub.UnitedSubsetLabel}); err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.GroupKind(), err)
		}
		for i := range list.Items {
			all = append(all, &list.Items[i])
		}
	}
	slices.SortFunc(all, func(a, b *unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
	return all, nil
}

// Subsets lists the workloads of a UnitedDeployment, in their Go types.
func (c *Cluster) Subsets(ctx context.Context, set *v1beta1.UnitedDeployment) ([]client.Object, error) {
	workloads, err := c.SubsetWorkloads(ctx, set.Namespace)
	var subsets []client.Object
	for _, workload := range workloads {
		if metav1.IsControlledBy(workload, set) {
			subset, err := c.Typed(workload)
			if err != nil {
				return nil, err
			}
			subsets = append(subsets, subset)
		}
	}
	return subsets, err
}

// Typed decodes an object. One of Refit's older version is converted.
func (c *Cluster) Typed(tree *unstructured.Unstructured) (client.Object, error) {
	object, err := c.Scheme().New(tree.GroupVersionKind())
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(tree.Object, object)
	}
	if older, converts := object.(conversion.Convertible); converts && err == nil {
		if object, err = c.Scheme().New(v1beta1.GroupVersion.WithKind(tree.GetKind())); err == nil {
			err = older.ConvertTo(object.(conversion.Hub))
		}
	}
	typed, _ := object.(client.Object)
	return typed, err
}

// Selected lists the pods that a selector matches, but for those that are terminating.
func (c *Cluster) Selected(ctx context.Context, namespace string, selector *metav1.LabelSelector) ([]corev1.Pod, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	var list corev1.PodList
	if err := c.List(ctx, &list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: parsed}); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), nil
}

// Name is KIND/NAME, with the group where Kubernetes and Refit share the kind's name.
func (c *Cluster) Name(object client.Object) string {
	kind, _ := c.GroupVersionKindFor(object) // every object of a command came through this scheme
	word := strings.ToLower(kind.Kind)
	if word == "statefulset" || word == "daemonset" {
		word += "." + kind.Group
	}
	return word + "/" + object.GetName()
}
