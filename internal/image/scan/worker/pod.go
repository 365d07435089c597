// Package worker builds the pod in which a scanner runs.
package worker

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/internal/image/eraserconfig"
	"refit.dev/refit/internal/image/scan/handoff"
)

const (
	// ScannerName is the scanner's container, whatever its image.
	ScannerName = "trivy-scanner"
	// RelayName is Refit's container. On Windows a container runs the program of its name.
	RelayName = "refit-agent"
	// OfferKey holds the offer in the ConfigMap that has the pod's name.
	OfferKey = "images.json"
	// ServiceAccount has no rights, and no pod mounts its token.
	ServiceAccount = "eraser-imagejob-pods"
)

const offerDirectory, programDirectory = "/run/eraser.sh/offer", "/run/eraser.sh/program"

// Order is all that a pod is made from.
type Order struct {
	Meta   metav1.ObjectMeta
	Node   *corev1.Node
	Config *eraserconfig.Config
	// ConfigMap holds Config's file.
	ConfigMap      string
	ExclusionLists []string
	RefitImage     string
	PullSecrets    []string
	Patience       time.Duration
}

// Pod returns the pod for the node's system.
func Pod(o Order) (*corev1.Pod, error) {
	settings, windows := o.Config.Scanner, o.Node.Labels[corev1.LabelOSStable] == string(corev1.Windows)
	switch {
	case !settings.Enabled:
		return nil, errors.New("the run needs a scanner, but components.scanner.enabled is false")
	case o.RefitImage == "":
		return nil, errors.New("the scanner's pod needs Refit's image: give the manager --worker-image")
	case windows && settings.Own:
		return nil, errors.New("only Linux has a built-in scanner: name one for both systems in components.scanner.image, or filter Windows nodes out")
	}
	pod := &corev1.Pod{ObjectMeta: o.Meta, Spec: corev1.PodSpec{
		NodeName: o.Node.Name, RestartPolicy: corev1.RestartPolicyNever, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		ServiceAccountName: ServiceAccount, AutomountServiceAccountToken: new(false), PriorityClassName: settings.PriorityClassName,
		ActiveDeadlineSeconds: new(int64(o.Patience/time.Second) + 1),
		Containers:            []corev1.Container{scanner(o), relay(o.RefitImage)},
	}}
	pod.Labels = map[string]string{}
	maps.Copy(pod.Labels, settings.PodLabels)
	pod.Labels[eraserv1.WorkerLabel] = "collector"
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(settings.PullSecrets, o.PullSecrets)))) {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	spec, scanning, relaying := &pod.Spec, &pod.Spec.Containers[0], &pod.Spec.Containers[1]
	mount(spec, "shared-data", handoff.LinuxDirectory, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}, scanning, relaying)
	mount(spec, "refit-offer", offerDirectory, configMap(o.Meta.Name, false), relaying)
	mount(spec, "eraser-config", "/config", configMap(o.ConfigMap, false), scanning)
	for i, list := range o.ExclusionLists {
		// A ConfigMap's name may be no volume's, and a list may go before the pod starts.
		mount(spec, fmt.Sprint("refit-exclude-", i), "/exclude-"+list, configMap(list, true), scanning)
	}
	for _, volume := range settings.Volumes {
		if spec.Volumes = append(spec.Volumes, *volume.DeepCopy()); volume.HostPath != nil {
			scanning.VolumeMounts = append(scanning.VolumeMounts, corev1.VolumeMount{Name: volume.Name, MountPath: volume.HostPath.Path, ReadOnly: true})
		}
	}
	if windows {
		forWindows(spec, o.Config.Runtime.Pipe())
	} else {
		forLinux(spec, o)
	}
	return pod, nil
}

func scanner(o Order) corev1.Container {
	settings := o.Config.Scanner
	return corev1.Container{
		Name: ScannerName, Image: settings.Image, Resources: *settings.Resources.DeepCopy(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		// Scanners end at a flag that they do not know.
		Args: []string{"--config=/config/" + eraserconfig.Key, fmt.Sprint("--enable-pprof=", settings.Profile.Enabled), fmt.Sprint("--pprof-port=", settings.Profile.Port)},
		Env: []corev1.EnvVar{
			{Name: "NODE_NAME", Value: o.Node.Name},
			{Name: "ERASER_RUNTIME_NAME", Value: o.Config.Runtime.Name},
			{Name: "CONTAINERD_NAMESPACE", Value: "k8s.io"},
			{Name: "OTEL_EXPORTER_OTLP_ENDPOINT", Value: o.Config.OTLPEndpoint},
			{Name: "OTEL_SERVICE_NAME", Value: ScannerName},
		},
	}
}

func relay(image string) corev1.Container {
	return corev1.Container{
		Name: RelayName, Image: image, ImagePullPolicy: corev1.PullIfNotPresent, TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		Command: []string{"/refit-agent"}, Args: []string{"relay", "--shared-dir=" + handoff.LinuxDirectory, "--offer=" + offerDirectory + "/" + OfferKey},
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("7m"), corev1.ResourceMemory: resource.MustParse("25Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")},
		},
	}
}

func configMap(name string, optional bool) corev1.VolumeSource {
	return corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: &optional}}
}

func mount(spec *corev1.PodSpec, name, path string, source corev1.VolumeSource, containers ...*corev1.Container) {
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	for _, c := range containers {
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path})
	}
}

func confined(add ...corev1.Capability) *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: add},
	}
}

func forLinux(spec *corev1.PodSpec, o Order) {
	scanning, relaying := &spec.Containers[0], &spec.Containers[1]
	socket := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: o.Config.Runtime.Socket(), Type: new(corev1.HostPathSocket)}}
	mount(spec, "runtime-sock-volume", "/run/cri/cri.sock", socket, scanning)
	scanning.SecurityContext = &corev1.SecurityContext{AllowPrivilegeEscalation: new(false)}
	// The last FIFO is the scanner's, with mode 0600, and the scanner may be any user.
	relaying.SecurityContext = confined("DAC_OVERRIDE")
	relaying.SecurityContext.RunAsUser = new(int64(0))
	if !o.Config.Scanner.Own {
		return
	}
	// Refit's scanner is copied into Trivy's own image. Root owns the runtime's socket.
	const program = programDirectory + "/refit-scanner"
	copier := relay(o.RefitImage)
	copier.Name, copier.Command, copier.Args, copier.SecurityContext = "refit-scanner", []string{"/refit-scanner"}, []string{"--copy-to=" + program}, confined()
	mount(spec, "refit-program", programDirectory, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}, &copier, scanning)
	spec.InitContainers, scanning.Command, scanning.SecurityContext.RunAsUser = []corev1.Container{copier}, []string{program}, new(int64(0))
}

func forWindows(spec *corev1.PodSpec, pipe string) {
	// A limit covers the whole job object, and under a smaller one a Go program dies before main.
	floor := resource.MustParse("256Mi")
	spec.OS, spec.HostNetwork = &corev1.PodOS{Name: corev1.Windows}, true
	spec.SecurityContext = &corev1.PodSecurityContext{WindowsOptions: &corev1.WindowsSecurityContextOptions{
		HostProcess: new(true), RunAsUserName: new(`NT AUTHORITY\SYSTEM`),
	}}
	for i := range spec.Containers {
		c := &spec.Containers[i]
		c.Command = []string{`%CONTAINER_SANDBOX_MOUNT_POINT%\` + c.Name + ".exe"}
		for j := range c.Args {
			c.Args[j] = windowsPath(c.Args[j])
		}
		for j := range c.VolumeMounts {
			c.VolumeMounts[j].MountPath = windowsPath(c.VolumeMounts[j].MountPath)
		}
		if pipe != "" {
			c.Env = append(c.Env, corev1.EnvVar{Name: "ERASER_RUNTIME_ADDRESS", Value: pipe})
		}
		if limit := c.Resources.Limits.Memory(); limit.Sign() > 0 && limit.Cmp(floor) < 0 {
			c.Resources.Limits[corev1.ResourceMemory] = floor
		}
	}
}

func windowsPath(text string) string {
	before, after, found := strings.Cut(text, "/run/eraser.sh")
	if !found {
		return text
	}
	return before + `C:\run\eraser.sh` + strings.ReplaceAll(after, "/", `\`)
}
