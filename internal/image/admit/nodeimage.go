package admit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/image/task"
)

// NodeImage returns that kind's webhooks.
func NodeImage(gates features.Gates) Handlers {
	return rules[pub.NodeImageSpec]{
		gates: gates, needs: []features.Gate{features.KruiseDaemon}, setDefaults: defaultNodeImage, validate: validateNodeImage,
	}.handlers()
}

func defaultNodeImage(spec *pub.NodeImageSpec, now metav1.Time) {
	for repository, image := range spec.Images {
		if image.Tags == nil {
			image.Tags = []pub.ImageTagSpec{}
			spec.Images[repository] = image
		}
		slices.SortStableFunc(image.Tags, func(a, b pub.ImageTagSpec) int { return cmp.Compare(a.Tag, b.Tag) })
		for i := range image.Tags {
			tag := &image.Tags[i]
			tag.CreatedAt = cmp.Or(tag.CreatedAt, &now)
			tag.PullPolicy = cmp.Or(tag.PullPolicy, &pub.ImageTagPullPolicy{})
			task.DefaultPolicy(&tag.PullPolicy.PullPolicy)
		}
	}
}

func validateNodeImage(spec *pub.NodeImageSpec) (faults field.ErrorList, _ admission.Warnings) {
	path := specPath.Child("images")
	if count := len(spec.Images); count > task.MaxRepositories {
		return field.ErrorList{field.Invalid(path, count,
			fmt.Sprintf("the number of images can not be more than %d; remove some, or wait for their TTL", task.MaxRepositories))}, nil
	}
	for _, repository := range slices.Sorted(maps.Keys(spec.Images)) {
		if repository == "" {
			faults = append(faults, field.Required(path.Key(""), "image name can not be empty; give a repository such as nginx"))
		}
		faults = append(faults, validateTags(spec.Images[repository].Tags, path.Key(repository).Child("tags"))...)
	}
	return faults, nil
}

// validateTags names entries by tag, because defaulting has sorted them.
func validateTags(tags []pub.ImageTagSpec, list *field.Path) (faults field.ErrorList) {
	for i, tag := range tags {
		path := list.Key(tag.Tag)
		if tag.Tag == "" {
			faults = append(faults, field.Required(path.Child("tag"), "tag can not be empty; give a tag or a digest"))
		} else if i > 0 && tags[i-1].Tag == tag.Tag {
			faults = append(faults, field.Invalid(path.Child("tag"), tag.Tag, "duplicated tag; keep one entry"))
		}
		if tag.Version < 0 {
			faults = append(faults, field.Invalid(path.Child("version"), tag.Version, "version can not be less than 0"))
		}
		if tag.PullPolicy.TTLSecondsAfterFinished == nil {
			faults = append(faults, field.Required(path.Child("pullPolicy", "ttlSecondsAfterFinished"),
				"must set ttlSecondsAfterFinished, the time after which a finished entry is removed"))
		}
	}
	return faults
}
