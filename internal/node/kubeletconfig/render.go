// Package kubeletconfig turns a cluster's KubeletConfiguration, which was written for Linux, into one node's.
// It edits untyped YAML, so that fields of later Kubernetes versions survive.
package kubeletconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/node/host"
)

var (
	// fatal fields stop a Windows kubelet.
	fatal = []string{"singleProcessOOMKill", "userNamespaces", "defaultPodSysctls"}
	// linuxOnly fields concern the Linux kernel, or the hardware of the Linux nodes. A patch can set them again.
	linuxOnly = []string{
		"cgroupDriver", "cgroupRoot", "kubeletCgroups", "systemCgroups", "kubeReservedCgroup", "systemReservedCgroup",
		"memorySwap", "seccompDefault", "protectKernelDefaults", "allowedUnsafeSysctls", "kernelMemcgNotification", "imageServiceEndpoint",
		"reservedSystemCPUs", "reservedMemory", "cpuManagerPolicy", "cpuManagerPolicyOptions", "memoryManagerPolicy",
		"topologyManagerPolicy", "topologyManagerPolicyOptions", "topologyManagerScope",
	}
	paths = []string{"staticPodPath", "authentication.x509.clientCAFile", "tlsCertFile", "tlsPrivateKeyFile", "volumePluginDir", "podLogsDir", "resolvConf"}
)

// Config is a node's KubeletConfiguration.
type Config struct {
	YAML []byte
	// Dropped names the cluster's fields that were left out.
	Dropped []string
	Port    int
	// Healthz is a host and port, or empty if the endpoint is off.
	Healthz string
}

// Render mends the cluster's configuration for the host, and applies the node's settings.
func Render(clusters []byte, settings Settings, layout host.Layout) (Config, error) {
	var fields map[string]any
	text, err := yaml.YAMLToJSON(clusters)
	if err == nil {
		err = utiljson.Unmarshal(text, &fields)
	}
	if err != nil || fields["kind"] != "KubeletConfiguration" {
		return Config{}, errors.Join(errors.New("the ConfigMap kube-system/kubelet-config holds no KubeletConfiguration"), err)
	}
	var dropped []string
	if layout.Windows() {
		dropped = dropLinux(fields)
	}
	fields["containerRuntimeEndpoint"] = settings.RuntimeEndpoint
	if err := settings.Affinity.apply(fields); err != nil {
		return Config{}, fmt.Errorf("the kubelet's configuration: %w", err)
	}
	if fields, err = patched(fields, settings.Patches); err != nil {
		return Config{}, fmt.Errorf("--kubelet-patch: %w", err)
	}
	if layout.Windows() {
		if err := errors.Join(refuseFatal(fields), addDrive(fields, layout)); err != nil {
			return Config{}, err
		}
	}
	if text, err = yaml.Marshal(fields); err != nil {
		return Config{}, err
	}
	config, err := Parse(text)
	config.Dropped = dropped
	return config, err
}

// Parse reads a configuration that Render made.
func Parse(text []byte) (Config, error) {
	var listens struct {
		Port               int    `json:"port"`
		HealthzPort        *int   `json:"healthzPort"`
		HealthzBindAddress string `json:"healthzBindAddress"`
	}
	if err := yaml.Unmarshal(text, &listens); err != nil {
		return Config{}, fmt.Errorf("the kubelet's configuration: %w", err)
	}
	config := Config{YAML: text, Port: cmp.Or(listens.Port, 10250)}
	if port := ptr.Deref(listens.HealthzPort, 10248); port != 0 {
		address := listens.HealthzBindAddress
		if address == "" || net.ParseIP(address).IsUnspecified() {
			address = "127.0.0.1"
		}
		config.Healthz = net.JoinHostPort(address, strconv.Itoa(port))
	}
	return config, nil
}

func dropLinux(fields map[string]any) (dropped []string) {
	for _, names := range [][]string{fatal, linuxOnly} {
		for _, name := range names {
			if _, found := fields[name]; found {
				dropped = append(dropped, name)
				delete(fields, name)
			}
		}
	}
	// Left out, these three would get Linux defaults.
	fields["cgroupsPerQOS"], fields["enforceNodeAllocatable"], fields["resolvConf"] = false, []any{}, ""
	return dropped
}

func patched(fields map[string]any, patches []json.RawMessage) (result map[string]any, err error) {
	text, err := json.Marshal(fields)
	for _, patch := range patches {
		if err == nil {
			text, err = jsonpatch.MergePatch(text, patch)
		}
	}
	if err == nil {
		err = utiljson.Unmarshal(text, &result)
	}
	if err == nil && (result["kind"] != fields["kind"] || result["containerRuntimeEndpoint"] != fields["containerRuntimeEndpoint"]) {
		err = errors.New("it may change neither kind nor containerRuntimeEndpoint; give the latter as --cri-socket")
	}
	return result, err
}

func refuseFatal(fields map[string]any) error {
	for _, name := range fatal {
		if fields[name] != nil {
			return fmt.Errorf("--kubelet-patch: %s stops a Windows kubelet; leave it out", name)
		}
	}
	if fields["memoryManagerPolicy"] == "Static" {
		return errors.New("--kubelet-patch: memoryManagerPolicy Static is for Linux; Windows has BestEffort")
	}
	return nil
}

// addDrive is needed because on Windows Go takes /etc/x for a relative path.
func addDrive(fields map[string]any, layout host.Layout) error {
	for _, name := range paths {
		keys := strings.Split(name, ".")
		path, _, err := unstructured.NestedString(fields, keys...)
		if path = strings.ReplaceAll(path, `\`, "/"); strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") {
			err = unstructured.SetNestedField(fields, layout.Path(path), keys...)
		}
		if err != nil {
			return fmt.Errorf("the kubelet's configuration: %w", err)
		}
	}
	return nil
}
