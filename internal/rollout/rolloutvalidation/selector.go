package rolloutvalidation

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Selector checks that a selector is present, well formed and not empty.
func Selector(selector *metav1.LabelSelector, path *field.Path) field.ErrorList {
	const remedy = "an empty selector would match every pod; add matchLabels or matchExpressions"
	switch {
	case selector == nil:
		return field.ErrorList{field.Required(path, remedy)}
	case len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, remedy)}
	default:
		return metav1validation.ValidateLabelSelector(selector, metav1validation.LabelSelectorValidationOptions{}, path)
	}
}

// SelectorMatches checks a template's labels, at path, against a selector. It
// leaves a faulty selector to Selector.
func SelectorMatches(selector *metav1.LabelSelector, templateLabels map[string]string, path *field.Path) field.ErrorList {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if selector == nil || err != nil || compiled.Matches(labels.Set(templateLabels)) {
		return nil
	}
	return field.ErrorList{field.Invalid(path, templateLabels,
		"`selector` does not match template `labels`; give the template labels that satisfy "+compiled.String())}
}
