package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

// scene is a namespace and a node of a test's own. Its pods' address is loopback.
type scene struct {
	suite.Test

	namespace     string
	node          *corev1.Node
	runtime       *critest.Server
	agentRequests wire.Log

	mu sync.Mutex
	// A command is one word, and succeeds unless it is failing.
	failing map[string]bool
	runs    map[string]int
}

func newScene(t *testing.T) *scene {
	t.Helper()
	s := &scene{Test: suite.Test{TB: t}, namespace: sandboxtest.Namespace(t, cluster.Config()), runtime: critest.Start(t), failing: map[string]bool{}, runs: map[string]int{}}
	s.node = s.addNode("node-"+s.namespace, corev1.ConditionTrue, nil)
	s.runtime.OnExec(s.exec)
	return s
}

func (s *scene) exec(ctx context.Context, _ critest.Container, command []string) (*runtimeapi.ExecSyncResponse, error) {
	s.mu.Lock()
	s.runs[command[0]]++
	runs, failing := s.runs[command[0]], s.failing[command[0]]
	s.mu.Unlock()
	switch {
	case command[0] == "hang":
		<-ctx.Done()
		return nil, ctx.Err()
	case command[0] == "absent":
		return nil, errors.New("executable file not found")
	case command[0] == "count":
		return &runtimeapi.ExecSyncResponse{Stdout: fmt.Append(nil, runs)}, nil
	case failing:
		return &runtimeapi.ExecSyncResponse{ExitCode: 1, Stderr: []byte("bad")}, nil
	}
	return &runtimeapi.ExecSyncResponse{Stdout: []byte("good")}, nil
}

func (s *scene) setFailing(command string, failing bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failing[command] = failing
}

func (s *scene) runsOf(command string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[command]
}

func (s *scene) awaitMoreRuns(command string, more int) {
	s.Helper()
	want := s.runsOf(command) + more
	s.Eventually(func() error { return suite.Differs("enough runs of "+command, true, s.runsOf(command) >= want) })
}

func (s *scene) addNode(name string, ready corev1.ConditionStatus, labels map[string]string) *corev1.Node {
	s.Helper()
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}},
	}
	s.Must(api.Create(s.Context(), node))
	return node
}

func (s *scene) startAgent() (stop func()) {
	return suite.StartAgent(s, recorded(&s.agentRequests), suite.AgentOptions(s.node.Name, s.runtime))
}

// addPod starts a pod labelled app=game, with a container named app.
func (s *scene) addPod(name string, ports ...corev1.ContainerPort) *corev1.Pod {
	s.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name, Labels: map[string]string{"app": "game"}},
		Spec:       corev1.PodSpec{NodeName: s.node.Name, Containers: []corev1.Container{{Name: "app", Image: "app:1", Ports: ports}}},
	}
	s.Must(api.Create(s.Context(), pod))
	s.startContainer(pod, 0, time.Now().Add(-time.Minute))
	return pod
}

func (s *scene) startContainer(pod *corev1.Pod, restarts int32, at time.Time) critest.Container {
	s.Helper()
	c := s.runtime.AddContainer(critest.Container{Pod: pod.UID, Name: "app", RestartCount: restarts, StartedAt: at})
	s.patchStatus(pod, fmt.Sprintf(`{"phase":"Running","podIP":"127.0.0.1","conditions":[{"type":"Initialized","status":"True"}],
		"containerStatuses":[{"name":"app","containerID":%q,"restartCount":%d,"state":{"running":{}}}]}`, c.StatusID(), restarts))
	return c
}

func (s *scene) patchStatus(pod *corev1.Pod, status string) {
	s.Helper()
	s.Must(api.Status().Patch(s.Context(), pod, client.RawPatch(types.StrategicMergePatchType, []byte(`{"status":`+status+`}`))))
}

func (s *scene) patch(object client.Object, patch string) error {
	return api.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// probeOf shows in condition test/NAME and in label NAME.
func probeOf(name string, handler corev1.ProbeHandler) v1alpha1.PodContainerProbe {
	return v1alpha1.PodContainerProbe{
		Name: name, ContainerName: "app", Probe: corev1.Probe{ProbeHandler: handler}, PodConditionType: "test/" + name,
		MarkerPolicy: []v1alpha1.ProbeMarkerPolicy{
			{State: v1alpha1.ProbeSucceeded, Labels: map[string]string{name: "True"}},
			{State: v1alpha1.ProbeFailed, Labels: map[string]string{name: "False"}},
		},
	}
}

func execProbe(command string) v1alpha1.PodContainerProbe {
	return probeOf(command, corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{command}}})
}

func (s *scene) marker(name string, probes ...v1alpha1.PodContainerProbe) *v1alpha1.PodProbeMarker {
	return &v1alpha1.PodProbeMarker{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name},
		Spec:       v1alpha1.PodProbeMarkerSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "game"}}, Probes: probes},
	}
}

func (s *scene) addMarker(name string, probes ...v1alpha1.PodContainerProbe) *v1alpha1.PodProbeMarker {
	s.Helper()
	marker := s.marker(name, probes...)
	s.Must(api.Create(s.Context(), marker))
	return marker
}

func (s *scene) setProbes(marker *v1alpha1.PodProbeMarker, probes ...v1alpha1.PodContainerProbe) {
	s.Helper()
	before := marker.DeepCopy()
	marker.Spec.Probes = probes
	s.Must(api.Patch(s.Context(), marker, client.MergeFrom(before)))
}

// await reads the object afresh until the check passes.
func await[T any, P interface {
	*T
	client.Object
}](s *scene, object P, check func() error) {
	s.Helper()
	key := client.ObjectKeyFromObject(object)
	s.Eventually(func() error {
		fresh := P(new(T))
		if err := api.Get(s.Context(), key, fresh); err != nil {
			return err
		}
		*object = *fresh
		return check()
	})
}

func conditionOf(pod *corev1.Pod, kind string) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if string(c.Type) == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// awaitMark waits for both marks of a probe made by probeOf.
func (s *scene) awaitMark(pod *corev1.Pod, probe string, want corev1.ConditionStatus) corev1.PodCondition {
	s.Helper()
	await(s, pod, func() error {
		return errors.Join(suite.Differs("label "+probe, string(want), pod.Labels[probe]), suite.Differs("condition "+probe, want, conditionOf(pod, "test/"+probe).Status))
	})
	return conditionOf(pod, "test/"+probe)
}

func (s *scene) awaitMatched(marker *v1alpha1.PodProbeMarker, pods int64) {
	s.Helper()
	await(s, marker, func() error {
		return errors.Join(suite.Differs("finalizers", 1, len(marker.Finalizers)),
			suite.Differs("status", v1alpha1.PodProbeMarkerStatus{ObservedGeneration: marker.Generation, MatchedPods: pods}, marker.Status))
	})
}

func nodeProbes(node *corev1.Node) *v1alpha1.NodePodProbe {
	return &v1alpha1.NodePodProbe{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
}

// awaitSpec waits for exactly these probes, each as "pod marker#probe".
func (s *scene) awaitSpec(want ...string) *v1alpha1.NodePodProbe {
	s.Helper()
	object := nodeProbes(s.node)
	await(s, object, func() error {
		var got []string
		for _, pod := range object.Spec.PodProbes {
			for _, probe := range pod.Probes {
				got = append(got, pod.Name+" "+probe.Name)
			}
		}
		slices.Sort(got)
		return suite.Differs("probes", fmt.Sprintf("%q", want), fmt.Sprintf("%q", got))
	})
	return object
}

func (s *scene) awaitEvent(reason, source, message string) {
	s.Helper()
	s.Eventually(func() error {
		var events corev1.EventList
		if err := api.List(s.Context(), &events, client.InNamespace(s.namespace)); err != nil {
			return err
		}
		return suite.Differs("event "+reason+" exists",

			true, slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
				return e.Reason == reason && e.Source.Component == source && e.Message == message
			}))

	})
}
