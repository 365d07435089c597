package admit

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/settings"
)

const whitelistKey = "SidecarSet_PatchPodMetadata_WhiteList"

type whitelist struct {
	Rules []struct {
		Selector *metav1.LabelSelector `json:"selector"`
		Keys     []string              `json:"allowedAnnotationKeyExprs"`
	} `json:"rules"`
}

// patterns lists the expressions of the rules that apply to a set with these labels.
func (w whitelist) patterns(set labels.Set) ([]*regexp.Regexp, error) {
	var patterns []*regexp.Regexp
	for i, rule := range w.Rules {
		selector, err := metav1.LabelSelectorAsSelector(rule.Selector)
		if err != nil {
			return nil, fmt.Errorf("%s: rules[%d].selector: %w", whitelistKey, i, err)
		}
		if rule.Selector != nil && !selector.Matches(set) {
			continue
		}
		for _, text := range rule.Keys {
			pattern, err := regexp.Compile(text)
			if err != nil {
				return nil, fmt.Errorf("%s: rules[%d].allowedAnnotationKeyExprs: %w", whitelistKey, i, err)
			}
			patterns = append(patterns, pattern)
		}
	}
	return patterns, nil
}

func (v *verdict) checkWhitelist(ctx context.Context, source settings.Source, patches []pub.SidecarPodPatch, path *field.Path) (faults field.ErrorList) {
	if len(patches) == 0 {
		return nil
	}
	list, err := settings.Read[whitelist](ctx, source, whitelistKey)
	var patterns []*regexp.Regexp
	if err == nil {
		patterns, err = list.patterns(v.set.Labels)
	}
	if err != nil {
		return field.ErrorList{field.Forbidden(path, "the whitelist cannot be used: "+err.Error())}
	}
	if len(patterns) == 0 && v.PatchesByDefault {
		return nil
	}
	for _, patch := range patches {
		for _, key := range slices.Sorted(maps.Keys(patch.Annotations)) {
			if !slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(key) }) {
				faults = append(faults, field.Forbidden(path, fmt.Sprintf("annotation %s is not allowed; add it to the whitelist, key %s of ConfigMap %s/%s",
					key, whitelistKey, source.Namespace, settings.Name)))
			}
		}
	}
	return faults
}
