//go:build e2e

package windows_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/test/lab"
)

// checkAffinity expects a failure: Wine opens the job object, and has no group affinity.
func checkAffinity(m *windowsMachine) {
	m.refit("topology", 0, "NUMA node 0", "group 0")
	m.refit("check --affinity", 1, "NUMA nodes: ", "SetInformationJobObject", "no runtime answers")
}

// testFailedPin relies on a Linux container having no job object.
func testFailedPin(t *testing.T, node *lab.Node) {
	const kubeletDir = `C:\var\lib\kubelet`
	lab.Run(t, wine, "cmd", "/c", "if not exist "+kubeletDir+`\pods mkdir `+kubeletDir+`\pods`)
	policy, pod := &v1alpha1.AffinityPolicy{}, lab.AppPod(cluster.Namespace(t), "pinned", node)
	create(t, policy, "", `spec: {os: linux, nodeSelector: {kubernetes.io/hostname: %s}, cpu: {policy: static, reservedCount: 1}}`, node.Name)
	t.Cleanup(func() { lab.Must(t, client.IgnoreNotFound(cluster.Client.Delete(context.Background(), policy))) })
	lab.Must(t, lab.Decode(fmt.Sprintf(`spec: {containers: [{name: app, image: %q, resources: {limits: {cpu: 1, memory: 64Mi}}}]}`, lab.App1), pod))
	cluster.StartPod(t, pod)
	await(t, pod, func() bool {
		condition := podedit.Condition(pod, v1alpha1.CPUsPinned)
		return condition.Reason == v1alpha1.ReasonPinFailed && strings.Contains(condition.Message, "observed nothing (the container has no job object)")
	})
	topology := &v1alpha1.NodeTopology{}
	topology.Name = node.Name
	await(t, topology, func() bool { return topology.Status.CPUs == fmt.Sprint("0-", runtime.NumCPU()-1) })

	lab.Must(t, cluster.Client.Delete(t.Context(), policy))
	await(t, pod, func() bool { return podedit.Condition(pod, v1alpha1.CPUsPinned).Reason == "" })
}
