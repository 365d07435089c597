package podtemplate

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func texts(faults field.ErrorList) (lines []string) {
	for _, fault := range faults {
		lines = append(lines, fault.Error())
	}
	return lines
}

func TestShapeErrorsNameEveryFaultAndNoValue(t *testing.T) {
	shape := func(text string) []string {
		return texts(ShapeErrors[corev1.PodTemplateSpec](jsonOf(t, text), field.NewPath("template"), errors.New("the cause")))
	}
	same(t, "faults", []string{
		"template.metadata: Invalid value: must be an object",
		"template.spec.containers[1].env[0].value: Invalid value: must be a string; put a number or a boolean in quotes",
		"template.spec.containers[1].ports[0].containerPort: Invalid value: must be a whole number that fits int32, without quotes",
		"template.spec.hostNetwork: Invalid value: must be true or false, without quotes",
		"template.spec.overhead.cpu: Invalid value: quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'",
		"template.spec.volumes: Invalid value: must be a list",
	}, shape(`
metadata: [a]
spec:
  containers: [{name: a}, {name: b, env: [{name: PIN, value: 4711}], ports: [{containerPort: "80"}]}]
  hostNetwork: "yes"
  overhead: {cpu: lots}
  volumes: {name: v}`))
	same(t, "at the top", []string{"template: Invalid value: must be an object"}, shape(`text`))
	same(t, "not a matter of shape", []string{"template: Invalid value: the cause"}, shape(`{}`))
}

func TestLocalChecksNameTheirFields(t *testing.T) {
	template, path := templateOf(t, `
metadata: {labels: {"a b": c}, annotations: {"d e": f}}
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 5
  securityContext: {windowsOptions: {hostProcess: true}}
  initContainers: [{securityContext: {privileged: true}}]
  containers: [{securityContext: {privileged: false}}, {securityContext: {windowsOptions: {hostProcess: true}}}]`), field.NewPath("t")
	var fields []string
	for _, faults := range []field.ErrorList{template.ValidateMetadata(path), template.ValidateLongRunning(path), template.ValidateUnprivileged(path)} {
		for _, fault := range faults {
			fields = append(fields, fault.Field)
		}
	}
	same(t, "fields", []string{
		"t.metadata.labels", "t.metadata.annotations", "t.spec.restartPolicy", "t.spec.activeDeadlineSeconds",
		"t.spec.securityContext.windowsOptions.hostProcess", "t.spec.initContainers[0].securityContext.privileged",
		"t.spec.containers[1].securityContext.windowsOptions.hostProcess",
	}, fields)
}

func TestServerPathsBecomeTheWorkloads(t *testing.T) {
	for given, want := range map[string]string{
		"template.spec.containers[0].image":           "spec.template.spec.containers[0].image",
		"template.labels":                             "spec.template.metadata.labels",
		"template.spec.volumes[1].name":               "spec.volumeClaimTemplates[1].metadata.name",
		"template.spec.volumes[2].name":               "spec.template.spec.volumes[0].name",
		`unknown field "template.spec.volumes[3].x"`:  `unknown field "spec.template.spec.volumes[1].x"`,
		`unknown field "template.spec.template.nest"`: `unknown field "spec.template.spec.template.nest"`,
		"a sentence about a template. Another":        "a sentence about a template. Another",
	} {
		same(t, given, want, relocate(given, 2))
	}
}

func TestOnlyFaultsInTheTemplateAreAVerdict(t *testing.T) {
	spec := field.NewPath("template", "spec")
	refusal := apierrors.NewInvalid(schema.GroupKind{Kind: "PodTemplate"}, "", field.ErrorList{
		field.Required(spec.Child("containers"), ""),
		field.Invalid(spec.Child("hostname"), "A", "must be lower case"),
		field.Duplicate(spec.Child("volumes").Index(1).Child("name"), "data"),
	})
	refusal.ErrStatus.Details.Causes = append(refusal.ErrStatus.Details.Causes, metav1.StatusCause{Message: "a policy bars PodTemplates"})
	same(t, "faults", []string{
		"spec.template.spec.containers: Required value: set this field",
		`spec.template.spec.hostname: Invalid value: "A": must be lower case`,
		`spec.template.spec.volumes[0].name: Duplicate value: "data": use each value once`,
	}, texts(templateFaults(refusal, 1)))
	same(t, "an outage", nil, texts(templateFaults(apierrors.NewServiceUnavailable("down"), 0)))
}
