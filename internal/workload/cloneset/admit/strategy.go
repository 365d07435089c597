package admit

import (
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
	"refit.dev/refit/internal/workload/review"
)

func (r checks) checkUpdateStrategy() {
	strategy := r.Set.Spec.UpdateStrategy
	if !slices.Contains([]pub.UpdateStrategyType{"", pub.RollingUpdate, pub.OnDelete}, strategy.Type) {
		r.Refuse(field.Invalid(review.Spec("updateStrategy", "type"), strategy.Type, "must be RollingUpdate or OnDelete"))
	}
	rolling := strategy.RollingUpdate
	if rolling == nil {
		return
	}
	path := review.Spec("updateStrategy", "rollingUpdate")
	policyPath, policies := path.Child("podUpdatePolicy"), "ReCreate, InPlaceIfPossible or InPlaceOnly"
	if r.Alpha {
		path = review.Spec("updateStrategy")
		policyPath, policies = path.Child("type"), "ReCreate, InPlaceIfPossible, InPlaceOnly or OnDelete"
	}
	if !slices.Contains([]pub.PodUpdatePolicy{"", pub.Recreate, pub.InPlaceIfPossible, pub.InPlaceOnly}, rolling.PodUpdatePolicy) {
		r.Refuse(field.Invalid(policyPath, rolling.PodUpdatePolicy, "must be "+policies))
	}
	if rolling.Partition != nil {
		_, faults := rolloutvalidation.NonNegativeAmount(*rolling.Partition, r.replicas(), path.Child("partition"))
		if r.Refuse(faults...); len(faults) == 0 && isNegative(*rolling.Partition) {
			r.Warn(path.Child("partition"), "a negative percentage holds every pod back; give 0 to update all")
		}
	}
	r.checkBudget(rolling, path)
	r.Refuse(rolloutvalidation.Priority(rolling.PriorityStrategy, path.Child("priorityStrategy"))...)
	r.Refuse(rolloutvalidation.Scatter(rolling.ScatterStrategy, path.Child("scatterStrategy"))...)
	// In v1alpha1 these settings are annotations, which may hold anything.
	if rolling.InPlaceUpdateStrategy != nil && !r.Alpha {
		r.checkPreDownload(rolling.InPlaceUpdateStrategy, path.Child("inPlaceUpdateStrategy"))
	}
}

func (r checks) checkBudget(rolling *v1beta1.CloneSetRollingUpdate, path *field.Path) {
	maxUnavailable := ptr.Deref(rolling.MaxUnavailable, intstr.FromString(defaultMaxUnavailable))
	maxSurge := ptr.Deref(rolling.MaxSurge, intstr.FromInt32(0))
	unavailable, unavailableRead := r.budgetAmount(maxUnavailable, path.Child("maxUnavailable"))
	surge, surgeRead := r.budgetAmount(maxSurge, path.Child("maxSurge"))
	if surge > 0 && rolling.PodUpdatePolicy == pub.InPlaceOnly {
		r.Refuse(field.Invalid(path.Child("maxSurge"), maxSurge.String(),
			"can not use maxSurge with InPlaceOnly; set it to 0, or use InPlaceIfPossible"))
	}
	if unavailableRead && surgeRead && r.replicas() > 0 && unavailable < 1 && surge < 1 {
		r.Refuse(field.Invalid(path.Child("maxUnavailable"), maxUnavailable.String(),
			"maxUnavailable and maxSurge should not both be less than 1, or no pod could be updated; raise one of them"))
	}
}

func (r checks) budgetAmount(value intstr.IntOrString, path *field.Path) (int, bool) {
	amount, faults := rolloutvalidation.Amount(value, r.replicas(), path)
	r.Refuse(faults...)
	if len(faults) == 0 && isNegative(value) {
		r.Warn(path, "a negative value counts as unset; give 0 or more")
	}
	if rolloutvalidation.IsFractional(value) {
		r.Warn(path, fmt.Sprintf("%s is honoured, but OpenKruise reads a fractional percentage as 0; a whole one means the same to both", value.StrVal))
	}
	return amount, len(faults) == 0
}

func (r checks) checkPreDownload(inPlace *pub.InPlaceUpdateStrategy, path *field.Path) {
	if parallelism := inPlace.ImagePreDownloadParallelism; parallelism != nil {
		if number := intstr.Parse(parallelism.String()); number.Type != intstr.Int || number.IntVal < 0 {
			r.Refuse(field.Invalid(path.Child("imagePreDownloadParallelism"), parallelism.String(),
				"must be a whole number of nodes, 0 or more, and not a percentage"))
		}
	}
	r.Refuse(apivalidation.ValidateNonnegativeField(
		int64(ptr.Deref(inPlace.ImagePreDownloadTimeoutSeconds, 0)), path.Child("imagePreDownloadTimeoutSeconds"))...)
	r.Refuse(apivalidation.ValidateNonnegativeField(
		int64(ptr.Deref(inPlace.ImagePreDownloadMinUpdatedReadyPods, 0)), path.Child("imagePreDownloadMinUpdatedReadyPods"))...)
}

func isNegative(value intstr.IntOrString) bool { return strings.HasPrefix(value.String(), "-") }
