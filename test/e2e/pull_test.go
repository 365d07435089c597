//go:build e2e

package e2e_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/lab"
)

// startPull takes further fields of the spec as YAML.
func startPull(t testing.TB, namespace, image, fields string) *v1beta1.ImagePullJob {
	t.Helper()
	job := &v1beta1.ImagePullJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "pull-"}}
	lab.Must(t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &job.Spec))
	job.Spec.Image = image
	lab.Must(t, cluster.Client.Create(t.Context(), job))
	return job
}

func awaitPull(t testing.TB, job *v1beta1.ImagePullJob, succeeded, failed int32) {
	t.Helper()
	lab.Eventually(t, func() error {
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(job), job); err != nil || job.Status.CompletionTime != nil {
			return err
		}
		return fmt.Errorf("the job for %s has not ended: %+v", job.Spec.Image, job.Status)
	})
	if job.Status.Succeeded != succeeded || job.Status.Failed != failed {
		t.Fatalf("%s: want %d succeeded and %d failed, have %+v and %q", job.Spec.Image, succeeded, failed, job.Status, pullEvents(t, job))
	}
}

func pullEvents(t testing.TB, job *v1beta1.ImagePullJob) (lines []string) {
	t.Helper()
	var events corev1.EventList
	lab.Must(t, cluster.Client.List(t.Context(), &events, client.InNamespace(job.Namespace), client.MatchingFields{"involvedObject.uid": string(job.UID)}))
	for _, event := range events.Items {
		lines = append(lines, event.Reason+": "+event.Message)
	}
	return lines
}

func awaitPullEvent(t testing.TB, job *v1beta1.ImagePullJob, reason, cause string) {
	t.Helper()
	phrases := []string{reason, cluster.Nodes[0].Name, job.Spec.Image, cause}
	lab.Eventually(t, func() error {
		lines := pullEvents(t, job)
		for _, line := range lines {
			if !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(line, phrase) }) {
				t.Log(line)
				return nil
			}
		}
		return fmt.Errorf("no event has %q among %q", phrases, lines)
	})
}

func requireOnAllNodes(t testing.TB, images ...string) {
	t.Helper()
	for _, node := range cluster.Nodes {
		held := strings.Fields(node.Run(t, "ctr", "-n", "k8s.io", "images", "list", "-q"))
		for _, image := range images {
			if !slices.Contains(held, image) {
				t.Errorf("%s lacks %s", node.Name, image)
			}
		}
	}
}

const (
	oneAttempt  = "pullPolicy: {backoffLimit: 0}, parallelism: 2"
	onFirstNode = "selector: {names: [node1]}"
)

func TestPullByTagAndByDigest(t *testing.T) {
	t.Parallel()
	namespace, repository := cluster.Namespace(t), lab.Repository("pull")
	tagged, digested := cluster.Registry.Push(t, repository+":1").Name, repository+"@"+cluster.Registry.Push(t, repository+":2").Digest
	for _, image := range []string{tagged, digested} {
		awaitPull(t, startPull(t, namespace, image, ""), 2, 0)
		requireOnAllNodes(t, image)
		asked := len(cluster.Registry.Requests(image))
		awaitPull(t, startPull(t, namespace, image, ""), 2, 0)
		if more := len(cluster.Registry.Requests(image)) - asked; more > 0 {
			t.Errorf("%d requests for %s, which the nodes had", more, image)
		}
	}
}

func TestPullSecretsServeOnlyTheirNamespace(t *testing.T) {
	t.Parallel()
	ours, theirs, repository := cluster.Namespace(t), cluster.Namespace(t), lab.Repository("private")
	first, second := cluster.Registry.Push(t, repository+":1").Name, cluster.Registry.Push(t, repository+":2").Name
	cluster.Registry.Protect(repository, "robot", "open-sesame")
	lab.Must(t, cluster.Client.Create(t.Context(), lab.PullSecret(t, ours, "login", "robot", "open-sesame")))
	// This job never ends, so its copy of the Secret stays within the agents' reach.
	owner := startPull(t, ours, first, "pullSecrets: [login], completionPolicy: {type: Never}")
	lab.Eventually(t, func() error {
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(owner), owner); err != nil || owner.Status.Succeeded == 2 {
			return err
		}
		return fmt.Errorf("%+v", owner.Status)
	})
	requireOnAllNodes(t, first)

	before := len(cluster.Registry.Requests(repository))
	for _, image := range []string{first, second} {
		awaitPull(t, startPull(t, theirs, image, oneAttempt+", imagePullPolicy: Always, pullSecrets: [login]"), 0, 2)
	}
	borrowed := cluster.Registry.Requests(repository)[before:]
	if len(borrowed) == 0 || slices.ContainsFunc(borrowed, func(r lab.Request) bool { return r.User != "" }) {
		t.Errorf("want only anonymous requests for the other namespace, have %v", borrowed)
	}
}

func TestPullsOfManyImagesLandOnTheSameNodes(t *testing.T) {
	t.Parallel()
	namespace, repository := cluster.Namespace(t), lab.Repository("batch")
	list := &v1beta1.ImageListPullJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "batch"}}
	for tag := range 20 {
		list.Spec.Images = append(list.Spec.Images, cluster.Registry.Push(t, fmt.Sprint(repository, ":", tag+1)).Name)
	}
	single := cluster.Registry.Push(t, lab.Repository("app")+":2").Name
	lab.Must(t, cluster.Client.Create(t.Context(), list))
	awaitPull(t, startPull(t, namespace, single, ""), 2, 0)
	lab.Eventually(t, func() error {
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(list), list); err != nil || list.Status.CompletionTime != nil {
			return err
		}
		return fmt.Errorf("%+v", list.Status)
	})
	if list.Status.Succeeded != 20 {
		t.Errorf("%+v", list.Status)
	}
	requireOnAllNodes(t, append(list.Spec.Images, single)...)
}

func TestPullFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	private, silent := cluster.Registry.Push(t, lab.Repository("private")+":1").Name, cluster.Registry.Push(t, lab.Repository("silent")+":1").Name
	cluster.Registry.Protect(private, "robot", "open-sesame")
	cluster.Registry.Hold(t, silent)
	lab.Must(t, cluster.Client.Create(t.Context(), lab.PullSecret(t, namespace, "login", "robot", "mistyped")))
	for cause, job := range map[string]*v1beta1.ImagePullJob{
		"401 Unauthorized":   startPull(t, namespace, private, oneAttempt+", pullSecrets: [login]"),
		"not found":          startPull(t, namespace, lab.Host+"/app:missing", oneAttempt),
		"connection refused": startPull(t, namespace, lab.DeadHost+"/app:1", oneAttempt),
		"is canceled":        startPull(t, namespace, silent, "pullPolicy: {backoffLimit: 0, timeoutSeconds: 2}, parallelism: 2"),
	} {
		awaitPull(t, job, 0, 2)
		awaitPullEvent(t, job, "PullImageFailed", cause)
	}
}

func TestPullNamesOrOutlastsAStoppedRuntime(t *testing.T) {
	namespace, node := cluster.Namespace(t), cluster.Nodes[0]
	image := cluster.Registry.Push(t, lab.Repository("later")+":1").Name
	node.StopRuntime(t)
	patient, hasty := startPull(t, namespace, image, onFirstNode), startPull(t, namespace, lab.App2, onFirstNode+", "+oneAttempt)
	awaitPull(t, hasty, 0, 1)
	awaitPullEvent(t, hasty, "PullImageFailed", "container runtime")
	node.StartRuntime(t)
	awaitPull(t, patient, 1, 0)
	if !node.HasImage(t, image) {
		t.Errorf("%s lacks %s", node.Name, image)
	}
}

func TestPullSurvivesAKilledAgent(t *testing.T) {
	node, image := cluster.Nodes[0], cluster.Registry.Push(t, lab.Repository("cut")+":1").Name
	release := cluster.Registry.Hold(t, image)
	job := startPull(t, cluster.Namespace(t), image, onFirstNode+", "+oneAttempt)
	lab.Eventually(t, func() error {
		if len(cluster.Registry.Requests(image)) == 0 {
			return errors.New("the pull has not begun")
		}
		return nil
	})
	node.KillAgent(t)
	release()
	awaitPull(t, job, 1, 0)
	if !node.HasImage(t, image) {
		t.Errorf("%s lacks %s", node.Name, image)
	}
}
