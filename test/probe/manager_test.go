package probe

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestNodeSpecFollowsMarkersAndPods(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	one, two := s.addPod("one"), s.addPod("two")
	s.Must(s.patch(two, `{"metadata":{"labels":{"app":"other"}}}`))
	a := s.addMarker("a", execProbe("x"), execProbe("y"))
	beta := s.addMarker("beta", execProbe("z"))
	entry := s.awaitSpec("one a#x", "one a#y", "one beta#z").Spec.PodProbes[0]
	s.Must(errors.Join(suite.Differs("UID", one.UID, entry.UID), suite.Differs("IP", "127.0.0.1", entry.IP)))
	s.awaitMatched(a, 1)

	s.setProbes(a, execProbe("x"))
	s.Must(s.patch(two, `{"metadata":{"labels":{"app":"game"}}}`))
	s.awaitSpec("one a#x", "one beta#z", "two a#x", "two beta#z")
	s.awaitMatched(a, 2)
	s.Must(api.Delete(t.Context(), a))
	s.AwaitGone(api, a)
	object := s.awaitSpec("one beta#z", "two beta#z")

	s.Must(s.patch(object, `{"spec":{"podProbes":null}}`))
	s.awaitSpec("one beta#z", "two beta#z")
	s.Must(api.Delete(t.Context(), object))
	s.awaitSpec("one beta#z", "two beta#z")
	s.Must(s.patch(one, `{"metadata":{"labels":null}}`))
	s.awaitSpec("two beta#z")
	s.patchStatus(two, `{"phase":"Succeeded"}`)
	s.awaitSpec()
	s.awaitMatched(beta, 0)
}

func TestNodePodProbeComesWithAReadyNodeAndGoesWithIt(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.node = s.addNode("late-"+s.namespace, no, nil)
	s.addPod("a")
	marker := s.addMarker("m", execProbe("x"))
	s.awaitMatched(marker, 1)
	s.AwaitGone(api, nodeProbes(s.node))
	ready := client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":[{"type":"Ready","status":"True"}]}}`))
	s.Must(api.Status().Patch(t.Context(), s.node, ready))
	object := s.awaitSpec("a m#x")
	s.Must(api.Delete(t.Context(), s.node))
	s.AwaitGone(api, object)
	s.awaitMatched(marker, 0)
}

// report writes states as a node's agent would, each as "name=state".
func (s *scene) report(node *corev1.Node, pod *corev1.Pod, states ...string) {
	s.Helper()
	for i, state := range states {
		name, value, _ := strings.Cut(state, "=")
		states[i] = fmt.Sprintf(`{"name":%q,"state":%q}`, name, value)
	}
	patch := fmt.Appendf(nil, `{"status":{"podProbeStatuses":[{"namespace":%q,"name":%q,"uid":%q,"probeStates":[%s]}]}}`,
		pod.Namespace, pod.Name, pod.UID, strings.Join(states, ","))
	s.Eventually(func() error {
		return api.Status().Patch(s.Context(), nodeProbes(node), client.RawPatch(types.MergePatchType, patch))
	})
}

func TestOnlyThePodsOwnNodeSpeaksForIt(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	pod := s.addPod("a")
	s.addMarker("m", execProbe("x"), execProbe("y"))
	s.report(s.addNode("other-"+s.namespace, yes, nil), pod, "m#y=Succeeded")
	s.report(s.node, pod, "m=Failed", "#=Failed", "gone#x=Failed", "m#y=Odd", "m#x=Succeeded")
	s.awaitMark(pod, "x", yes)
	s.Must(errors.Join(suite.Differs("label y", "", pod.Labels["y"]), suite.Differs("conditions", 2, len(pod.Status.Conditions))))
}

func TestANodeCannotStoreATimeThatClientsCannotRead(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	object := s.awaitSpec()
	for _, field := range []string{"lastProbeTime", "lastTransitionTime"} {
		store := func(value string) error {
			return api.Status().Patch(t.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil,
				`{"status":{"podProbeStatuses":[{"namespace":"a","name":"a","uid":"a","probeStates":[{"name":"m#x","state":"Failed",%q:%q}]}]}}`, field, value)))
		}
		s.Must(store("2020-01-01T00:00:00.5+02:00"))
		for _, value := range []string{"2020-01-01t00:00:00z", "2020-01-01T00:00:00+99:99", "2020-02-30T00:00:00Z", "2020-01-01T24:00:00Z"} {
			s.RefusedAs(store(value), http.StatusUnprocessableEntity, field)
		}
	}
}

func TestPodsOnVirtualNodesAreMarkedFromTheirConditions(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.node = s.addNode("virtual-"+s.namespace, yes, map[string]string{"type": "virtual-kubelet"})
	pod := s.addPod("a")
	s.awaitMatched(s.addMarker("m", execProbe("x")), 1)
	for _, status := range []corev1.ConditionStatus{yes, no} {
		s.patchStatus(pod, `{"conditions":[{"type":"test/x","status":"`+string(status)+`"}]}`)
		s.awaitMark(pod, "x", status)
	}
	s.AwaitGone(api, nodeProbes(s.node))
}

func TestAdmissionRefusesBadMarkers(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	probe := execProbe("x")
	probe.PodConditionType = "Ready"
	s.RefusedAs(api.Create(t.Context(), s.marker("m", probe)), http.StatusBadRequest, "spec.probes[0].podConditionType")
	marker := s.addMarker("m", execProbe("x"))
	s.RefusedAs(s.patch(marker, `{"spec":{"selector":{"matchLabels":{"app":"other"}}}}`), http.StatusBadRequest, "selector must be immutable")
	s.RefusedAs(s.patch(marker, `{"spec":{"probes":[{"name":"x","containerName":"app","probe":{"tcpSocket":{"port":99999999999}}}]}}`),
		http.StatusBadRequest, "port")
}

func TestGateOffLeavesMarkersEditableAndDeletable(t *testing.T) {
	s := newScene(t)
	s.addPod("a")
	marker := s.addMarker("m", execProbe("x"))
	s.awaitMatched(marker, 1)
	s.awaitSpec("a m#x")
	s.Must(restartManager("PodProbeMarkerGate=false"))
	t.Cleanup(func() { s.Must(restartManager(usualGates)) })
	const phrase = "feature-gate PodProbeMarkerGate is not enabled"
	s.RefusedAs(api.Create(t.Context(), s.marker("new", execProbe("x"))), http.StatusForbidden, phrase)
	s.RefusedAs(s.patch(marker, `{"spec":{"probes":[]}}`), http.StatusForbidden, phrase)
	s.Must(s.patch(marker, `{"metadata":{"labels":{"team":"a"}}}`))
	s.Must(api.Delete(t.Context(), marker))
	s.AwaitGone(api, marker)
}

func TestManagerRestartAndUnrelatedPodsCostNoWrites(t *testing.T) {
	s := newScene(t)
	pod := s.addPod("a")
	s.awaitMatched(s.addMarker("m", execProbe("x")), 1)
	s.awaitSpec("a m#x")
	s.report(s.node, pod, "m#x=Succeeded")
	s.awaitMark(pod, "x", yes)
	s.Must(running.Stop())
	ours := []string{"/namespaces/" + s.namespace + "/", "/nodepodprobes/" + s.node.Name}
	before, reads := managerRequests.Writes(ours...), len(managerRequests.About("GET /api/v1/namespaces/"+s.namespace+"/pods/a"))
	s.Must(restartManager(usualGates))
	s.Eventually(func() error {
		return suite.Differs("the pod was checked", true, len(managerRequests.About("GET /api/v1/namespaces/"+s.namespace+"/pods/a")) > reads)
	})

	// Work that was queued later has passed through all three controllers.
	later := newScene(t)
	bystander := newScene(t)
	bystander.node = s.node
	bystander.addPod("b")
	last := later.addPod("c")
	later.awaitMatched(later.addMarker("m", execProbe("x")), 1)
	later.awaitSpec("c m#x")
	later.report(later.node, last, "m#x=Succeeded")
	later.awaitMark(last, "x", yes)
	if after := managerRequests.Writes(ours...); !slices.Equal(before, after) {
		t.Errorf("the manager wrote %q", after[len(before):])
	}
	if requests := managerRequests.About("/namespaces/" + bystander.namespace + "/"); len(requests) > 0 {
		t.Errorf("a pod without a marker cost %q", requests)
	}
}
