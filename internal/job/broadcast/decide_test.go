package broadcast

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/internal/nodefit"
)

var now = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func read[T any](t *testing.T, fields string, into *T) *T {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+fields+"}"), into); err != nil {
		t.Fatal(err)
	}
	return into
}

func node(name string) corev1.Node {
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelOSStable: "linux"}},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1"), corev1.ResourceCPU: resource.MustParse("2")}},
	}
}

func TestWhichNodesFit(t *testing.T) {
	for _, c := range []struct {
		pod, node string
		want      nodefit.Class
	}{
		{"nodeName: other", "", nodefit.Eligible},
		{"nodeSelector: {a: b}", "", nodefit.Excluded},
		{"os: {name: windows}", "", nodefit.Excluded},
		{"", "spec: {unschedulable: true}", nodefit.KeepOnly},
		{"tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}]", "spec: {unschedulable: true}", nodefit.Eligible},
		{"", "spec: {taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]}", nodefit.KeepOnly},
		{"", "spec: {taints: [{key: a, effect: NoExecute}]}", nodefit.Excluded},
		{"", "spec: {taints: [{key: a, effect: PreferNoSchedule}]}", nodefit.Eligible},
		{"", "status: {allocatable: {pods: 0}}", nodefit.KeepOnly},
		{"containers: [{resources: {requests: {cpu: 2}}}], initContainers: [{resources: {requests: {cpu: 2}}}]", "", nodefit.Eligible},
		{"containers: [{resources: {requests: {cpu: 2}}}, {resources: {requests: {cpu: 1m}}}]", "", nodefit.KeepOnly},
		{"containers: [{resources: {limits: {example.com/gpu: 1}}}]", "", nodefit.KeepOnly},
		{"containers: [{resources: {limits: {cpu: 4}, requests: {cpu: 1}}}]", "", nodefit.Eligible},
		{"containers: [{resources: {requests: {example.com/gpu: 1}}}]", "", nodefit.KeepOnly},
	} {
		if got := classifier(read(t, c.pod, &corev1.PodSpec{}))(read(t, c.node, new(node("a")))); got != c.want {
			t.Errorf("{%s} on {%s}: class %d, not %d", c.pod, c.node, got, c.want)
		}
	}
}

func TestPhasesAndSteps(t *testing.T) {
	const (
		done     = "status: {phase: Succeeded}"
		broken   = "status: {phase: Failed}"
		crashing = "spec: {restartPolicy: OnFailure}, status: {initContainerStatuses: [{restartCount: 1}], containerStatuses: [{restartCount: 1}]}"
		started  = `startTime: "2027-01-01T11:00:00Z"`
	)
	// The nodes are a, b and c. The pods are on them in turn, and then on one that is gone.
	for name, c := range map[string]struct {
		job  string
		pods []string
		want string
	}{
		"percentage rounds up":   {"spec: {parallelism: 34%}", nil, "running 0/0/0 ParallelismReached CreatePod:a CreatePod:b"},
		"parallelism 0":          {"spec: {parallelism: 0}", []string{""}, "running 1/0/0 ParallelismReached TooManyActivePods"},
		"all failed, continuing": {"spec: {failurePolicy: {type: Other}}", []string{broken, broken, broken}, "completed 0/0/3"},
		"within restartLimit":    {"spec: {failurePolicy: {restartLimit: 2}}", []string{done, done, crashing}, "running 1/2/0 PodsRunning"},
		"past it, and so done":   {"spec: {failurePolicy: {type: Continue, restartLimit: 1}}", []string{done, done, crashing}, "completed 0/2/1"},
		"endless":                {"spec: {completionPolicy: {type: Never}}", []string{done, done, done}, "running 0/3/0"},
		"endless fails fast":     {"spec: {completionPolicy: {type: Never}}", []string{broken, ""}, "failed 0/0/2"},
		"endless stays failed":   {"spec: {completionPolicy: {type: Never}}, status: {phase: failed}", []string{done, ""}, "failed 1/1/0 DeletePod:b"},
		"finished is frozen":     {`status: {phase: completed, succeeded: 3, conditions: [{type: Complete, status: "True"}]}`, []string{""}, "completed 0/3/0"},
		"pause comes first":      {"spec: {paused: true, completionPolicy: {activeDeadlineSeconds: 1}}, status: {" + started + "}", []string{broken}, "paused 0/0/1 Paused"},
		"deadline":               {"spec: {completionPolicy: {activeDeadlineSeconds: 3600}}, status: {" + started + "}", []string{done, ""}, "failed 0/1/1"},
		"vast deadline":          {"spec: {completionPolicy: {activeDeadlineSeconds: 9223372036854775807}}", []string{done, done, ""}, "running 1/2/0 PodsRunning"},
		"terminating":            {"", []string{done, done, `metadata: {deletionTimestamp: "2027-01-01T11:59:30Z"}`}, "running 0/2/0 PodTerminating"},
		"stuck terminating":      {"", []string{done, done, `metadata: {deletionTimestamp: "2027-01-01T11:59:00Z"}`}, "running 0/2/0 CreatePod:c"},
		"node gone":              {"", []string{done, done, done, ""}, "running 1/3/0 PodsRunning DeletePod:d"},
		"made unfit by others":   {"", []string{done, done, "spec: {nodeSelector: {a: b}}"}, "running 1/2/0 PodsRunning"},
		"no longer labelled":     {"", []string{done, done, "metadata: {labels: {broadcastjob-name: other}}"}, "running 0/2/0 CreatePod:c"},
		"two on a node":          {"", []string{done, done, done, "spec: {nodeName: a}"}, "running 1/3/0 PodsRunning DuplicatePodCreatedOnSameNode"},
		"image missing": {
			"", []string{done, done, "status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: ImagePullBackOff}}}]}"}, "running 1/2/0 ContainerFailing",
		},
	} {
		s := snapshot{job: read(t, c.job, &v1beta1.BroadcastJob{}), template: &corev1.PodSpec{}, nodes: []corev1.Node{node("c"), node("a"), node("b")}}
		for i, fields := range c.pods {
			place := string(rune('a' + i))
			pod := read(t, fields, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: place, Labels: podLabels(s.job)}})
			pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, place)
			s.pods = append(s.pods, pod)
		}
		d := decide(s, &alarm.Alarm{Now: now})
		words := []string{fmt.Sprintf("%s %d/%d/%d", d.status.Phase, d.status.Active, d.status.Succeeded, d.status.Failed), job.Waiting(d.status.Conditions).Reason}
		for _, stage := range d.plan.Stages {
			for _, step := range stage[:min(len(stage), d.plan.Limit(stage[0].Action))] {
				words = append(words, string(step.Action)+":"+step.ID)
			}
		}
		for _, warning := range d.warnings {
			words = append(words, warning.Reason)
		}
		if got := strings.Join(strings.Fields(strings.Join(words, " ")), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
