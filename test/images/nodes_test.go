package images

import (
	"fmt"
	"maps"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func TestANodeImageFollowsItsNode(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	named := func(suffix string) *v1beta1.NodeImage {
		return &v1beta1.NodeImage{ObjectMeta: metav1.ObjectMeta{Name: s.pool + suffix}}
	}
	fake := named("-fake")
	fake.Labels = map[string]string{pub.FakeNodeImageLabel: ""}
	s.Must(api.Create(t.Context(), fake))
	s.register(s.pool+"-virtual", map[string]string{"type": "virtual-kubelet"}, time.Hour)
	s.register(s.pool+"-new", nil, 0)
	node := s.register(s.pool, map[string]string{"a": "1"}, time.Minute-2*time.Second)

	image := until(s, named(""), "the node's labels", func(i *v1beta1.NodeImage) bool { return i.Labels["a"] == "1" })
	s.Must(s.patch(image, "metadata: {labels: {stray: x}}"))
	s.Must(s.patch(node, `metadata: {labels: {a: null, b: "2"}}`))
	until(s, image, "the new labels", func(i *v1beta1.NodeImage) bool { return maps.Equal(i.Labels, map[string]string{"b": "2"}) })
	s.Must(api.Delete(t.Context(), node))
	s.AwaitGone(api, image)

	for _, absent := range []*v1beta1.NodeImage{named("-virtual"), named("-new")} {
		suite.Same(s, absent.Name+" is absent", true, apierrors.IsNotFound(api.Get(t.Context(), client.ObjectKeyFromObject(absent), absent)))
	}
	s.Must(api.Delete(t.Context(), fake))
}

func TestATaskWrittenByHandIsPulledAgainAndExpires(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	n := s.nodes[0]
	const spec = `spec: {images: {app: {pullSecrets: [{namespace: %s, name: none}], tags: [{tag: "1", version: %d, pullPolicy: {ttlSecondsAfterFinished: %d}}]}}}`
	for version := range 2 {
		s.Must(s.patch(n.image(), fmt.Sprintf(spec, secretNamespace, version, 600)))
		n.awaitPhase("app:1", int64(version), pub.PullSucceeded)
	}
	n.until("no reference to a missing Secret", func(i *v1beta1.NodeImage) bool { return len(i.Spec.Images["app"].PullSecrets) == 0 })
	s.Must(s.patch(n.image(), fmt.Sprintf(spec, secretNamespace, 1, 1)))
	n.until("nothing", func(i *v1beta1.NodeImage) bool { return len(i.Spec.Images) == 0 && i.Status.Desired == 0 })
	suite.Same(s, "pulls", 2, len(n.pulls()))
}

func TestAnAgentWritesOnlyForTransitions(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	n := s.nodes[0]
	s.Await("the empty status is written", func() bool { return n.writes.Load() == 1 })
	for i := range 5 {
		s.Must(s.patch(n.image(), fmt.Sprintf(`metadata: {annotations: {noise: "%d"}}`, i)))
	}
	before := n.writes.Load()
	s.ends(s.job("web", `image: "app:1"`), 1, 0)
	if writes := n.writes.Load() - before; before > 1 || writes > 2 {
		t.Errorf("%d writes while idle, and %d for one pull", before, writes)
	}
}

func TestTheManagerAnswersForASilentAgent(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	n := s.addNode()
	job := s.job("web", `image: "app:1"`)
	age := func(by time.Duration) {
		s.Await("the task is made older", func() bool {
			image := n.until("the task", func(i *v1beta1.NodeImage) bool { return len(i.Spec.Images) == 1 })
			image.Spec.Images["app"].Tags[0].CreatedAt = new(metav1.NewTime(time.Now().Add(-by)))
			return api.Update(t.Context(), image) == nil
		})
	}
	age(time.Minute)
	s.awaitEvent(job, "PullImageWaiting", n.name, "app:1", "agent does not answer")
	age(10*time.Minute - time.Second)
	s.ends(job, 0, 1)
	s.awaitEvent(job, "PullImageFailed", n.name, "app:1", "node has not responded for a long time")
}
