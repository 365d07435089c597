package chart_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestKubeProxyForWindows(t *testing.T) {
	const name = "refit-kube-proxy-windows"
	if all[appsv1.DaemonSet](t, render(t, ""), "DaemonSet")[name] != nil {
		t.Error("it is installed unasked")
	}
	set := all[appsv1.DaemonSet](t, render(t, "kubeProxy: {windows: {enable: true, network: flannel.4096, dsr: true}}"), "DaemonSet")[name]
	must(t, api.Create(t.Context(), set.DeepCopy(), client.DryRunAll))
	spec, env := set.Spec.Template.Spec, map[string]string{}
	for _, variable := range spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	got := fmt.Sprintln(set.Namespace, spec.ServiceAccountName, spec.Volumes[0].ConfigMap.Name, spec.NodeSelector[corev1.LabelOSStable],
		*spec.SecurityContext.WindowsOptions.HostProcess, env["KUBE_NETWORK"], env["ENABLE_DSR"])
	if got != "kube-system kube-proxy kube-proxy windows true flannel.4096 true\n" {
		t.Error(got)
	}
	if strings.Contains(env["START"], "$(") || strings.Contains(env["START"], "$$") {
		t.Error("the kubelet would rewrite the script")
	}
	if _, err := tryRender(packaged(t), `kubeProxy: {windows: {network: "a'b"}}`); !strings.Contains(fmt.Sprint(err), "/kubeProxy/windows/network") {
		t.Errorf("a name that would end its quotes: %v", err)
	}
}
