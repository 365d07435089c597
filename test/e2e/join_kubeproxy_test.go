//go:build e2e

package e2e_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/dist"
	"refit.dev/refit/test/lab"
)

// lateHNS stands in for Windows' commands. The CNI's network appears only after a wait.
const lateHNS = `
function Start-Sleep { $global:waited = $true }
function Get-HnsNetwork {
  [pscustomobject]@{Name = 'nat'; Type = 'nat'}
  if ($global:waited) { [pscustomobject]@{Name = 'Calico'; Type = 'Overlay'} }
}
function Get-HnsEndpoint { [pscustomobject]@{Name = 'pod'; IPAddress = '192.0.2.1'}; [pscustomobject]@{Name = 'Calico_ep'; IPAddress = '192.0.2.2'} }
function Get-HnsPolicyList { 'stale' }
filter Remove-HnsPolicyList { Write-Host "removed $_" }
`

func TestJoinedNodesKubeProxyWaitsForTheNetworkAndMendsKubeadmsConfig(t *testing.T) {
	t.Parallel()
	root, drive := t.TempDir(), t.TempDir()
	chart, err := dist.Chart("v1.2.3")
	lab.Must(t, errors.Join(err, os.WriteFile(filepath.Join(drive, "chart.tgz"), chart, 0o644)))
	var set appsv1.DaemonSet
	lab.Must(t, lab.Decode(lab.Run(t, "helm", "template", filepath.Join(drive, "chart.tgz"), "--set", "kubeProxy.windows.enable=true",
		"--show-only", "templates/kube-proxy-windows.yaml"), &set))

	var kubeadms corev1.ConfigMap
	addon := lab.Run(t, "kubeadm", "init", "phase", "addon", "kube-proxy", "--print-manifest", "--config", os.Getenv("REFIT_LAB")+"/kubeadm.yaml")
	for document := range strings.SplitSeq(addon, "\n---") {
		if strings.Contains(document, "\nkind: ConfigMap") {
			lab.Must(t, yaml.Unmarshal([]byte(document), &kubeadms))
		}
	}
	volume := filepath.Join(root, "var/lib/kube-proxy")
	lab.Must(t, errors.Join(os.MkdirAll(volume, 0o755), os.Mkdir(filepath.Join(drive, "k"), 0o755),
		os.WriteFile(filepath.Join(volume, "config.conf"), []byte(kubeadms.Data["config.conf"]), 0o644),
		os.WriteFile(filepath.Join(volume, "kubeconfig.conf"), []byte(kubeadms.Data["kubeconfig.conf"]), 0o644),
		os.WriteFile(filepath.Join(drive, "k/kube-proxy.exe"), []byte("#!/bin/sh\necho \"$@\"\nexit 7\n"), 0o755)))

	container := set.Spec.Template.Spec.Containers[0]
	cmd := exec.CommandContext(t.Context(), "pwsh", "-NoProfile", "-NonInteractive", "-Command", lateHNS+container.Command[len(container.Command)-1])
	cmd.Env = os.Environ()
	for _, variable := range container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.Env = append(cmd.Env, "NODE_NAME=win-1", "CONTAINER_SANDBOX_MOUNT_POINT="+root, "SystemDrive="+drive,
		"HOME="+drive,
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	output, _ := cmd.CombinedOutput()
	said := "Waiting for the HNS network Calico, which the CNI makes\nremoved stale\n--config=" + root + "/config.conf --hostname-override=win-1\n"
	if string(output) != said || cmd.ProcessState.ExitCode() != 7 {
		t.Fatalf("%s:\n%s", cmd.ProcessState, output)
	}

	want := decodeFields(t, strings.ReplaceAll(kubeadms.Data["config.conf"], "/var/lib/kube-proxy", root))
	want["mode"], want["winkernel"] = "kernelspace", map[string]any{"networkName": "Calico", "sourceVip": "192.0.2.2", "enableDSR": false}
	var got map[string]any
	lab.Must(t, yaml.UnmarshalStrict([]byte(lab.Run(t, "cat", root+"/config.conf")), &got))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if kubeconfig := lab.Run(t, "cat", root+"/kubeconfig.conf"); strings.Count(kubeconfig, ": "+root+"/var/run/secrets/") != 2 {
		t.Error(kubeconfig)
	}
}
