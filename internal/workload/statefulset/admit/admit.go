// Package admit defaults and validates Advanced StatefulSets of both versions.
package admit

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
	"refit.dev/refit/internal/workload/review"
	"refit.dev/refit/internal/workload/statefulset/planner"
)

const (
	maxMinReadySeconds = 300
	// maxReservedItems bounds a round's cost; a range of any length is one item.
	maxReservedItems = 10_000
	// maxNameForPods leaves room for "-0" in a pod's hostname.
	maxNameForPods = validation.DNS1123LabelMaxLength - 2
)

// Kind gives the StatefulSet's handlers.
func Kind(gates features.Gates) review.Kind[v1alpha1.StatefulSet, v1beta1.StatefulSet] {
	return review.Kind[v1alpha1.StatefulSet, v1beta1.StatefulSet]{
		Name: "StatefulSet", DefaultsTemplates: true, KeepsBetaFields: true,
		Default: func(spec review.Tree, alpha bool) []string { defaultSpec(spec, alpha, gates); return nil },
		Check: func(ctx context.Context, shared *review.Review[v1beta1.StatefulSet]) {
			r := checks{shared}
			r.checkIdentity()
			r.checkOrdinals()
			r.checkStrategies()
			r.checkTemplates(ctx)
		},
	}
}

func defaultSpec(spec review.Tree, alpha bool, gates features.Gates) {
	review.Fill(spec, "replicas", int64(1))
	review.Fill(spec, "revisionHistoryLimit", int64(10))
	review.FillName(spec, "podManagementPolicy", appsv1.OrderedReadyPodManagement)
	strategy := review.Section(spec, "updateStrategy")
	if review.FillName(strategy, "type", pub.RollingUpdate); strategy["type"] == string(pub.RollingUpdate) {
		rolling := review.Section(strategy, "rollingUpdate")
		review.Fill(rolling, "partition", int64(0))
		review.Fill(rolling, "maxUnavailable", int64(1))
		review.FillName(rolling, "podUpdatePolicy", pub.Recreate)
		review.Fill(rolling, "minReadySeconds", int64(0))
	}
	// v1alpha1 has neither field; absent, they mean the same.
	if !alpha && gates.Enabled(features.StatefulSetAutoDeletePVC) {
		retention := review.Section(spec, "persistentVolumeClaimRetentionPolicy")
		review.FillName(retention, "whenDeleted", appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
		review.FillName(retention, "whenScaled", appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	}
	if !alpha && gates.Enabled(features.StatefulSetAutoResizePVCGate) {
		review.FillName(review.Section(spec, "volumeClaimUpdateStrategy"), "type", v1beta1.ClaimsOnDelete)
	}
}

type checks struct {
	*review.Review[v1beta1.StatefulSet]
}

// oldSpec is empty on creation.
func (r checks) oldSpec() v1beta1.StatefulSetSpec {
	return ptr.Deref(r.Old, v1beta1.StatefulSet{}).Spec
}

func (r checks) checkIdentity() {
	spec, old, name := &r.Set.Spec, r.oldSpec(), field.NewPath("metadata", "name")
	// The shared check has named what is not even a subdomain.
	if problems := validation.IsDNS1123Label(r.Set.Name); len(problems) > 0 && len(validation.IsDNS1123Subdomain(r.Set.Name)) == 0 {
		r.Refuse(field.Invalid(name, r.Set.Name, problems[0]))
	} else if len(r.Set.Name) > maxNameForPods {
		r.Warn(name, "no pod can be created, because its hostname would be over 63 characters; use a shorter name")
	}
	if _, garbled := r.Set.Annotations[pub.BetaFieldsAnnotation]; garbled {
		r.Refuse(field.Invalid(field.NewPath("metadata", "annotations").Key(pub.BetaFieldsAnnotation), field.OmitValueType{},
			"in v1alpha1 it holds the v1beta1 fields as JSON and must stay readable; in v1beta1 remove it, and set the fields"))
	}
	r.CheckSelector(func(set *v1beta1.StatefulSet) *metav1.LabelSelector { return set.Spec.Selector })
	r.Refuse(review.OneOf(review.Spec("podManagementPolicy"), spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement)...)
	if r.Old != nil {
		r.Immutable("serviceName", spec.ServiceName == old.ServiceName)
		r.Immutable("podManagementPolicy", r.parallel() == (old.PodManagementPolicy == appsv1.ParallelPodManagement))
	}
	r.nonNegative(review.Spec("revisionHistoryLimit"), ptr.Deref(spec.RevisionHistoryLimit, 0), ptr.Deref(old.RevisionHistoryLimit, 0))
}

func (r checks) parallel() bool {
	return r.Set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement
}

// nonNegative only warns of a value that is stored already, which counts as 0.
func (r checks) nonNegative(path *field.Path, value, stored int32) {
	r.RefuseIf(value != stored, apivalidation.ValidateNonnegativeField(int64(value), path)...)
}

func (r checks) checkOrdinals() {
	spec, path := &r.Set.Spec, review.Spec("reserveOrdinals")
	r.Refuse(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(spec.Replicas, 1)), review.Spec("replicas"))...)
	start := ptr.Deref(spec.Ordinals, v1beta1.StatefulSetOrdinals{}).Start
	r.nonNegative(review.Spec("ordinals", "start"), start, ptr.Deref(r.oldSpec().Ordinals, v1beta1.StatefulSetOrdinals{}).Start)
	if start > 0 && !r.Gates.Enabled(features.StatefulSetStartOrdinal) {
		r.Warn(review.Spec("ordinals", "start"), "ignored, because gate StatefulSetStartOrdinal is off")
	}
	if len(spec.ReserveOrdinals) > maxReservedItems {
		r.Refuse(field.TooMany(path, len(spec.ReserveOrdinals), maxReservedItems))
		return
	}
	for i, item := range spec.ReserveOrdinals {
		if _, err := planner.ParseReserved(item); err != nil {
			r.Refuse(field.Invalid(path.Index(i), item.String(), err.Error()))
		}
	}
}

func (r checks) checkStrategies() {
	spec := &r.Set.Spec
	retention, path := ptr.Deref(spec.PersistentVolumeClaimRetentionPolicy, v1beta1.ClaimRetentionPolicy{}), review.Spec("persistentVolumeClaimRetentionPolicy")
	fates := []appsv1.PersistentVolumeClaimRetentionPolicyType{appsv1.RetainPersistentVolumeClaimRetentionPolicyType, appsv1.DeletePersistentVolumeClaimRetentionPolicyType}
	r.Refuse(review.OneOf(path.Child("whenDeleted"), retention.WhenDeleted, fates...)...)
	r.Refuse(review.OneOf(path.Child("whenScaled"), retention.WhenScaled, fates...)...)
	if spec.ScaleStrategy != nil {
		r.checkMaxUnavailable(spec.ScaleStrategy.MaxUnavailable, review.Spec("scaleStrategy", "maxUnavailable"))
	}

	r.Refuse(review.OneOf(review.Spec("updateStrategy", "type"), spec.UpdateStrategy.Type, pub.RollingUpdate, pub.OnDelete)...)
	rolling, path := spec.UpdateStrategy.RollingUpdate, review.Spec("updateStrategy", "rollingUpdate")
	if rolling == nil {
		return
	}
	if spec.UpdateStrategy.Type == pub.OnDelete {
		r.Refuse(field.Forbidden(path, "only allowed for updateStrategy 'RollingUpdate'; remove it"))
		return
	}
	r.Refuse(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(rolling.Partition, 0)), path.Child("partition"))...)
	if seconds := ptr.Deref(rolling.MinReadySeconds, 0); seconds < 0 || seconds > maxMinReadySeconds {
		r.Refuse(field.Invalid(path.Child("minReadySeconds"), seconds, validation.InclusiveRangeError(0, maxMinReadySeconds)))
	}
	r.checkMaxUnavailable(rolling.MaxUnavailable, path.Child("maxUnavailable"))
	r.Refuse(review.OneOf(path.Child("podUpdatePolicy"), rolling.PodUpdatePolicy, pub.Recreate, pub.InPlaceIfPossible, pub.InPlaceOnly)...)
	if rolling.UnorderedUpdate != nil {
		if !r.parallel() {
			r.Refuse(field.Forbidden(path.Child("unorderedUpdate"), "can only work with Parallel podManagementPolicy; remove it"))
		}
		r.Refuse(rolloutvalidation.Priority(rolling.UnorderedUpdate.PriorityStrategy, path.Child("unorderedUpdate", "priorityStrategy"))...)
	}
}

func (r checks) checkMaxUnavailable(value *intstr.IntOrString, path *field.Path) {
	if value == nil || *value == intstr.FromInt32(1) {
		return
	}
	// Any percentage above 0 comes to at least 1 of a single pod, rounded up.
	switch amount, faults := rolloutvalidation.Amount(*value, 1, path); {
	case len(faults) > 0:
		r.Refuse(faults...)
	case amount < 1:
		r.Refuse(field.Invalid(path, value.String(), "should not be less than 1; give a number of 1 or more, or a percentage above 0"))
	case !r.parallel():
		r.Refuse(field.Invalid(path, value.String(), "can only work with Parallel podManagementPolicy; set it to 1"))
	}
}

func (r checks) checkTemplates(ctx context.Context) {
	templates := func(set *v1beta1.StatefulSet) review.Templates {
		return review.Templates{Selector: set.Spec.Selector, Pod: set.Spec.Template, Claims: set.Spec.VolumeClaimTemplates}
	}
	template, claims := r.CheckTemplates(templates)
	policy := ptr.Deref(r.Set.Spec.UpdateStrategy.RollingUpdate, pub.StatefulSetRollingUpdate{}).PodUpdatePolicy
	if template != nil && (policy == pub.InPlaceIfPossible || policy == pub.InPlaceOnly) &&
		!slices.Contains(template.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: pub.InPlaceUpdateReady}) {
		r.Refuse(field.Required(review.Spec("template", "spec", "readinessGates"),
			"must contains InPlaceUpdateReady when podUpdatePolicy is "+string(policy)+"; add {conditionType: InPlaceUpdateReady}"))
	}
	if policy == pub.InPlaceOnly {
		r.Refuse(r.NotInPlace(templates, func(allowed string) string { return "only image update is allowed for InPlaceOnly (" + allowed + ")" })...)
	}
	r.checkGrowth(ctx, claims)
	// Such templates have always been admitted, and a claim may displace a volume of its name.
	r.RefuseIf(false, slices.DeleteFunc(r.AskServer(ctx, templates), func(fault *field.Error) bool { return fault.Type == field.ErrorTypeDuplicate })...)
}
