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
	"refit.dev/refit/test/suite"
)

const yes, no = corev1.ConditionTrue, corev1.ConditionFalse

func TestExampleMarksAPodBothWays(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.startAgent()
	pod, marker := s.addPod("a"), &v1alpha1.PodProbeMarker{}
	manifest, err := os.ReadFile("../../examples/node/probes.yaml")
	s.Must(errors.Join(err, yaml.UnmarshalStrict(manifest, marker)))
	marker.Namespace = s.namespace
	s.Must(api.Create(t.Context(), marker))
	expect := func(status corev1.ConditionStatus, message, label, cost string) {
		t.Helper()
		await(s, pod, func() error {
			condition := conditionOf(pod, "example.com/idle")
			return errors.Join(suite.Differs("condition", status, condition.Status), suite.Differs("message", message, condition.Message),
				suite.Differs("times are missing", false, condition.LastProbeTime.IsZero() || condition.LastTransitionTime.IsZero()),
				suite.Differs("label", label, pod.Labels["example.com/idle"]), suite.Differs("cost", cost, pod.Annotations[corev1.PodDeletionCost]))
		})
	}
	expect(yes, "good", "true", "-10")
	s.awaitEvent("KruiseProbeSucceeded", "kruise-daemon-podprobe", "good")
	s.setFailing("sh", true)
	expect(no, "bad", "false", "")
	s.awaitEvent("KruiseProbeFailed", "kruise-daemon-podprobe", "bad")
	s.setFailing("sh", false)
	expect(yes, "good", "true", "-10")

	s.Must(s.patch(pod, `{"metadata":{"labels":{"example.com/idle":null},"annotations":null}}`))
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
	s.Must(suite.Differs("message", "command timed out after 1s", s.awaitMark(pod, "hang", no).Message))
	s.awaitEvent("ProbeSkipped", "podprobemarker-controller",
		`Probe "lost" does not run on pod a: container "app" has no port named "other"; declare it or give the number`)

	sick.Store(true)
	s.Must(suite.Differs("message", "HTTP probe failed with statuscode: 503", s.awaitMark(pod, "http", no).Message))
	s.awaitMark(pod, "tcp", yes)
	server.Close()
	s.awaitMark(pod, "tcp", no)
	await(s, pod, func() error {
		return errors.Join(suite.Differs("label of a probe that cannot run", "", pod.Labels["absent"]),
			suite.Differs("its cause is named", true, strings.Contains(conditionOf(pod, "test/absent").Message, "executable file not found")))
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
	s.Must(errors.Join(suite.Differs("status writes", writes, len(s.agentRequests.Writes("/nodepodprobes/"))),
		suite.Differs("listings", listings, s.runtime.Calls("ListContainers")),
		suite.Differs("other writes", len(s.agentRequests.Writes("/nodepodprobes/"+s.node.Name+"/status", "/events")), len(s.probeWrites()))))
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
	s.Must(errors.Join(suite.Differs("the agent's writes", writes, len(s.probeWrites())), suite.Differs("the pod's version", version, pod.ResourceVersion)))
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
	s.Must(suite.Differs("message", "Container(app) is Non-running", s.awaitMark(pod, "up", no).Message))
	runs := s.runsOf("up")
	s.startContainer(pod, 2, time.Now())
	await(s, pod, func() error {
		return errors.Join(suite.Differs("label while Unknown", "", pod.Labels["up"]), suite.Differs("message", "", conditionOf(pod, "test/up").Message))
	})
	s.Must(suite.Differs("runs within the delay", runs, s.runsOf("up")))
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
	s.Eventually(func() error { return suite.Differs("runs", 1, s.runsOf("hang")) })
	probe.Probe.Exec = &corev1.ExecAction{Command: []string{"up"}}
	s.setProbes(marker, probe)
	s.awaitMark(pod, "hang", yes)

	s.setFailing("up", true)
	probe.Probe.PeriodSeconds = 1
	s.setProbes(marker, probe)
	s.awaitMark(pod, "hang", no)

	s.Must(api.Delete(t.Context(), marker))
	s.AwaitGone(api, marker)
	object := s.awaitSpec()
	await(s, object, func() error { return suite.Differs("statuses", 0, len(object.Status.PodProbeStatuses)) })
	s.awaitMark(pod, "hang", no)
}
