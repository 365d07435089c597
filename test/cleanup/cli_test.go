package cleanup

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/cli"
	"refit.dev/refit/internal/cli/images"
	"refit.dev/refit/test/suite"
)

// images runs the command on the scene's nodes. It returns the output with single spaces, and the errors.
func (s *scene) images(code int, input io.Reader, args ...string) (output, errs string) {
	s.Helper()
	var stdout, stderr strings.Builder
	got := cli.Run(s.Context(), append(append([]string{"images"}, args...), "--kubeconfig", cluster.Kubeconfig(), "-l", "pool="+s.name), input, &stdout, &stderr)
	suite.Same(s, "the exit code, with "+stderr.String(), code, got)
	return strings.Join(strings.Fields(stdout.String()), " "), stderr.String()
}

func TestListShowsWhereImagesAreAndWhatHoldsThem(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	a, b := s.node("t.io/web:1", "t.io/\x1b[2Jodd:1"), s.idleNode(`metadata: {labels: {eraser.sh/cleanup.filter: ""}}`, "t.io/web:1")
	b.start()
	a.AddContainer(critest.Container{ID: "c1", Image: "t.io/web:1"})
	output, _ := s.images(0, nil, "list")
	id := a.AddImage("t.io/web:1")[7:19]
	s.Says(output, "IMAGE ID SIZE NODES HELD BY", `t.io/\x1b[2Jodd:1`, a.object.Name+","+b.object.Name+" SandboxImage",
		"t.io/web:1 "+id+" 1.0 MiB "+a.object.Name+" InUse (container c1)", "t.io/web:1 "+id+" 1.0 MiB "+b.object.Name+" nothing")

	var report images.Report
	output, _ = s.images(0, nil, "list", "web", "--node", b.object.Name, "-o", "json")
	s.Must(json.Unmarshal([]byte(output), &report))
	if len(report.Nodes) != 1 || len(report.Nodes[0].Images) != 1 || report.Nodes[0].Images[0].Names[0] != "t.io/web:1" {
		t.Fatal(output)
	}
	b.stop()
	_, errs := s.images(1, nil, "list", "--node", b.object.Name, "--timeout", "300ms")
	s.Says(errs, b.object.Name, "no answer within 300ms")
	suite.Same(s, "requests left behind", 0, len(a.records(v1alpha1.FromQuery))+len(b.records(v1alpha1.FromQuery)))
	_, errs = s.images(1, nil, "list", "--node", "absent")
	s.Says(errs, `no node "absent"`)
}

type reader func([]byte) (int, error)

func (r reader) Read(buffer []byte) (int, error) { return r(buffer) }

func TestPruneRemovesOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.node("t.io/a:1", "docker.io/library/nginx:latest")
	output, _ := s.images(0, nil, "prune", "--dry-run")
	s.Says(output, "would be removed", "Would remove 2 of 3 images, up to 2.0 MiB.")
	for _, answer := range []string{"", "n\n"} {
		_, errs := s.images(1, strings.NewReader(answer), "prune")
		s.Says(errs, "[y/N]", "nothing was removed")
	}
	s.images(1, nil, "prune", "-o", "json")
	for name, remedy := range map[string]string{"nginx@*": "no digest", "0123456789ab": "shortened ID"} {
		_, errs := s.images(1, nil, "prune", name, "--yes")
		s.Says(errs, remedy)
	}
	suite.Same(s, "removals", 0, n.Calls("RemoveImage"))

	output, _ = s.images(0, nil, "prune", "nginx", pause, "--yes")
	s.Says(output, "Removed 1 of 3 images", "SandboxImage")
	output, _ = s.images(0, reader(func(buffer []byte) (int, error) {
		n.AddImage("t.io/unseen:1")
		return copy(buffer, "y\r\n"), nil
	}), "prune")
	s.Says(output, "Removed 1 of 3 images")
	n.has(false, "t.io/a:1", "docker.io/library/nginx:latest")
	n.has(true, "t.io/unseen:1")
	suite.Same(s, "records", 2, len(n.records(v1alpha1.FromPrune)))
}

func TestPullNamesEachNodeThatFails(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	a, b := s.node(), s.node()
	for _, n := range s.nodes {
		until(s, &v1beta1.NodeImage{ObjectMeta: n.object.ObjectMeta}, "a NodeImage", func(*v1beta1.NodeImage) bool { return true })
	}
	output, _ := s.images(0, nil, "pull", "t.io/a:1", "-n", s.name)
	s.Says(output, "t.io/a:1", "2/2 nodes")
	a.has(true, "t.io/a:1")
	b.Before("PullImage", func(_ context.Context, request any) error {
		return errors.New("no route to " + request.(*runtimeapi.PullImageRequest).Image.Image)
	})
	var report images.PullReport
	output, errs := s.images(1, nil, "pull", "t.io/b:1", "-n", s.name, "--retries", "0", "-o", "json")
	s.Must(json.Unmarshal([]byte(output), &report))
	suite.Same(s, "the report", []images.PulledImage{{Image: "t.io/b:1", Nodes: 2, Succeeded: 1, Failures: map[string]string{b.object.Name: "no route to t.io/b:1"}}}, report.Images)
	s.Says(errs, b.object.Name+" lacks t.io/b:1")
	s.Await("the jobs are deleted", func() bool {
		var jobs v1beta1.ImagePullJobList
		s.Must(api.List(t.Context(), &jobs, client.InNamespace(s.name)))
		return len(jobs.Items) == 0
	})
	_, errs = s.images(1, nil, "pull", "Not A Name")
	s.Says(errs, "no image reference")
}
