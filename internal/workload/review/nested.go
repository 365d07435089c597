package review

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/podtemplate"
)

// CheckJobTemplate judges a pod template at any path, whatever its restart
// policy. The API server is asked only if it is new. The result is nil if the
// template cannot be read.
func (r *Review[B]) CheckJobTemplate(ctx context.Context, raw pub.PodTemplate, path *field.Path, isNew bool) *podtemplate.Template {
	template, err := podtemplate.Parse(raw)
	if err != nil {
		r.Refuse(podtemplate.ShapeErrors[corev1.PodTemplateSpec](raw.JSON, path, err)...)
		return nil
	}
	r.Refuse(template.ValidateMetadata(path)...)
	if !r.AllowPrivileged {
		r.Refuse(template.ValidateUnprivileged(path)...)
	}
	if !isNew {
		return template
	}
	relocate := func(text string) string { return strings.Replace(text, Spec("template").String(), path.String(), 1) }
	faults, warnings := r.judge.Validate(ctx, r.object.GetNamespace(), template, nil)
	for _, fault := range faults {
		fault.Field = relocate(fault.Field)
		if !slices.ContainsFunc(r.faults, func(known *field.Error) bool { return known.Field == fault.Field && known.Type == fault.Type }) {
			r.Refuse(fault)
		}
	}
	for _, warning := range warnings {
		r.warnings = append(r.warnings, relocate(warning))
	}
	return template
}
