package kubeletconfig

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kubeletapis "k8s.io/kubelet/pkg/apis"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/node/files"
)

// Settings are what is particular to one node. The journal stores them, and an upgrade applies them again.
type Settings struct {
	Name            string   `json:"name"`
	IPs             []string `json:"ips,omitempty"`
	Labels          []string `json:"labels,omitempty"`
	Taints          []string `json:"taints,omitempty"`
	RuntimeEndpoint string   `json:"runtimeEndpoint"`
	ExtraArgs       []string `json:"extraArgs,omitempty"`
	Affinity        Affinity `json:"affinity,omitzero"`
	// Patches are JSON merge patches of the KubeletConfiguration, applied in order.
	Patches []json.RawMessage `json:"patches,omitempty"`
}

// ownFlags decide where the files are and who the node is.
var ownFlags = []string{
	"--config", "--kubeconfig", "--bootstrap-kubeconfig", "--cert-dir", "--root-dir", "--windows-service",
	"--hostname-override", "--node-ip", "--node-labels", "--register-with-taints", "--container-runtime-endpoint",
}

// Validate refuses what would stop the kubelet. The name is checked apart, as it may be the machine's.
func (s Settings) Validate() error {
	faults := []error{s.Affinity.validate()}
	for _, ip := range s.IPs {
		if _, err := netip.ParseAddr(ip); err != nil {
			faults = append(faults, fmt.Errorf("--node-ip %q is not an IP address", ip))
		}
	}
	for _, label := range s.Labels {
		key, value, found := strings.Cut(label, "=")
		domain, _, qualified := strings.Cut("."+key, "/")
		reserved := qualified && (strings.HasSuffix(domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io"))
		if !found || !validPair(key, value) {
			faults = append(faults, fmt.Errorf("--node-labels %q is not a label: write KEY=VALUE", label))
		} else if reserved && !kubeletapis.IsKubeletLabel(key) {
			faults = append(faults, fmt.Errorf("--node-labels: a kubelet may not set %s; add it with kubectl label after the join", key))
		}
	}
	for _, taint := range s.Taints {
		pair, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(pair, "=")
		if !validPair(key, value) || !slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, effect) {
			faults = append(faults, fmt.Errorf("--node-taints %q is not a taint: write KEY[=VALUE]:NoSchedule, PreferNoSchedule or NoExecute", taint))
		}
	}
	for _, arg := range s.ExtraArgs {
		if name, _, _ := strings.Cut(arg, "="); !strings.HasPrefix(arg, "--") {
			faults = append(faults, fmt.Errorf("--kubelet-arg %q: write --kubelet-arg=--NAME=VALUE", arg))
		} else if slices.Contains(ownFlags, name) {
			faults = append(faults, fmt.Errorf("--kubelet-arg: Refit sets %s itself; see refit node join --help", name))
		}
	}
	return errors.Join(faults...)
}

func validPair(key, value string) bool {
	return len(validation.IsQualifiedName(key))+len(validation.IsValidLabelValue(value)) == 0
}

// Flags returns the kubelet's flags that follow from the settings.
func (s Settings) Flags() []string {
	var flags []string
	for _, flag := range [][2]string{
		{"hostname-override", s.Name}, {"node-ip", strings.Join(s.IPs, ",")},
		{"node-labels", strings.Join(s.Labels, ",")}, {"register-with-taints", strings.Join(s.Taints, ",")},
	} {
		if flag[1] != "" {
			flags = append(flags, "--"+flag[0]+"="+flag[1])
		}
	}
	return append(flags, s.ExtraArgs...)
}

// ReadPatches returns the YAML or JSON documents of the files as merge patches.
func ReadPatches(paths []string) ([]json.RawMessage, error) {
	var patches []json.RawMessage
	for _, path := range paths {
		text, err := files.ReadText(path)
		if err != nil {
			return nil, fmt.Errorf("--kubelet-patch: %w", err)
		}
		for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))); ; {
			document, err := documents.Read()
			if errors.Is(err, io.EOF) {
				break
			}
			if err == nil {
				document, err = yaml.YAMLToJSONStrict(document)
			}
			switch {
			case err != nil:
				return nil, fmt.Errorf("--kubelet-patch %s: %w", path, err)
			case bytes.HasPrefix(document, []byte("{")):
				patches = append(patches, document)
			case string(document) != "null":
				return nil, fmt.Errorf("--kubelet-patch %s: give fields of a KubeletConfiguration, such as maxPods: 60", path)
			}
		}
	}
	return patches, nil
}
