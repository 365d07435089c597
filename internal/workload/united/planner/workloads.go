package planner

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/is"
)

// wanted returns the subset's present workload unless it must be rewritten.
func (p *planner) wanted(s *subset) (*unstructured.Unstructured, error) {
	fresh, err := p.template.Render(p.Set, s.UnitedSubset, p.revision)
	if err != nil {
		return nil, err
	}
	spec := section(fresh.Object, "spec")
	spec["replicas"] = int64(s.given)
	if p.template.takesPartition() {
		section(spec, "updateStrategy", "rollingUpdate")["partition"] = int64(p.partition(s))
		if p.template.Kind == StatefulSet {
			section(spec, "updateStrategy")["type"] = string(pub.RollingUpdate)
		}
	}
	if allowance := p.allowance(s); allowance > 0 {
		section(spec, p.template.strategyField(), "rollingUpdate")["maxUnavailable"] = int64(allowance)
	}
	if s.workload == nil {
		fresh.SetOwnerReferences([]metav1.OwnerReference{p.owner()})
		return fresh, nil
	}
	owned, rewrite := metav1.IsControlledBy(s.workload, p.Set), p.differs(s, fresh)
	if owned && !rewrite {
		return s.workload, nil
	}
	next := s.workload.DeepCopy()
	if !owned {
		next.SetOwnerReferences(append(next.GetOwnerReferences(), p.owner()))
	}
	if rewrite {
		next.SetLabels(labels.Merge(next.GetLabels(), fresh.GetLabels()))
		next.SetAnnotations(labels.Merge(next.GetAnnotations(), fresh.GetAnnotations()))
		// No kind lets its selector change.
		spec["selector"] = valueAt(next.Object, "spec", "selector")
		next.Object["spec"] = spec
	}
	return next, nil
}

// allowance is the maxUnavailable that lets a rollout pass a subset's reserved pods, or 0.
func (p *planner) allowance(s *subset) int32 {
	if s.reserved == 0 || p.template.Kind.Stateful() || !p.template.rolls() {
		return 0
	}
	return s.running - s.ready + s.replaceable
}

// differs looks only at what Refit's own inputs decide. The server's defaults and
// other people's edits are no reason to write.
func (p *planner) differs(s *subset, fresh *unstructured.Unstructured) bool {
	present, stored := s.workload, &p.Set.Status
	partition := []string{"spec", "updateStrategy", "rollingUpdate", "partition"}
	switch {
	case s.revision() != p.revision, s.running != s.given,
		!samePatch(present.GetAnnotations()[pub.UnitedPatchAnnotation], fresh.GetAnnotations()[pub.UnitedPatchAnnotation]):
		return true
	case p.template.takesPartition() && valueAt(present.Object, partition...) != valueAt(fresh.Object, partition...) &&
		(valueAt(present.Object, partition...) != nil || p.partition(s) > 0):
		return true
	// An edit of this one field may keep its revision; see isIn.
	case p.template.Kind == CloneSet && stored.ObservedGeneration > 0 && stored.ObservedGeneration != p.Set.Generation &&
		reusesClaims(p.template.Spec) != (valueAt(present.Object, "spec", "scaleStrategy", "enablePVCReuse") == true):
		return true
	case p.template.Kind.Stateful() || !p.reserving() && s.status.ReservedPods == 0:
		return false
	}
	path := []string{"spec", p.template.strategyField(), "rollingUpdate", "maxUnavailable"}
	have, want := valueAt(present.Object, path...), valueAt(fresh.Object, path...)
	switch {
	case p.allowance(s) > 0:
		return have != want && slices.ContainsFunc(s.pods, p.outdated)
	case want == nil: // both kinds default to a percentage, so a number is an allowance left over
		_, isNumber := have.(int64)
		return isNumber
	default:
		return have != want
	}
}

func samePatch(a, b string) bool {
	decode := func(text string) (patch tree) {
		if json.Unmarshal([]byte(text), &patch) != nil || len(patch) == 0 {
			return nil
		}
		return patch
	}
	return a == b || reflect.DeepEqual(decode(a), decode(b))
}

// broken waits until the StatefulSet's controller has seen the template, or the pods would return as they were.
func (p *planner) broken(s *subset) []*corev1.Pod {
	if p.template.Kind != StatefulSet || !p.template.rolls() || s.workload == nil ||
		!s.observed() ||
		valueAt(s.workload.Object, "spec", "template", "metadata", "labels", pub.UnitedRevisionLabel) != p.revision {
		return nil
	}
	first := int(s.number("spec", "ordinals", "start")) + int(p.partition(s))
	return those(s.pods, func(pod *corev1.Pod) bool {
		ordinal, err := strconv.Atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:])
		return err == nil && ordinal >= first && p.outdated(pod) && !is.Ready(pod)
	})
}
