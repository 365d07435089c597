//go:build e2e

package e2e_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/node/host"
	"refit.dev/refit/internal/node/kubeletconfig"
	"refit.dev/refit/test/lab"
	"refit.dev/refit/test/lab/standin"
)

// labKubelet is what any kubelet needs in the lab's namespaces.
const labKubelet = `
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, imagefs.available: 0%}
resolvConf: ""
`

const (
	joinedConfig    = "/var/lib/kubelet/config.yaml"
	joinedBootstrap = "/etc/kubernetes/bootstrap-kubelet.conf"
	joinedFlags     = "/var/lib/kubelet/kubeadm-flags.env"
)

var joinedFiles = []string{joinedConfig, joinedBootstrap, joinedFlags, "/var/lib/kubelet/instance-config.yaml", "/etc/kubernetes/pki/ca.crt"}

func readJoinedFiles(t *testing.T, node *lab.Node) map[string]string {
	found := map[string]string{}
	for _, path := range joinedFiles {
		content, err := os.ReadFile(node.File(t, path))
		lab.Must(t, err)
		found[path] = string(content)
	}
	return found
}

func TestJoinARealKubelet(t *testing.T) {
	node, folder := cluster.Spare(t), t.TempDir()
	lab.Build(t, "linux", folder, "refit.dev/refit/test/lab/standin/linuxnode")
	offline, patches := filepath.Join(folder, "offline"), filepath.Join(folder, "patches")
	for _, name := range []string{"kubelet", "kube-log-runner", "kube-proxy"} {
		path, err := exec.LookPath(name)
		program, readErr := os.ReadFile(path)
		lab.Must(t, errors.Join(err, readErr, standin.Publish(offline, name, program)))
	}
	patch, broken := filepath.Join(patches, "kubeletconfiguration+merge.yaml"), filepath.Join(folder, "broken.yaml")
	lab.Must(t, errors.Join(os.Mkdir(patches, 0o755), os.WriteFile(patch, []byte(labKubelet), 0o644), os.WriteFile(broken, []byte("maxPods: -1"), 0o644)))
	printed := lab.Run(t, "kubeadm", "token", "create", "--print-join-command")
	join := fmt.Sprintf("join %s --offline %s --min-ready 1s --node-ip 198.18.0.13 --kubelet-patch %s", printed, offline, patch)
	refit := func(line string, wantCode int, phrases ...string) {
		t.Helper()
		output := node.Run(t, "bash", "-c", fmt.Sprintf("%s/linuxnode %s 2>&1; echo exit $?", folder, line))
		for _, phrase := range append(phrases, fmt.Sprint("exit ", wantCode)) {
			if !strings.Contains(output, phrase) {
				t.Fatalf("%s: want %q in:\n%s", line, phrase, output)
			}
		}
	}

	// Without an init system, kubeadm writes its files and starts nothing.
	node.Run(t, append(strings.Fields(printed), "--skip-phases=preflight,kubelet-wait-bootstrap", "--patches", patches,
		"--cri-socket", "unix:///run/containerd/containerd.sock")...)
	kubeadms := readJoinedFiles(t, node)
	refit(join, 1, "another installation left", "kubeadm reset")
	node.Run(t, "bash", "-c", "rm -r /etc/kubernetes/* /var/lib/kubelet/*")

	refit(join+" --node-name node1", 1, "a Ready Node is named node1")
	expired := lab.Run(t, "kubeadm", "token", "create", "--ttl", "1ns")
	refit(join+" --discovery-timeout 1s --token "+expired, 1, "expired")
	refit(join+" --token "+strings.Fields(printed)[4][:7]+strings.Repeat("0", 16), 1, "signature")

	// A kubelet that refuses its configuration also leaves the bootstrap file to compare.
	refit(join+" --timeout 1h --kubelet-patch "+broken, 1, "the service kubelet stopped", "maxPods")
	ours := readJoinedFiles(t, node)
	refit(join, 0, "Node node3 is joined", "no kube-proxy pod")
	ours[joinedConfig] = node.Run(t, "cat", joinedConfig)
	compareWithKubeadm(t, kubeadms, ours)

	lab.Run(t, "kubectl", "wait", "--for=condition=Ready", "--timeout=2m", "node/node3")
	pod := lab.AppPod(cluster.Namespace(t), "web", node)
	cluster.StartPod(t, pod)
	if got := cluster.Exec(t, pod, "app", "hostname"); got != "web" {
		t.Errorf("the pod says %q", got)
	}
	refit("check", 0, "node3 is joined and Ready", "valid until")

	upgrade := fmt.Sprintf("upgrade --min-ready 0s --offline %s --kubelet-patch %s --kubelet-patch %s", offline, patch, broken)
	refit(upgrade, 1, "it runs "+pod.Namespace+"/web")
	lab.Run(t, "kubectl", "delete", "pod", "-n", pod.Namespace, pod.Name)
	refit(upgrade+" --kubeconfig "+os.Getenv("REFIT_LAB")+"/etc/super-admin.conf", 1, "maxPods", "rolled back", "uncordon node3")

	cluster.StartPod(t, lab.AppPod(pod.Namespace, "left", node))
	refit("reset --yes", 0, "kubectl delete node node3")
	left := node.Run(t, "bash", "-c", "ctr -n k8s.io containers list -q; find /etc/kubernetes /var/lib/kubelet /var/log /usr/libexec -mindepth 1; ls -d /run/k /run/refit 2>/dev/null; true")
	if left != "" {
		t.Errorf("the reset left:\n%s", left)
	}
}

func decodeFields(t *testing.T, text string) (fields map[string]any) {
	lab.Must(t, yaml.Unmarshal([]byte(text), &fields))
	return fields
}

// compareWithKubeadm lists every intended difference.
func compareWithKubeadm(t *testing.T, kubeadms, ours map[string]string) {
	for _, path := range joinedFiles {
		switch path {
		case joinedConfig:
			if diff := cmp.Diff(decodeFields(t, kubeadms[path]), decodeFields(t, ours[path])); diff != "" {
				t.Errorf("%s, kubeadm's against Refit's:\n%s", path, diff)
			}
		case joinedFlags:
			// Refit always names the node, and kubeadm has no flag for its address. Refit leaves the pause image to the runtime.
			theirs := strings.Trim(strings.TrimPrefix(kubeadms[path], "KUBELET_KUBEADM_ARGS="), "\"\n")
			others := slices.DeleteFunc(strings.Fields(theirs), func(flag string) bool { return strings.HasPrefix(flag, "--pod-infra-container-image=") })
			if len(others) > 0 || ours[path] != "KUBELET_KUBEADM_ARGS=\"--hostname-override=node3 --node-ip=198.18.0.13\"\n" {
				t.Errorf("kubeadm wrote %sand Refit %s", kubeadms[path], ours[path])
			}
		default:
			if diff := cmp.Diff(kubeadms[path], ours[path]); diff != "" {
				t.Errorf("%s, kubeadm's against Refit's:\n%s", path, diff)
			}
		}
	}

	// For Windows, the same cluster's configuration differs in these fields and no others.
	windows, err := kubeletconfig.Render([]byte(kubeadms[joinedConfig]), kubeletconfig.Settings{RuntimeEndpoint: "npipe"}, host.Layout{OS: "windows", Root: "C:/"})
	lab.Must(t, err)
	linux, mended := decodeFields(t, kubeadms[joinedConfig]), decodeFields(t, string(windows.YAML))
	differing := map[string]bool{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(linux)), slices.Collect(maps.Keys(mended))) {
		if !cmp.Equal(linux[name], mended[name]) {
			differing[name] = true
		}
	}
	want := []string{"authentication", "cgroupDriver", "cgroupsPerQOS", "containerRuntimeEndpoint", "enforceNodeAllocatable", "memorySwap", "staticPodPath"}
	if diff := cmp.Diff(want, slices.Sorted(maps.Keys(differing))); diff != "" {
		t.Errorf("fields that differ on Windows:\n%s", diff)
	}
}
