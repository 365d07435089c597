package nodeimage

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/alarm"
	"refit.dev/refit/internal/image/task"
)

var (
	now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	app = task.ID{Repository: "app", Tag: "1"}
)

func ago(duration time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(-duration))) }

func imageWith(tag pub.ImageTagSpec, entries ...pub.ImageTagStatus) *v1beta1.NodeImage {
	return &v1beta1.NodeImage{
		Spec:   pub.NodeImageSpec{Images: map[string]pub.ImageSpec{"app": {Tags: []pub.ImageTagSpec{tag}}}},
		Status: pub.NodeImageStatus{ImageStatuses: map[string]pub.ImageStatus{"app": {Tags: entries}}},
	}
}

func TestATaskStaysWhileAnyoneNeedsIt(t *testing.T) {
	job := func(image string, kind pub.PullCompletionType, ended *metav1.Time) *v1beta1.ImagePullJob {
		j := &v1beta1.ImagePullJob{Spec: pub.ImagePullJobSpec{Image: image}, Status: pub.ImagePullJobStatus{CompletionTime: ended}}
		j.Spec.CompletionPolicy.Type = kind
		return j
	}
	known := evidence{jobs: map[types.UID]*v1beta1.ImagePullJob{
		"gone": nil, "running": job("app:1", pub.CompleteAlways, nil), "ended": job("app:1", pub.CompleteAlways, ago(0)),
		"endless": job("app:1", pub.CompleteNever, nil), "edited": job("app:2", pub.CompleteAlways, nil),
	}}
	const fresh, stale = 40 * time.Second, time.Hour
	for _, c := range []struct {
		owners []types.UID
		age    time.Duration
		kept   bool
		wake   time.Duration
	}{
		{nil, fresh, true, 20 * time.Second},
		{nil, stale, false, 0},
		{[]types.UID{"gone"}, fresh, false, 0},
		{[]types.UID{"gone", "ended"}, fresh, true, 20 * time.Second},
		{[]types.UID{"ended", "running"}, stale, true, 0},
		{[]types.UID{"unreadable"}, stale, true, 0},
		{[]types.UID{"ended"}, stale, false, 0},
		{[]types.UID{"endless"}, stale, false, 0},
		{[]types.UID{"edited"}, stale, false, 0},
	} {
		tag := pub.ImageTagSpec{Tag: "1", CreatedAt: ago(stale), PullPolicy: &pub.ImageTagPullPolicy{TTLSecondsAfterFinished: new(int32(60))}}
		for _, uid := range c.owners {
			tag.OwnerReferences = append(tag.OwnerReferences, corev1.ObjectReference{Kind: task.JobKind, UID: uid})
		}
		image, clock := imageWith(tag, pub.ImageTagStatus{Tag: "1", Phase: pub.PullFailed, CompletionTime: ago(c.age)}), &alarm.Alarm{Now: now}
		prune(image, known, clock)
		if kept, wake := len(image.Spec.Images) == 1, clock.Result().RequeueAfter; kept != c.kept || wake != c.wake || task.OwnedBy(app.In(&image.Spec), "gone") {
			t.Errorf("%+v: left %+v, and wakes in %s", c, image.Spec, wake)
		}
	}
}

func TestOnlyASilentAgentsTasksAreFailed(t *testing.T) {
	pulling := pub.ImageTagStatus{Tag: "1", Version: 1, Phase: pub.PullRunning}
	earlier := pub.ImageTagStatus{Tag: "1", Phase: pub.PullSucceeded, CompletionTime: ago(time.Hour)}
	for name, c := range map[string]struct {
		age       time.Duration
		entry     pub.ImageTagStatus
		deadline  *int64
		downSince time.Time
		want      string
	}{
		"young":                    {age: 9 * time.Minute, entry: earlier},
		"only an earlier answer":   {age: 10 * time.Minute, entry: earlier, want: silentMessage},
		"a long pull":              {age: time.Hour, entry: pulling},
		"within the deadline":      {age: 11 * time.Minute, entry: pulling, deadline: new(int64(61))},
		"past the deadline":        {age: 11 * time.Minute, entry: pulling, deadline: new(int64(60)), want: task.DeadlineMessage},
		"the largest deadline":     {age: time.Hour, entry: pulling, deadline: new(int64(1<<63 - 1))},
		"the node is briefly down": {age: time.Hour, entry: pulling, downSince: now.Add(-time.Minute)},
		"the node is dead":         {age: time.Hour, entry: pulling, downSince: now.Add(-patience), want: silentMessage},
	} {
		image := imageWith(pub.ImageTagSpec{Tag: "1", Version: 1, CreatedAt: ago(c.age), PullPolicy: &pub.ImageTagPullPolicy{ActiveDeadlineSeconds: c.deadline}}, c.entry)
		cause := giveUp(image, c.downSince, &alarm.Alarm{Now: now})[app]
		if failed := task.Finished(app.Answer(&image.Status, 1)) && image.Status.Failed == 1; cause != c.want || failed != (c.want != "") {
			t.Errorf("%s: cause %q and status %+v; want %q", name, cause, image.Status, c.want)
		}
	}
}
