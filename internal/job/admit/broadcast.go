// Package admit defaults and validates the job kinds.
package admit

import (
	"bytes"
	"context"
	"math"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload/review"
)

var (
	namePath  = field.NewPath("metadata", "name")
	plainName = regexp.MustCompile(`^[a-zA-Z0-9-]*$`)
)

// BroadcastJob returns that kind's rules.
func BroadcastJob() review.Kind[v1alpha1.BroadcastJob, v1beta1.BroadcastJob] {
	return review.Kind[v1alpha1.BroadcastJob, v1beta1.BroadcastJob]{
		Name: "BroadcastJob", DefaultsTemplates: true, Selectorless: true,
		Default: func(spec review.Tree, _ bool) []string {
			review.Fill(spec, "parallelism", int64(math.MaxInt32))
			review.FillName(review.Section(spec, "completionPolicy"), "type", pub.BroadcastAlways)
			review.FillName(review.Section(spec, "failurePolicy"), "type", pub.BroadcastFailFast)
			return nil
		},
		Check: func(ctx context.Context, r *review.Review[v1beta1.BroadcastJob]) {
			spec, path := &r.Set.Spec, field.NewPath("spec")
			r.Refuse(nameFaults(r.Set.Name)...)
			template := r.CheckJobTemplate(ctx, spec.Template, path.Child("template"), r.Old == nil || !bytes.Equal(spec.Template.JSON, r.Old.Spec.Template.JSON))
			r.Refuse(broadcastFaults(spec, template, path)...)
			r.RefuseIf(false, broadcastOddities(spec, path)...)
		},
	}
}

// nameFaults keeps a name fit to be the value of a label.
func nameFaults(name string) (faults field.ErrorList) {
	if !plainName.MatchString(name) {
		faults = append(faults, field.Invalid(namePath, name, "must consist of alphanumeric characters or '-'"))
	}
	if len(name) > validation.LabelValueMaxLength {
		faults = append(faults, field.Invalid(namePath, name, validation.MaxLenError(validation.LabelValueMaxLength)))
	}
	return faults
}

// broadcastFaults takes a nil template for one that cannot be read.
func broadcastFaults(spec *pub.BroadcastJobSpec, template *podtemplate.Template, path *field.Path) field.ErrorList {
	faults := restartPolicyFaults(template, path.Child("template"))
	for _, key := range []string{pub.BroadcastJobNameLabel, pub.BroadcastJobUIDLabel} {
		if template != nil && template.Labels[key] != "" {
			faults = append(faults, field.Forbidden(path.Child("template", "metadata", "labels").Key(key), "not allowed to preset this label, which the job sets; remove it"))
		}
	}
	policy := spec.CompletionPolicy
	onlyAlways := func(name string, set bool) {
		if set && policy.Type == pub.BroadcastNever {
			faults = append(faults, field.Forbidden(path.Child("completionPolicy", name), name+" can just work with Always; remove it, or change the type"))
		}
	}
	onlyAlways("activeDeadlineSeconds", policy.ActiveDeadlineSeconds != nil)
	onlyAlways("ttlSecondsAfterFinished", policy.TTLSecondsAfterFinished != nil)
	return faults
}

func restartPolicyFaults(template *podtemplate.Template, path *field.Path) field.ErrorList {
	if template == nil || template.Spec.RestartPolicy == corev1.RestartPolicyNever || template.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
		return nil
	}
	return field.ErrorList{field.Invalid(path.Child("spec", "restartPolicy"), template.Spec.RestartPolicy, "pod restartPolicy can only be Never or OnFailure; set one of them")}
}

// broadcastOddities are admitted, because stored jobs may have them.
func broadcastOddities(spec *pub.BroadcastJobSpec, path *field.Path) (oddities field.ErrorList) {
	if _, ok := rollout.Amount(spec.Parallelism, 1, rollout.RoundUp); !ok && spec.Parallelism != nil {
		oddities = append(oddities, field.Invalid(path.Child("parallelism"), nil, "acts as 0, so no pod starts; give a number from 0 or a percentage"))
	}
	if review.OneOf(path, spec.CompletionPolicy.Type, pub.BroadcastAlways, pub.BroadcastNever) != nil {
		oddities = append(oddities, field.Invalid(path.Child("completionPolicy", "type"), nil, "acts as Always; give Always or Never"))
	}
	if review.OneOf(path, spec.FailurePolicy.Type, pub.BroadcastContinue, pub.BroadcastFailFast, pub.BroadcastPause) != nil {
		oddities = append(oddities, field.Invalid(path.Child("failurePolicy", "type"), nil, "acts as Continue; give FailFast, Continue or Pause"))
	}
	return oddities
}
