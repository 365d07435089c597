package cleanup

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr/funcr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	eraserv1alpha1 "refit.dev/refit/api/eraser/v1alpha1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/test/suite"
)

func TestImageListRemovesWhatItNames(t *testing.T) {
	s, digest := alone(t), "sha256:"+strings.Repeat("d", 64)
	n := s.idleNode("{}", "t.io/old:a", "t.io/used:a", "t.io/listed:a", "t.io/digest:1", "docker.io/library/short:1", "t.io/other:1")
	var logMutex sync.Mutex
	var logged strings.Builder
	n.start(func(o *agent.Options) {
		o.Logger = funcr.New(func(_, line string) {
			logMutex.Lock()
			defer logMutex.Unlock()
			logged.WriteString(line)
		}, funcr.Options{})
	})
	for _, name := range []string{"old", "used", "listed"} {
		n.AddName("t.io/"+name+":a", "t.io/"+name+":b")
	}
	n.AddName("t.io/digest:1", "t.io/digest@"+digest)
	n.AddContainer(critest.Container{Image: "t.io/used:a"})
	s.exclude("with.dot", `{"excluded": ["t.io/listed:a"]}`)
	filtered := s.idleNode(`metadata: {labels: {eraser.sh/cleanup.filter: ""}}`, "t.io/old:b")
	filtered.start()
	create(s, &eraserv1.ImageList{}, `{metadata: {name: ignored}, spec: {images: ["*"]}}`)

	list := s.ran(s.list("t.io/old:b", n.AddImage("t.io/old:a"), "t.io/used:b", "t.io/listed:b", digest, "short:1", n.AddImage("t.io/id:1")), 1, 0, 1)
	record := s.ends(n.recordOf(list.Status.Job), v1alpha1.CleanupSucceeded)
	suite.Same(s, "outcomes", map[string]string{
		"t.io/old:a": "removed", "t.io/digest:1": "removed", "t.io/id:1": "removed", "t.io/used:a": "InUse", "t.io/listed:a": "Excluded",
		"docker.io/library/short:1": "NotRequested", "t.io/other:1": "NotRequested",
	}, outcomes(record))
	suite.Same(s, "the image of two names", v1alpha1.LocalImage{ID: list.Spec.Images[1], Names: []string{"t.io/old:a", "t.io/old:b"}, SizeBytes: 1 << 20}, record.Status.Images[2].LocalImage)
	suite.Same(s, "removals, counted, and not on the node", fmt.Sprint(3, 3, []string{"short:1"}), fmt.Sprint(n.Calls("RemoveImage"), record.Status.Removed, record.Status.NotOnNode))
	s.ends(filtered.recordOf(list.Status.Job), v1alpha1.CleanupSkipped, "eraser.sh/cleanup.filter")
	filtered.has(true, "t.io/old:b")
	s.Await("the job is deleted", func() bool { return len(s.jobs()) == 0 })
	n.stop()
	s.Says(logged.String(), "removed image", "image is running", "image is excluded", "image is not on node")

	old := &eraserv1alpha1.ImageList{}
	s.Must(api.Get(t.Context(), client.ObjectKeyFromObject(list), old))
	suite.Same(s, "the status through v1alpha1", list.Status, old.Status)
	until(s, &eraserv1.ImageList{ObjectMeta: metav1.ObjectMeta{Name: "ignored"}}, "no status", func(l *eraserv1.ImageList) bool { return l.Status.Timestamp == nil })
}

func TestEditDuringARunIsRunAfterIt(t *testing.T) {
	s := alone(t)
	s.configure("manager: {imageJob: {cleanup: {delayOnSuccess: 1h}}}")
	n := s.node("t.io/a:1", "t.io/b:1", "t.io/c:1")
	reached, release := n.holdRemovals()
	list := s.list("t.io/a:1")
	<-reached
	first := s.awaitJob(eraserv1.JobRunning)
	suite.Same(s, "the running job", eraserv1.ImageJobStatus{Phase: eraserv1.JobRunning, Desired: 1}, first.Status)
	if !metav1.IsControlledBy(first, list) || first.Labels[eraserv1.OwnerLabel] != "imagelist-controller" || first.GenerateName != "imagejob-" {
		t.Fatalf("%+v", first.ObjectMeta)
	}
	s.patch(list, `spec: {images: ["t.io/b:1"]}`)
	s.patch(list, `spec: {images: ["t.io/c:1"]}`)
	release()
	list = s.ran(list, 1, 0, 0)
	n.has(false, "t.io/a:1", "t.io/c:1")
	n.has(true, "t.io/b:1")

	s.patch(list, "metadata: {labels: {any: thing}}")
	s.restartManager()
	s.ends(n.order(""), v1alpha1.CleanupSucceeded)
	if jobs := s.jobs(); len(jobs) != 1 || jobs[0].Name != list.Status.Job || len(n.records(v1alpha1.FromImageList)) != 2 {
		t.Fatalf("jobs %+v, %d records", jobs, len(n.records(v1alpha1.FromImageList)))
	}
	s.Must(api.Delete(t.Context(), list))
	s.Await("the job goes with the list", func() bool { return len(s.jobs()) == 0 })
}

func TestDeletedListRemovesNothingMore(t *testing.T) {
	s := alone(t)
	n := s.idleNode("{}", "t.io/a:1")
	list := s.list("*")
	job := s.awaitJob(eraserv1.JobRunning)
	s.Must(api.Delete(t.Context(), list))
	s.ends(n.recordOf(job.Name), v1alpha1.CleanupFailed, "ImageJob was deleted")
	n.start()
	suite.Same(s, "what is left", map[string]string{"t.io/a:1": "NotRequested"}, outcomes(s.ends(n.order(""), v1alpha1.CleanupSucceeded)))
}

func TestListThatEraserHasRunIsNotRunAgain(t *testing.T) {
	s := alone(t)
	n := s.node("t.io/a:1")
	s.Must(refit.Stop())
	list := s.list("*")
	list.Status = eraserv1.ImageListStatus{Timestamp: new(metav1.Now()), Success: 7}
	s.Must(api.Status().Update(t.Context(), list))
	foreign := create(s, &eraserv1.ImageJob{}, "metadata: {name: foreign, labels: {eraser.sh/job-owner: imagecollector}}")
	s.Must(startManager(t.Context()))
	s.ran(list, 7, 0, 0)
	if jobs := s.jobs(); len(jobs) != 1 || jobs[0].ResourceVersion != foreign.ResourceVersion {
		t.Fatalf("%+v", jobs)
	}
	n.has(true, "t.io/a:1")
}

func TestBrokenExclusionListRemovesNothing(t *testing.T) {
	s := alone(t)
	n := s.node("docker.io/library/alpine:3.7.3")
	broken := s.exclude("broken", "{\n\"excluded\": [\n\"a\" \"b\"]}")
	s.awaitEvent(broken, "ExclusionsInvalid", "list.json", "line 3")
	s.applyExample("imagelist.yaml")
	list := s.ran(&eraserv1.ImageList{ObjectMeta: metav1.ObjectMeta{Name: "imagelist", Generation: 1}}, 0, 1, 0)
	failed := s.awaitJob(eraserv1.JobFailed)
	s.Says(failed.Status.Message, n.object.Name, "exclusion list broken", "line 3")
	suite.Same(s, "hours for which it stays", 24, failed.Status.DeleteAfter.Sub(failed.Status.CompletionTime.Time).Hours())
	n.has(true, "docker.io/library/alpine:3.7.3")

	s.patch(broken, `data: {list.json: '{"excluded": []}'}`)
	s.patch(list, `spec: {images: ["*"]}`)
	s.ran(list, 1, 0, 0)
	n.has(false, "docker.io/library/alpine:3.7.3")
}

func TestClusterWithoutNodesCompletes(t *testing.T) {
	s := alone(t)
	s.configure("manager: {imageJob: {cleanup: {delayOnSuccess: 1h}}}")
	s.ran(s.list("*"), 0, 0, 0)
	s.awaitJob(eraserv1.JobCompleted)
}
