package inject

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/spec"
)

var (
	injectedMark = corev1.EnvVar{Name: "IS_INJECTED", Value: "true"}
	envReference = regexp.MustCompile(`\$\(([^()]+)\)`)
	// MetadataField matches the paths that sourceContainerNameFrom can read.
	MetadataField = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.+)'\]$`)
)

func isInjected(container *corev1.Container) bool {
	return slices.Contains(container.Env, injectedMark)
}

// render gives the one container, or the two slots, that stand for a sidecar in this pod.
func (in *injection) render(declared *spec.Container, path *field.Path) ([]corev1.Container, error) {
	container := declared.Container.DeepCopy()
	container.Env = append(container.Env, injectedMark)
	for _, transfer := range declared.TransferEnv {
		if source := record.Container(in.pod, sourceName(in.pod, transfer)); source != nil {
			names := append([]string{transfer.EnvName}, transfer.EnvNames...)
			slices.Sort(names)
			copyEnv(container, source, names...)
		}
	}
	share(container, declared, in.pod)
	if policy := declared.ResourcesPolicy; policy != nil {
		var fault *field.Error
		if container.Resources, fault = in.resources(policy, path.Child("resourcesPolicy")); fault != nil {
			return nil, fault
		}
	}
	if !declared.Hot() {
		return []corev1.Container{*container}, nil
	}
	first, second := record.Slots(declared.Name)
	record.SetWorking(in.pod, declared.Name, first)
	record.SetVersion(in.pod, first, second, "1")
	record.SetVersion(in.pod, second, first, "0")
	return []corev1.Container{slot(container, first, declared.Image), slot(container, second, declared.UpgradeStrategy.HotUpgradeEmptyImage)}, nil
}

func slot(model *corev1.Container, name, image string) corev1.Container {
	fromAnnotation := func(variable, prefix string) corev1.EnvVar {
		return corev1.EnvVar{Name: variable, ValueFrom: &corev1.EnvVarSource{
			FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.annotations['" + prefix + name + "']"},
		}}
	}
	container := model.DeepCopy()
	container.Name, container.Image = name, image
	container.Env = append(container.Env,
		fromAnnotation("SIDECARSET_VERSION", record.VersionPrefix), fromAnnotation("SIDECARSET_VERSION_ALT", record.AltVersionPrefix))
	return *container
}

func sourceName(pod *corev1.Pod, transfer pub.SidecarTransferEnv) string {
	from := transfer.SourceContainerNameFrom
	if from == nil || from.FieldRef == nil {
		return transfer.SourceContainerName
	}
	switch parts := MetadataField.FindStringSubmatch(from.FieldRef.FieldPath); {
	case parts == nil:
		return ""
	case parts[1] == "labels":
		return pod.Labels[parts[2]]
	default:
		return pod.Annotations[parts[2]]
	}
}

// copyEnv takes the last definition of each name, as the kubelet does.
func copyEnv(to, from *corev1.Container, names ...string) {
	if len(names) == 0 {
		return
	}
	defined := make(map[string]*corev1.EnvVar, len(from.Env))
	for i := range from.Env {
		defined[from.Env[i].Name] = &from.Env[i]
	}
	for _, variable := range to.Env {
		delete(defined, variable.Name)
	}
	for _, name := range names {
		if variable := defined[name]; variable != nil {
			to.Env = append(to.Env, *variable.DeepCopy())
			delete(defined, name)
		}
	}
}

// share adds the mounts and devices of the pod's own containers at the paths that are free.
func share(container *corev1.Container, declared *spec.Container, pod *corev1.Pod) {
	mounts := declared.ShareVolumePolicy.Type == pub.SharingEnabled
	devices := declared.ShareVolumeDevicePolicy != nil && declared.ShareVolumeDevicePolicy.Type == pub.SharingEnabled
	taken := sets.New[string]()
	for _, mount := range container.VolumeMounts {
		taken.Insert(mount.MountPath)
	}
	for _, device := range container.VolumeDevices {
		taken.Insert(device.DevicePath)
	}
	for i := range pod.Spec.Containers {
		app := &pod.Spec.Containers[i]
		if isInjected(app) {
			continue
		}
		var needed []string
		for _, mount := range app.VolumeMounts {
			if mounts && !taken.Has(mount.MountPath) {
				taken.Insert(mount.MountPath)
				container.VolumeMounts = append(container.VolumeMounts, *mount.DeepCopy())
				for _, reference := range envReference.FindAllStringSubmatch(mount.SubPathExpr, -1) {
					needed = append(needed, reference[1])
				}
			}
		}
		copyEnv(container, app, needed...)
		for _, device := range app.VolumeDevices {
			if devices && !taken.Has(device.DevicePath) {
				taken.Insert(device.DevicePath)
				container.VolumeDevices = append(container.VolumeDevices, device)
			}
		}
	}
}
