package distribution

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// targets says which namespaces should have a copy.
type targets struct {
	all                bool
	included, excluded sets.Set[string]
	selector           labels.Selector
}

func newTargets(spec v1beta1.DistributionTargets) (targets, error) {
	t := targets{all: spec.AllNamespaces, excluded: namesIn(spec.ExcludedNamespaces).Insert(metav1.NamespaceSystem, metav1.NamespacePublic)}
	if t.all {
		return t, nil
	}
	t.included = namesIn(spec.IncludedNamespaces).Difference(t.excluded)
	selector, err := metav1.LabelSelectorAsSelector(&spec.NamespaceSelector)
	if err == nil && !selector.Empty() {
		t.selector = selector
	}
	return t, err
}

func namesIn(list pub.DistributionNamespaces) sets.Set[string] {
	names := sets.New[string]()
	for _, namespace := range list.List {
		names.Insert(namespace.Name)
	}
	return names
}

func (t targets) has(namespace *corev1.Namespace) bool {
	return !t.excluded.Has(namespace.Name) &&
		(t.all || t.included.Has(namespace.Name) || t.selector != nil && t.selector.Matches(labels.Set(namespace.Labels)))
}
