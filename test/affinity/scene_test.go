package affinity

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/affinity/topology"
	"refit.dev/refit/internal/affinity/topology/topologytest"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

const static = "cpu: {policy: static, reservedCount: 2}"

// node is a Windows node of a test's own, named as its namespace. It has CPUs 0-7 and 8-15 in two NUMA nodes.
type node struct {
	*scene.Scene
	runtime *critest.Server
	options agent.Options

	mu      sync.Mutex
	machine topology.Topology
	jobs    map[string]cpus.Set
	// moves lists each change of a job, as "container CPUs".
	moves []string
	// A deaf job takes a call and does not change. With openErr none can be opened.
	deaf     map[string]bool
	openErr  error
	requests []string
	// ending is a container whose job goes away as it is pinned, and ended one whose job has gone.
	ending, ended string
}

func newNode(t *testing.T) *node {
	t.Parallel()
	n := &node{Scene: scene.New(t, cluster, kinds), runtime: critest.Start(t), jobs: map[string]cpus.Set{}, deaf: map[string]bool{}}
	n.machine = topologytest.Shape{Nodes: 2, CoresPerNode: 4, Threads: 2, MemoryPerNode: 8 << 30}.Topology()
	n.Add(fmt.Sprintf(`apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/os: windows, test: %[1]s}}`, n.Namespace))
	o := suite.AgentOptions(n.Namespace, n.runtime)
	o.Affinity = agent.AffinityOptions{KubeletDir: t.TempDir(), Period: 100 * time.Millisecond, Machine: system.Machine{
		Jobs: n, Build: system.GroupsSinceBuild,
		Topology: func() (machine topology.Topology, _ error) {
			n.locked(func() { machine = n.machine })
			return machine, nil
		},
	}}
	n.options = o
	n.Must(os.Mkdir(n.path("pods"), 0o700))
	return n
}

func (n *node) locked(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

func (n *node) Affinity(container string) (cpus.Set, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.openErr != nil {
		return cpus.Set{}, n.openErr
	}
	if container == n.ended {
		return cpus.Set{}, system.ErrNoJob
	}
	if set, pinned := n.jobs[container]; pinned {
		return set, nil
	}
	return n.machine.CPUs, nil
}

func (n *node) SetAffinity(container string, set cpus.Set) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if container == n.ending {
		n.ended = container
		return system.ErrNoJob
	}
	if n.openErr == nil && !n.deaf[container] {
		n.jobs[container], n.moves = set, append(n.moves, container+" "+set.String())
	}
	return n.openErr
}

func (n *node) path(name string) string { return filepath.Join(n.options.Affinity.KubeletDir, name) }

// put replaces a file in one step, as the kubelet does.
func (n *node) put(name, content string) {
	n.Must(errors.Join(os.WriteFile(n.path("new"), []byte(content), 0o600), os.Rename(n.path("new"), n.path(name))))
}

func (n *node) startAgent(gates string) (stop func()) {
	options, config := n.options, cluster.Config()
	var err error
	options.Gates, err = features.Parse(gates)
	n.Must(err)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			n.locked(func() { n.requests = append(n.requests, request.Method+" "+request.URL.Path) })
			return next.RoundTrip(request)
		})
	})
	return suite.StartAgent(n, config, options)
}

// drain returns the agent's requests that contain a text, and the moves, since the last call.
func (n *node) drain(text string) (seen []string) {
	n.locked(func() {
		seen = append(slices.DeleteFunc(n.requests, func(request string) bool { return !strings.Contains(request, text) }), n.moves...)
		n.requests, n.moves = nil, nil
	})
	return seen
}

func (n *node) awaitPasses() {
	n.Helper()
	want := n.runtime.Calls("ListPodSandbox") + 4
	n.Eventually(func() error { return suite.Differs("enough passes", true, n.runtime.Calls("ListPodSandbox") >= want) })
}

func (n *node) addPolicy(settings string) *unstructured.Unstructured {
	n.Helper()
	return n.Add(fmt.Sprintf(`apiVersion: refit.dev/v1alpha1, kind: AffinityPolicy, metadata: {generateName: p-}, spec: {nodeSelector: {test: %s}, %s}`, n.Namespace, settings))
}

// addPod starts a Guaranteed pod. Its container is named app, and has the pod's name as its ID.
func (n *node) addPod(name, cpu string, spec ...string) *corev1.Pod {
	n.Helper()
	pod := n.bindPod(name, cpu, spec...)
	n.run(pod, name)
	return pod
}

func (n *node) bindPod(name, cpu string, spec ...string) *corev1.Pod {
	n.Helper()
	n.Add(fmt.Sprintf(`apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {nodeName: %s, terminationGracePeriodSeconds: 0,
		containers: [{name: app, image: "app:1", resources: {limits: {cpu: %s, memory: 1Gi}}}], %s}`, name, n.Namespace, cpu, strings.Join(spec, ",")))
	pod := &corev1.Pod{}
	n.Get(name, pod)
	return pod
}

func (n *node) run(pod *corev1.Pod, id string) {
	n.runtime.AddContainer(critest.Container{ID: id, Pod: pod.UID, Name: "app"})
}

func (n *node) finish(pod *corev1.Pod) {
	n.runtime.Exit(pod.Name)
	n.report(pod, `{"phase":"Succeeded"}`)
}

func (n *node) report(pod *corev1.Pod, status string) {
	n.Must(n.API.Status().Patch(n.Context(), pod, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))))
}

func (n *node) awaitCPUs(container, want string) {
	n.Helper()
	n.Eventually(func() error {
		got, err := n.Affinity(container)
		return errors.Join(err, suite.Differs("CPUs of "+container, want, got.String()))
	})
}

// awaitCondition takes "status reason".
func (n *node) awaitCondition(name, want string, phrases ...string) {
	n.Helper()
	n.Eventually(func() error {
		var pod corev1.Pod
		n.Get(name, &pod)
		got := podedit.Condition(&pod, v1alpha1.CPUsPinned)
		return errors.Join(suite.Differs("condition of "+name, want, strings.TrimSpace(string(got.Status)+" "+got.Reason)), suite.Lacks(got.Message, phrases...))
	})
}

func (n *node) awaitMode(want v1alpha1.AffinityMode, phrases ...string) (status v1alpha1.NodeTopologyStatus) {
	n.Helper()
	n.Eventually(func() error {
		var object v1alpha1.NodeTopology
		err := n.API.Get(n.Context(), client.ObjectKey{Name: n.Namespace}, &object)
		status = object.Status
		return errors.Join(err, suite.Differs("mode", want, status.Mode), suite.Lacks(status.Message, phrases...))
	})
	return status
}

func (n *node) awaitPolicy(name string, applied int32, phrases ...string) {
	n.Helper()
	n.Eventually(func() error {
		var policy v1alpha1.AffinityPolicy
		n.Get(name, &policy)
		return errors.Join(suite.Differs("applied", applied, policy.Status.Applied), suite.Lacks(policy.Status.Message, phrases...))
	})
}

func (n *node) awaitNoState() {
	n.Helper()
	n.Eventually(func() error {
		_, err := os.Stat(n.path("refit/affinity.json"))
		return suite.Differs("the state file has gone", true, os.IsNotExist(err))
	})
}
