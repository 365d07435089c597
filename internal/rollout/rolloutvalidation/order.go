package rolloutvalidation

import (
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
)

const maxWeight = 100

// Priority checks a priorityStrategy, which may be nil.
func Priority(strategy *pub.UpdatePriorityStrategy, path *field.Path) field.ErrorList {
	if strategy == nil {
		return nil
	}
	var faults field.ErrorList
	if len(strategy.WeightPriority) > 0 && len(strategy.OrderPriority) > 0 {
		faults = append(faults, field.Forbidden(path, "only one of weightPriority and orderPriority can be used; remove the other"))
	}
	for i, term := range strategy.WeightPriority {
		at := path.Child("weightPriority").Index(i)
		if term.Weight < 0 || term.Weight > maxWeight {
			faults = append(faults, field.Invalid(at.Child("weight"), term.Weight, "must be from 0 to 100"))
		}
		faults = append(faults, Selector(&term.MatchSelector, at.Child("matchSelector"))...)
	}
	for i, term := range strategy.OrderPriority {
		if term.OrderedKey == "" {
			faults = append(faults, field.Required(path.Child("orderPriority").Index(i).Child("orderedKey"), "name the label to order pods by"))
		}
	}
	return faults
}

// Scatter checks a scatterStrategy.
func Scatter(terms []pub.UpdateScatterTerm, path *field.Path) field.ErrorList {
	var faults field.ErrorList
	seen := sets.New[pub.UpdateScatterTerm]()
	for i, term := range terms {
		switch {
		case term.Key == "":
			faults = append(faults, field.Required(path.Index(i).Child("key"), "name the label whose pods to scatter"))
		case seen.Has(term):
			faults = append(faults, field.Invalid(path.Index(i), term.Key+"="+term.Value, "repeats an earlier term; list each key and value once"))
		}
		seen.Insert(term)
	}
	return faults
}
