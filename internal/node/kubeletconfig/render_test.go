package kubeletconfig

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"refit.dev/refit/internal/node/host"
)

var windows = host.Layout{OS: "windows", Root: "D:/"}

func TestLinuxSettingsAndPathsAreMended(t *testing.T) {
	config, err := Render([]byte(`
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}}
staticPodPath: /etc/kubernetes/manifests
tlsCertFile: '\tls\crt'
tlsPrivateKeyFile: 'E:\tls\key'
volumePluginDir: '\\server\plugins'
podLogsDir: /var/log/pods
resolvConf: /run/systemd/resolve/resolv.conf
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupsPerQOS: true
enforceNodeAllocatable: [pods]
singleProcessOOMKill: false
userNamespaces: {idsPerPod: 65536}
defaultPodSysctls: {a: b}
memoryManagerPolicy: Static
cpuManagerPolicy: static
reservedSystemCPUs: 0-3
reservedMemory: [{numaNode: 0}]
ofALaterVersion: {large: 9007199254740993}
`), Settings{RuntimeEndpoint: "npipe:////./pipe/x", Patches: []json.RawMessage{[]byte(`{"memoryManagerPolicy":"BestEffort","port":1,"healthzPort":0}`)}}, windows)
	if err != nil {
		t.Fatal(err)
	}
	want := Config{Port: 1, YAML: fmt.Appendf(nil, `authentication:
  x509:
    clientCAFile: %s
cgroupsPerQOS: false
containerRuntimeEndpoint: npipe:////./pipe/x
enforceNodeAllocatable: []
healthzPort: 0
kind: KubeletConfiguration
memoryManagerPolicy: BestEffort
ofALaterVersion:
  large: 9007199254740993
podLogsDir: %s
port: 1
resolvConf: ""
staticPodPath: %s
tlsCertFile: %s
tlsPrivateKeyFile: E:\tls\key
volumePluginDir: \\server\plugins
`, filepath.FromSlash("D:/etc/kubernetes/pki/ca.crt"), filepath.FromSlash("D:/var/log/pods"), filepath.FromSlash("D:/etc/kubernetes/manifests"), filepath.FromSlash("D:/tls/crt")),
		Dropped: []string{"singleProcessOOMKill", "userNamespaces", "defaultPodSysctls", "reservedSystemCPUs", "reservedMemory", "cpuManagerPolicy", "memoryManagerPolicy"},
	}
	if diff := cmp.Diff(want, config); diff != "" {
		t.Error(diff)
	}
}

func TestBadPatchesAreRefusedByName(t *testing.T) {
	for patch, phrase := range map[string]string{
		"- {op: add}":                    "give fields",
		"maxPods: 1\nmaxPods: 2":         "maxPods",
		"maxPods: [":                     "patch.yaml",
		"memoryManagerPolicy: Static":    "BestEffort",
		"singleProcessOOMKill: false":    "singleProcessOOMKill",
		"containerRuntimeEndpoint: x":    "--cri-socket",
		"kind: ConfigMap":                "kind",
		"staticPodPath: 1":               "staticPodPath",
		"port: high":                     "port",
		"#" + strings.Repeat("x", 1<<20): "1 MiB",
	} {
		path := filepath.Join(t.TempDir(), "patch.yaml")
		if err := os.WriteFile(path, []byte(patch), 0o644); err != nil {
			t.Fatal(err)
		}
		patches, err := ReadPatches([]string{path})
		if err == nil {
			_, err = Render([]byte("kind: KubeletConfiguration"), Settings{Patches: patches}, windows)
		}
		if !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%.30s: %v", patch, err)
		}
	}
}
