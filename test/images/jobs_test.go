package images

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/cli/manifest"
	"refit.dev/refit/test/suite"
)

func TestAJobVisitsOneNodeAtATimeInOrder(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	release, _ := s.nodes[1].hold()
	job := s.job("web", `image: "docker.io/library/nginx:1", sandboxConfig: {labels: {a: b}, annotations: {c: d}}`)

	s.nodes[1].awaitPulls(1)
	running := until(s, job, "one node done", func(j *v1beta1.ImagePullJob) bool { return j.Status.Succeeded == 1 && j.Status.Active == 1 })
	suite.Same(s, "message", "job is running, progress 33.3%", running.Status.Message)
	suite.Same(s, "finalizers", []string{pub.PullJobFinalizer}, running.Finalizers)
	suite.Same(s, "tasks of the last node", 0, len(s.nodes[2].image().Spec.Images))
	release()
	suite.Same(s, "message", "job has completed", s.ends(job, 3, 0).Status.Message)

	first := s.nodes[0]
	pull, entry := first.pulls()[0], first.awaitPhase("nginx:1", 0, pub.PullSucceeded)
	suite.Same(s, "image", "nginx:1", pull.Image.Image)
	suite.Same(s, "labels", map[string]string{"a": "b"}, pull.SandboxConfig.Labels)
	suite.Same(s, "annotations", map[string]string{"c": "d", "apps.kruise.io/pulling-image-by": "kruise-daemon"}, pull.SandboxConfig.Annotations)
	suite.Same(s, "image ID", "nginx@"+first.runtime.AddImage("nginx:1"), entry.ImageID)
	suite.Same(s, "progress", 100, entry.Progress)
	s.awaitEvent(first.image(), "PullImageSucceed", "nginx:1")

	s.Must(api.Delete(t.Context(), job))
	first.until("no task", func(i *v1beta1.NodeImage) bool { return len(i.Spec.Images)+len(i.Status.ImageStatuses) == 0 })
	suite.Same(s, "the image stays", true, first.runtime.HasImage("nginx:1"))
}

func TestADigestIsPulledOnceUnlessThePolicyIsAlways(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	digest := "@sha256:" + strings.Repeat("ab", 32)
	s.ends(s.job("first", `image: "reg.test/app:1`+digest+`"`), 1, 0)
	s.ends(s.job("present", `image: "reg.test/app`+digest+`"`), 1, 0)
	suite.Same(s, "pulls", 1, len(s.nodes[0].pulls()))
	s.ends(s.job("always", `imagePullPolicy: Always, image: "reg.test/app`+digest+`"`), 1, 0)
	suite.Same(s, "image", "reg.test/app"+digest, s.nodes[0].pulls()[1].Image.Image)
	suite.Same(s, "listings of all images", 0, s.nodes[0].runtime.Calls("ListImages"))
}

func TestAFailureNamesNodeImageAndCause(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	bad := s.nodes[0]
	bad.serve(func(context.Context, *runtimeapi.PullImageRequest) error { return errors.New("manifest unknown") })
	job := s.job("web", `image: "app:1", pullPolicy: {backoffLimit: 1}`)
	suite.Same(s, "failed nodes", []string{bad.name}, s.ends(job, 1, 1).Status.FailedNodes)
	suite.Same(s, "attempts", 2, len(bad.pulls()))
	suite.Same(s, "message", "manifest unknown", bad.awaitPhase("app:1", 0, pub.PullFailed).Message)
	s.awaitEvent(job, "PullImageFailed", bad.name, "app:1", "manifest unknown")
}

func TestTimeoutsAndDeadlinesEndAPullThatHangs(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	s.nodes[0].hold()
	slow := s.job("slow", `image: "slow:1", pullPolicy: {timeoutSeconds: 1, backoffLimit: 0}`)
	late := s.job("late", `image: "late:1", pullPolicy: {timeoutSeconds: 4}, completionPolicy: {activeDeadlineSeconds: 4, ttlSecondsAfterFinished: 600}`)
	s.ends(slow, 1, 1)
	suite.Same(s, "timeout", "pulling image slow:1 is canceled", s.nodes[0].awaitPhase("slow:1", 0, pub.PullFailed).Message)
	status := s.ends(late, 0, 2).Status
	suite.Same(s, "message", "job exceeds activeDeadlineSeconds", status.Message)
	suite.Same(s, "failed nodes", []string{s.nodes[0].name, s.nodes[1].name}, status.FailedNodes)
	suite.Same(s, "deadline", "pulling exceeds the activeDeadlineSeconds", s.nodes[0].awaitPhase("late:1", 0, pub.PullFailed).Message)
}

func TestASecondJobJoinsARunningPull(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	n := s.nodes[0]
	release, cancelled := n.hold()
	first := s.job("first", `image: "app:1", imagePullPolicy: Always, pullPolicy: {timeoutSeconds: 100, backoffLimit: 5}`)
	n.awaitPulls(1)
	second := s.neighbour().job("second", `image: "app:1", pullPolicy: {timeoutSeconds: 900, backoffLimit: 0}`)
	n.awaitPhase("app:1", 1, pub.PullRunning)
	tag := s.id("app:1").In(&n.image().Spec)
	suite.Same(s, "policy", pub.PullPolicy{TimeoutSeconds: new(int32(900)), BackoffLimit: new(int32(5))}, tag.PullPolicy.PullPolicy)
	release()
	s.ends(first, 1, 0)
	s.ends(second, 1, 0)
	suite.Same(s, "pulls and cancellations", []int{1, 0}, []int{len(n.pulls()), int(cancelled.Load())})
}

func TestALaterJobCannotChangeAnEarlierResult(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	release, _ := s.nodes[1].hold()
	first := s.job("first", `image: "app:1"`)
	s.nodes[1].awaitPulls(1)
	s.nodes[0].serve(func(context.Context, *runtimeapi.PullImageRequest) error { return errors.New("denied") })
	s.ends(s.job("second", `image: "app:1", imagePullPolicy: Always, pullPolicy: {backoffLimit: 0, timeoutSeconds: 5}, selector: {names: [`+s.nodes[0].name+`]}`), 0, 1)
	release()
	s.ends(first, 2, 0)
}

func TestDeletingAJobCancelsItsPullSilently(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	n := s.addNode()
	n.start(func(o *agent.PullOptions) { o.MaxWorkers = 1 })
	release, cancelled := n.hold()
	running := s.job("running", `image: "app:1"`)
	n.awaitPulls(1)
	waiting := s.job("waiting", `image: "app:2"`)
	n.awaitPhase("app:2", 0, pub.PullWaiting)
	s.awaitEvent(waiting, "PullImageWaiting", n.name, "app:2")
	s.Must(api.Delete(t.Context(), waiting))
	n.until("one task", func(i *v1beta1.NodeImage) bool { return i.Status.Desired == 1 })
	s.Must(api.Delete(t.Context(), running))
	s.Await("the pull is cancelled", func() bool { return cancelled.Load() == 1 })

	release()
	s.ends(s.job("next", `image: "app:3"`), 1, 0)
	s.awaitEvent(n.image(), "PullImageSucceed", "app:3")
	var failures corev1.EventList
	s.Must(api.List(t.Context(), &failures, client.MatchingFields{"involvedObject.name": n.name, "reason": "PullImageFailed"}))
	suite.Same(s, "pulls and failure events", []int{2, 0}, []int{len(n.pulls()), len(failures.Items)})
}

func TestARestartedAgentResumesOnlyWhatWasUnfinished(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	n := s.nodes[0]
	s.ends(s.job("done", `image: "app:1", imagePullPolicy: Always`), 1, 0)
	release, _ := n.hold()
	cut := s.job("cut", `image: "app:2", imagePullPolicy: Always`)
	n.awaitPhase("app:2", 0, pub.PullRunning)
	n.awaitPulls(2)
	n.stop()
	release()
	n.start()
	s.ends(cut, 1, 0)
	suite.Same(s, "last pull", "app:2", n.pulls()[len(n.pulls())-1].Image.Image)
	suite.Same(s, "pulls", 3, len(n.pulls()))
}

func TestAStoppedRuntimeIsNamedOrOutlasted(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	n := s.nodes[0]
	n.runtime.Stop()
	patient := s.job("patient", `image: "app:1", pullPolicy: {backoffLimit: 10}`)
	hasty := s.job("hasty", `image: "app:2", pullPolicy: {backoffLimit: 0, timeoutSeconds: 1}`)
	s.ends(hasty, 0, 1)
	s.awaitEvent(hasty, "PullImageFailed", n.name, "container runtime")
	n.runtime.Resume()
	s.ends(patient, 1, 0)
}

func TestAJobThatNeverEndsFollowsNodesAndPods(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	byLabel := s.job("nodes", `image: "app:1", completionPolicy: {type: Never}`)
	byPod := s.job("pods", `image: "app:2", podSelector: {matchLabels: {app: web}}, completionPolicy: {type: Never}`)
	until(s, byPod, "no target", func(j *v1beta1.ImagePullJob) bool { return j.Status.Message == "job is running, no progress" })
	added := s.addNode()
	added.start()
	s.Must(api.Create(t.Context(), s.pod("web", added.name, map[string]string{"app": "web"})))
	for job, nodes := range map[*v1beta1.ImagePullJob]int32{byLabel: 2, byPod: 1} {
		job = until(s, job, "all nodes", func(j *v1beta1.ImagePullJob) bool { return j.Status.Succeeded == nodes })
		suite.Same(s, "message", "job is running, progress 100.0%", job.Status.Message)
	}
	suite.Same(s, "a node without the pod has the image", false, s.nodes[0].runtime.HasImage("app:2"))
}

func (s *scene) pod(name, node string, labels map[string]string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name, Labels: labels},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
	}
}

func TestAFullNodeImageFailsOnlyItsNode(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	full := s.addNode()
	s.addNode().start()
	var keys []string
	for i := range 256 {
		keys = append(keys, fmt.Sprintf(`r%d: {tags: [{tag: "1", pullPolicy: {ttlSecondsAfterFinished: 600}}]}`, i))
	}
	s.Must(s.patch(full.image(), "spec: {images: {"+strings.Join(keys, ", ")+"}}"))
	job := s.job("web", fmt.Sprintf(`image: "app:1", selector: {names: [%s, %s, unknown]}, completionPolicy: {ttlSecondsAfterFinished: 600}`, full.name, s.nodes[1].name))
	suite.Same(s, "failed nodes", []string{full.name}, s.ends(job, 1, 1).Status.FailedNodes)
	s.awaitEvent(job, "PullImageFailed", full.name, "app:1", "more than 256")
	s.awaitEvent(job, "NodeSkipped", "unknown")

	s.Must(s.patch(job, "spec: {completionPolicy: {ttlSecondsAfterFinished: 1}}"))
	s.AwaitGone(api, job)
}

// These tests reach every node, so they run alone.

func TestAnEmptySelectorMeansEveryNode(t *testing.T) {
	s := newScene(t, 1)
	job := s.job("all", `image: "app:1", selector: {}, parallelism: 100, completionPolicy: {type: Never}`)
	s.addNode().start()
	until(s, job, "both nodes with an agent", func(j *v1beta1.ImagePullJob) bool { return j.Status.Succeeded == 2 })
	s.Must(api.Delete(t.Context(), job))
	s.AwaitGone(api, job)
}

func TestTheExamplesPullWhatTheyPromise(t *testing.T) {
	s := newScene(t, 1)
	n := s.nodes[0]
	s.Must(s.patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}}, "metadata: {labels: {kubernetes.io/os: linux}}"))
	s.Must(api.Create(t.Context(), s.pod("web", n.name, map[string]string{"app": "web"})))
	objects, err := manifest.Read([]string{filepath.Join("..", "..", "examples", "node", "pull.yaml")}, nil)
	s.Must(err)
	for _, object := range objects {
		object.SetNamespace(s.namespace)
		s.Must(api.Create(t.Context(), object.Unstructured, client.FieldValidation("Strict")))
		defer func() { s.Must(api.Delete(t.Context(), object.Unstructured)) }()
	}
	for _, image := range []string{"nginx:1.27", "busybox:1.37", "alpine:3.21"} {
		n.awaitPhase(image, 0, pub.PullSucceeded)
	}
}
