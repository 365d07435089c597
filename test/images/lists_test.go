package images

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

func (s *scene) children() map[string]*v1beta1.ImagePullJob {
	var jobs v1beta1.ImagePullJobList
	s.Must(api.List(s.Context(), &jobs, client.InNamespace(s.namespace)))
	byImage := map[string]*v1beta1.ImagePullJob{}
	for i := range jobs.Items {
		byImage[jobs.Items[i].Spec.Image] = &jobs.Items[i]
	}
	return byImage
}

func listEnded(list *v1beta1.ImageListPullJob) bool { return list.Status.CompletionTime != nil }

func TestManyPullsLandOnTheSameNodes(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	var images []string
	for i := range 20 {
		images = append(images, fmt.Sprint("lab.test/batch:", i+1))
	}
	last := make(chan struct{})
	s.nodes[2].serve(func(ctx context.Context, pull *runtimeapi.PullImageRequest) error {
		if pull.Image.Image == images[19] {
			select {
			case <-last:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	})
	list, job := s.list("batch", `parallelism: 3, images: ["`+strings.Join(images, `", "`)+`"]`), s.job("app", `image: "lab.test/app:2"`)
	until(s, list, "all but one", func(l *v1beta1.ImageListPullJob) bool {
		return l.Status.Succeeded == 19 && l.Status.Active == 1 && !listEnded(l)
	})
	close(last)
	status := until(s, list, "its end", listEnded).Status
	suite.Same(s, "desired, active, completed, succeeded", []int32{20, 0, 20, 20}, []int32{status.Desired, status.Active, status.Completed, status.Succeeded})
	s.ends(job, 3, 0)
	for _, n := range s.nodes {
		suite.Same(s, "pulls and successes", []int{21, 21}, []int{len(n.pulls()), int(n.image().Status.Succeeded)})
		for _, image := range append(images, "lab.test/app:2") {
			suite.Same(s, n.name+" has "+image, true, n.runtime.HasImage(image))
		}
	}
}

func TestAListReportsFailuresInOrderWithNodeAndCause(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	s.nodes[0].serve(func(_ context.Context, pull *runtimeapi.PullImageRequest) error {
		if strings.HasPrefix(pull.Image.Image, "bad") {
			return errors.New("not found")
		}
		return nil
	})
	status := until(s, s.list("all", `images: ["bad:2", "good:1", "bad:1"], pullPolicy: {backoffLimit: 0}`), "its end", listEnded).Status
	suite.Same(s, "succeeded and failures", []int{1, 2}, []int{int(status.Succeeded), len(status.FailedImageStatuses)})
	for i, failure := range status.FailedImageStatuses {
		suite.Same(s, "image", fmt.Sprint("bad:", i+1), failure.Name)
		suite.Same(s, "job", s.children()[failure.Name].Name, failure.ImagePullJob)
		suite.Same(s, failure.Message, true, strings.HasSuffix(failure.Message, "node "+s.nodes[0].name+": not found"))
	}
}

func TestAListFollowsEditsAndKeepsFinishedChildren(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	s.nodes[0].runtime.AddImage("fast:1")
	release, _ := s.nodes[0].hold()
	list := s.list("all", `images: ["fast:1", "slow:1", "extra:1"], completionPolicy: {ttlSecondsAfterFinished: 0}`)
	hash := until(s, list, "one done", func(l *v1beta1.ImageListPullJob) bool { return l.Status.Completed == 1 }).Labels["controller-revision-hash"]
	before := s.children()

	s.Must(s.patch(before["slow:1"], "metadata: {labels: {controller-revision-hash: foreign}}"))
	until(s, before["slow:1"], "the list's label", func(j *v1beta1.ImagePullJob) bool { return j.Labels["controller-revision-hash"] == hash })
	s.Must(s.patch(list, `spec: {images: ["fast:1", "slow:1"]}`))
	s.AwaitGone(api, before["extra:1"])
	for image, child := range s.children() {
		suite.Same(s, "UID for "+image, before[image].UID, child.UID)
	}

	s.Must(s.patch(list, "spec: {parallelism: 2}"))
	s.Await("both children are replaced", func() bool {
		now := s.children()
		return len(now) == 2 && now["fast:1"].Spec.Parallelism != nil && now["slow:1"].Spec.Parallelism != nil
	})
	s.awaitEvent(list, "Successful delete ImagePullJob", "extra:1")
	s.awaitEvent(list, "Successful create ImagePullJob", "slow:1")
	release()
	s.AwaitGone(api, list)
}

func TestAListReportsThatItsChildrenAreRefused(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	list := s.list("all", `images: ["app:1"], completionPolicy: {activeDeadlineSeconds: 100}`)
	until(s, list, "the refusal", func(l *v1beta1.ImageListPullJob) bool {
		failures := l.Status.FailedImageStatuses
		return len(failures) == 1 && strings.Contains(failures[0].Message, "must be greater than pullPolicy.timeoutSeconds")
	})
	s.Must(s.patch(list, "spec: {pullPolicy: {timeoutSeconds: 100}}"))
	suite.Same(s, "failures", 0, len(until(s, list, "its end", listEnded).Status.FailedImageStatuses))
}
