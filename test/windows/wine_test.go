//go:build e2e

package windows_test

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/test/lab"
)

const wine = "../lab/wine/wine.sh"

func buildAgent(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "refit-agent.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", program, "refit.dev/refit/cmd/refit-agent")
	build.Env = append(os.Environ(), "GOOS=windows", "GOARCH=amd64", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return program
}

// replaceAgent runs program in place of the node's Linux agent: with the arguments of the Windows DaemonSet, and the
// service account where a HostProcess pod without the bind filter has it.
func replaceAgent(t *testing.T, node *lab.Node, program string) {
	removeLinuxAgent(t, node)
	holder := lab.AppPod(lab.SystemNamespace, "wine-agent", node)
	holder.Spec.ServiceAccountName = "refit-agent"
	cluster.StartPod(t, holder)
	t.Cleanup(func() { lab.Run(t, "kubectl", "delete", "pod", "-n", holder.Namespace, holder.Name) })
	config := cluster.ConfigOf(t, holder)
	server, err := url.Parse(config.Host)
	lab.Must(t, err)
	root := filepath.Dir(program)
	account := filepath.Join(root, "var/run/secrets/kubernetes.io/serviceaccount")
	lab.Must(t, errors.Join(
		os.MkdirAll(account, 0o700),
		os.WriteFile(filepath.Join(account, "token"), []byte(config.BearerToken), 0o600),
		os.WriteFile(filepath.Join(account, "ca.crt"), config.CAData, 0o600),
	))

	var windows appsv1.DaemonSet
	lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: lab.SystemNamespace, Name: "refit-agent-windows"}, &windows))
	startUnderWine(t, nil, "--relay", "containerd-containerd", node.Socket())
	startUnderWine(t, []string{
		"NODE_NAME=" + node.Name, "KUBECONFIG=", "KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port(),
		"CONTAINER_SANDBOX_MOUNT_POINT=Z:" + strings.ReplaceAll(root, "/", `\`),
	}, append([]string{program}, windows.Spec.Template.Spec.Containers[0].Args...)...)
	t.Cleanup(func() { lab.Run(t, wine, "--stop") })
	lab.Eventually(t, func() error {
		if health, err := lab.Get(t.Context(), "http://127.0.0.1:10221/healthz"); health != "ok" {
			return errors.Join(fmt.Errorf("the agent's health is %q", health), err)
		}
		return nil
	})
}

// removeLinuxAgent empties the DaemonSet for the length of the test, and waits for the one node that matters.
func removeLinuxAgent(t *testing.T, node *lab.Node) {
	selectNodes := func(hostname string) {
		lab.Run(t, "kubectl", "patch", "daemonset/refit-agent", "-n", lab.SystemNamespace, "--type=merge",
			"-p", `{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/hostname":`+hostname+`}}}}}`)
	}
	selectNodes(`"none"`)
	t.Cleanup(func() {
		selectNodes("null")
		for _, each := range cluster.Nodes {
			each.AwaitAgent(t)
		}
	})
	lab.Eventually(t, func() error {
		var pods corev1.PodList
		err := cluster.Client.List(t.Context(), &pods, client.MatchingLabels{"app.kubernetes.io/component": "agent"}, client.MatchingFields{"spec.nodeName": node.Name})
		if len(pods.Items) > 0 {
			return errors.New("the Linux agent still runs")
		}
		return err
	})
}

// startUnderWine shows the program's output if the test fails.
func startUnderWine(t *testing.T, env []string, args ...string) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	lab.Must(t, err)
	cmd := exec.CommandContext(t.Context(), wine, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), log, log
	lab.Must(t, errors.Join(cmd.Start(), log.Close()))
	t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test's context has killed it.
		if output, err := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s: %v\n%s", args[0], err, output)
		}
	})
}
