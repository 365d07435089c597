package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Node is a worker. A test that stops its runtime or kills its agent must not be parallel.
type Node struct {
	Name string
	lab  *Lab
	home string
}

// Socket is the path of the node's CRI socket on the control-plane host.
func (n *Node) Socket() string { return filepath.Join(n.home, "run", "containerd.sock") }

// Run runs a command on the node and returns its trimmed standard output.
func (n *Node) Run(t testing.TB, command ...string) string {
	t.Helper()
	return Run(t, "nsenter", append([]string{"-a", "-t", readPID(t, n.home+".pid")}, command...)...)
}

func readPID(t testing.TB, path string) string {
	t.Helper()
	pid, err := os.ReadFile(path)
	Must(t, err)
	return strings.TrimSpace(string(pid))
}

// HasImage reports whether the runtime holds an image under a full name, such as lab.test/app:1.
func (n *Node) HasImage(t testing.TB, name string) bool {
	t.Helper()
	return slices.Contains(strings.Fields(n.Run(t, "ctr", "-n", "k8s.io", "images", "list", "-q")), name)
}

// StopRuntime ends containerd until StartRuntime, or the end of the test. Containers keep running.
func (n *Node) StopRuntime(t testing.TB) {
	t.Helper()
	Must(t, os.WriteFile(filepath.Join(n.home, "containerd.stopped"), nil, 0o644))
	t.Cleanup(func() {
		n.StartRuntime(t)
		n.AwaitAgent(t)
	})
	pid := readPID(t, filepath.Join(n.home, "containerd.pid"))
	n.Run(t, "bash", "-c", `kill "$0" && while [[ -e /proc/$0 ]]; do sleep 0.05; done`, pid)
}

// KillRuntime sends containerd SIGKILL, and returns once another answers.
func (n *Node) KillRuntime(t testing.TB) {
	t.Helper()
	n.Run(t, "bash", "-c", `kill -9 "$0" && while [[ -e /proc/$0 ]]; do sleep 0.05; done`, readPID(t, filepath.Join(n.home, "containerd.pid")))
	n.StartRuntime(t)
}

// StartRuntime returns once containerd answers again.
func (n *Node) StartRuntime(t testing.TB) {
	t.Helper()
	Must(t, os.RemoveAll(filepath.Join(n.home, "containerd.stopped")))
	Eventually(t, func() error {
		_, err := Try("ctr", "--address", n.Socket(), "--connect-timeout", "1s", "version")
		return err
	})
}

// AwaitAgent returns the node's agent pod once it is ready.
func (n *Node) AwaitAgent(t testing.TB) *corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	Eventually(t, func() error {
		err := n.lab.Client.List(context.Background(), &pods, client.InNamespace(SystemNamespace),
			client.MatchingLabels{"app.kubernetes.io/component": "agent"}, client.MatchingFields{"spec.nodeName": n.Name})
		if err != nil || len(pods.Items) != 1 {
			return errors.Join(fmt.Errorf("%s has %d agent pods", n.Name, len(pods.Items)), err)
		}
		return Ready(&pods.Items[0])
	})
	return &pods.Items[0]
}

// Kill sends SIGKILL to a pod's first container.
func (n *Node) Kill(t testing.TB, pod *corev1.Pod) {
	t.Helper()
	n.Run(t, "ctr", "-n", "k8s.io", "tasks", "kill", "--signal", "KILL", strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://"))
}

// KillAgent sends the agent SIGKILL, and returns once the kubelet has started another. That takes 10 s or more from the second time on.
func (n *Node) KillAgent(t testing.TB) {
	t.Helper()
	agent := n.AwaitAgent(t)
	killed := agent.Status.ContainerStatuses[0].ContainerID
	n.Kill(t, agent)
	Eventually(t, func() error {
		if n.AwaitAgent(t).Status.ContainerStatuses[0].ContainerID == killed {
			return errors.New("the kubelet has not replaced the agent")
		}
		return nil
	})
}

// ConfigOf returns a connection with the token that the kubelet gives a pod.
func (l *Lab) ConfigOf(t testing.TB, pod *corev1.Pod) *rest.Config {
	t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Spec.ServiceAccountName}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		BoundObjectRef: &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID},
	}}
	Must(t, l.Client.SubResource("token").Create(t.Context(), account, request))
	config := rest.AnonymousClientConfig(l.Config)
	config.BearerToken = request.Status.Token
	return config
}
