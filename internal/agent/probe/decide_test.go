package probe

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/agent/action"
)

func at(second int64) time.Time { return time.Unix(1000+second, 0) }

func stateAt(second int64, s v1alpha1.ProbeState, message string) state {
	return state{Name: "m#x", State: s, Message: message, LastProbeTime: metav1.NewTime(at(second))}
}

func TestResultsCountOnceTheyRepeat(t *testing.T) {
	// + and - are results, and ! is a run that could not be made.
	const runs, want = "+-+!+--+---+", "UUUUSSSSSSFF"
	var v verdict
	v.meet(container{id: "1", running: true}, "app", at(0))
	got := ""
	for i, run := range runs {
		if run == '!' {
			v.explain(errors.New("no runtime"), at(int64(i)))
		} else {
			v.record(action.Result{OK: run == '+'}, &corev1.Probe{SuccessThreshold: 2, FailureThreshold: 3}, at(int64(i)))
		}
		got += string(v.State[0])
	}
	if got != want || !v.LastTransitionTime.Time.Equal(at(10)) {
		t.Errorf("got %s since %v, want %s", got, v.LastTransitionTime, want)
	}
}

func TestMeetingAContainer(t *testing.T) {
	stored := stateAt(10, v1alpha1.ProbeSucceeded, "")
	for name, c := range map[string]struct {
		verdict verdict
		found   container
		want    v1alpha1.ProbeState
	}{
		"none yet":                {verdict{}, container{}, ""},
		"the first":               {verdict{}, container{"1", true, at(0)}, v1alpha1.ProbeUnknown},
		"the same":                {verdict{state: stored, containerID: "1"}, container{"1", true, at(0)}, v1alpha1.ProbeSucceeded},
		"another, clock set back": {verdict{state: stored, containerID: "1"}, container{"2", true, at(0)}, v1alpha1.ProbeUnknown},
		"older than the state":    {verdict{state: stored}, container{"1", true, at(9)}, v1alpha1.ProbeSucceeded},
		"newer than the state":    {verdict{state: stored}, container{"1", true, at(11)}, v1alpha1.ProbeUnknown},
		"stopped":                 {verdict{state: stored}, container{id: "1"}, v1alpha1.ProbeFailed},
		"removed":                 {verdict{state: stored}, container{}, v1alpha1.ProbeFailed},
	} {
		if c.verdict.meet(c.found, "app", at(20)); c.verdict.State != c.want {
			t.Errorf("%s: got %q, want %q", name, c.verdict.State, c.want)
		}
	}
}

func TestWhatIsWorthAWrite(t *testing.T) {
	stored := stateAt(0, v1alpha1.ProbeSucceeded, "a")
	object := &v1alpha1.NodePodProbe{
		Spec:   v1alpha1.NodePodProbeSpec{PodProbes: []v1alpha1.PodProbe{{UID: "1", Probes: []v1alpha1.ContainerProbe{{Name: "m#x"}}}}},
		Status: v1alpha1.NodePodProbeStatus{PodProbeStatuses: []v1alpha1.PodProbeStatus{{UID: "1", ProbeStates: []state{stored}}}},
	}
	for name, c := range map[string]struct {
		latest  state
		want    urgency
		message string
	}{
		"a later run":       {stateAt(599, v1alpha1.ProbeSucceeded, "a"), needless, "a"},
		"ten minutes later": {stateAt(600, v1alpha1.ProbeSucceeded, "a"), eventual, "a"},
		"an early message":  {stateAt(29, v1alpha1.ProbeSucceeded, "b"), needless, "a"},
		"a late message":    {stateAt(30, v1alpha1.ProbeSucceeded, "b"), eventual, "b"},
		"another state":     {stateAt(1, v1alpha1.ProbeFailed, "b"), urgent, "b"},
		"no state":          {state{}, urgent, ""},
	} {
		k := key{"1", "m#x"}
		if status, got := nextStatus(object, map[key]state{k: c.latest}); got != c.want || statesIn(status)[k].Message != c.message {
			t.Errorf("%s: got urgency %d and %v", name, got, status)
		}
	}
}

func TestStatusFitsWhateverProbesPrint(t *testing.T) {
	states := make([]state, 1000)
	for i := range states {
		states[i] = state{Name: fmt.Sprint("m#", i), State: v1alpha1.ProbeFailed, Message: strings.Repeat("\x00", maxMessage)}
	}
	patch, err := statusPatch(v1alpha1.NodePodProbeStatus{PodProbeStatuses: []v1alpha1.PodProbeStatus{{ProbeStates: states}}})
	if kept := strings.Count(string(patch), `"message"`); err != nil || len(patch) > maxStatus || kept != len(states) {
		t.Errorf("got %d bytes with %d messages, and %v", len(patch), kept, err)
	}
}

func TestOnlyThePodsAddressIsProbed(t *testing.T) {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	socket := &corev1.TCPSocketAction{Host: "127.0.0.1", Port: intstr.FromInt(listener.Addr().(*net.TCPAddr).Port)}
	probe, pod := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: socket}}, &corev1.Pod{}
	if result, err := run(t.Context(), &worker{}, pod, probe); err == nil {
		t.Errorf("a pod without an address gave %v", result)
	}
	pod.Status.PodIP = "127.0.0.1"
	if result, err := run(t.Context(), &worker{}, pod, probe); err != nil || !result.OK {
		t.Errorf("got %v, %v", result, err)
	}
}
