// Package spread divides the pods of a workload among the subsets of a WorkloadSpread.
//
// A limit is exact across replicas because a place is stored, on the version of
// the spread that it was judged by, before its pod is admitted. Only the leader
// drops such a record, in the write that counts the pod.
package spread

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/target"
)

type (
	spread       = v1beta1.WorkloadSpread
	subset       = v1beta1.WorkloadSpreadSubset
	subsetStatus = v1beta1.WorkloadSpreadSubsetStatus
)

const (
	unlimited = -1
	// nowhere is the position of a pod that is in no subset.
	nowhere = -1

	invalidSpec     = "InvalidSpec"
	unknownReplicas = "UnknownReplicas"
)

// membership is the value of a pod's annotation.
type membership struct {
	Name   string `json:"name"`
	Subset string `json:"subset"`
	// UID stands for the name of a pod that had none yet.
	UID string `json:"uid,omitempty"`
}

// membershipOf is empty if the annotation is missing, unreadable or without a subset.
func membershipOf(pod metav1.Object) membership {
	var m membership
	if text := pod.GetAnnotations()[pub.MatchedSpreadAnnotation]; text == "" || json.Unmarshal([]byte(text), &m) != nil || m.Subset == "" {
		return membership{}
	}
	return m
}

// SubsetOf names the spread and the subset that a pod is in. Both are empty if it is in none.
func SubsetOf(pod metav1.Object) (spreadName, subsetName string) {
	m := membershipOf(pod)
	return m.Name, m.Subset
}

func (m membership) String() string {
	text, _ := json.Marshal(m) // Strings cannot fail.
	return string(text)
}

func positionOf(s *spread, name string) int {
	return slices.IndexFunc(s.Spec.Subsets, func(sub subset) bool { return sub.Name == name })
}

// statusOf is empty for a subset that has no entry yet.
func statusOf(entries []subsetStatus, name string) subsetStatus {
	if at := slices.IndexFunc(entries, func(e subsetStatus) bool { return e.Name == name }); at >= 0 {
		return entries[at]
	}
	return subsetStatus{SpreadSubsetCounts: pub.SpreadSubsetCounts{Name: name}}
}

func versionOf(pod metav1.Object) string {
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && target.Owner(owner).GroupKind == target.ReplicaSet {
		if hash := pod.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey]; hash != "" {
			return hash
		}
		revision := pod.GetLabels()[appsv1.ControllerRevisionHashLabelKey]
		if hash := revision[strings.LastIndexByte(revision, '-')+1:]; hash != "" {
			return hash
		}
	}
	return pub.SpreadVersionIgnored
}

func filterOf(s *spread) labels.Selector {
	if s.Spec.TargetFilter == nil || s.Spec.TargetFilter.Selector == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(s.Spec.TargetFilter.Selector)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func byOrdinal(s *spread) bool {
	kind := target.Of(s.Spec.TargetRef).GroupKind
	return kind == target.StatefulSet || kind == target.AdvancedStatefulSet
}

func hasCosts(s *spread) bool {
	kind := target.Of(s.Spec.TargetRef).GroupKind
	return kind == target.Deployment || kind == target.ReplicaSet || kind == target.CloneSet
}

// patience is how long a pod may be unschedulable, or 0 if none is rescheduled.
func patience(s *spread) time.Duration {
	strategy := s.Spec.ScheduleStrategy
	if strategy.Type != pub.SpreadAdaptive || strategy.Adaptive == nil || strategy.Adaptive.RescheduleCriticalSeconds == nil {
		return 0
	}
	return time.Duration(max(0, *strategy.Adaptive.RescheduleCriticalSeconds)) * time.Second
}

func percentage(text string) (int, bool) {
	digits, found := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseUint(digits, 10, 16)
	return int(percent), found && err == nil
}

func hasPercentages(s *spread) bool {
	return slices.ContainsFunc(s.Spec.Subsets, func(sub subset) bool { return sub.MaxReplicas != nil && sub.MaxReplicas.Type == intstr.String })
}

// limitsOf gives each subset's limit for a target of that many replicas.
func limitsOf(s *spread, total int) ([]int, error) {
	limits := make([]int, len(s.Spec.Subsets))
	for i, sub := range s.Spec.Subsets {
		switch {
		case sub.MaxReplicas == nil:
			limits[i] = unlimited
		case sub.MaxReplicas.Type == intstr.Int:
			limits[i] = max(0, int(sub.MaxReplicas.IntVal))
		default:
			percent, ok := percentage(sub.MaxReplicas.StrVal)
			if !ok {
				return nil, target.Obstructed(invalidSpec, "spec.subsets[%d].maxReplicas is %q; give a number without quotes, or a percentage", i, sub.MaxReplicas.StrVal)
			}
			limits[i] = min((total*percent+99)/100, math.MaxInt32)
		}
	}
	return limits, nil
}

func missing(limit, used int) int32 {
	if limit == unlimited {
		return unlimited
	}
	return int32(max(0, limit-used))
}
