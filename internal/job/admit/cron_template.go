package admit

import (
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/workload/review"
)

const maxPullDeadlineSeconds = 24 * 60 * 60

func checkTemplate(ctx context.Context, r *cronReview, judgePulls JudgePulls) {
	choice, path, count := &r.Set.Spec.Template, review.Spec("template"), 0
	// What only a job's own admission refuses is admitted here, as it always was.
	warnOfJobs := func(faults field.ErrorList) {
		for _, fault := range faults {
			fault.Detail = "every job of this cron will be refused: " + fault.Detail
		}
		r.RefuseIf(false, faults...)
	}
	if given, path := choice.JobTemplate, path.Child("jobTemplate"); given != nil {
		count++
		if _, pod, err := readJobTemplate(given); err != nil {
			r.Refuse(podtemplate.ShapeErrors[batchv1.JobTemplateSpec](given.JSON, path, err)...)
		} else {
			path = path.Child("spec", "template")
			warnOfJobs(restartPolicyFaults(r.CheckJobTemplate(ctx, pod, path, r.Old == nil), path))
		}
	}
	if given, path := choice.BroadcastJobTemplate, path.Child("broadcastJobTemplate", "spec"); given != nil {
		count++
		warnOfJobs(broadcastFaults(&given.Spec, r.CheckJobTemplate(ctx, given.Spec.Template, path.Child("template"), r.Old == nil), path))
		r.RefuseIf(false, broadcastOddities(&given.Spec, path)...)
	}
	if given := choice.ImageListPullJobTemplate; given != nil {
		count++
		checkPulls(r, &given.Spec, path.Child("imageListPullJobTemplate"), judgePulls)
	}
	switch {
	case count == 0:
		r.Refuse(field.Required(path, "spec must have one template; give jobTemplate, broadcastJobTemplate or, in v1beta1, imageListPullJobTemplate"))
	case count > 1:
		r.Refuse(field.Forbidden(path, "spec can have only one template; remove the others"))
	}
	r.Immutable("template", r.Old == nil || sameJobs(choice, &r.Old.Spec.Template))
}

// readJobTemplate gives the pod template as it was written, too.
func readJobTemplate(raw *pub.BatchJobTemplate) (*batchv1.JobTemplateSpec, pub.PodTemplate, error) {
	var typed batchv1.JobTemplateSpec
	var written struct {
		Spec struct {
			Template pub.PodTemplate `json:"template"`
		} `json:"spec"`
	}
	err := kjson.UnmarshalCaseSensitivePreserveInts(raw.JSON, &typed)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(raw.JSON, &written)
	}
	return &typed, written.Spec.Template, err
}

// sameJobs compares by meaning, since typed clients spell empty fields their own
// way. The mutator has put back the stored form of a pod template that means the same.
func sameJobs(a, b *v1beta1.CronJobTemplate) bool {
	if (a.JobTemplate == nil) != (b.JobTemplate == nil) || !equality.Semantic.DeepEqual(a.BroadcastJobTemplate, b.BroadcastJobTemplate) {
		return false
	}
	if a.JobTemplate == nil {
		return true
	}
	first, _, errA := readJobTemplate(a.JobTemplate)
	second, _, errB := readJobTemplate(b.JobTemplate)
	return errA == nil && errB == nil && equality.Semantic.DeepEqual(first, second)
}

func checkPulls(r *cronReview, spec *pub.ImageListPullJobSpec, template *field.Path, judge JudgePulls) {
	faults, warnings := judge(spec)
	for _, fault := range faults {
		fault.Field = template.String() + "." + fault.Field
	}
	r.Refuse(faults...)
	for _, warning := range warnings {
		r.Warn(template, warning)
	}
	if policy := r.Set.Spec.ConcurrencyPolicy; policy != pub.CronReplace && policy != pub.CronForbid {
		r.Refuse(field.Invalid(review.Spec("concurrencyPolicy"), policy, "concurrencyPolicy should be Replace or Forbid with an image template"))
	}
	policy, path := spec.CompletionPolicy, template.Child("spec", "completionPolicy")
	if policy.Type == pub.CompleteNever {
		r.Refuse(field.Invalid(path.Child("type"), policy.Type, "completionPolicy should be Always, as a cron's jobs must end"))
	}
	if policy.TTLSecondsAfterFinished != nil {
		r.Refuse(field.Forbidden(path.Child("ttlSecondsAfterFinished"), "ttlSecondsAfterFinished is not supported in a cron; use its history limits"))
	}
	switch deadline, path := policy.ActiveDeadlineSeconds, path.Child("activeDeadlineSeconds"); {
	case deadline == nil:
	case *deadline > maxPullDeadlineSeconds:
		r.Refuse(field.Invalid(path, *deadline, fmt.Sprintf("must be at most %d, which is a day", maxPullDeadlineSeconds)))
	case spec.PullPolicy != nil && spec.PullPolicy.TimeoutSeconds != nil && *deadline < int64(*spec.PullPolicy.TimeoutSeconds):
		r.Refuse(field.Invalid(path, *deadline, "must be greater than pullPolicy.timeoutSeconds or equal to it; raise the one or lower the other"))
	}
}
