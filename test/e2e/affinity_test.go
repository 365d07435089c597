//go:build e2e

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	refitv1alpha1 "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/test/lab"
)

// allowedCPUs is what the kernel tells a process of the container.
func allowedCPUs(pod *corev1.Pod) (string, error) {
	line, err := lab.Try("kubectl", "exec", "-n", pod.Namespace, pod.Name, "--", "grep", "Cpus_allowed_list", "/proc/self/status")
	return strings.TrimSpace(strings.TrimPrefix(line, "Cpus_allowed_list:")), err
}

func awaitCPUs(t *testing.T, want string, pods ...*corev1.Pod) {
	t.Helper()
	for _, pod := range pods {
		lab.Eventually(t, func() error {
			if got, err := allowedCPUs(pod); got != want {
				return errors.Join(fmt.Errorf("pod %s runs on CPUs %q, want %s", pod.Name, got, want), err)
			}
			return nil
		})
	}
}

// pinOnNode starts a policy, a pod in the shared pool, and one that is Ready only once it has a CPU of its own.
func pinOnNode(t testing.TB, node *lab.Node) (policy *refitv1alpha1.AffinityPolicy, shared, pinned *corev1.Pod) {
	namespace := cluster.Namespace(t)
	policy, shared, pinned = &refitv1alpha1.AffinityPolicy{}, lab.AppPod(namespace, "shared", node), lab.AppPod(namespace, "pinned", node)
	lab.Must(t, lab.Decode(`{metadata: {name: lab}, spec: {os: linux, nodeSelector: {kubernetes.io/hostname: `+node.Name+`},
		cpu: {policy: static, reservedCount: 1}, memory: {policy: BestEffort}, topology: {policy: single-numa-node}}}`, policy))
	lab.Must(t, lab.Decode(`{spec: {readinessGates: [{conditionType: refit.dev/CPUsPinned}],
		containers: [{name: app, image: "`+lab.App1+`", resources: {limits: {cpu: 1, memory: 64Mi}}}]}}`, pinned))
	lab.Must(t, errors.Join(cluster.Client.Create(t.Context(), policy), cluster.Client.Create(t.Context(), shared)))
	t.Cleanup(func() {
		lab.Must(t, client.IgnoreNotFound(cluster.Client.Delete(context.Background(), policy)))
		lab.Eventually(t, func() error {
			if files := node.Run(t, "ls", "/var/lib/kubelet/refit"); files != "" {
				return errors.New("the agent still has " + files)
			}
			return nil
		})
	})
	lab.Run(t, "kubectl", "wait", "affinitypolicy/lab", "--for=jsonpath={.status.applied}=1", "--timeout=90s")
	cluster.StartPod(t, pinned)
	cluster.AwaitReady(t, shared)
	return policy, shared, pinned
}

// Not parallel: it moves every container of a node, and kills its agent.
func TestContainersArePinnedAndGetEveryCPUBack(t *testing.T) {
	node := cluster.Nodes[1]
	policy, shared, pinned := pinOnNode(t, node)
	topology := &refitv1alpha1.NodeTopology{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
	lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(topology), topology))
	own, err := allowedCPUs(pinned)
	lab.Must(t, err)
	all := topology.Status.CPUs
	ownSet, badOwn := cpus.Parse(own)
	allSet, badAll := cpus.Parse(all)
	lab.Must(t, errors.Join(badOwn, badAll))
	if condition := podedit.Condition(pinned, refitv1alpha1.CPUsPinned); ownSet.Len() != 1 || condition.Message != "app: wanted "+own+", observed "+own {
		t.Fatalf("the ready pod runs on CPUs %s, and its condition is %+v", own, condition)
	}
	rest := allSet.Without(ownSet).String()
	awaitCPUs(t, rest, shared)

	restart := func() {
		t.Helper()
		before := pinned.Status.ContainerStatuses[0].ContainerID
		node.Run(t, "ctr", "-n", "k8s.io", "tasks", "kill", "--signal", "KILL", strings.TrimPrefix(before, "containerd://"))
		lab.Eventually(t, func() error {
			err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(pinned), pinned)
			if pinned.Status.ContainerStatuses[0].ContainerID == before {
				return errors.New("the container has not restarted")
			}
			return errors.Join(err, lab.Ready(pinned))
		})
		awaitCPUs(t, own, pinned)
	}
	restart()
	node.KillAgent(t)
	restart()
	awaitCPUs(t, rest, shared)

	agent, err := lab.NewClient(cluster.ConfigOf(t, cluster.Nodes[0].AwaitAgent(t)))
	lab.Must(t, err)
	err = agent.Status().Patch(t.Context(), topology, client.RawPatch(types.MergePatchType, []byte(`{"status":{"mode":"Off"}}`)), client.DryRunAll)
	if !apierrors.IsForbidden(err) {
		t.Errorf("another node's agent may write the NodeTopology: %v", err)
	}

	t.Run("when the gate is turned off", func(t *testing.T) {
		// What an upgrade of the chart does: the rights go, and then the agent.
		role := lab.Run(t, "kubectl", "get", "clusterrole/refit-agent", "-o", "jsonpath={.rules}")
		setRules := func(rules string) {
			lab.Run(t, "kubectl", "patch", "clusterrole/refit-agent", "--type=merge", "--field-manager=helm", "-p", `{"rules":`+rules+`}`)
		}
		leaving := node.AwaitAgent(t)
		setRules(strings.ReplaceAll(role, `"nodetopologies"`, `"none"`))
		t.Cleanup(func() {
			setRules(role)
			node.AwaitAgent(t)
		})
		lab.Run(t, "kubectl", "delete", "pod", "-n", leaving.Namespace, leaving.Name)
		awaitCPUs(t, all, pinned, shared)
	})
	awaitCPUs(t, own, pinned)

	lab.Must(t, cluster.Client.Delete(t.Context(), policy))
	awaitCPUs(t, all, pinned, shared)
}

// BenchmarkIdlePinningAgent is BenchmarkIdleAgent on a node with a policy.
func BenchmarkIdlePinningAgent(b *testing.B) {
	pinOnNode(b, cluster.Nodes[1])
	BenchmarkIdleAgent(b)
}
