// Package admit defaults and validates Advanced DaemonSets of both versions.
package admit

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
	"refit.dev/refit/internal/workload/review"
)

// Kind gives the DaemonSet's handlers.
func Kind() review.Kind[v1alpha1.DaemonSet, v1beta1.DaemonSet] {
	return review.Kind[v1alpha1.DaemonSet, v1beta1.DaemonSet]{
		Name: "DaemonSet", Default: defaultSpec,
		Check: func(ctx context.Context, shared *review.Review[v1beta1.DaemonSet]) {
			r := checks{shared}
			r.checkSpec()
			r.checkUpdateStrategy()
			templates := func(set *v1beta1.DaemonSet) review.Templates {
				return review.Templates{Selector: set.Spec.Selector, Pod: set.Spec.Template}
			}
			r.CheckTemplates(templates)
			r.Refuse(r.AskServer(ctx, templates)...)
		},
	}
}

func defaultSpec(spec review.Tree, alpha bool) []string {
	review.Fill(spec, "burstReplicas", int64(250))
	review.Fill(spec, "revisionHistoryLimit", int64(10))
	strategy := review.Section(spec, "updateStrategy")
	if review.FillName(strategy, "type", pub.RollingUpdate); strategy["type"] != string(pub.RollingUpdate) {
		return nil
	}
	rolling := review.Section(strategy, "rollingUpdate")
	if alpha && rolling["rollingUpdateType"] == string(pub.RollSurging) {
		delete(rolling, "rollingUpdateType")
		review.Fill(rolling, "maxSurge", int64(1))
		review.Fill(rolling, "maxUnavailable", int64(0))
	}
	review.FillName(rolling, "rollingUpdateType", pub.RollStandard)
	if rolling["maxUnavailable"] == nil && rolling["maxSurge"] == nil {
		review.Fill(rolling, "maxUnavailable", int64(1))
		review.Fill(rolling, "maxSurge", int64(0))
	}
	return nil
}

type checks struct {
	*review.Review[v1beta1.DaemonSet]
}

// oldSpec is empty on creation.
func (r checks) oldSpec() v1beta1.DaemonSetSpec { return ptr.Deref(r.Old, v1beta1.DaemonSet{}).Spec }

func (r checks) checkSpec() {
	spec := &r.Set.Spec
	r.CheckSelector(func(set *v1beta1.DaemonSet) *metav1.LabelSelector { return set.Spec.Selector })
	r.Refuse(apivalidation.ValidateNonnegativeField(int64(spec.MinReadySeconds), review.Spec("minReadySeconds"))...)
	r.Refuse(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(spec.RevisionHistoryLimit, 0)), review.Spec("revisionHistoryLimit"))...)
	hooks := ptr.Deref(spec.Lifecycle, pub.Lifecycle{})
	if hooks.InPlaceUpdate != nil {
		r.Refuse(field.Forbidden(review.Spec("lifecycle", "inPlaceUpdate"), "inPlaceUpdate hook has not supported yet; remove it"))
	}
	if hooks.PreNormal != nil {
		r.Warn(review.Spec("lifecycle", "preNormal"), "ignored; a DaemonSet has only the preDelete hook")
	}
	if burst := spec.BurstReplicas; burst != nil {
		path := review.Spec("burstReplicas")
		amount, faults := rolloutvalidation.Amount(*burst, 1, path)
		if len(faults) == 0 && amount < 1 {
			faults = append(faults, field.Invalid(path, burst.String(), "must be a number or a percentage above 0"))
		}
		r.RefuseIf(!ptr.Equal(burst, r.oldSpec().BurstReplicas), faults...)
	}
}

func (r checks) checkUpdateStrategy() {
	strategy := r.Set.Spec.UpdateStrategy
	r.Refuse(review.OneOf(review.Spec("updateStrategy", "type"), strategy.Type, pub.RollingUpdate, pub.OnDelete)...)
	rolling, path := strategy.RollingUpdate, review.Spec("updateStrategy", "rollingUpdate")
	if rolling == nil || strategy.Type == pub.OnDelete {
		return
	}
	r.Refuse(review.OneOf(path.Child("rollingUpdateType"), rolling.Type, pub.RollStandard, pub.RollInPlaceIfPossible)...)
	r.share(rolling.Partition, path.Child("partition"))
	unavailable, unavailableRead := r.share(rolling.MaxUnavailable, path.Child("maxUnavailable"))
	surge, surgeRead := r.share(rolling.MaxSurge, path.Child("maxSurge"))
	switch {
	case !unavailableRead || !surgeRead:
	case surge > 0 && rolling.Type == pub.RollInPlaceIfPossible:
		r.Refuse(field.Invalid(path.Child("maxSurge"), rolling.MaxSurge.String(), "must be 0 for InPlaceIfPossible type; use maxUnavailable"))
	case surge > 0 && unavailable > 0:
		r.Refuse(field.Invalid(path.Child("maxSurge"), rolling.MaxSurge.String(), "may not be set when maxUnavailable is non-zero; set one of them to 0"))
	case surge == 0 && unavailable == 0:
		r.Refuse(field.Required(path.Child("maxUnavailable"), "cannot be 0 when maxSurge is 0; raise one of them"))
	}
	stored := ptr.Deref(r.oldSpec().UpdateStrategy.RollingUpdate, pub.DaemonSetRollingUpdate{}).Selector
	r.RefuseIf(!equality.Semantic.DeepEqual(rolling.Selector, stored),
		metav1validation.ValidateLabelSelector(rolling.Selector, metav1validation.LabelSelectorValidationOptions{}, path.Child("selector"))...)
}

// share checks a number of nodes, or a percentage of them. Absent means 0.
func (r checks) share(value *intstr.IntOrString, path *field.Path) (int, bool) {
	const all = 100
	if value == nil {
		return 0, true
	}
	amount, faults := rolloutvalidation.NonNegativeAmount(*value, all, path)
	if len(faults) == 0 && value.Type == intstr.String && amount > all {
		faults = append(faults, field.Invalid(path, value.StrVal, "must not be greater than 100%"))
	}
	r.Refuse(faults...)
	return amount, len(faults) == 0
}
