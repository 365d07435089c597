// Package admit defaults and validates UnitedDeployments of both versions.
package admit

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/workload/review"
	"refit.dev/refit/internal/workload/united/planner"
)

// maxName leaves room in a label value for "-" and the revision's hash.
const maxName = content.LabelValueMaxLength - 11

// Kind gives the UnitedDeployment's handlers. They make dry runs of PodTemplates and workloads.
func Kind(config *rest.Config) (review.Kind[v1alpha1.UnitedDeployment, v1beta1.UnitedDeployment], error) {
	server, err := newDryRunner(config)
	return review.Kind[v1alpha1.UnitedDeployment, v1beta1.UnitedDeployment]{
		Name: "UnitedDeployment", Default: defaultSpec, DefaultsTemplates: true,
		// Only this template has ever had defaults, and they are part of its revisions.
		TemplateHolder: func(spec review.Tree) review.Tree { return within(spec, "template", planner.StatefulSet.Field, "spec") },
		Check: func(ctx context.Context, shared *review.Review[v1beta1.UnitedDeployment]) {
			r := &checks{Review: shared, server: server, old: ptr.Deref(shared.Old, v1beta1.UnitedDeployment{}).Spec}
			r.checkSpec()
			r.checkTemplate(ctx)
			r.checkTopology(ctx)
		},
	}, err
}

// checks applies the rules that OpenKruise lacks only to values that are new, so
// that a stored object can still be edited.
type checks struct {
	*review.Review[v1beta1.UnitedDeployment]
	server *dryRunner
	// old is empty on creation.
	old v1beta1.UnitedDeploymentSpec
	// template is nil if it cannot be read.
	template        *planner.Template
	templateChanged bool
}

func within(object review.Tree, path ...string) review.Tree {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	part, _ := value.(review.Tree)
	return part
}

func defaultSpec(spec review.Tree, alpha bool) []string {
	review.Fill(spec, "replicas", int64(1))
	review.Fill(spec, "revisionHistoryLimit", int64(10))
	strategy := review.Section(spec, "updateStrategy")
	review.FillName(strategy, "type", "Manual")
	review.Fill(strategy, "manualUpdate", review.Tree{})

	subsets, _ := within(spec, "topology")["subsets"].([]any)
	anyHas := func(key string) bool {
		return slices.ContainsFunc(subsets, func(item any) bool { subset, _ := item.(review.Tree); return subset[key] != nil })
	}
	if (anyHas("minReplicas") || anyHas("maxReplicas")) && !anyHas("replicas") {
		for _, item := range subsets {
			subset, _ := item.(review.Tree)
			review.Fill(subset, "minReplicas", int64(0))
		}
	}
	if alpha {
		return spellingWarnings(within(spec, "template", planner.CloneSet.Field, "spec"))
	}
	return nil
}

// spellingWarnings are for a CloneSet template that mixes the fields of both versions.
func spellingWarnings(written review.Tree) []string {
	var spec v1alpha1.UnitedCloneSetSpec
	if encoded, err := json.Marshal(written); err != nil || json.Unmarshal(encoded, &spec) != nil || !spec.IsBeta() {
		return nil
	}
	for _, name := range []string{"partition", "maxUnavailable", "maxSurge", "paused", "priorityStrategy", "scatterStrategy", "inPlaceUpdateStrategy"} {
		if within(written, "updateStrategy")[name] != nil {
			return []string{fmt.Sprintf("%s: this is v1alpha1's spelling in a template that also has v1beta1's; it wins, and is stored under rollingUpdate",
				planner.CloneSet.Path().Child("spec", "updateStrategy", name))}
		}
	}
	return nil
}

func (r *checks) total() int32 { return max(ptr.Deref(r.Set.Spec.Replicas, 1), 0) }

func (r *checks) checkSpec() {
	spec := &r.Set.Spec
	if r.Old == nil && len(r.Set.Name) > maxName {
		r.Refuse(field.Invalid(field.NewPath("metadata", "name"), r.Set.Name,
			fmt.Sprintf("must be no more than %d characters, so that a revision's name fits in a label", maxName)))
	}
	r.Refuse(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(spec.Replicas, 1)), review.Spec("replicas"))...)
	r.CheckSelector(func(set *v1beta1.UnitedDeployment) *metav1.LabelSelector { return set.Spec.Selector })
	r.nonNegative(review.Spec("revisionHistoryLimit"), ptr.Deref(spec.RevisionHistoryLimit, 0), ptr.Deref(r.old.RevisionHistoryLimit, 0))
}

// nonNegative only warns of a value that is stored already, which counts as 0.
func (r *checks) nonNegative(path *field.Path, value, stored int32) {
	r.RefuseIf(value != stored, apivalidation.ValidateNonnegativeField(int64(value), path)...)
}
