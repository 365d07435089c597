// Package admit defaults and validates CloneSets of both versions.
package admit

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/workload/review"
)

// Kind gives the CloneSet's handlers.
func Kind() review.Kind[v1alpha1.CloneSet, v1beta1.CloneSet] {
	return review.Kind[v1alpha1.CloneSet, v1beta1.CloneSet]{
		Name: "CloneSet", Default: defaultSpec, DefaultsTemplates: true, Forgives: onlyTrims,
		Check: func(ctx context.Context, shared *review.Review[v1beta1.CloneSet]) {
			r := checks{shared}
			r.checkSpec()
			r.checkUpdateStrategy()
			r.checkPodsToDelete(ctx)
			r.checkTemplates(ctx)
		},
	}
}

// checks refuses some things in v1alpha1 alone, and warns of them in v1beta1,
// whose manifests have never had to meet those rules.
type checks struct {
	*review.Review[v1beta1.CloneSet]
}

func (r checks) checkTemplates(ctx context.Context) {
	templates := func(set *v1beta1.CloneSet) review.Templates {
		return review.Templates{Selector: set.Spec.Selector, Pod: set.Spec.Template, Claims: set.Spec.VolumeClaimTemplates}
	}
	r.CheckTemplates(templates)
	if strategy := r.Set.Spec.UpdateStrategy; strategy.Type != pub.OnDelete && strategy.RollingUpdate != nil && strategy.RollingUpdate.PodUpdatePolicy == pub.InPlaceOnly {
		r.RefuseIf(r.Alpha, r.NotInPlace(templates, func(allowed string) string { return "InPlaceOnly is only allowed to update " + allowed })...)
	}
	r.Refuse(r.AskServer(ctx, templates)...)
}

// onlyTrims lets the controller keep podsToDelete, however invalid the set is.
func onlyTrims(spec, stored review.Tree) bool {
	names, storedNames := takePodsToDelete(spec), takePodsToDelete(stored)
	known := sets.New(storedNames...)
	return known.HasAll(names...) && len(names)-sets.New(names...).Len() <= len(storedNames)-known.Len()
}

func takePodsToDelete(spec review.Tree) []string {
	names, _, _ := unstructured.NestedStringSlice(spec, "scaleStrategy", "podsToDelete")
	unstructured.RemoveNestedField(spec, "scaleStrategy", "podsToDelete")
	return names
}
