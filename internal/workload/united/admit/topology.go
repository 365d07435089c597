package admit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/workload/review"
	"refit.dev/refit/internal/workload/united/planner"
)

const (
	// maxSubsets bounds the dry runs of one request.
	maxSubsets = 1000
	// absentMaximum is what minReplicas is held against where there is no maxReplicas.
	absentMaximum = 1_000_000
)

func subsetsPath() *field.Path { return review.Spec("topology", "subsets") }

func (r *checks) checkTopology(ctx context.Context) {
	subsets := r.Set.Spec.Topology.Subsets
	if len(subsets) > max(maxSubsets, len(r.old.Topology.Subsets)) {
		r.Refuse(field.TooMany(subsetsPath(), len(subsets), maxSubsets))
		return
	}
	names := sets.New[string]()
	for i, subset := range subsets {
		path := subsetsPath().Index(i)
		switch problems := validation.IsDNS1123Label(subset.Name); {
		case subset.Name == "":
			r.Refuse(field.Required(path.Child("name"), "give the subset a name"))
		case names.Has(subset.Name):
			r.Refuse(field.Invalid(path.Child("name"), subset.Name, "duplicated subset name; give each its own"))
		case len(problems) > 0:
			r.Refuse(field.Invalid(path.Child("name"), subset.Name, "invalid subset name: "+strings.Join(problems, "; ")))
		}
		names.Insert(subset.Name)
		r.checkPlacementKept(subset, path)
	}
	r.checkCounts()
	r.checkStrategy()
	r.checkPartitions(names)
	r.askAboutSubsets(ctx)
}

// stored returns the subset of that name as it was, or nil.
func (r *checks) stored(name string) *pub.UnitedSubset {
	if i := slices.IndexFunc(r.old.Topology.Subsets, func(s pub.UnitedSubset) bool { return s.Name == name }); i >= 0 {
		return &r.old.Topology.Subsets[i]
	}
	return nil
}

func (r *checks) checkPlacementKept(subset pub.UnitedSubset, path *field.Path) {
	if len(subset.NodeSelectorTerm.MatchFields) > 0 {
		r.Warn(path.Child("nodeSelectorTerm", "matchFields"), "has no effect; use matchExpressions, such as on kubernetes.io/hostname")
	}
	old := r.stored(subset.Name)
	if old == nil {
		return
	}
	const fixed = "may not be changed in an update; add a subset of another name instead"
	if !equality.Semantic.DeepEqual(subset.NodeSelectorTerm, old.NodeSelectorTerm) {
		r.Refuse(field.Forbidden(path.Child("nodeSelectorTerm"), fixed))
	}
	if !equality.Semantic.DeepEqual(subset.Tolerations, old.Tolerations) {
		r.Refuse(field.Forbidden(path.Child("tolerations"), fixed))
	}
}

func (r *checks) checkCounts() {
	subsets, total := r.Set.Spec.Topology.Subsets, int64(r.total())
	readable := true
	count := func(value *intstr.IntOrString, path *field.Path, absent int32) int32 {
		if value == nil {
			return absent
		}
		number, err := planner.Count(*value, r.total())
		if err != nil {
			r.Refuse(field.Invalid(path, value.String(), err.Error()))
			readable = false
			return absent
		}
		return number
	}
	var sum int64
	var fixed, bounded, capped int
	for i, subset := range subsets {
		path := subsetsPath().Index(i)
		sum += int64(count(subset.Replicas, path.Child("replicas"), 0))
		lowest, highest := count(subset.MinReplicas, path.Child("minReplicas"), 0), count(subset.MaxReplicas, path.Child("maxReplicas"), absentMaximum)
		if lowest > highest {
			r.Refuse(field.Invalid(path.Child("minReplicas"), subset.MinReplicas.String(), fmt.Sprintf("comes to %d, and must not be more than maxReplicas (%d)", lowest, highest)))
		}
		if subset.Replicas != nil {
			if fixed++; r.Set.Spec.Topology.ScheduleStrategy.Type == pub.UnitedAdaptive {
				r.Refuse(field.Invalid(path.Child("replicas"), subset.Replicas.String(), "cannot be used with the Adaptive strategy; use minReplicas and maxReplicas"))
			}
		}
		if subset.MinReplicas != nil || subset.MaxReplicas != nil {
			bounded++
		}
		if subset.MaxReplicas != nil {
			capped++
		}
	}
	refuse := func(text string, args ...any) {
		r.Refuse(field.Invalid(subsetsPath(), field.OmitValueType{}, fmt.Sprintf(text, args...)))
	}
	switch {
	case fixed > 0 && bounded > 0:
		refuse("replicas and minReplicas or maxReplicas are mutually exclusive among all subsets; use one style")
	case capped > 0 && capped == len(subsets):
		refuse("at least one subset must have no maxReplicas, to take the replicas that are left")
	case sum > total:
		refuse("the sum of the subsets' replicas (%d) should not be greater than spec.replicas (%d); lower one", sum, total)
	case readable && fixed > 0 && fixed == len(subsets) && sum != total:
		refuse("if every subset has replicas, their sum (%d) should equal spec.replicas (%d); leave one without", sum, total)
	}
}

func (r *checks) checkStrategy() {
	strategy, path := r.Set.Spec.Topology.ScheduleStrategy, review.Spec("topology", "scheduleStrategy", "adaptive")
	if strategy.Type != pub.UnitedAdaptive || strategy.Adaptive == nil {
		return
	}
	if strategy.Adaptive.ReserveUnschedulablePods && r.template != nil && r.template.Kind.Stateful() {
		r.Refuse(field.Invalid(path.Child("reserveUnschedulablePods"), true, "needs a stateless workload; use deploymentTemplate or cloneSetTemplate, or turn it off"))
	}
}

func (r *checks) checkPartitions(names sets.Set[string]) {
	partitions := ptr.Deref(r.Set.Spec.UpdateStrategy.ManualUpdate, pub.UnitedManualUpdate{}).Partitions
	stored := ptr.Deref(r.old.UpdateStrategy.ManualUpdate, pub.UnitedManualUpdate{}).Partitions
	path := review.Spec("updateStrategy", "manualUpdate", "partitions")
	for _, name := range slices.Sorted(maps.Keys(partitions)) {
		if !names.Has(name) {
			r.Refuse(field.Invalid(path, name, "subset "+name+" does not exist; remove its partition"))
		}
		r.nonNegative(path.Key(name), partitions[name], stored[name])
		if partitions[name] > 0 && partitions[name] != stored[name] && r.template != nil && r.template.Kind == planner.Deployment {
			r.Warn(path.Key(name), "a Deployment has no partition, so all of its pods are updated")
		}
	}
}
