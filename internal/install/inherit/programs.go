package inherit

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/manager"
)

// A flag's value is empty if none was given.
type flag struct{ name, value string }

func (f flag) String() string { return strings.TrimSuffix("--"+f.name+"="+f.value, "=") }

// ownedByChart reports whether Refit's chart, or its default, decides the flag whatever OpenKruise had.
func (f flag) ownedByChart() bool {
	return strings.Contains(f.name, "leader-election") || slices.Contains([]string{"feature-gates", "v", "logtostderr", "pprof-addr", "kubeconfig"}, f.name)
}

// flagsOf needs no definitions, since neither program takes other arguments.
func flagsOf(container *corev1.Container) (flags []flag) {
	open := false
	for _, word := range slices.Concat(container.Command, container.Args) {
		if strings.HasPrefix(word, "-") {
			name, value, closed := strings.Cut(strings.TrimLeft(word, "-"), "=")
			if open && (name == "" || name[0] >= '0' && name[0] <= '9') {
				flags[len(flags)-1].value, open = word, false
				continue
			}
			flags, open = append(flags, flag{name, value}), !closed
		} else if open {
			flags[len(flags)-1].value, open = word, false
		}
	}
	return flags
}

func mainContainer(pod *corev1.PodSpec, name string) *corev1.Container {
	return &pod.Containers[max(0, slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name }))]
}

func envOf(container *corev1.Container, name string) string {
	for _, env := range container.Env {
		if env.Name == name {
			return env.Value
		}
	}
	return ""
}

func (s *Settings) readManager(source Source, container *corev1.Container) {
	pod := &source.Manager
	if source.Replicas > defaultReplicas {
		s.set("manager.replicas", source.Replicas)
	}
	s.set("imagePullSecrets", pod.ImagePullSecrets)
	s.set("manager.hostNetwork", pod.HostNetwork)
	s.set("manager.tolerations", pod.Tolerations)
	if pod.Affinity != nil {
		s.set("manager.nodeAffinity", pod.Affinity.NodeAffinity)
	}
	s.setPort("manager.webhook.port", ":"+envOf(container, "WEBHOOK_PORT"))
	s.readPod("manager", pod, container, defaultManagerMemory)

	options, known := manager.DefaultOptions(), pflag.NewFlagSet("", pflag.ContinueOnError)
	options.AddFlags(known)
	var extra []string
	for _, f := range flagsOf(container) {
		switch {
		case f.ownedByChart():
		case f.name == "metrics-addr":
			s.setPort("manager.metrics.port", f.value)
		case f.name == "health-probe-addr":
			s.setPort("manager.healthProbe.port", f.value)
		case f.name == "logging-format":
			s.set("manager.loggingFormat", f.value)
		case known.Parse([]string{f.String()}) == nil:
			extra = append(extra, f.String())
		default:
			s.Dropped = append(s.Dropped, "manager's flag --"+f.name)
		}
	}
	s.set("manager.extraArgs", extra)
}

func (s *Settings) readDaemon(pod *corev1.PodSpec) {
	container := mainContainer(pod, "daemon")
	s.readPod("daemon", pod, container, defaultAgentMemory)
	if pod.Affinity != nil && !keepsOffVirtualNodesOnly(pod.Affinity) {
		s.Dropped = append(s.Dropped, "daemon's affinity")
	}
	var extra []string
	for _, f := range flagsOf(container) {
		switch {
		case f.ownedByChart():
		case f.name == "addr":
			s.setPort("daemon.port", f.value)
		case f.name == "socket-file":
			s.set("daemon.socketFile", f.value)
		case slices.Contains([]string{"max-workers-for-pull-image", "rest-config-qps", "rest-config-burst", "enable-pprof"}, f.name):
			extra = append(extra, f.String())
		default:
			s.Dropped = append(s.Dropped, "daemon's flag --"+f.name)
		}
	}
	s.set("daemon.extraArgs", extra)
	for _, mount := range container.VolumeMounts {
		if at := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }); at >= 0 {
			s.readMount(strings.TrimSuffix(mount.MountPath, "/"), pod.Volumes[at])
		}
	}
}

func (s *Settings) readMount(path string, volume corev1.Volume) {
	switch host := volume.HostPath; {
	case host != nil && path == "/hostvarrun":
		s.set("daemon.socketLocation", host.Path)
	case host != nil && path == "/kruise/plugins":
		s.set("daemon.credentialProvider.enable", true)
		s.set("daemon.credentialProvider.hostPath", host.Path)
	case host != nil && strings.HasSuffix(path, "/.aws"):
		s.set("daemon.credentialProvider.awsCredentialsDir", host.Path)
	case volume.ConfigMap != nil && strings.HasPrefix(path, "/kruise"):
		s.set("daemon.credentialProvider.configmap", volume.ConfigMap.Name)
	default:
		s.Dropped = append(s.Dropped, "daemon's volume "+volume.Name)
	}
}

// keepsOffVirtualNodesOnly recognises the affinity that Refit's agent has too.
func keepsOffVirtualNodesOnly(affinity *corev1.Affinity) bool {
	if affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return false
	}
	terms := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	return len(terms) == 1 && len(terms[0].MatchExpressions) == 1 && slices.Equal(terms[0].MatchExpressions[0].Values, []string{"virtual-kubelet"})
}
