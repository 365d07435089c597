package roster

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func version(number string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "pod", ResourceVersion: number, OwnerReferences: []metav1.OwnerReference{
		{APIVersion: "apps.kruise.io/v1alpha1", Kind: "CloneSet", UID: "set", Controller: new(true)},
	}}}
}

func TestOwnWritesAndTheWatchMerge(t *testing.T) {
	now := time.Now()
	released := version("10")
	released.OwnerReferences = nil
	type pods = Roster[*corev1.Pod]
	for name, c := range map[string]struct {
		story  func(*pods)
		want   string
		behind bool
	}{
		"a creation shows at once":        {func(r *pods) { r.Created(version("9"), now) }, "9", true},
		"a lagging watch undoes no write": {func(r *pods) { r.Created(version("9"), now); r.Changed(version("10"), now); r.Watched(version("9")) }, "10", true},
		"the watch catches up":            {func(r *pods) { r.Created(version("9"), now); r.Watched(version("9")) }, "9", false},
		"a slow answer undoes no event":   {func(r *pods) { r.Watched(version("10")); r.Changed(version("9"), now) }, "10", false},
		"a slow answer revives nothing": {func(r *pods) {
			r.Watched(version("9"))
			r.WatchedDeletion(version("11"))
			r.Changed(version("10"), now)
		}, "", false},
		"a deletion outlasts its own version": {func(r *pods) { r.Created(version("9"), now); r.Deleted(version("9"), now); r.Watched(version("9")) }, "9 terminating", true},
		"a released pod stays released":       {func(r *pods) { r.Created(version("9"), now); r.Changed(released, now); r.Watched(version("9")) }, "", true},
		"a conflict is owed an event":         {func(r *pods) { r.Watched(version("9")); r.Outdated(version("9"), now) }, "9", true},
		"a vanished pod stays gone":           {func(r *pods) { r.Created(version("9"), now); r.vanished("pod", now); r.Watched(version("10")) }, "", false},
		"a restored etcd is believed":         {func(r *pods) { r.Watched(version("10")); r.Watched(version("3")) }, "3", false},
	} {
		r := New[*corev1.Pod]("CloneSet")
		c.story(r)
		got := ""
		for _, pod := range r.List("set") {
			if got += pod.ResourceVersion; pod.DeletionTimestamp != nil {
				got += " terminating"
			}
		}
		if behind := !r.BehindSince("set", now).IsZero(); got != c.want || behind != c.behind {
			t.Errorf("%s: listed %q, behind %t", name, got, behind)
		}
	}
}
