package admit

import (
	"bytes"
	"context"
	"reflect"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout/rolloutvalidation"
)

var (
	imagePath    = regexp.MustCompile(`^containers\[\d+\]\.image$`)
	resourcePath = regexp.MustCompile(`^containers\[\d+\]\.resources\.(requests|limits)\.(cpu|memory)$`)
)

func (r *review) checkTemplates(ctx context.Context) {
	spec, path := r.set.Spec, specPath("template")
	claims, claimsErr := podtemplate.ParseClaims(spec.VolumeClaimTemplates)
	if claimsErr != nil {
		r.refuse(podtemplate.ShapeErrors[[]corev1.PersistentVolumeClaim](spec.VolumeClaimTemplates.JSON, specPath("volumeClaimTemplates"), claimsErr)...)
	}
	template, err := podtemplate.Parse(spec.Template)
	if err != nil {
		r.refuse(podtemplate.ShapeErrors[corev1.PodTemplateSpec](spec.Template.JSON, path, err)...)
		return
	}

	local := append(template.ValidateMetadata(path), template.ValidateLongRunning(path)...)
	if !r.AllowPrivileged {
		local = append(local, template.ValidateUnprivileged(path)...)
	}
	r.refuse(local...)
	r.refuse(rolloutvalidation.SelectorMatches(spec.Selector, template.Labels, path.Child("metadata", "labels"))...)
	r.checkInPlaceOnly(template)

	// Without the claims, every mount of one would look like a fault.
	if claimsErr != nil || !r.templatesChanged() {
		return
	}
	faults, warnings := r.judge.Validate(ctx, r.set.Namespace, template, claims)
	r.warnings = append(r.warnings, warnings...)
	r.refuse(slices.DeleteFunc(faults, func(fault *field.Error) bool {
		return slices.ContainsFunc(local, func(known *field.Error) bool { return known.Field == fault.Field && known.Type == fault.Type })
	})...)
}

// templatesChanged can compare bytes: the mutator has put back the stored form
// of whatever means the same.
func (r *review) templatesChanged() bool {
	return r.old == nil || !bytes.Equal(r.set.Spec.Template.JSON, r.old.Spec.Template.JSON) ||
		!reflect.DeepEqual(r.set.Spec.VolumeClaimTemplates, r.old.Spec.VolumeClaimTemplates)
}

func (r *review) checkInPlaceOnly(template *podtemplate.Template) {
	strategy := r.set.Spec.UpdateStrategy
	if r.old == nil || strategy.Type == pub.OnDelete || strategy.RollingUpdate == nil ||
		strategy.RollingUpdate.PodUpdatePolicy != pub.InPlaceOnly {
		return
	}
	old, err := podtemplate.Parse(r.old.Spec.Template)
	if err != nil {
		// Mending an unreadable template must be possible.
		return
	}
	resizes := r.Gates.Enabled(features.InPlaceWorkloadVerticalScaling)
	allowed := "images"
	if resizes {
		allowed = "images and existing cpu and memory values"
	}
	for _, difference := range podtemplate.SpecDifferences(old, template) {
		if difference.Replaced && (imagePath.MatchString(difference.Path) || (resizes && resourcePath.MatchString(difference.Path))) {
			continue
		}
		path := specPath("template", "spec")
		if difference.Path != "" {
			path = path.Child(difference.Path)
		}
		r.refuseInAlpha(field.Forbidden(path,
			"InPlaceOnly is only allowed to update "+allowed+", so no pod would get this change; undo it, or use InPlaceIfPossible"))
	}
}
