package affinity

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/test/suite"
)

func TestAnImpossiblePolicyIsRefusedByField(t *testing.T) {
	n := newNode(t)
	for settings, field := range map[string]string{
		"cpu: {policy: static}":                                        "spec.cpu.reserved",
		"cpu: {policy: static, reserved: '0', reservedCount: 1}":       "spec.cpu.reserved",
		"cpu: {policy: static, reserved: '0,3-1'}":                     "spec.cpu.reserved",
		"cpu: {policy: static, reserved: all}":                         "spec.cpu.reserved",
		"cpu: {policy: static, reservedCount: 0}":                      "spec.cpu.reservedCount",
		"cpu: {policy: static, reservedCount: 1, options: [teleport]}": "spec.cpu.options[0]",
		"cpu: {options: [full-pcpus-only]}":                            "spec.cpu.policy",
		"memory: {policy: Static}":                                     "spec.memory.policy",
		"memory: {reservedPerNUMANode: 1Gi}":                           "spec.memory.policy",
		"memory: {policy: BestEffort, reservedPerNUMANode: -1Gi}":      "spec.memory.reservedPerNUMANode",
		"memory: {policy: BestEffort, reservedPerNUMANode: '1e99999'}": "spec.memory.reservedPerNUMANode",
		"topology: {policy: restricted}":                               "spec.topology.policy",
		"onRefusal: Delete":                                            "spec.onRefusal",
	} {
		object := n.Parse("apiVersion: refit.dev/v1alpha1, kind: AffinityPolicy, metadata: {name: bad}, spec: {" + settings + "}")
		n.Refused(n.API.Create(t.Context(), object, client.DryRunAll), field+":")
	}
}

func TestAPolicyThatTheMachineCannotFollowLeavesThePins(t *testing.T) {
	n := newNode(t)
	n.addPod("db", "2", gated)
	policy := n.addPolicy("cpu: {policy: static, reserved: 0-1}")
	n.startAgent(gateOn)
	n.awaitCondition("db", "True Pinned")
	n.drain("")
	n.Patch(policy, "spec: {cpu: {reserved: '0,64'}}")
	n.awaitPolicy(policy.GetName(), 0, "spec.cpu.reserved", "choose among 0-15")
	n.awaitCondition("db", "True Pinned")
	n.Must(suite.Differs("moves", nil, n.drain("none")))

	n.Patch(policy, "spec: {cpu: {reserved: 0-2}}")
	n.awaitCPUs("db", "4-5")
}

func TestARefusedPodIsReportedOrEvicted(t *testing.T) {
	n := newNode(t)
	policy := n.addPolicy(static + ", topology: {policy: single-numa-node}")
	n.startAgent(gateOn)
	n.addPod("fits", "8")
	n.awaitCPUs("fits", "8-15")
	kept := n.addPod("kept", "7")
	n.Add("apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: kept}, spec: {minAvailable: 1, selector: {matchLabels: {kept: 'yes'}}}")
	n.Patch(kept, "metadata: {labels: {kept: 'yes'}}")
	n.report(kept, `{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}`)
	n.awaitCondition("kept", "False InsufficientCPUs")
	wide := n.addPod("wide", "9")
	n.awaitCondition("wide", "False InsufficientCPUs", "wanted 0-7, observed 0-7")
	n.AwaitEvent("InsufficientCPUs", "needs 9 exclusive CPUs, and 6 are free")

	n.Patch(policy, "spec: {onRefusal: Evict}")
	n.AwaitEvent("AffinityEvictionFailed", "disruption budget")
	n.AwaitEvent("AffinityEvicted", "needs 9")
	n.Eventually(func() error {
		return suite.Differs("gone", true, apierrors.IsNotFound(n.API.Get(t.Context(), client.ObjectKeyFromObject(wide), wide)))
	})
	n.AwaitPods(2, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil })
}

func TestMemoryThatRunningPodsUseIsNotCountedTwice(t *testing.T) {
	n := newNode(t)
	for i := range n.machine.Nodes {
		n.machine.Nodes[i].Memory = 600 << 20
	}
	n.report(n.addPod("db", "2"), `{"phase":"Running"}`)
	n.addPolicy(static + ", memory: {policy: BestEffort}, topology: {policy: single-numa-node}")
	n.startAgent(gateOn)
	n.awaitCondition("db", "True Pinned")
}

func TestAPodWithARuntimeClassIsNotJudgedBeforeItsSandboxExists(t *testing.T) {
	n := newNode(t)
	n.Add("apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: " + n.Namespace + "}, handler: any")
	wide := n.bindPod("wide", "20", gated, "runtimeClassName: "+n.Namespace)
	n.addPolicy(static)
	n.startAgent(gateOn)
	n.awaitCondition("wide", "False NotRunning")
	n.run(wide, "wide")
	n.awaitCondition("wide", "False InsufficientCPUs")
}

func TestAResizeThatIsNotGrantedCostsNoCPUs(t *testing.T) {
	n := newNode(t)
	n.report(n.addPod("db", "20"), `{"containerStatuses":[{"name":"app","image":"app:1","imageID":"","ready":true,"restartCount":0,"allocatedResources":{"cpu":"2"}}]}`)
	n.addPolicy(static)
	n.startAgent(gateOn)
	n.awaitCondition("db", "True Pinned", "wanted 2-3")
}

func TestARefusedPodIsServedOnceThereIsRoom(t *testing.T) {
	n := newNode(t)
	n.addPolicy(static + ", topology: {policy: restricted}")
	n.startAgent(gateOn)
	first := n.addPod("first", "3")
	n.addPod("second", "5")
	n.awaitCondition("second", "True Pinned")
	n.addPod("third", "5")
	n.awaitCondition("third", "False TopologyAffinityError", "would span 2 NUMA nodes")
	n.finish(first)
	n.awaitCondition("third", "True Pinned", "wanted 2-6")
}

func TestANodeFollowsOnePolicyAndItsLabels(t *testing.T) {
	n := newNode(t)
	n.startAgent(gateOn)
	var names []string
	for _, name := range []string{"a", "b"} {
		names = append(names, n.Add("apiVersion: refit.dev/v1alpha1, kind: AffinityPolicy, metadata: {name: "+name+n.Namespace+"}, spec: {nodeSelector: {test: "+n.Namespace+"}}").GetName())
	}
	n.awaitPolicy(names[0], 1)
	n.awaitPolicy(names[1], 0, "follows the older policy "+names[0])

	n.Patch(n.Parse("apiVersion: v1, kind: Node, metadata: {name: "+n.Namespace+"}"), "metadata: {labels: {kubernetes.io/os: linux}}")
	n.awaitPolicy(names[0], 0, "no windows node")
	n.Eventually(func() error {
		return suite.Differs("gone", true, apierrors.IsNotFound(n.API.Get(t.Context(), client.ObjectKey{Name: n.Namespace}, &v1alpha1.NodeTopology{})))
	})
	n.awaitNoState()
}

func TestTheExample(t *testing.T) {
	n := newNode(t)
	n.Patch(n.Parse("apiVersion: v1, kind: Node, metadata: {name: "+n.Namespace+"}"), "metadata: {labels: {pool: low-latency}}")
	text, err := os.ReadFile("../../examples/node/affinity.yaml")
	// The node has no kubelet, so the scheduler would not choose it.
	_, unapplied := n.Kubectl(strings.Replace(string(text), "  readinessGates:", "  nodeName: "+n.Namespace+"\n  readinessGates:", 1), "apply", "--warnings-as-errors", "--filename", "-")
	n.Must(errors.Join(err, unapplied))
	n.Cleanup(func() {
		n.Must(cluster.Kubectl(context.WithoutCancel(t.Context()), "delete", "affinitypolicy/low-latency").Run())
	})
	pod := &corev1.Pod{}
	n.Get("trader", pod)
	n.run(pod, "trader")
	n.startAgent(gateOn)
	n.awaitCondition("trader", "True Pinned", "app: wanted 2-5, observed 2-5")
}
