package budget

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
)

const maxWarnings = 5

var specPath = field.NewPath("spec")

func check(b, old *policy.PodUnavailableBudget) field.ErrorList {
	spec := &b.Spec
	faults := slices.Concat(
		exactlyOne("selector", spec.Selector != nil, "targetRef", spec.TargetRef != nil),
		exactlyOne("maxUnavailable", spec.MaxUnavailable != nil, "minAvailable", spec.MinAvailable != nil),
		checkSelector(spec.Selector, "selector"), checkSelector(spec.IgnoredPodSelector, "ignoredPodSelector"),
		checkAmount(spec.MaxUnavailable, "maxUnavailable"), checkAmount(spec.MinAvailable, "minAvailable"),
		checkTarget(spec.TargetRef), checkAnnotations(b))
	const fixed = "cannot be changed; create another budget"
	if old != nil && !equality.Semantic.DeepEqual(spec.Selector, old.Spec.Selector) {
		faults = append(faults, field.Forbidden(specPath.Child("selector"), fixed))
	}
	if old != nil && !equality.Semantic.DeepEqual(spec.TargetRef, old.Spec.TargetRef) {
		faults = append(faults, field.Forbidden(specPath.Child("targetRef"), fixed))
	}
	return faults
}

func exactlyOne(first string, hasFirst bool, second string, hasSecond bool) field.ErrorList {
	switch {
	case hasFirst && hasSecond:
		return field.ErrorList{field.Forbidden(specPath.Child(second), "give "+first+" or "+second+", not both")}
	case !hasFirst && !hasSecond:
		return field.ErrorList{field.Required(specPath.Child(first), "give "+first+" or "+second)}
	default:
		return nil
	}
}

func checkSelector(selector *metav1.LabelSelector, name string) field.ErrorList {
	if selector == nil {
		return nil
	}
	return rolloutvalidation.Selector(selector, specPath.Child(name))
}

func checkAmount(amount *intstr.IntOrString, name string) field.ErrorList {
	if amount == nil {
		return nil
	}
	count, faults := rolloutvalidation.NonNegativeAmount(*amount, 100, specPath.Child(name))
	if _, err := intstr.GetScaledValueFromIntOrPercent(amount, 100, true); len(faults) == 0 && amount.Type == intstr.String && (err != nil || count > 100) {
		return field.ErrorList{field.Invalid(specPath.Child(name), amount.StrVal, "must be a whole percentage, not greater than 100%")}
	}
	return faults
}

func checkTarget(target *policy.TargetReference) (faults field.ErrorList) {
	if target == nil {
		return nil
	}
	path := specPath.Child("targetRef")
	if version, err := schema.ParseGroupVersion(target.APIVersion); err != nil || version.Version == "" {
		faults = append(faults, field.Invalid(path.Child("apiVersion"), target.APIVersion, "give a group and version, such as apps/v1"))
	}
	if target.Kind == "" {
		faults = append(faults, field.Required(path.Child("kind"), "give the workload's kind, such as Deployment"))
	}
	if !isName(target.Name) {
		faults = append(faults, field.Invalid(path.Child("name"), target.Name, "give the workload's name"))
	}
	return faults
}

func checkAnnotations(b *policy.PodUnavailableBudget) (faults field.ErrorList) {
	invalid := func(key, remedy string) {
		faults = append(faults, field.Invalid(field.NewPath("metadata", "annotations").Key(key), b.Annotations[key], remedy))
	}
	if _, ok := policy.ParseOperations(b.Annotations[policy.OperationsAnnotation]); !ok {
		invalid(policy.OperationsAnnotation, "list any of DELETE, EVICT, UPDATE and RESIZE, with commas between")
	}
	if text := b.Annotations[policy.TotalReplicasAnnotation]; text != "" {
		if total, err := strconv.ParseInt(text, 10, 32); err != nil {
			invalid(policy.TotalReplicasAnnotation, "must be a 32-bit integer")
		} else if field := b.Spec.ProtectTotalReplicas; field != nil && int64(*field) != total {
			invalid(policy.TotalReplicasAnnotation, "must equal spec.protectTotalReplicas; remove the annotation")
		}
	}
	return faults
}

// compare refuses budgets that are alike, and warns of those that may share a pod.
func compare(b *policy.PodUnavailableBudget, others []policy.PodUnavailableBudget) (faults field.ErrorList, warnings []string) {
	conflict := func(name string, other *policy.PodUnavailableBudget) {
		faults = append(faults, field.Forbidden(specPath.Child(name),
			fmt.Sprintf("%s is in conflict with other PodUnavailableBudget %s; edit that one instead", b.Name, other.Name)))
	}
	for i := range others {
		switch other := &others[i]; {
		case other.Name == b.Name:
		case b.Spec.TargetRef != nil && other.Spec.TargetRef != nil:
			if targetOf(b.Spec.TargetRef) == targetOf(other.Spec.TargetRef) {
				conflict("targetRef", other)
			}
		case b.Spec.Selector != nil && other.Spec.Selector != nil:
			if overlap, sameKeys := overlaps(b.Spec.Selector, other.Spec.Selector); overlap && sameKeys {
				conflict("selector", other)
			} else if overlap && len(warnings) < maxWarnings {
				warnings = append(warnings, fmt.Sprintf("budget %s may select the same pods; a pod is charged to one budget only, the first by name", other.Name))
			}
		}
	}
	return faults, warnings
}

// overlaps reports whether some set of labels satisfies both selectors.
func overlaps(a, b *metav1.LabelSelector) (overlap, sameKeys bool) {
	first, second := byKey(a), byKey(b)
	for key, requirements := range first {
		if !satisfiable(key, slices.Concat(requirements, second[key])) {
			return false, false
		}
	}
	return len(second) > 0, maps.EqualFunc(first, second, func(_, _ labels.Requirements) bool { return true })
}

func byKey(selector *metav1.LabelSelector) map[string]labels.Requirements {
	requirements, _ := compile(selector).Requirements()
	keys := map[string]labels.Requirements{}
	for _, r := range requirements {
		keys[r.Key()] = append(keys[r.Key()], r)
	}
	return keys
}

// satisfiable tries no label, a value that none names, and each value named.
func satisfiable(key string, requirements labels.Requirements) bool {
	candidates := []labels.Set{{}, {key: "!"}}
	for _, r := range requirements {
		for _, value := range r.ValuesUnsorted() {
			candidates = append(candidates, labels.Set{key: value})
		}
	}
	selector := labels.NewSelector().Add(requirements...)
	return slices.ContainsFunc(candidates, func(set labels.Set) bool { return selector.Matches(set) })
}
