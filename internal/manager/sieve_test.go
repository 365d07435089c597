package manager

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	policy "refit.dev/refit/api/policy/v1beta1"
)

func versionOf(name, version string, marked bool) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, ResourceVersion: version}}
	if marked {
		pod.Labels = map[string]string{pub.UnitedSubsetLabel: "a"}
	}
	return pod
}

func TestHandlersHearOfAPodFromWhenItMattersUntilItIsGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored := []corev1.Pod{*versionOf("ours", "1", true), *versionOf("theirs", "2", false), *versionOf("later", "3", false)}
		var changes *watch.FakeWatcher
		pods := newSieve(toolscache.NewSharedIndexInformer(listThenWatch{&toolscache.ListWatch{
			ListWithContextFunc: func(context.Context, metav1.ListOptions) (runtime.Object, error) {
				return &corev1.PodList{Items: stored}, nil
			},
			WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) {
				changes = watch.NewFake()
				return changes, nil
			},
		}}, &corev1.Pod{}, 0, nil), time.Hour, bearsMark)

		told := make(chan string, 10)
		name := func(pod any) string { return podOf(pod).Name + "@" + podOf(pod).ResourceVersion }
		handler, err := pods.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
			AddFunc:    func(pod any, listed bool) { told <- fmt.Sprint("add ", name(pod), " ", listed) },
			UpdateFunc: func(before, after any) { told <- name(before) + " to " + name(after) },
			DeleteFunc: func(pod any) { told <- "delete " + name(pod) },
		})
		if err != nil {
			t.Fatal(err)
		}
		expect := func(when string, want ...string) {
			t.Helper()
			var heard []string
			for synctest.Wait(); len(told) > 0; {
				heard = append(heard, <-told)
			}
			if !slices.Equal(heard, want) {
				t.Errorf("%s: heard %q, want %q", when, heard, want)
			}
		}

		go pods.RunWithContext(t.Context())
		toolscache.WaitFor(t.Context(), "", handler.HasSyncedChecker())
		expect("at the start", "add ours@1 true")
		changes.Modify(versionOf("theirs", "4", false))
		changes.Add(versionOf("more", "5", false))
		changes.Delete(versionOf("theirs", "6", false))
		expect("when others' pods change")
		if keys := pods.GetStore().ListKeys(); len(keys) != 3 {
			t.Errorf("stored %v", keys)
		}
		changes.Modify(versionOf("later", "7", true))
		expect("when a pod is marked", "add later@3 false", "later@3 to later@7")
		changes.Modify(versionOf("later", "8", false))
		changes.Delete(versionOf("later", "9", false))
		changes.Add(versionOf("later", "10", false))
		expect("when it loses the mark, goes, and has a namesake", "later@7 to later@8", "delete later@9")
		time.Sleep(time.Hour + time.Minute)
		expect("after the resync period", "ours@1 to ours@1")

		stored = nil
		changes.Error(&metav1.Status{Status: metav1.StatusFailure, Code: 410, Reason: metav1.StatusReasonExpired})
		time.Sleep(time.Minute)
		expect("when a list shows that deletions were missed", "delete ours@1")
	})
}

func TestAllPodsMatterWhereRefitHasAnObject(t *testing.T) {
	scheme := runtime.NewScheme()
	for _, add := range []func(*runtime.Scheme) error{appsv1.AddToScheme, v1beta1.AddToScheme, policy.AddToScheme} {
		if err := add(scheme); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		object    client.Object
		namespace string
		matters   bool
	}{
		{&v1beta1.CloneSet{}, "shop", true},
		{&policy.PodUnavailableBudget{}, "shop", true},
		{&v1beta1.CloneSet{}, "elsewhere", false},
		{&v1beta1.SidecarSet{}, "", false},
		{&appsv1.Deployment{}, "shop", false},
	} {
		intake := &intake{scheme: scheme}
		c.object.SetNamespace(c.namespace)
		if _, err := intake.transform(c.object); err != nil || intake.matters(versionOf("plain", "1", false)) != c.matters {
			t.Errorf("a %T in %q: want %v, error %v", c.object, c.namespace, c.matters, err)
		}
	}
}
