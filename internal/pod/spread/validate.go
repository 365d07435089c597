package spread

import (
	"fmt"
	"time"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
)

// maxSubsets bounds the dry runs of one request, and the status.
const maxSubsets = 256

var subsetsPath = field.NewPath("spec", "subsets")

// check finds the faults that need no look at the cluster.
func check(s *spread) field.ErrorList {
	switch count := len(s.Spec.Subsets); {
	case count == 0:
		return field.ErrorList{field.Required(subsetsPath, "give at least one subset")}
	case count > maxSubsets:
		return field.ErrorList{field.TooMany(subsetsPath, count, maxSubsets)}
	}
	faults := append(checkLimits(s), checkStrategy(s)...)
	for i, sub := range s.Spec.Subsets {
		if path := subsetsPath.Index(i).Child("name"); sub.Name == "" {
			faults = append(faults, field.Required(path, "name the subset"))
		} else if positionOf(s, sub.Name) != i {
			faults = append(faults, field.Invalid(path, sub.Name, "is a duplicate; use each name once"))
		}
	}
	if filter := s.Spec.TargetFilter; filter != nil {
		faults = append(faults, metav1validation.ValidateLabelSelector(filter.Selector,
			metav1validation.LabelSelectorValidationOptions{}, field.NewPath("spec", "targetFilter", "selector"))...)
	}
	return faults
}

func checkLimits(s *spread) (faults field.ErrorList) {
	var first *intstr.IntOrString
	sum := 0
	for i, sub := range s.Spec.Subsets {
		limit := sub.MaxReplicas
		if limit == nil {
			continue
		}
		if first == nil {
			first = limit
		}
		refuse := func(remedy string) {
			faults = append(faults, field.Invalid(subsetsPath.Index(i).Child("maxReplicas"), limit.String(), remedy))
		}
		percent, isPercentage := percentage(limit.StrVal)
		switch sum += percent; {
		case limit.Type == intstr.String && !isPercentage:
			refuse("give a number without quotes, or a whole percentage such as 20%")
		case limit.Type != first.Type:
			refuse("give numbers for all subsets, or percentages for all")
		case limit.IntVal < 0:
			refuse("must not be negative")
		case isPercentage && s.Spec.TargetRef.Kind == "StatefulSet":
			refuse("a StatefulSet's pods are placed by ordinal; give a number")
		case sum > 100 && sum-percent <= 100:
			refuse("the percentages must not add up to more than 100%")
		case isPercentage && i == len(s.Spec.Subsets)-1 && sum < 100:
			refuse(fmt.Sprintf("the percentages add up to %d%%; make that 100%%, or leave the last subset without a limit", sum))
		}
	}
	return faults
}

func checkStrategy(s *spread) (faults field.ErrorList) {
	strategy, last, path := s.Spec.ScheduleStrategy, len(s.Spec.Subsets)-1, field.NewPath("spec", "scheduleStrategy")
	if strategy.Adaptive == nil {
		return nil
	}
	if strategy.Type != pub.SpreadAdaptive {
		faults = append(faults, field.Invalid(path.Child("type"), strategy.Type, "must be Adaptive when adaptive is set"))
	}
	if last > 0 && s.Spec.Subsets[last].MaxReplicas != nil {
		faults = append(faults, field.Forbidden(subsetsPath.Index(last).Child("maxReplicas"), "under Adaptive the last subset takes what the others cannot; remove its limit"))
	}
	// A pod must reach the last subset before the first opens again.
	const allowed = int((closureLasts - 5*time.Second) / time.Second)
	switch seconds, path := strategy.Adaptive.RescheduleCriticalSeconds, path.Child("adaptive", "rescheduleCriticalSeconds"); {
	case seconds == nil:
	case *seconds < 0:
		faults = append(faults, field.Invalid(path, *seconds, "must not be negative"))
	case last > 0 && int(*seconds) > allowed/last:
		faults = append(faults, field.Invalid(path, *seconds, fmt.Sprintf("must be at most %d for %d subsets", allowed/last, last+1)))
	}
	return faults
}
