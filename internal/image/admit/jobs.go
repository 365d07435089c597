package admit

import (
	"fmt"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/image/imageref"
	"refit.dev/refit/internal/image/task"
)

const (
	maxListImages = 255
	// maxPullSecrets bounds the reads that one job causes.
	maxPullSecrets = 256
)

var specPath = field.NewPath("spec")

func jobGates() []features.Gate {
	return []features.Gate{features.KruiseDaemon, features.ImagePullJobGate}
}

// ImagePullJob returns that kind's webhooks.
func ImagePullJob(gates features.Gates) Handlers {
	return rules[pub.ImagePullJobSpec]{
		gates:       gates,
		needs:       jobGates(),
		setDefaults: func(spec *pub.ImagePullJobSpec, _ metav1.Time) { task.DefaultJob(spec) },
		validate:    validateJob,
		forbid: func(before, after *pub.ImagePullJobSpec) *field.Error {
			if slices.Equal(before.PullSecrets, after.PullSecrets) {
				return nil
			}
			return field.Forbidden(specPath.Child("pullSecrets"), "spec.pullSecrets is immutable; create another job")
		},
		amend: addFinalizer,
	}.handlers()
}

// addFinalizer does what clients of v1alpha1 expect. Otherwise the controller adds it.
func addFinalizer(request admission.Request, meta *metav1.ObjectMeta) []jsonpatch.Operation {
	if request.Operation != admissionv1.Create || request.Kind.Version != v1alpha1.GroupVersion.Version ||
		slices.Contains(meta.Finalizers, pub.PullJobFinalizer) {
		return nil
	}
	return []jsonpatch.Operation{jsonpatch.NewOperation("add", "/metadata/finalizers", append(meta.Finalizers, pub.PullJobFinalizer))}
}

// ImageListPullJob returns that kind's webhooks.
func ImageListPullJob(gates features.Gates) Handlers {
	return rules[pub.ImageListPullJobSpec]{
		gates: gates,
		needs: jobGates(),
		setDefaults: func(spec *pub.ImageListPullJobSpec, _ metav1.Time) {
			task.DefaultTemplate(&spec.ImagePullJobTemplate)
			if spec.Images == nil {
				spec.Images = []string{} // so that the refusal is ours, which names a remedy
			}
		},
		validate: validateList,
	}.handlers()
}

func validateJob(spec *pub.ImagePullJobSpec) (field.ErrorList, admission.Warnings) {
	faults := slices.Concat(validateImage(spec.Image, specPath.Child("image")), validateTemplate(&spec.ImagePullJobTemplate))
	if fault := deadlineFault(&spec.ImagePullJobTemplate); fault != nil {
		faults = append(faults, fault)
	}
	return faults, templateWarnings(&spec.ImagePullJobTemplate)
}

func validateList(spec *pub.ImageListPullJobSpec) (field.ErrorList, admission.Warnings) {
	faults := slices.Concat(validateImages(spec.Images, specPath.Child("images")), validateTemplate(&spec.ImagePullJobTemplate))
	warnings := templateWarnings(&spec.ImagePullJobTemplate)
	if fault := deadlineFault(&spec.ImagePullJobTemplate); fault != nil {
		warnings = append(warnings, "every ImagePullJob of this list will be refused: "+fault.Error())
	}
	return faults, warnings
}

// JudgeList says what would be said of a list with this spec, for the kinds that
// hold a template of one.
func JudgeList(spec *pub.ImageListPullJobSpec) (field.ErrorList, admission.Warnings) {
	spec = spec.DeepCopy()
	task.DefaultTemplate(&spec.ImagePullJobTemplate)
	return validateList(spec)
}

func validateImages(images []string, path *field.Path) (faults field.ErrorList) {
	if len(images) == 0 {
		return field.ErrorList{field.Required(path, "image can not be empty; list at least one")}
	}
	if len(images) > maxListImages {
		return field.ErrorList{field.Invalid(path, len(images), fmt.Sprintf("the number of images cannot > %d; split the list", maxListImages))}
	}
	seen := sets.New[string]()
	for i, image := range images {
		if seen.Has(image) {
			faults = append(faults, field.Invalid(path.Index(i), image, "images cannot have duplicate values; remove this one"))
		}
		seen.Insert(image)
		faults = append(faults, validateImage(image, path.Index(i))...)
	}
	return faults
}

func validateImage(image string, path *field.Path) field.ErrorList {
	if image == "" {
		return field.ErrorList{field.Required(path, "image can not be empty; give a reference such as nginx:1.27")}
	}
	if _, err := imageref.Parse(image); err != nil {
		return field.ErrorList{field.Invalid(path, image, fmt.Sprintf("invalid image: %v; write [registry/]name[:tag][@digest]", err))}
	}
	return nil
}

func validateTemplate(template *pub.ImagePullJobTemplate) field.ErrorList {
	faults := validateSelectors(template)
	if _, err := task.Parallelism(template.Parallelism); err != nil {
		faults = append(faults, field.Invalid(specPath.Child("parallelism"), template.Parallelism.String(), err.Error()))
	}
	if count := len(template.PullSecrets); count > maxPullSecrets {
		faults = append(faults, field.TooMany(specPath.Child("pullSecrets"), count, maxPullSecrets))
	}
	switch policy, path := template.CompletionPolicy, specPath.Child("completionPolicy"); policy.Type {
	case pub.CompleteAlways:
	case pub.CompleteNever:
		if policy.ActiveDeadlineSeconds != nil || policy.TTLSecondsAfterFinished != nil {
			faults = append(faults, field.Forbidden(path,
				"activeDeadlineSeconds and ttlSecondsAfterFinished can only work with Always; remove them or change the type"))
		}
	default:
		faults = append(faults, field.Invalid(path.Child("type"), policy.Type, "unknown type of completionPolicy; give Always or Never"))
	}
	return faults
}

func validateSelectors(template *pub.ImagePullJobTemplate) (faults field.ErrorList) {
	if _, err := metav1.LabelSelectorAsSelector(template.PodSelector); err != nil {
		faults = append(faults, field.Invalid(specPath.Child("podSelector"), field.OmitValueType{}, "invalid podSelector: "+err.Error()))
	}
	selector, path := template.Selector, specPath.Child("selector")
	if selector == nil {
		return faults
	}
	if template.PodSelector != nil {
		faults = append(faults, field.Forbidden(path, "can not set both selector and podSelector; remove one"))
	}
	if len(selector.Names) > 0 && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0 {
		faults = append(faults, field.Forbidden(path, "can not set both names and labelSelector; remove one"))
	}
	if _, err := metav1.LabelSelectorAsSelector(&selector.LabelSelector); err != nil {
		faults = append(faults, field.Invalid(path, field.OmitValueType{}, "invalid selector: "+err.Error()))
	}
	seen := sets.New[string]()
	for i, name := range selector.Names {
		if seen.Has(name) {
			faults = append(faults, field.Invalid(path.Child("names").Index(i), name, "duplicated name; remove this one"))
		}
		seen.Insert(name)
	}
	return faults
}

func deadlineFault(template *pub.ImagePullJobTemplate) *field.Error {
	deadline, timeout := template.CompletionPolicy.ActiveDeadlineSeconds, *template.PullPolicy.TimeoutSeconds
	if template.CompletionPolicy.Type != pub.CompleteAlways || deadline == nil || *deadline >= int64(timeout) {
		return nil
	}
	return field.Invalid(specPath.Child("completionPolicy", "activeDeadlineSeconds"), *deadline,
		fmt.Sprintf("must be greater than pullPolicy.timeoutSeconds (%d) or equal to it; raise the one or lower the other", timeout))
}

func templateWarnings(template *pub.ImagePullJobTemplate) (warnings admission.Warnings) {
	if policy := template.ImagePullPolicy; policy != "" && policy != pub.PullAlways && policy != pub.PullIfNotPresent {
		warnings = append(warnings, fmt.Sprintf("spec.imagePullPolicy: %.40q acts as Always; give Always or IfNotPresent", policy))
	}
	if *template.PullPolicy.TimeoutSeconds <= 0 {
		warnings = append(warnings, "spec.pullPolicy.timeoutSeconds: a value below 1 acts as 600")
	}
	return warnings
}
