package podtemplate

import (
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// ValidateMetadata checks the template's labels and annotations.
func (t *Template) ValidateMetadata(path *field.Path) field.ErrorList {
	return append(
		metav1validation.ValidateLabels(t.Labels, path.Child("metadata", "labels")),
		apivalidation.ValidateAnnotations(t.Annotations, path.Child("metadata", "annotations"))...)
}

// ValidateLongRunning checks that the template's pods never end by themselves.
func (t *Template) ValidateLongRunning(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	if policy := t.Spec.RestartPolicy; policy != "" && policy != corev1.RestartPolicyAlways {
		faults = append(faults, field.NotSupported(path.Child("spec", "restartPolicy"), policy,
			[]corev1.RestartPolicy{corev1.RestartPolicyAlways}))
	}
	if t.Spec.ActiveDeadlineSeconds != nil {
		faults = append(faults, field.Forbidden(path.Child("spec", "activeDeadlineSeconds"),
			"these pods run until they are deleted; remove it, or use a Job"))
	}
	return faults
}

// ValidateUnprivileged refuses privileged and HostProcess containers.
func (t *Template) ValidateUnprivileged(path *field.Path) field.ErrorList {
	var faults field.ErrorList
	refuse := func(path *field.Path) {
		faults = append(faults, field.Forbidden(path, "disallowed by cluster policy; remove it, or run the manager with --allow-privileged"))
	}
	refuseHostProcess := func(windows *corev1.WindowsSecurityContextOptions, security *field.Path) {
		if windows != nil && ptr.Deref(windows.HostProcess, false) {
			refuse(security.Child("windowsOptions", "hostProcess"))
		}
	}
	check := func(containers []corev1.Container, list *field.Path) {
		for i, container := range containers {
			security := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
			if ptr.Deref(security.Privileged, false) {
				refuse(list.Index(i).Child("securityContext", "privileged"))
			}
			refuseHostProcess(security.WindowsOptions, list.Index(i).Child("securityContext"))
		}
	}
	if security := t.Spec.SecurityContext; security != nil {
		refuseHostProcess(security.WindowsOptions, path.Child("spec", "securityContext"))
	}
	check(t.Spec.InitContainers, path.Child("spec", "initContainers"))
	check(t.Spec.Containers, path.Child("spec", "containers"))
	return faults
}
