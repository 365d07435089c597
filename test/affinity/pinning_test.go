package affinity

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
	"refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/affinity/topology/topologytest"
	"refit.dev/refit/internal/cli"
	"refit.dev/refit/test/suite"
)

const gated = "readinessGates: [{conditionType: refit.dev/CPUsPinned}]"

func TestTheSharedPoolShrinksFirstAndEveryCPUComesBack(t *testing.T) {
	n := newNode(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	n.Must(err)
	n.options.Addr = listener.Addr().String()
	n.Must(listener.Close())
	n.addPod("web", "500m")
	db := n.addPod("db", "4", gated)
	n.startAgent(gateOn)
	n.Must(suite.Differs("CPUs of the second node", "8-15", n.awaitMode(v1alpha1.AffinityOff).NUMANodes[1].CPUs))
	n.awaitCondition("db", "True NotManaged")

	policy := n.addPolicy(static)
	n.awaitCondition("db", "True Pinned", "app: wanted 2-5, observed 2-5")
	n.AwaitEvent("Pinned", "wanted 2-5")
	n.awaitPolicy(policy.GetName(), 1)
	n.Must(suite.Differs("moves", []string{"web 0-1,6-15", "db 2-5"}, n.drain("none")))
	n.awaitCondition("web", "")
	n.Must(suite.Lacks(n.Fetch("http://"+n.options.Addr+"/metrics"), `refit_affinity_cpus{pool="exclusive"} 4`, `refit_affinity_pins_total{result="applied"} 2`))

	var out strings.Builder
	code := cli.Run(t.Context(), []string{"node", "topology", n.Namespace, "--kubeconfig", cluster.Kubeconfig()}, nil, &out, &out)
	n.Must(suite.Lacks(fmt.Sprint(code, " ", &out), "0 Node", "NUMA node 1", "rr AA AA ..", n.Namespace+"/db/app"))

	n.awaitPasses()
	n.drain("")
	n.awaitPasses()
	n.Must(suite.Differs("writes and moves while idle", nil, n.drain("PATCH")))

	n.locked(func() { n.jobs["db"] = cpus.Of(9) })
	n.awaitCPUs("db", "2-5")
	n.runtime.Exit("db")
	n.awaitCondition("db", "False NotRunning")
	n.run(db, "db-again")
	n.awaitCPUs("db-again", "2-5")

	n.Must(n.API.Delete(t.Context(), policy))
	n.awaitCPUs("db-again", "0-15")
	n.awaitCPUs("web", "0-15")
	n.awaitCondition("db", "True NotManaged")
	n.awaitNoState()
}

// scattered leaves db on CPUs that a fresh allocation would not choose.
func (n *node) scattered() (db *corev1.Pod) {
	n.addPolicy(static)
	stop := n.startAgent(gateOn)
	first := n.addPod("first", "4")
	n.awaitCPUs("first", "2-5")
	db = n.addPod("db", "2")
	n.addPod("web", "500m")
	n.awaitCPUs("db", "6-7")
	n.finish(first)
	n.awaitCPUs("web", "0-5,8-15")
	stop()
	n.drain("")
	return db
}

func TestAssignmentsOutliveARebootAndFollowAChangedMachine(t *testing.T) {
	n := newNode(t)
	db := n.scattered()
	n.runtime.Exit("db")
	n.run(db, "rebooted")
	stop := n.startAgent(gateOn)
	n.awaitCPUs("rebooted", "6-7")
	stop()

	n.machine = topologytest.Shape{Nodes: 1, CoresPerNode: 3, Threads: 2}.Topology()
	n.startAgent(gateOn)
	n.awaitCPUs("rebooted", "2-3")
	n.awaitCPUs("web", "0-1,4-5")
}

func TestACorruptStateIsSetAsideAndRebuiltWithoutAMove(t *testing.T) {
	for name, content := range map[string]string{"cut": `{"version":1,"assig`, "empty": "", "bad CPUs": `{"version":1,"assignments":{"a":{"b":{"cpus":"9-1"}}}}`} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.scattered()
			n.put("refit/affinity.json", content)
			n.startAgent(gateOn)
			n.awaitPasses()
			aside, err := os.ReadFile(n.path("refit/affinity.json.corrupt"))
			n.Must(err)
			rebuilt, err := os.ReadFile(n.path("refit/affinity.json"))
			n.Must(err)
			n.Must(suite.Differs("set aside", content, string(aside)))
			n.Must(suite.Lacks(string(rebuilt), `"version":1`, `{"app":{"cpus":"6-7"}}`))
			n.Must(suite.Differs("moves", nil, n.drain("none")))
		})
	}
}

func TestALaterStateFormatIsLeftAlone(t *testing.T) {
	n := newNode(t)
	n.scattered()
	n.put("refit/affinity.json", `{"version":2,"pins":[]}`)
	n.startAgent(gateOn)
	n.awaitMode(v1alpha1.AffinityObserve, "has format 2")
	n.awaitPasses()
	n.Must(suite.Differs("moves", nil, n.drain("none")))
}

func TestAnAgentWithoutTheGateUnpinsAndWatchesNothing(t *testing.T) {
	n := newNode(t)
	n.scattered()
	n.startAgent("")
	n.awaitCPUs("db", "0-15")
	n.awaitCPUs("web", "0-15")
	n.awaitCondition("db", "")
	n.awaitNoState()
	n.Must(suite.Differs("requests and moves", []string{"db 0-15", "web 0-15"}, n.drain("nodetopologies")))
}

func TestPinsAreUndoneAfterACorruptStateAndAFailingRuntime(t *testing.T) {
	n := newNode(t)
	n.scattered()
	n.put("refit/affinity.json", "{")
	n.runtime.Before("ListContainers", func(context.Context, any) error {
		n.runtime.Before("ListContainers", nil)
		return errors.New("not now")
	})
	n.startAgent("")
	n.awaitCPUs("db", "0-15")
	n.awaitCPUs("web", "0-15")
}

func TestAPinThatDoesNotTakeIsNeverReportedAsApplied(t *testing.T) {
	n := newNode(t)
	n.deaf["db"], n.deaf["web"] = true, true
	n.addPod("db", "2")
	n.addPod("web", "500m")
	n.addPolicy(static)
	n.startAgent(gateOn)
	n.awaitCondition("db", "False PinFailed", "wanted 2-3, observed 0-15")
	n.AwaitEvent("PinFailed", "did not change")
	n.locked(func() { n.deaf["db"] = false })
	n.awaitCondition("db", "False CPUsOverlapped")
	n.locked(func() { n.deaf["web"] = false })
	n.awaitCondition("db", "True Pinned")
	n.awaitCondition("web", "")
}

func TestTheRuntimeIsAskedOnlyWhereItCanPin(t *testing.T) {
	n := newNode(t)
	n.machine, n.openErr = topologytest.Shape{Nodes: 2, CoresPerNode: 24, Threads: 2, GroupSize: 48}.Topology(), system.ErrRefused
	sent := make(chan []*runtimeapi.WindowsCpuGroupAffinity, 100)
	n.runtime.Before("UpdateContainerResources", func(_ context.Context, request any) error {
		sent <- request.(*runtimeapi.UpdateContainerResourcesRequest).Windows.AffinityCpus
		return nil
	})
	n.runtime.SetVersion("v2.3.2")
	n.addPod("db", "48")
	policy := n.addPolicy(static)
	n.startAgent(gateOn)
	n.awaitCondition("db", "False PinFailed", "containerd 2.3.3")
	n.Must(suite.Differs("updates", 0, len(sent)))

	n.runtime.SetVersion("v2.3.3")
	n.awaitCondition("db", "Unknown PinUnconfirmed", "wanted 64-111, observed nothing")
	n.awaitPasses()
	n.Must(suite.Differs("updates", 1, len(sent)))
	if masks := <-sent; len(masks) != 1 || masks[0].CpuGroup != 1 || masks[0].CpuMask != 1<<48-1 {
		t.Errorf("sent %v", masks)
	}
	n.Must(n.API.Delete(t.Context(), policy))
	n.awaitNoState()
	n.Must(suite.Differs("groups given back", 2, len(<-sent)))
}

func TestServer2019UsesOnlyTheFirstGroup(t *testing.T) {
	n := newNode(t)
	n.machine, n.options.Affinity.Machine.Build = topologytest.Shape{Nodes: 2, CoresPerNode: 24, Threads: 2, GroupSize: 48, Uncounted: true}.Topology(), 17763
	n.addPod("db", "48")
	n.addPolicy(static)
	n.startAgent(gateOn)
	n.awaitCondition("db", "False InsufficientCPUs", "wanted 0-47, observed 0-47", "46 are free")
}

func TestHyperVAndHostProcessPodsAreLeftAlone(t *testing.T) {
	n := newNode(t)
	n.runtime.SetRuntimeHandler(n.addPod("isolated", "2", gated).UID, "runhcs-wcow-hypervisor")
	n.addPod("host", "2", "hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}")
	n.addPod("plain", "2")
	n.addPolicy(static)
	n.startAgent(gateOn)
	n.awaitCondition("plain", "True Pinned")
	n.awaitCondition("isolated", "True NotManaged")
	n.Must(suite.Differs("moves", []string{"plain 2-3"}, n.drain("none")))
}

func TestANodeNeverHasTwoAllocators(t *testing.T) {
	n := newNode(t)
	db := n.addPod("db", "2")
	n.addPod("web", "500m")
	n.runtime.SetVersion("2.4.0")
	checkpoint := fmt.Sprintf(`{"policyName":"static","defaultCpuSet":"0-13","entries":{%q:{"app":"14-15"}}}`, db.UID)
	n.put("cpu_manager_state", checkpoint)
	policy := n.addPolicy(static)
	n.startAgent(gateOn)
	n.awaitCondition("db", "False PinDiffers", "wanted 14-15, observed 0-15")
	n.awaitPolicy(policy.GetName(), 0, "the kubelet allocates")

	n.put("cpu_manager_state", `{"policy":{}}`)
	n.awaitMode(v1alpha1.AffinityObserve, "names no policy")
	n.Must(suite.Differs("moves while observing", nil, n.drain("none")))

	n.runtime.SetVersion("1.7.27")
	n.put("cpu_manager_state", fmt.Sprintf(`{"data":%q}`, checkpoint))
	n.awaitMode(v1alpha1.AffinityEnforce)
	n.Must(suite.Differs("moves while enforcing", []string{"web 0-13", "db 14-15"}, n.drain("none")))

	n.put("cpu_manager_state", `{"policyName":"none","defaultCpuSet":""}`)
	n.awaitMode(v1alpha1.AffinityAllocate)

	n.put("memory_manager_state", fmt.Sprintf(`{"policyName":"BestEffort","entries":{%q:{"app":[{"numaAffinity":[1]}]}}}`, db.UID))
	n.awaitCondition("db", "False PinDiffers", "wanted 8-15, observed 0-15")
	n.awaitNoState()
}

func TestAContainerThatEndsUnderItsPinOverlapsNoOne(t *testing.T) {
	n := newNode(t)
	n.ending = "web"
	n.addPod("db", "2")
	n.addPod("web", "500m")
	n.addPolicy(static)
	n.startAgent(gateOn)
	n.awaitCondition("db", "True Pinned")
	n.AwaitEvent("Pinned")
	n.Must(suite.Differs("reports of an overlap", nil, n.Events(v1alpha1.ReasonOverlapped)))
}
