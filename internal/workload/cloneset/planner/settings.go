package planner

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

// ClaimsHashAnnotation, on a revision, identifies the claim templates it went with.
const ClaimsHashAnnotation = "kruise.io/cloneset-volumeclaimtemplate-hash"

// limits is a set's strategy in numbers of pods. Admission can be bypassed, so
// each value has a harmless meaning when it is absent or malformed.
type limits struct {
	v1beta1.CloneSetRollingUpdate
	onDelete bool

	replicas, partition, maxSurge, maxUnavailable int
	// maxUnavailableToCreate is 0 for no limit.
	maxUnavailableToCreate int
}

// Replicas is the number of pods that the set asks for.
func Replicas(set *v1beta1.CloneSet) int32 { return max(ptr.Deref(set.Spec.Replicas, 1), 0) }

func limitsOf(set *v1beta1.CloneSet) limits {
	l := limits{
		CloneSetRollingUpdate: ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, v1beta1.CloneSetRollingUpdate{}),
		onDelete:              set.Spec.UpdateStrategy.Type == pub.OnDelete,
		replicas:              int(Replicas(set)),
	}
	l.partition = partitionOf(l.Partition, l.replicas)
	if !l.Paused {
		l.maxSurge, _ = rollout.Amount(l.MaxSurge, l.replicas, rollout.RoundUp)
	}
	rounding := rollout.RoundUp
	if l.maxSurge > 0 {
		rounding = rollout.RoundDown
	}
	var ok bool
	if l.maxUnavailable, ok = rollout.Amount(l.MaxUnavailable, l.replicas, rounding); !ok {
		l.maxUnavailable, _ = rollout.Amount(new(intstr.FromString("20%")), l.replicas, rounding)
	}
	l.maxUnavailableToCreate, _ = rollout.Amount(set.Spec.ScaleStrategy.MaxUnavailable, l.replicas, rollout.RoundUp)
	return l
}

func partitionOf(value *intstr.IntOrString, replicas int) int {
	partition, ok := rollout.Amount(value, replicas, rollout.RoundUp)
	switch {
	case value == nil:
		return 0
	case !ok && value.Type == intstr.String: // someone meant to hold pods back
		return replicas
	case value.Type == intstr.String && value.StrVal != "100%" && partition == replicas && replicas > 1:
		return replicas - 1
	default:
		return min(partition, replicas)
	}
}

func (f *Fleet) newPolicy() *rollout.Policy {
	gates := f.options.Gates
	policy := &rollout.Policy{
		Hooks:        ptr.Deref(f.Set.Spec.Lifecycle, pub.Lifecycle{}),
		GraceSeconds: ptr.Deref(f.limits.InPlaceUpdateStrategy, pub.InPlaceUpdateStrategy{}).GracePeriodSeconds,
		Method:       f.limits.PodUpdatePolicy,
		Rules:        rollout.RulesOf(gates),
		History:      f.History,
		Labels:       func(r *revision.Revision) map[string]string { return RevisionLabels(r, gates) },

		NormalOnceScheduled: true, AlwaysStates: true, MarksRecreation: true,
	}
	if policy.Method == pub.InPlaceIfPossible && gates.Enabled(features.RecreatePodWhenChangeVCTInCloneSetGate) {
		policy.Veto = claimsChanged
	}
	return policy
}

// WorthPreDownload reports whether pulling the new images ahead would gain anything.
func (f *Fleet) WorthPreDownload() bool {
	return !f.limits.onDelete && f.policy.WorthPreDownload(f.limits.replicas, f.limits.partition, f.limits.maxUnavailable)
}

func claimsChanged(from, to *revision.Revision) string {
	was, recorded := from.Annotations[ClaimsHashAnnotation]
	will, alsoRecorded := to.Annotations[ClaimsHashAnnotation]
	if recorded && alsoRecorded && was != will {
		return "spec.volumeClaimTemplates changed"
	}
	return ""
}

func (f *Fleet) excludesPreparingDelete() bool {
	return f.options.ExcludePreparingDelete || f.Set.Spec.ScaleStrategy.ExcludePreparingDelete ||
		f.Set.Labels[pub.ExcludePreparingDeleteLabel] == "true"
}

// RevisionLabels tie a pod to a revision.
func RevisionLabels(r *revision.Revision, gates features.Gates) map[string]string {
	name := r.LabelValue()
	if gates.Enabled(features.CloneSetShortHash) {
		name = r.Hash()
	}
	return map[string]string{appsv1.ControllerRevisionHashLabelKey: name, appsv1.DefaultDeploymentUniqueLabelKey: r.Hash()}
}

// PodName is the name of the pod with that instance ID.
func PodName(set *v1beta1.CloneSet, id string) string { return set.Name + "-" + id }

// InstanceID goes by the pod's name where it can, since a label can be edited,
// and claims must not be taken for abandoned because of that.
func InstanceID(set *v1beta1.CloneSet, facts *rollout.Facts) string {
	if rest, ok := strings.CutPrefix(facts.Name, set.Name); ok && strings.HasPrefix(rest, "-") {
		return rest[1:]
	}
	return facts.Pod.Labels[pub.InstanceIDLabel]
}
