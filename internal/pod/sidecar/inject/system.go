package inject

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// unfit finds a setting of a sidecar that the API server would refuse in this
// pod, for its operating system. The server's own message names no set, and
// points at a container that the pod's author never wrote.
func unfit(pod *corev1.Pod, added *sidecar) *field.Error {
	const remedy = "; remove it, or keep the set's selector from such pods"
	system := ptr.Deref(pod.Spec.OS, corev1.PodOS{}).Name
	security, path := ptr.Deref(added.SecurityContext, corev1.SecurityContext{}), added.path.Child("securityContext")
	for _, setting := range []struct {
		name    string
		given   bool
		refuser corev1.OSName
	}{
		{"allowPrivilegeEscalation", security.AllowPrivilegeEscalation != nil, corev1.Windows},
		{"appArmorProfile", security.AppArmorProfile != nil, corev1.Windows},
		{"capabilities", security.Capabilities != nil, corev1.Windows},
		{"privileged", security.Privileged != nil, corev1.Windows},
		{"procMount", security.ProcMount != nil, corev1.Windows},
		{"readOnlyRootFilesystem", security.ReadOnlyRootFilesystem != nil, corev1.Windows},
		{"runAsGroup", security.RunAsGroup != nil, corev1.Windows},
		{"runAsUser", security.RunAsUser != nil, corev1.Windows},
		{"seLinuxOptions", security.SELinuxOptions != nil, corev1.Windows},
		{"seccompProfile", security.SeccompProfile != nil, corev1.Windows},
		{"windowsOptions", security.WindowsOptions != nil, corev1.Linux},
	} {
		if setting.given && system == setting.refuser {
			return field.Forbidden(path.Child(setting.name), fmt.Sprintf("cannot be set for a %s pod%s", system, remedy))
		}
	}
	if signal := ptr.Deref(added.Lifecycle, corev1.Lifecycle{}).StopSignal; signal != nil && system == corev1.Windows &&
		*signal != corev1.SIGTERM && *signal != corev1.SIGKILL {
		return field.Forbidden(added.path.Child("lifecycle", "stopSignal"), "must be SIGTERM or SIGKILL for a windows pod"+remedy)
	}
	own := HostProcess(pod, &added.Container)
	differs := func(c corev1.Container) bool { return HostProcess(pod, &c) != own }
	if slices.ContainsFunc(pod.Spec.Containers, differs) || slices.ContainsFunc(pod.Spec.InitContainers, differs) {
		return field.Invalid(path.Child("windowsOptions", "hostProcess"), own,
			"a pod's containers must be HostProcess containers all or none; keep the set's selector from such pods")
	}
	return nil
}

// HostProcess reports whether a container runs as one in a pod.
func HostProcess(pod *corev1.Pod, container *corev1.Container) bool {
	own := ptr.Deref(ptr.Deref(container.SecurityContext, corev1.SecurityContext{}).WindowsOptions, corev1.WindowsSecurityContextOptions{})
	shared := ptr.Deref(ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{}).WindowsOptions, corev1.WindowsSecurityContextOptions{})
	return ptr.Deref(cmp.Or(own.HostProcess, shared.HostProcess), false)
}
