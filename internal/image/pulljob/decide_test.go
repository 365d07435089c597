package pulljob

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/task"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		t.Fatal(err)
	}
	return value
}

func requestOf(t *testing.T, namespace, spec string) *request {
	t.Helper()
	job := &v1beta1.ImagePullJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, UID: "ours"}, Spec: *parse[pub.ImagePullJobSpec](t, spec)}
	return &request{job: job, id: task.ID{Repository: "app", Tag: "1"}, anonymous: func(owner corev1.ObjectReference) bool { return owner.Name == "anonymous" }}
}

func TestATasksLimitsFollowFromItsJob(t *testing.T) {
	for spec, want := range map[string][3]int64{ // deadline, least TTL, most TTL
		`{}`: {0, 2100, 2399},
		`{completionPolicy: {activeDeadlineSeconds: 700}}`:                              {700, 1000, 1299},
		`{completionPolicy: {activeDeadlineSeconds: 700, ttlSecondsAfterFinished: 10}}`: {700, 310, 609},
		`{completionPolicy: {activeDeadlineSeconds: 9223372036854775807}}`:              {math.MaxInt64, math.MaxInt32, math.MaxInt32},
		`{completionPolicy: {type: Never}}`:                                             {1800, 85800, 86999},
		`{completionPolicy: {type: Never}, pullPolicy: {timeoutSeconds: 5000}}`:         {5000, 85800, 86999},
	} {
		job := parse[pub.ImagePullJobSpec](t, spec)
		least, most := taskPolicy(job, 300, func(int64) int64 { return 0 }), taskPolicy(job, 300, func(n int64) int64 { return n - 1 })
		got := [3]int64{0, int64(*least.TTLSecondsAfterFinished), int64(*most.TTLSecondsAfterFinished)}
		if least.ActiveDeadlineSeconds != nil {
			got[0] = *least.ActiveDeadlineSeconds
		}
		if got != want {
			t.Errorf("%s: got %v, want %v", spec, got, want)
		}
	}
}

func TestOnlyPullsWithoutForeignCredentialsAreShared(t *testing.T) {
	for _, c := range []struct {
		owner, namespace, spec string
		queued                 bool
	}{
		{"private", "theirs", `{pullSecrets: [a]}`, false},
		{"anonymous", "ours", `{}`, false},
		{"private", "ours", `{}`, true},
		{"anonymous", "ours", `{pullSecrets: [a]}`, true},
	} {
		image := parse[v1beta1.NodeImage](t, `spec: {images: {app: {tags: [{tag: "1", ownerReferences: [{kind: ImagePullJob, namespace: theirs, name: `+c.owner+`}]}]}}}`)
		ask := requestOf(t, c.namespace, c.spec)
		ask.dispatch(image, taskPolicy(&ask.job.Spec, 0, func(int64) int64 { return 0 }), time.Now())
		if ask.dispatched(image) == c.queued {
			t.Errorf("%+v: got %+v", c, image.Spec)
		}
	}
}

func TestANewTaskOutranksALeftoverStatus(t *testing.T) {
	image := parse[v1beta1.NodeImage](t, `status: {imageStatuses: {app: {tags: [{tag: "1", version: 4, phase: Failed}]}}}`)
	ask := requestOf(t, "ours", `{}`)
	ask.dispatch(image, &pub.ImageTagPullPolicy{}, time.Now())
	if version := ask.id.In(&image.Spec).Version; version != 5 {
		t.Errorf("version %d, want 5", version)
	}
}

func TestTheDeadlineFailsEachUnfinishedNodeOnce(t *testing.T) {
	const asked = `spec: {images: {app: {tags: [{tag: "1", ownerReferences: [{uid: ours}]}]}}}`
	answered := func(phase string) string {
		return asked + `, status: {imageStatuses: {app: {tags: [{tag: "1", phase: ` + phase + `}]}}}`
	}
	var targets []*v1beta1.NodeImage
	for _, node := range []string{"e}, " + answered("Failed"), "d}, " + asked, "c}, " + answered("Succeeded"), "b}", "a}"} {
		targets = append(targets, parse[v1beta1.NodeImage](t, "{metadata: {name: "+node+"}"))
	}
	ask, now := requestOf(t, "ours", `{}`), time.Now()
	standing := ask.survey(targets, map[string]string{"a": "refused"}, &alarm.Alarm{Now: now})
	if one, two := standing.next(1), standing.next(2); len(one) != 0 || len(two) != 1 || two[0].Name != "b" {
		t.Errorf("next are %v at parallelism 1 and %v at 2", one, two)
	}
	want := pub.ImagePullJobStatus{
		StartTime: &metav1.Time{Time: now}, CompletionTime: &metav1.Time{Time: now},
		Desired: 5, Succeeded: 1, Failed: 4, FailedNodes: []string{"a", "b", "d", "e"}, Message: "job exceeds activeDeadlineSeconds",
	}
	if diff := cmp.Diff(want, standing.status(ask, now, now, true)); diff != "" {
		t.Error(diff)
	}
}

func TestNodesFollowTheWorkloadsUpdateOrder(t *testing.T) {
	pods := *parse[[]corev1.Pod](t, `
- {metadata: {name: web-9, labels: {rack: r1}}, spec: {nodeName: a}, status: {phase: Running}}
- {metadata: {name: web-10, labels: {rack: r2}}, spec: {nodeName: b}, status: {phase: Running}}
- {metadata: {name: web-2, labels: {rack: r3}}, spec: {nodeName: c}, status: {phase: Pending}}
- {metadata: {name: web-1, labels: {rack: r0}}, spec: {nodeName: c}, status: {phase: Running}}
- {metadata: {name: web-11}, spec: {nodeName: d}, status: {phase: Failed}}
- {metadata: {name: web-12}}`)
	for order, want := range map[string][]string{
		``:                             {"a", "b", "c"},
		`{}`:                           {"c", "b", "a"},
		`{"highestOrdinalFirst":true}`: {"b", "a", "c"},
		`{"priority":{"weightPriority":[{"weight":1,"matchSelector":{"matchLabels":{"rack":"r1"}}}]}}`: {"a", "c", "b"},
	} {
		job := &v1beta1.ImagePullJob{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{task.OrderAnnotation: order}}}
		if got := nodesInOrder(job, pods); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", order, got, want)
		}
	}
}
