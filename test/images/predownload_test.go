package images

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/image/predownload"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/test/suite"
)

func (s *scene) downloader() *predownload.Downloader {
	mgr, err := manager.New(configOf("manager"), manager.Options{Scheme: api.Scheme(), Metrics: metricsserver.Options{BindAddress: "0"}})
	s.Must(err)
	downloader, err := predownload.New(mgr, "ConfigMap", true)
	s.Must(err)
	var running sync.WaitGroup
	running.Go(func() {
		if err := mgr.Start(s.Context()); err != nil {
			s.Error(err)
		}
	})
	s.Cleanup(running.Wait)
	return downloader
}

func (s *scene) revision(name, image string, number int64) *revision.Revision {
	template, err := podtemplate.Parse(pub.PodTemplate{JSON: []byte(`{"metadata":{"labels":{"app":"web"}},
		"spec":{"containers":[{"name":"app","image":"` + image + `"},{"name":"proxy","image":"proxy:1"}]}}`)})
	s.Must(err)
	stored := &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name}, Revision: number, Data: runtime.RawExtension{Raw: []byte(`{"z":"<","a":1}`)},
	}
	s.Must(api.Create(s.Context(), stored))
	return &revision.Revision{ControllerRevision: stored, Template: template}
}

func TestPreDownloadRunsInUpdateOrderOncePerUseOfARevision(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	for i, hash := range []string{"old", "old", "new"} {
		name := fmt.Sprint("web-", i)
		s.Must(api.Create(t.Context(), s.pod(name, s.nodes[i].name, map[string]string{"app": "web", appsv1.ControllerRevisionHashLabelKey: hash})))
	}
	workload := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"}}
	s.Must(api.Create(t.Context(), workload))
	update, events, downloader := s.revision("web-new", "app:2", 2), record.NewFakeRecorder(100), s.downloader()
	rollout := predownload.Rollout{
		Object: workload, Owner: metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: "web", UID: workload.UID, Controller: new(true)},
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, Recorder: events,
		History: &revision.History{Current: s.revision("web-old", "app:1", 1), Update: update}, Order: predownload.Order{HighestOrdinalFirst: true},
	}
	decide := func(label string) {
		downloader.Sync(t.Context(), rollout)
		before := update.ResourceVersion
		update.ControllerRevision = until(s, update.ControllerRevision, label, func(r *appsv1.ControllerRevision) bool {
			return r.ResourceVersion != before && r.Labels[label] == "true" && len(r.Labels) == 1
		})
	}
	reuse := func() {
		update.Revision += 2
		s.Must(api.Update(t.Context(), update.ControllerRevision))
	}

	release, _ := s.nodes[1].hold()
	decide(predownload.CreatedLabel)
	s.nodes[1].awaitPulls(1)
	suite.Same(s, "pulls for the lower ordinal", 0, len(s.nodes[0].pulls()))
	release()
	suite.Same(s, "jobs", 1, len(s.children()))
	first := s.ends(s.children()["app:2"], 2, 0)
	suite.Same(s, "name", "web-new-app", first.Name)
	suite.Same(s, "event", "Normal CreatedImagePullJob created ImagePullJob web-new-app for image app:2", <-events.Events)

	reuse()
	decide(predownload.CreatedLabel)
	until(s, first, "a new job", func(j *v1beta1.ImagePullJob) bool { return j.UID != first.UID })
	rollout.Complete = true
	s.Await("the jobs are gone", func() bool {
		downloader.Sync(t.Context(), rollout)
		return len(s.children()) == 0
	})

	rollout.Complete, rollout.Ignore = false, true
	reuse()
	decide(predownload.IgnoredLabel)
	suite.Same(s, "jobs", 0, len(s.children()))

	<-events.Events
	rollout.Ignore, rollout.Images = false, map[string]string{"app": "not an image"}
	reuse()
	downloader.Sync(t.Context(), rollout)
	suite.Same(s, "a refusal is reported", true, strings.Contains(<-events.Events, "FailedCreateImagePullJob"))
	s.Must(api.Get(t.Context(), client.ObjectKeyFromObject(update), update.ControllerRevision))
	suite.Same(s, "marked as created", "", update.Labels[predownload.CreatedLabel])
}
