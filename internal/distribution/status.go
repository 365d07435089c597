package distribution

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/brief"
)

const namespacesNamed = 5

// outcome is how one namespace fared.
type outcome struct {
	target bool
	// problem is empty if all is well.
	problem pub.DistributionProblem
	// cause quotes no content.
	cause string
	retry bool
	// version is the resource version of the copy that was found right.
	version string
}

func (o outcome) failing(problem pub.DistributionProblem, cause string) outcome {
	o.problem, o.cause = problem, cause
	return o
}

func (o outcome) refused(problem pub.DistributionProblem, err error) outcome {
	o.retry = true
	return o.failing(problem, withoutContent(err))
}

// withoutContent cuts from an error the parts in which a server may quote the object.
func withoutContent(err error) string {
	text := err.Error()
	for _, phrase := range []string{"denied the request", "denied request"} {
		if before, _, found := strings.Cut(text, phrase); found {
			return before + phrase + "; create the object by hand to see why"
		}
	}
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) && !apierrors.IsBadRequest(err) {
		return text
	}
	text = "the API server finds the object invalid"
	if details := refusal.ErrStatus.Details; details != nil {
		for _, cause := range details.Causes {
			text += fmt.Sprintf("; %s: %s", cause.Field, cause.Type)
		}
	}
	return text
}

// problems is in the order of the status, which clients index.
var problems = []struct {
	kind   pub.DistributionProblem
	remedy string
}{
	{pub.DistributionGetFailed, "remove the cause that the reason gives"},
	{pub.DistributionCreateFailed, "remove the cause that the reason gives, or exclude the namespace"},
	{pub.DistributionUpdateFailed, "remove the cause that the reason gives, or delete the copy"},
	{pub.DistributionDeleteFailed, "remove the cause that the reason gives, or delete the copy"},
	{pub.DistributionConflict, "an object of that name is not this distribution's; delete it to get a copy, or exclude the namespace"},
	{pub.DistributionNoNamespace, "the namespace is missing or being deleted; create it, or take it out of includedNamespaces"},
}

func statusOf(d *v1beta1.ResourceDistribution, outcomes map[string]outcome, now time.Time) v1beta1.ResourceDistributionStatus {
	counts, failed := pub.DistributionCounts{ObservedGeneration: d.Generation}, map[pub.DistributionProblem][]string{}
	for _, namespace := range slices.Sorted(maps.Keys(outcomes)) {
		o := outcomes[namespace]
		failed[o.problem] = append(failed[o.problem], namespace)
		if o.target {
			if counts.Desired++; o.problem == "" {
				counts.Succeeded++
			}
		}
	}
	counts.Failed = counts.Desired - counts.Succeeded
	status := v1beta1.ResourceDistributionStatus{DistributionCounts: counts}
	for _, problem := range problems {
		verdict := pub.DistributionVerdict{Type: problem.kind, Status: corev1.ConditionFalse, Reason: "Succeeded", LastTransitionTime: metav1.NewTime(now).Rfc3339Copy()}
		where := failed[problem.kind]
		if len(where) > 0 {
			named := brief.List(where, namespacesNamed)
			verdict.Status, verdict.Reason, verdict.Message = corev1.ConditionTrue, outcomes[where[0]].cause, "in "+named+": "+problem.remedy
		}
		for _, was := range d.Status.Conditions {
			if was.Type == verdict.Type && was.Status == verdict.Status {
				verdict.LastTransitionTime = was.LastTransitionTime
			}
		}
		status.Conditions = append(status.Conditions, v1beta1.DistributionCondition{DistributionVerdict: verdict, FailedNamespaces: where})
	}
	return status
}
