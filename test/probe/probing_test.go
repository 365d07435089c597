package probe

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/v1alpha1"
)

const yes, no = corev1.ConditionTrue, corev1.ConditionFalse

func TestExampleMarksAPodBothWays(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.startAgent()
	pod, marker := s.addPod("a"), &v1alpha1.PodProbeMarker{}
	manifest, err := os.ReadFile("../../examples/node/probes.yaml")
	s.must(errors.Join(err, yaml.UnmarshalStrict(manifest, marker)))
	marker.Namespace = s.namespace
	s.must(api.Create(t.Context(), marker))
	expect := func(status corev1.ConditionStatus, message, label, cost string) {
		t.Helper()
		await(s, pod, func() error {
			condition := conditionOf(pod, "example.com/idle")
			return errors.Join(differs("condition", condition.Status, status), differs("message", condition.Message, message),
				differs("times are missing", condition.LastProbeTime.IsZero() || condition.LastTransitionTime.IsZero(), false),
				differs("label", pod.Labels["example.com/idle"], label), differs("cost", pod.Annotations[corev1.PodDeletionCost], cost))
		})
	}
	expect(yes, "good", "true", "-10")
	s.awaitEvent("KruiseProbeSucceeded", "kruise-daemon-podprobe", "good")
	s.setFailing("sh", true)
	expect(no, "bad", "false", "")
	s.awaitEvent("KruiseProbeFailed", "kruise-daemon-podprobe", "bad")
	s.setFailing("sh", false)
	expect(yes, "good", "true", "-10")

	s.must(s.patch(pod, `{"metadata":{"labels":{"example.com/idle":null},"annotations":null}}`))
	expect(yes, "good", "true", "-10")
}

func TestProbesOfOneContainerKeepTheirOwnResults(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.startAgent()
	var sick atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sick.Load() || r.URL.Path != "/health" || r.UserAgent() != "kube-probe" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	pod := s.addPod("a", corev1.ContainerPort{Name: "web", ContainerPort: int32(server.Listener.Addr().(*net.TCPAddr).Port)})
	s.setFailing("down", true)
	s.addMarker("m", execProbe("up"), execProbe("down"), execProbe("hang"), execProbe("absent"),
		probeOf("tcp", corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString("web")}}),
		probeOf("http", corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromString("web"), Path: "/health"}}),
		probeOf("lost", corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString("other")}}))
	for probe, want := range map[string]corev1.ConditionStatus{"up": yes, "down": no, "tcp": yes, "http": yes} {
		s.awaitMark(pod, probe, want)
	}
	s.must(differs("message", s.awaitMark(pod, "hang", no).Message, "command timed out after 1s"))
	s.awaitEvent("ProbeSkipped", "podprobemarker-controller",
		`Probe "lost" does not run on pod a: container "app" has no port named "other"; declare it or give the number`)

	sick.Store(true)
	s.must(differs("message", s.awaitMark(pod, "http", no).Message, "HTTP probe failed with statuscode: 503"))
	s.awaitMark(pod, "tcp", yes)
	server.Close()
	s.awaitMark(pod, "tcp", no)
	await(s, pod, func() error {
		return errors.Join(differs("label of a probe that cannot run", pod.Labels["absent"], ""),
			differs("its cause is named", strings.Contains(conditionOf(pod, "test/absent").Message, "executable file not found"), true))
	})
}

// probeWrites are all of the agent's but the first status of its NodeImage, which comes at any time.
func (s *scene) probeWrites() []string {
	return slices.DeleteFunc(s.agentRequests.Writes("/"), func(request string) bool { return strings.Contains(request, "/nodeimages/") })
}

func TestSteadyProbesCostNoWritesAndNoListings(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.startAgent()
	pod := s.addPod("a")
	s.addMarker("m", execProbe("count"))
	s.awaitMark(pod, "count", yes)
	s.awaitMoreRuns("count", 1)
	writes, listings := len(s.agentRequests.Writes("/nodepodprobes/")), s.runtime.Calls("ListContainers")
	s.awaitMoreRuns("count", 4)
	s.must(errors.Join(differs("status writes", len(s.agentRequests.Writes("/nodepodprobes/")), writes),
		differs("listings", s.runtime.Calls("ListContainers"), listings),
		differs("other writes", len(s.probeWrites()), len(s.agentRequests.Writes("/nodepodprobes/"+s.node.Name+"/status", "/events")))))
}

func TestRestartsOfAgentAndRuntimeFlipNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	stop := s.startAgent()
	pod, probe := s.addPod("a"), execProbe("up")
	// A fresh start would stay Unknown for a run.
	probe.Probe.SuccessThreshold = 2
	s.addMarker("m", probe)
	s.awaitMark(pod, "up", yes)
	s.awaitEvent("KruiseProbeSucceeded", "kruise-daemon-podprobe", "good")
	version := pod.ResourceVersion
	stop()
	writes := len(s.probeWrites())
	s.startAgent()
	s.awaitMoreRuns("up", 3)
	s.runtime.Stop()
	s.runtime.Resume()
	s.awaitMoreRuns("up", 2)
	s.awaitMark(pod, "up", yes)
	s.must(errors.Join(differs("the agent's writes", len(s.probeWrites()), writes), differs("the pod's version", pod.ResourceVersion, version)))
}

func TestResultsFollowTheContainer(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.startAgent()
	pod, probe := s.addPod("a"), execProbe("up")
	first := s.startContainer(pod, 1, time.Now().Add(-2*time.Hour))
	probe.Probe.InitialDelaySeconds = 3600
	marker := s.addMarker("m", probe)
	s.awaitMark(pod, "up", yes)

	s.runtime.Exit(first.ID)
	s.must(differs("message", s.awaitMark(pod, "up", no).Message, "Container(app) is Non-running"))
	runs := s.runsOf("up")
	s.startContainer(pod, 2, time.Now())
	await(s, pod, func() error {
		return errors.Join(differs("label while Unknown", pod.Labels["up"], ""), differs("message", conditionOf(pod, "test/up").Message, ""))
	})
	s.must(differs("runs within the delay", s.runsOf("up"), runs))
	probe.Probe.InitialDelaySeconds = 0
	s.setProbes(marker, probe)
	s.awaitMark(pod, "up", yes)
}

func TestEditsApplyAtOnce(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.startAgent()
	pod, probe := s.addPod("a"), execProbe("hang")
	probe.Probe.TimeoutSeconds, probe.Probe.PeriodSeconds = 3600, 3600
	marker := s.addMarker("m", probe)
	s.eventually(func() error { return differs("runs", s.runsOf("hang"), 1) })
	probe.Probe.Exec = &corev1.ExecAction{Command: []string{"up"}}
	s.setProbes(marker, probe)
	s.awaitMark(pod, "hang", yes)

	s.setFailing("up", true)
	probe.Probe.PeriodSeconds = 1
	s.setProbes(marker, probe)
	s.awaitMark(pod, "hang", no)

	s.must(api.Delete(t.Context(), marker))
	s.awaitGone(marker)
	object := s.awaitSpec()
	await(s, object, func() error { return differs("statuses", len(object.Status.PodProbeStatuses), 0) })
	s.awaitMark(pod, "hang", no)
}
