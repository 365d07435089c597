// Package lab gives tests their hold on the cluster that cluster.sh runs: real kubelets and containerd, and a registry.
// The tests run on the control-plane host, where lab.sh starts them.
package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/apischeme"
)

// SystemNamespace is where Refit is installed.
const SystemNamespace = "kruise-system"

// patience outlasts the kubelet's back-off on a busy machine.
const patience = 2 * time.Minute

// Lab is a running lab.
type Lab struct {
	// Config and Client have all rights.
	Config   *rest.Config
	Client   client.WithWatch
	Registry *Registry
	Nodes    []*Node
}

// Main is the body of a TestMain. It sets *lab, runs the tests and exits.
func Main(m *testing.M, lab **Lab) {
	opened, err := Open()
	if err != nil {
		fmt.Fprintln(os.Stderr, "FAIL:", err)
		os.Exit(1)
	}
	*lab = opened
	os.Exit(m.Run())
}

// Open connects to the lab that this process runs in, and serves its registry until the process ends.
func Open() (*Lab, error) {
	dir := os.Getenv("REFIT_LAB")
	if dir == "" {
		return nil, errors.New("this runs only inside the lab: use make e2e or make lab-test")
	}
	log.SetLogger(klog.Background())
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "etc", "super-admin.conf"))
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	l := &Lab{Config: config}
	if l.Client, err = NewClient(config); err != nil {
		return nil, err
	}
	if l.Registry, err = serveRegistry(); err != nil {
		return nil, fmt.Errorf("starting the registry: %w", err)
	}
	for _, name := range []string{"node1", "node2"} {
		l.Nodes = append(l.Nodes, &Node{Name: name, lab: l, home: filepath.Join(dir, name)})
	}
	return l, nil
}

// NewClient returns a client that knows Kubernetes' kinds and Refit's.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	return client.NewWithWatch(config, client.Options{Scheme: apischeme.New()})
}

// Namespace creates a namespace that takes pods at once, and deletes it after the test.
func (l *Lab) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Must(t, l.Client.Create(t.Context(), namespace))
	t.Cleanup(func() { Must(t, l.Client.Delete(context.Background(), namespace)) })
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}}
	Must(t, client.IgnoreAlreadyExists(l.Client.Create(t.Context(), account)))
	return namespace.Name
}

// AppPod returns a pod, not yet created, that runs App1 on a node in a container named app.
func AppPod(namespace, name string, node *Node) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: "app", Image: App1}}},
	}
}

// Decode reads YAML into an object, and refuses unknown fields.
func Decode(manifest string, object client.Object) error {
	return yaml.UnmarshalStrict([]byte(manifest), object)
}

// StartPod creates a pod and waits until it is ready.
func (l *Lab) StartPod(t testing.TB, pod *corev1.Pod) {
	t.Helper()
	Must(t, l.Client.Create(t.Context(), pod))
	l.AwaitReady(t, pod)
}

// AwaitReady reads a pod until it is ready.
func (l *Lab) AwaitReady(t testing.TB, pod *corev1.Pod) {
	t.Helper()
	Eventually(t, func() error {
		if err := l.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod); err != nil {
			return err
		}
		return Ready(pod)
	})
}

// Ready returns an error unless the pod is ready and stays.
func Ready(pod *corev1.Pod) error {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil {
			return nil
		}
	}
	return fmt.Errorf("pod %s is not ready: %s", pod.Name, &pod.Status)
}

// Exec runs a command in a container and returns its output.
func (*Lab) Exec(t testing.TB, pod *corev1.Pod, container string, command ...string) string {
	t.Helper()
	return Run(t, "kubectl", append([]string{"exec", "-n", pod.Namespace, pod.Name, "-c", container, "--"}, command...)...)
}

// Run runs a program, such as kubectl, on the control-plane host and returns its trimmed standard output.
// Unlike the test's context, it still works in a cleanup.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	output, err := Try(program, args...)
	Must(t, err)
	return output
}

// Try is Run for a program that may fail. The error holds all that it printed.
func Try(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, output, &stderr)
	}
	return strings.TrimSpace(string(output)), nil
}

// Get returns the body of an answer of any status, from an address in the lab.
func Get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 5 * time.Second}
	response, err := direct.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	return string(body), errors.Join(err, response.Body.Close())
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls check until it returns nil. After two minutes it ends the test with the last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	EventuallyWithin(t, patience, check)
}

// EventuallyWithin is Eventually with another patience.
func EventuallyWithin(t testing.TB, patience time.Duration, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("still after %s: %v", patience, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}
