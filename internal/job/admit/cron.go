package admit

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/job/cron/schedule"
	"refit.dev/refit/internal/workload/review"
)

// maxCronName leaves room in a job's name for a dash and the time.
const maxCronName = 52

type cronReview = review.Review[v1beta1.AdvancedCronJob]

// JudgePulls says what would be said of an ImageListPullJob with that spec.
type JudgePulls func(*pub.ImageListPullJobSpec) (field.ErrorList, admission.Warnings)

// AdvancedCronJob returns that kind's rules.
func AdvancedCronJob(judgePulls JudgePulls) review.Kind[v1alpha1.AdvancedCronJob, v1beta1.AdvancedCronJob] {
	return review.Kind[v1alpha1.AdvancedCronJob, v1beta1.AdvancedCronJob]{
		Name: "AdvancedCronJob", DefaultsTemplates: true, Selectorless: true, KeepsBetaFields: true,
		Default: defaultCron,
		TemplateHolder: func(spec review.Tree) review.Tree {
			if holder := within(spec, "template", "jobTemplate", "spec"); holder != nil {
				return holder
			}
			return within(spec, "template", "broadcastJobTemplate", "spec")
		},
		Check: func(ctx context.Context, r *cronReview) {
			r.Refuse(nameFaults(r.Set.Name)...)
			if len(r.Set.Name) > maxCronName {
				r.Warn(namePath, fmt.Sprintf("jobs are named after the cron and the time, and will be refused; use at most %d characters", maxCronName))
			}
			checkPolicy(r, &r.Set.Spec.CronPolicy)
			checkTemplate(ctx, r, judgePulls)
		},
	}
}

// within is nil if the path leads to no object.
func within(object review.Tree, path ...string) review.Tree {
	for _, key := range path {
		object, _ = object[key].(review.Tree)
	}
	return object
}

func defaultCron(spec review.Tree, alpha bool) []string {
	review.Fill(spec, "paused", false)
	review.Fill(spec, "successfulJobsHistoryLimit", int64(3))
	review.Fill(spec, "failedJobsHistoryLimit", int64(1))
	choice := within(spec, "template")
	// In v1alpha1 an image template is in an annotation.
	if choice["imageListPullJobTemplate"] == nil && (!alpha || len(choice) > 0) {
		review.FillName(spec, "concurrencyPolicy", pub.CronAllow)
		return nil
	}
	review.FillName(spec, "concurrencyPolicy", pub.CronReplace)
	pulls := within(choice, "imageListPullJobTemplate", "spec")
	if completion := review.Section(pulls, "completionPolicy"); completion["type"] == nil || completion["type"] == "" {
		review.FillName(completion, "type", pub.CompleteAlways)
		review.Fill(review.Section(pulls, "pullPolicy"), "timeoutSeconds", int64(600))
		review.Fill(review.Section(pulls, "pullPolicy"), "backoffLimit", int64(3))
		review.FillName(pulls, "imagePullPolicy", pub.PullIfNotPresent)
	}
	return nil
}

func checkPolicy(r *cronReview, policy *pub.CronPolicy) {
	zone, path := time.Local, review.Spec("schedule")
	if policy.TimeZone != nil {
		named, err := schedule.Zone(*policy.TimeZone)
		if zone = cmp.Or(named, zone); err != nil {
			r.Refuse(field.Invalid(review.Spec("timeZone"), *policy.TimeZone, err.Error()))
		}
	}
	switch times, err := schedule.Parse(policy.Schedule, zone); {
	case policy.Schedule == "":
		r.Refuse(field.Required(path, `schedule cannot be empty; give five fields, such as "30 2 * * *"`))
	case policy.TimeZone != nil && strings.Contains(policy.Schedule, "TZ"):
		r.Refuse(field.Invalid(path, policy.Schedule, "cannot use both timeZone field and TZ or CRON_TZ in schedule; remove one"))
	case err != nil:
		r.Refuse(field.Invalid(path, fmt.Sprintf("%.100s", policy.Schedule), err.Error()))
	case times.Next(time.Now(), time.Now()).IsZero():
		r.Warn(path, "names no date that exists, so no job will ever start")
	}
	r.Refuse(apivalidation.ValidateNonnegativeField(ptr.Deref(policy.StartingDeadlineSeconds, 0), review.Spec("startingDeadlineSeconds"))...)
	r.Refuse(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(policy.SuccessfulJobsHistoryLimit, 0)), review.Spec("successfulJobsHistoryLimit"))...)
	r.Refuse(apivalidation.ValidateNonnegativeField(int64(ptr.Deref(policy.FailedJobsHistoryLimit, 0)), review.Spec("failedJobsHistoryLimit"))...)
	if ptr.Equal(policy.StartingDeadlineSeconds, new(int64)) {
		r.Warn(review.Spec("startingDeadlineSeconds"), "with 0 every run is too late, so no job will ever start")
	}
}
