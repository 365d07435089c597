package admit

import (
	"context"
	"net/http"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	kjson "sigs.k8s.io/json"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/workload/review"
)

const maxEphemeralContainers = 100

var containersPath = field.NewPath("ephemeralContainers")

// EphemeralJob returns that kind's validator. It has no defaults.
func EphemeralJob(options review.Options) (admission.Handler, error) {
	judge, err := podtemplate.NewJudge(options.Config)
	return ephemeralValidator{judge, options.AllowPrivileged}, err
}

type ephemeralValidator struct {
	judge           *podtemplate.Judge
	allowPrivileged bool
}

func (v ephemeralValidator) Handle(ctx context.Context, request admission.Request) admission.Response {
	var job, old v1alpha1.EphemeralJob
	if err := kjson.UnmarshalCaseSensitivePreserveInts(request.Object.Raw, &job); err != nil {
		return admission.Errored(http.StatusBadRequest, podtemplate.ShapeErrors[v1alpha1.EphemeralJob](request.Object.Raw, nil, err).ToAggregate())
	}
	// However invalid a stored job is, its finalizer can go.
	if request.Operation == admissionv1.Update && kjson.UnmarshalCaseSensitivePreserveInts(request.OldObject.Raw, &old) == nil && equality.Semantic.DeepEqual(job.Spec, old.Spec) {
		return admission.Allowed("")
	}
	faults, warnings := v.check(ctx, request.Namespace, job.Spec.Template.EphemeralContainers.JSON)
	if len(faults) > 0 {
		return admission.Errored(http.StatusBadRequest, faults.ToAggregate())
	}
	if _, err := metav1.LabelSelectorAsSelector(job.Spec.Selector); err != nil {
		warnings = append(warnings, "spec.selector: the job cannot run until this is corrected: "+err.Error())
	}
	return admission.Allowed("").WithWarnings(warnings...)
}

func (v ephemeralValidator) check(ctx context.Context, namespace string, raw []byte) (faults field.ErrorList, warnings []string) {
	var containers []corev1.EphemeralContainer
	if err := kjson.UnmarshalCaseSensitivePreserveInts(raw, &containers); raw != nil && err != nil {
		return podtemplate.ShapeErrors[[]corev1.EphemeralContainer](raw, containersPath, err), nil
	}
	if len(containers) == 0 {
		return nil, []string{"spec.template.ephemeralContainers: the job cannot run without a container"}
	}
	if len(containers) > maxEphemeralContainers {
		return field.ErrorList{field.TooMany(containersPath, len(containers), maxEphemeralContainers)}, nil
	}
	var standIn corev1.PodTemplateSpec
	names := sets.New[string]()
	for i := range containers {
		c, path := &containers[i], containersPath.Index(i)
		if faults = append(faults, containerFaults(c, path)...); c.Name != "" && names.Has(c.Name) {
			faults = append(faults, field.Duplicate(path.Child("name"), c.Name))
		}
		names.Insert(c.Name)
		// Mounts refer to the volumes of pods that are not known yet.
		standIn.Spec.Containers = append(standIn.Spec.Containers, corev1.Container{
			Name: c.Name, Image: c.Image, ImagePullPolicy: c.ImagePullPolicy, TerminationMessagePolicy: c.TerminationMessagePolicy,
			Env: c.Env, EnvFrom: c.EnvFrom, SecurityContext: c.SecurityContext,
		})
	}
	found, warnings := v.askServer(ctx, namespace, standIn)
	for _, fault := range found {
		if !slices.ContainsFunc(faults, func(known *field.Error) bool { return known.Field == fault.Field }) {
			faults = append(faults, fault)
		}
	}
	return faults, warnings
}

// askServer has the containers judged as regular ones, whose rules they share.
func (v ephemeralValidator) askServer(ctx context.Context, namespace string, standIn corev1.PodTemplateSpec) (field.ErrorList, []string) {
	raw, err := pub.NewPodTemplate(standIn)
	if err != nil {
		return field.ErrorList{field.InternalError(containersPath, err)}, nil
	}
	template, err := podtemplate.Parse(raw)
	if err != nil {
		return field.ErrorList{field.InternalError(containersPath, err)}, nil
	}
	faults, warnings := v.judge.Validate(ctx, namespace, template, nil)
	if !v.allowPrivileged {
		faults = append(faults, template.ValidateUnprivileged(review.Spec("template"))...)
	}
	relocate := strings.NewReplacer(review.Spec("template", "spec", "containers").String(), containersPath.String()).Replace
	for _, fault := range faults {
		fault.Field = relocate(fault.Field)
	}
	for i := range warnings {
		warnings[i] = relocate(warnings[i])
	}
	// The rest is about the stand-in as a whole, such as a hostProcess container without hostNetwork.
	return slices.DeleteFunc(faults, func(fault *field.Error) bool { return !strings.HasPrefix(fault.Field, containersPath.String()) }), warnings
}

func containerFaults(c *corev1.EphemeralContainer, path *field.Path) (faults field.ErrorList) {
	require := func(name string, given bool, remedy string) {
		if !given {
			faults = append(faults, field.Required(path.Child(name), remedy))
		}
	}
	require("name", c.Name != "", "give a DNS label")
	require("image", c.Image != "", "give an image reference")
	require("imagePullPolicy", c.ImagePullPolicy != "", "give Always, IfNotPresent or Never")
	require("terminationMessagePolicy", c.TerminationMessagePolicy != "", "give File or FallbackToLogsOnError")
	if problems := validation.IsDNS1123Label(c.Name); c.Name != "" && len(problems) > 0 {
		faults = append(faults, field.Invalid(path.Child("name"), c.Name, problems[0]))
	}
	if c.Image != strings.TrimSpace(c.Image) {
		faults = append(faults, field.Invalid(path.Child("image"), c.Image, "must not have leading or trailing whitespace"))
	}
	forbid := func(path *field.Path, given bool) {
		if given {
			faults = append(faults, field.Forbidden(path, "cannot be set for an Ephemeral Container; remove it"))
		}
	}
	forbid(path.Child("ports"), len(c.Ports) > 0)
	forbid(path.Child("resources"), len(c.Resources.Limits)+len(c.Resources.Requests)+len(c.Resources.Claims) > 0)
	forbid(path.Child("resizePolicy"), len(c.ResizePolicy) > 0)
	forbid(path.Child("restartPolicy"), c.RestartPolicy != nil)
	forbid(path.Child("restartPolicyRules"), len(c.RestartPolicyRules) > 0)
	forbid(path.Child("lifecycle"), c.Lifecycle != nil)
	forbid(path.Child("livenessProbe"), c.LivenessProbe != nil)
	forbid(path.Child("readinessProbe"), c.ReadinessProbe != nil)
	forbid(path.Child("startupProbe"), c.StartupProbe != nil)
	for i, mount := range c.VolumeMounts {
		forbid(path.Child("volumeMounts").Index(i).Child("subPath"), mount.SubPath != "")
		forbid(path.Child("volumeMounts").Index(i).Child("subPathExpr"), mount.SubPathExpr != "")
	}
	return faults
}
