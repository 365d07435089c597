package probe

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"refit.dev/refit/api/apps/v1alpha1"
)

// newMarker's probe x has condition test/x, labels x=up or x=down, and annotation x-up.
func newMarker(name string, probes ...string) marker {
	m := &v1alpha1.PodProbeMarker{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}}
	m.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "game"}}
	for _, p := range probes {
		m.Spec.Probes = append(m.Spec.Probes, v1alpha1.PodContainerProbe{
			Name: p, ContainerName: "app", PodConditionType: "test/" + p,
			Probe: corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{p}}}},
			MarkerPolicy: []v1alpha1.ProbeMarkerPolicy{
				{State: v1alpha1.ProbeSucceeded, Labels: map[string]string{p: "up"}, Annotations: map[string]string{p + "-up": "1"}},
				{State: v1alpha1.ProbeFailed, Labels: map[string]string{p: "down"}},
			},
		})
	}
	return compile(m)
}

func newPod(name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, Labels: map[string]string{"app": "game"}},
		Spec:       corev1.PodSpec{NodeName: "node"},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodInitialized, Status: corev1.ConditionTrue}}},
	}
}

func TestPodsThatDoNotMatch(t *testing.T) {
	m := newMarker("m", "x")
	if !m.matches(newPod("a")) {
		t.Fatal("the unchanged pod must match")
	}
	for name, edit := range map[string]func(*corev1.Pod){
		"elsewhere":     func(p *corev1.Pod) { p.Namespace = "other" },
		"unlabelled":    func(p *corev1.Pod) { p.Labels = nil },
		"unbound":       func(p *corev1.Pod) { p.Spec.NodeName = "" },
		"uninitialized": func(p *corev1.Pod) { p.Status.Conditions = nil },
		"failed":        func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed },
		"terminating":   func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{} },
	} {
		pod := newPod("a")
		if edit(pod); m.matches(pod) {
			t.Errorf("a pod that is %s matches", name)
		}
	}
	m.Spec.Selector = &metav1.LabelSelector{}
	if compile(m.PodProbeMarker).matches(newPod("a")) {
		t.Error("an empty selector matches")
	}
}

func TestNamedPortComesFromTheProbedContainer(t *testing.T) {
	m, pod := newMarker("m", "x"), newPod("a")
	m.Spec.Probes[0].Probe.ProbeHandler = corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromString("web")}}
	pod.Spec.Containers = []corev1.Container{{Name: "other", Ports: []corev1.ContainerPort{{Name: "web", ContainerPort: 1}}}}
	if spec, _ := assign([]marker{m}, []corev1.Pod{*pod}); spec.PodProbes != nil {
		t.Errorf("another container's port gave %v", spec)
	}
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "app", Ports: []corev1.ContainerPort{{Name: "web", ContainerPort: 2}}})
	spec, _ := assign([]marker{m}, []corev1.Pod{*pod})
	if got := spec.PodProbes[0].Probes[0].Probe.TCPSocket.Port; got != intstr.FromInt32(2) || m.Spec.Probes[0].Probe.TCPSocket.Port.StrVal != "web" {
		t.Errorf("got port %v, and the marker has %v", got, m.Spec.Probes[0].Probe.TCPSocket.Port)
	}
}

func TestFullNodeServesOlderMarkersFirst(t *testing.T) {
	var pods []corev1.Pod
	for i := range 100 {
		pods = append(pods, *newPod(fmt.Sprint(i)))
	}
	many, long := newMarker("a", strings.Split("abcdefghij", "")...), newMarker("a", "x")
	long.Spec.Probes[0].Probe.Exec.Command[0] = strings.Repeat("x", 10<<10)
	for _, newer := range []marker{many, long} {
		newer.CreationTimestamp = metav1.Unix(1, 0)
		spec, noRoom := assign(inForce([]v1alpha1.PodProbeMarker{*newer.PodProbeMarker, *newMarker("z", "x").PodProbeMarker}), pods)
		if noRoom == 0 || len(spec.PodProbes) != len(pods) {
			t.Errorf("%d probes left out, and %d pods served", noRoom, len(spec.PodProbes))
		}
		for _, entry := range spec.PodProbes {
			if entry.Probes[0].Name != "z#x" {
				t.Errorf("pod %s lost the older marker's probe", entry.Name)
			}
		}
	}
}

// apply returns the pod as the server would patch it.
func apply(t *testing.T, pod *corev1.Pod, m marks) *corev1.Pod {
	t.Helper()
	patch, err := m.patch(pod)
	if err != nil {
		t.Fatal(err)
	}
	if patch == nil {
		return pod
	}
	patched := &corev1.Pod{}
	encoded, err := json.Marshal(pod)
	if err == nil {
		encoded, err = strategicpatch.StrategicMergePatch(encoded, patch, patched)
	}
	if err != nil || json.Unmarshal(encoded, patched) != nil {
		t.Fatalf("applying %s: %v", patch, err)
	}
	return patched
}

func summary(pod *corev1.Pod) string {
	return fmt.Sprintf("%s|%s|%s", labels.Set(pod.Labels), labels.Set(pod.Annotations), conditionOf(pod, "test/x").Status)
}

func TestMarksFollowTheState(t *testing.T) {
	pod, markers := newPod("a"), []marker{newMarker("m", "x")}
	pod.Labels = nil
	for _, step := range [][2]string{{"Succeeded", "x=up|x-up=1|True"}, {"Failed", "x=down||False"}, {"Unknown", "||False"}} {
		pod = apply(t, pod, marksFromResults(pod, markers, []v1alpha1.ContainerProbeState{{Name: "m#x", State: v1alpha1.ProbeState(step[0])}}))
		if got := summary(pod); got != step[1] {
			t.Errorf("%s: got %s, want %s", step[0], got, step[1])
		}
	}
}

func TestFirstResultWinsASharedCondition(t *testing.T) {
	pod := newPod("a")
	m := marksFromResults(pod, []marker{newMarker("a", "x"), newMarker("b", "x")},
		[]v1alpha1.ContainerProbeState{{Name: "b#x", State: v1alpha1.ProbeFailed}, {Name: "a#x", State: v1alpha1.ProbeSucceeded}})
	if len(m.conditions) != 1 || m.conditions[0].Status != corev1.ConditionFalse {
		t.Errorf("got %v", m.conditions)
	}
}

func TestStoredMarkerWritesNothingReservedOrInvalid(t *testing.T) {
	pod, stored := newPod("a"), newMarker("m", "x")
	stored.Spec.Probes[0].PodConditionType, stored.Spec.Probes[0].MarkerPolicy[0].Labels["x"] = "Ready", "not a value"
	m := marksFromResults(pod, []marker{stored}, []v1alpha1.ContainerProbeState{{Name: "m#x", State: v1alpha1.ProbeSucceeded}})
	if patch, err := m.patch(pod); patch != nil || err != nil {
		t.Errorf("got %s, %v", patch, err)
	}
}

func TestProvidersConditionsOnlyAddMarks(t *testing.T) {
	pod, markers := newPod("a"), []marker{newMarker("m", "x")}
	pod.Labels, pod.Status.Conditions[0].Type = nil, "test/x"
	for _, want := range []string{"||Unknown", "x=up|x-up=1|True", "x=down|x-up=1|False"} {
		pod.Status.Conditions[0].Status = corev1.ConditionStatus(want[strings.LastIndex(want, "|")+1:])
		if pod = apply(t, pod, marksFromConditions(pod, markers)); summary(pod) != want {
			t.Errorf("got %s, want %s", summary(pod), want)
		}
	}
}

// Whatever a node reports, it marks only through a marker, and one write settles it.
func FuzzResults(f *testing.F) {
	f.Add("m#x", "Succeeded", "fine")
	f.Add("m#x", "Failed", "a"+strings.Repeat("é", 600))
	f.Add("m#x", "Unknown", "\xff\x00\"}")
	f.Add("m#x", "$patch", "")
	f.Add("m", "Failed", "")
	f.Add("m#x#", "Failed", "")
	f.Fuzz(func(t *testing.T, name, state, message string) {
		before, markers := newPod("a"), []marker{newMarker("m", "x")}
		results := []v1alpha1.ContainerProbeState{{Name: name, State: v1alpha1.ProbeState(state), Message: message}}
		after := apply(t, before, marksFromResults(before, markers, results))
		if valid := name == "m#x" && (state == "Succeeded" || state == "Failed" || state == "Unknown"); valid != (after != before) {
			t.Errorf("valid: %t, but the pod has %s", valid, summary(after))
		}
		if written := conditionOf(after, "test/x").Message; len(written) > maxMessage || !utf8.ValidString(written) {
			t.Errorf("wrote the message %q", written)
		}
		if apply(t, after, marksFromResults(after, markers, results)) != after {
			t.Error("a second write followed")
		}
	})
}
