package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/test/suite"
)

func (n *node) pod(spec string) *corev1.Pod {
	n.Helper()
	return create(n.scene, &corev1.Pod{}, "{metadata: {generateName: p-, namespace: %s}, spec: {nodeName: %s, %s}}", n.name, n.object.Name, spec)
}

func (s *scene) pullJob(spec string, args ...any) *v1beta1.ImagePullJob {
	s.Helper()
	return create(s, &v1beta1.ImagePullJob{}, "{metadata: {generateName: j-, namespace: %s}, spec: {%s}}", s.name, fmt.Sprintf(spec, args...))
}

func TestWhatTheNodeNeedsIsKept(t *testing.T) {
	t.Parallel()
	digest := "@sha256:" + strings.Repeat("d", 64)
	want := map[string]string{
		"t.io/by-id:1": "InUse", "t.io/by-tag:1": "InUse", "t.io/by-digest:1": "InUse", "t.io/pinned:1": "Pinned", "t.io/old-pause:1": "SandboxImage",
		"docker.io/library/waiting:latest": "NamedByPod", "t.io/init:1": "NamedByPod", "t.io/volume:1": "NamedByPod", "t.io/of-finished-pod:1": "removed", "t.io/free:1": "removed",
	}
	n := newScene(t).node()
	for image := range want {
		n.AddImage(image)
	}
	n.AddName("t.io/by-tag:1", "t.io/by-tag:second")
	n.AddName("t.io/by-digest:1", "t.io/by-digest"+digest)
	n.AddContainer(critest.Container{Image: n.AddImage("t.io/by-id:1"), Exited: true})
	n.AddContainer(critest.Container{Image: "t.io/by-tag:second"})
	n.AddContainer(critest.Container{ImageRef: "t.io/by-digest" + digest})
	n.Pin("t.io/pinned:1")
	n.AddSandbox("t.io/old-pause:1")
	n.pod(`containers: [{name: a, image: waiting}], initContainers: [{name: b, image: "t.io/init:1"}], volumes: [{name: v, image: {reference: "t.io/volume:1"}}]`)
	finished := n.pod(`containers: [{name: a, image: "t.io/of-finished-pod:1"}]`)
	finished.Status.Phase = corev1.PodSucceeded
	n.Must(api.Status().Update(t.Context(), finished))
	n.Await("the agent has seen the pod end", func() bool {
		return outcomes(n.ends(n.order(`images: ["*"], dryRun: true`), v1alpha1.CleanupSucceeded))["t.io/of-finished-pod:1"] == "removed"
	})
	suite.Same(n.scene, "removals in dry runs", 0, n.Calls("RemoveImage"))

	suite.Same(n.scene, "outcomes", want, n.pruneAll())
	for image, outcome := range want {
		n.has(outcome != "removed", image)
	}
	n.has(true, pause)
}

func TestWhatPullJobsWantIsKept(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.node("t.io/paused:1", "t.io/standing:1", "t.io/done:1", "t.io/elsewhere:1", "t.io/by-pod:1", "t.io/listed:1")
	until(s, &v1beta1.NodeImage{ObjectMeta: n.object.ObjectMeta}, "a NodeImage", func(*v1beta1.NodeImage) bool { return true })
	here := fmt.Sprintf("selector: {matchLabels: {pool: %s}}", s.name)
	s.pullJob(`image: "t.io/paused:1", parallelism: 0, %s`, here)
	s.pullJob(`image: "t.io/elsewhere:1", completionPolicy: {type: Never}, selector: {names: [other]}`)
	n.pod(`containers: [{name: a, image: "t.io/app:1"}]`)
	byPod := s.pullJob(`image: "t.io/by-pod:1", completionPolicy: {type: Never}, podSelector: {}`)
	standing, done := s.pullJob(`image: "t.io/standing:1", completionPolicy: {type: Never}, %s`, here), s.pullJob(`image: "t.io/done:1", %s`, here)
	create(s, &v1beta1.ImageListPullJob{}, `{metadata: {name: l, namespace: %s}, spec: {images: ["t.io/listed:1"], parallelism: 0, %s}}`, s.name, here)
	for _, job := range []*v1beta1.ImagePullJob{byPod, standing, done} {
		until(s, job, "a success", func(j *v1beta1.ImagePullJob) bool { return j.Status.Succeeded == 1 })
	}
	suite.Same(s, "outcomes", map[string]string{
		"t.io/paused:1": "WantedByPull", "t.io/standing:1": "WantedByPull", "t.io/by-pod:1": "WantedByPull", "t.io/listed:1": "WantedByPull",
		"t.io/done:1": "removed", "t.io/elsewhere:1": "removed",
	}, n.pruneAll())
}

func TestEachRemovalIsCheckedAgain(t *testing.T) {
	s := alone(t)
	n := s.node("t.io/a:1", "t.io/started:1", "t.io/excluded:1", "t.io/bound:1", "t.io/pulled:1", "t.io/renamed:1", "t.io/pinned:1", "t.io/z:1")
	reached, release := n.holdRemovals()
	order := n.order(`images: ["*"]`)
	<-reached
	n.AddContainer(critest.Container{Image: "t.io/started:1"})
	n.Pin("t.io/pinned:1")
	n.AddName("t.io/renamed:1", "t.io/safe/name:1")
	n.pod(`containers: [{name: a, image: "t.io/bound:1"}]`)
	s.exclude("late", `{"excluded": ["t.io/excluded:1", "t.io/safe/*"]}`)
	s.pullJob(`image: "t.io/pulled:1", completionPolicy: {type: Never}, parallelism: 0`)
	until(s, order, "a new briefing", func(o *v1alpha1.NodeCleanup) bool {
		return len(o.Status.Briefing.Excluded) == 2 && len(o.Status.Briefing.Holds) == 1
	})
	n.clock.skip(time.Second)
	release()
	suite.Same(s, "outcomes", map[string]string{
		"t.io/a:1": "removed", "t.io/z:1": "removed", "t.io/started:1": "InUse", "t.io/excluded:1": "Excluded", "t.io/renamed:1": "Excluded",
		"t.io/bound:1": "NamedByPod", "t.io/pulled:1": "WantedByPull", "t.io/pinned:1": "Pinned",
	}, outcomes(s.ends(order, v1alpha1.CleanupSucceeded)))
	suite.Same(s, "removals", 2, n.Calls("RemoveImage"))
}

func TestARunLearnsThatItsNodeHasComeUnderAPullJob(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.node("t.io/a:1", "t.io/wanted:1")
	s.pullJob(`image: "t.io/wanted:1", completionPolicy: {type: Never}, parallelism: 0, selector: {matchLabels: {later: %s}}`, s.name)
	reached, release := n.holdRemovals()
	order := n.order(`images: ["*"]`)
	<-reached
	s.patch(n.object, "metadata: {labels: {later: %s}}", s.name)
	until(s, order, "a new briefing", func(o *v1alpha1.NodeCleanup) bool { return len(o.Status.Briefing.Holds) == 1 })
	n.clock.skip(time.Second)
	release()
	suite.Same(s, "outcomes", map[string]string{"t.io/a:1": "removed", "t.io/wanted:1": "WantedByPull"}, outcomes(s.ends(order, v1alpha1.CleanupSucceeded)))
}

func TestNothingIsRemovedOnMissingEvidence(t *testing.T) {
	t.Parallel()
	n := newScene(t).node("t.io/free:1")
	n.AddSandbox("")
	refused := func(phrase string) {
		t.Helper()
		n.ends(n.order(`images: ["*"]`), v1alpha1.CleanupFailed, phrase)
		suite.Same(n.scene, "removals", 0, n.Calls("RemoveImage"))
	}
	for _, method := range []string{"Status", "ListImages", "ListContainers", "ListPodSandbox", "PodSandboxStatus", "ImageStatus"} {
		n.Before(method, func(context.Context, any) error { return errors.New(method + " is broken") })
		refused(method + " is broken")
		n.Before(method, nil)
	}
	n.refuse.Store(new("/pods"))
	refused("listing the node's pods")
	n.refuse.Store(nil)
	n.SetSandboxImage("")
	refused("names no sandbox image")
	n.Pin(pause)
	suite.Same(n.scene, "outcomes", map[string]string{pause: "Pinned", "t.io/free:1": "removed"}, n.pruneAll())
}

func TestRefusedRemovalStopsNoOther(t *testing.T) {
	t.Parallel()
	n := newScene(t).idleNode("{}", "t.io/a:1", "t.io/b:1")
	port, err := sandbox.FreePort()
	n.Must(err)
	address := fmt.Sprint("127.0.0.1:", port)
	n.start(func(o *agent.Options) { o.Addr = address })
	stubborn := n.AddImage("t.io/a:1")
	n.Before("RemoveImage", func(_ context.Context, request any) error {
		if request.(*runtimeapi.RemoveImageRequest).Image.Image == stubborn {
			return errors.New("layer is busy")
		}
		return nil
	})
	order := n.ends(n.order(`images: ["*"]`), v1alpha1.CleanupSucceeded, "failed to remove 1")
	suite.Same(n.scene, "outcomes", map[string]string{"t.io/a:1": "RemovalFailed", "t.io/b:1": "removed"}, outcomes(order))
	n.Says(order.Status.Images[1].Detail, "layer is busy")
	n.awaitEvent(order, "RemovalIncomplete", n.object.Name)
	n.Says(n.scrape("http://"+address+"/metrics"), "refit_cleanup_removed_images_total 1\n", "refit_cleanup_freed_bytes_total 1.048576e+06",
		"refit_cleanup_removal_errors_total 1\n", `refit_cleanup_kept_images{reason="SandboxImage"} 1`)
}

func TestSpentBudgetIsReported(t *testing.T) {
	t.Parallel()
	n := newScene(t).idleNode("{}", "t.io/a:1")
	n.start(func(o *agent.Options) { o.Cleanup.Budget = time.Nanosecond })
	order := n.ends(n.order(`images: ["*"]`), v1alpha1.CleanupSucceeded, "ran out with 1 left")
	n.awaitEvent(order, "RemovalIncomplete")
	n.has(true, "t.io/a:1")
}

func TestDeletedRequestStopsItsRemovals(t *testing.T) {
	t.Parallel()
	n := newScene(t).node("t.io/a:1", "t.io/b:1")
	reached, release := n.holdRemovals()
	order := n.order(`images: ["*"]`)
	<-reached
	n.Must(api.Delete(t.Context(), order))
	n.clock.skip(time.Second)
	release()
	suite.Same(n.scene, "what is left", map[string]string{"t.io/b:1": "NotRequested"}, outcomes(n.ends(n.order(""), v1alpha1.CleanupSucceeded)))
}

func TestRestartedAgentFinishesItsRun(t *testing.T) {
	t.Parallel()
	n := newScene(t).node("t.io/a:1")
	reached, release := n.holdRemovals()
	order := n.order(`images: ["*"]`)
	<-reached
	n.stop()
	n.Before("RemoveImage", nil)
	n.start()
	n.ends(order, v1alpha1.CleanupSucceeded)
	release()
	n.has(false, "t.io/a:1")
}

func TestRecordsAreBoundedInSizeAndNumber(t *testing.T) {
	t.Parallel()
	const images = 1500
	n := newScene(t).node()
	for i := range images {
		n.AddImage(fmt.Sprintf("t.io/%s:%d", strings.Repeat("long", 150), i))
	}
	whole := n.ends(n.order("reportLimit: 5000"), v1alpha1.CleanupSucceeded).Status
	if whole.Kept != images+1 || whole.Omitted == 0 || int(whole.Omitted)+len(whole.Images) != images+1 {
		t.Fatalf("kept %d, listed %d, omitted %d", whole.Kept, len(whole.Images), whole.Omitted)
	}
	last := n.ends(n.order(`images: ["*"]`), v1alpha1.CleanupSucceeded).Status
	suite.Same(n.scene, "removed, freed, listed, omitted", []int64{images, images << 20, 250, images + 1 - 250},
		[]int64{int64(last.Removed), last.FreedBytes, int64(len(last.Images)), int64(last.Omitted)})
	suite.Same(n.scene, "kept", map[v1alpha1.KeepReason]int32{v1alpha1.KeptSandbox: 1}, last.KeptBy)

	var newest []string
	for range 3 {
		newest = append(newest, n.ends(n.order(""), v1alpha1.CleanupSucceeded).Name)
	}
	n.Await("only the newest records are left", func() bool {
		left := n.records("test")
		return len(left) == 3 && !slices.ContainsFunc(left, func(o v1alpha1.NodeCleanup) bool { return !slices.Contains(newest, o.Name) })
	})
}

func TestNodeWhoseNameFitsNoLabelIsServed(t *testing.T) {
	t.Parallel()
	n := newScene(t).idleNode("metadata: {name: "+strings.Repeat("long.", 50)+"end}", "t.io/a:1")
	n.start()
	suite.Same(n.scene, "outcomes", map[string]string{"t.io/a:1": "removed"}, n.pruneAll())
}

func TestMisaddressedRequestsSayWhy(t *testing.T) {
	t.Parallel()
	n := newScene(t).idleNode("{}")
	n.ends(create(n.scene, &v1alpha1.NodeCleanup{}, "{metadata: {generateName: t-}, spec: {nodeName: %s}}", n.object.Name), v1alpha1.CleanupFailed, "refit.dev/node=")
	n.ends(create(n.scene, &v1alpha1.NodeCleanup{}, "{metadata: {generateName: t-}, spec: {nodeName: absent}}"), v1alpha1.CleanupFailed, "does not exist")
	waiting := n.order(`images: ["a"]`)
	n.Says(waiting.Status.Message, "waiting for the node's agent")
	waiting.Spec.Images = []string{"*"}
	n.Says(fmt.Sprint(api.Update(t.Context(), waiting)), "spec cannot be changed")
}
