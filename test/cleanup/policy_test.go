package cleanup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/test/suite"
)

func (s *scene) policy(spec string) *v1alpha1.ImagePolicy {
	s.Helper()
	return create(s, &v1alpha1.ImagePolicy{}, "{metadata: {generateName: p-}, spec: {nodeSelector: {matchLabels: {pool: %s}}, %s}}", s.name, spec)
}

func (s *scene) awaitReason(policy *v1alpha1.ImagePolicy, reason string) *v1alpha1.ImagePolicy {
	s.Helper()
	return until(s, policy, "the reason "+reason, func(p *v1alpha1.ImagePolicy) bool {
		return p.Status.ObservedGeneration == p.Generation && p.Status.Conditions[0].Reason == reason
	})
}

func (n *node) collect(image string) {
	_, err := n.RemoveImage(n.Context(), &runtimeapi.RemoveImageRequest{Image: &runtimeapi.ImageSpec{Image: image}})
	n.Must(err)
}

// looks returns once the agent has looked at its images that often.
func (n *node) looks(times int) {
	n.Helper()
	until := n.Calls("ListImages") + times
	n.Await("the agent has looked again", func() bool { return n.Calls("ListImages") >= until })
}

func TestKeptImageIsPulledAgainAndNeverRemoved(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n, other := s.node(), s.idleNode("metadata: {labels: {pool: other}}")
	create(s, &corev1.Secret{}, `{metadata: {name: %s, namespace: %s}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: '{"auths": {"t.io": {"username": "u", "password": "p"}}}'}}`, s.name, secretNamespace)
	n.Before("PullImage", func(_ context.Context, request any) error {
		if request.(*runtimeapi.PullImageRequest).GetAuth().GetPassword() != "p" {
			return errors.New("unauthorized")
		}
		return nil
	})
	policy := s.policy(`keep: ["t.io/base:1"], removeUnusedAfter: 1h, pullSecrets: [` + s.name + `]`)
	s.Await("it is pulled", func() bool { return n.HasImage("t.io/base:1") })
	status := s.awaitReason(policy, "InForce").Status
	suite.Same(s, "nodes and ready nodes", []int32{1, 1}, []int32{status.Nodes, status.ReadyNodes})
	suite.Same(s, "outcomes", map[string]string{"t.io/base:1": "KeptByPolicy"}, n.pruneAll())
	suite.Same(s, "the other node is left alone", true, gone(&v1alpha1.NodeImagePolicy{ObjectMeta: other.object.ObjectMeta}))

	writes := n.writes.Load()
	n.looks(5)
	suite.Same(s, "writes of an idle agent", writes, n.writes.Load())

	// A job that shares the task keeps its result, and does not cost the policy its Secret.
	job := s.pullJob(`image: "t.io/base:1", selector: {names: [%s]}`, n.object.Name)
	until(s, job, "its end", func(j *v1beta1.ImagePullJob) bool { return j.Status.CompletionTime != nil })
	n.collect("t.io/base:1")
	s.Await("it is pulled again", func() bool { return n.HasImage("t.io/base:1") })

	s.Must(api.Delete(t.Context(), policy))
	s.Await("the agent is released", func() bool { return gone(&v1alpha1.NodeImagePolicy{ObjectMeta: n.object.ObjectMeta}) })
}

func TestUnusedImagesGoAfterADryRun(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.node("t.io/unused:1", "t.io/used:1", "t.io/kept:1")
	n.AddContainer(critest.Container{Image: "t.io/used:1"})
	policy := s.policy(`keep: ["t.io/kept:1"], removeUnusedAfter: 1s, dryRun: true`)
	s.Await("a dry run is made", func() bool { return len(n.records(v1alpha1.FromPolicy)) > 0 })
	want := map[string]string{"t.io/unused:1": "removed", "t.io/used:1": "InUse", "t.io/kept:1": "KeptByPolicy"}
	suite.Same(s, "outcomes", want, outcomes(s.ends(&n.records(v1alpha1.FromPolicy)[0], v1alpha1.CleanupSucceeded, "would have removed 1")))
	n.looks(5)
	suite.Same(s, "dry runs and removals", []int{1, 0}, []int{len(n.records(v1alpha1.FromPolicy)), n.Calls("RemoveImage")})

	s.patch(policy, "spec: {dryRun: false}")
	s.Await("it is removed", func() bool { return !n.HasImage("t.io/unused:1") })
	n.has(true, "t.io/used:1", "t.io/kept:1", pause)
}

func TestLongestTimeOfSeveralPoliciesCounts(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.node("t.io/a:1")
	careful := s.policy("removeUnusedAfter: 1h")
	s.awaitReason(careful, "InForce")
	s.awaitReason(s.policy("removeUnusedAfter: 1s"), "InForce")
	n.looks(15)
	suite.Same(s, "outcomes", map[string]string{"t.io/a:1": "RecentlyUsed"}, outcomes(s.ends(n.order(`images: ["*"], unusedFor: 1h`), v1alpha1.CleanupSucceeded)))
	s.Must(api.Delete(t.Context(), careful))
	s.Await("it is removed", func() bool { return !n.HasImage("t.io/a:1") })
}

func TestAPullOrAPassingPodCountsAsUse(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.node("t.io/pulled:1", "t.io/visited:1", "t.io/idle:1")
	s.awaitReason(s.policy("removeUnusedAfter: 1h"), "InForce")
	n.clock.skip(40 * time.Minute)
	job := s.pullJob(`image: "t.io/pulled:1", completionPolicy: {type: Never}, selector: {names: [%s]}`, n.object.Name)
	until(s, job, "a success", func(j *v1beta1.ImagePullJob) bool { return j.Status.Succeeded == 1 })
	s.Must(errors.Join(api.Delete(t.Context(), job), api.Delete(t.Context(), n.pod(`containers: [{name: a, image: "t.io/visited:1"}]`), client.GracePeriodSeconds(0))))
	s.Await("the job is gone", func() bool { return gone(job) })
	n.looks(5)
	n.clock.skip(40 * time.Minute)
	s.Await("the idle image is removed", func() bool { return !n.HasImage("t.io/idle:1") })
	suite.Same(s, "outcomes", map[string]string{"t.io/pulled:1": "RecentlyUsed", "t.io/visited:1": "RecentlyUsed"},
		outcomes(s.ends(n.order(`images: ["*"], unusedFor: 1h`), v1alpha1.CleanupSucceeded)))
}

func TestRecentRevisionsAreKept(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.node("t.io/deploy:1", "t.io/deploy:2", "t.io/clone:1", "t.io/clone:2")
	const template = `{metadata: {name: %[1]s, namespace: %[2]s}, spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {nodeName: %[3]s, containers: [{name: a, image: "t.io/%[1]s:1"}]}}}}`
	deployment, set := create(s, &appsv1.Deployment{}, template, "deploy", s.name, n.object.Name), create(s, &v1beta1.CloneSet{}, template, "clone", s.name, n.object.Name)
	for version := 1; version <= 3; version++ {
		for _, workload := range []client.Object{deployment, set} {
			s.patch(workload, `spec: {template: {spec: {containers: [{name: a, image: "t.io/%s:%d"}]}}}`, workload.GetName(), version)
		}
		s.Await("both have the revision", func() bool {
			var sets appsv1.ReplicaSetList
			var revisions appsv1.ControllerRevisionList
			s.Must(errors.Join(api.List(t.Context(), &sets, client.InNamespace(s.name)), api.List(t.Context(), &revisions, client.InNamespace(s.name))))
			return len(sets.Items) == version && len(revisions.Items) == version
		})
	}
	s.Await("each has only pods of the last revision", func() bool {
		var pods corev1.PodList
		s.Must(api.List(t.Context(), &pods, client.InNamespace(s.name)))
		var images []string
		for _, pod := range pods.Items {
			if images = append(images, pod.Spec.Containers[0].Image); pod.DeletionTimestamp != nil { // this node has no kubelet
				s.Must(client.IgnoreNotFound(api.Delete(t.Context(), &pod, client.GracePeriodSeconds(0))))
			}
		}
		s.patch(deployment, "spec: {strategy: {type: Recreate, rollingUpdate: null}}")
		return slices.Equal(images, []string{"t.io/clone:3", "t.io/deploy:3"})
	})
	s.policy("keepRevisions: 2")
	suite.Same(s, "outcomes", map[string]string{
		"t.io/deploy:1": "removed", "t.io/deploy:2": "RecentRevision", "t.io/clone:1": "removed", "t.io/clone:2": "RecentRevision",
	}, n.pruneAll())
}

const tainted = `spec: {taints: [{key: refit.dev/images-not-ready, effect: NoSchedule}, {key: other, effect: NoSchedule}]}`

func (n *node) awaitRelease() {
	n.Helper()
	until(n.scene, n.object, "only the other taint", func(node *corev1.Node) bool { return len(node.Spec.Taints) == 1 && node.Spec.Taints[0].Key == "other" })
}

func TestStartupTaintGoesOnceTheImagesAreThere(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	policy := s.awaitReason(s.policy(`keep: ["t.io/base:1"]`), "InForce")
	n, registry := s.idleNode(tainted), make(chan struct{})
	s.awaitReason(policy, "WaitingForAgent")
	n.Before("PullImage", func(context.Context, any) error { <-registry; return nil })
	n.start()
	s.Says(s.awaitReason(policy, "Pulling").Status.Conditions[0].Message, n.object.Name, "t.io/base:1 is missing")
	until(s, n.object, "both taints", func(node *corev1.Node) bool { return len(node.Spec.Taints) == 2 })
	close(registry)
	n.awaitRelease()
	n.has(true, "t.io/base:1")
	s.awaitEvent(n.object, "ImagesReady")
}

func TestStartupTaintGoesAtItsDeadline(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	policy := s.awaitReason(s.policy(`keep: ["t.io/absent:1"], startupDeadline: 2s`), "InForce")
	n := s.idleNode(tainted)
	n.Before("PullImage", func(context.Context, any) error { return errors.New("not found") })
	n.start()
	n.awaitRelease()
	s.awaitEvent(n.object, "ImagesOverdue", "after 2s")
	s.Says(s.awaitReason(policy, "PullFailed").Status.Conditions[0].Message, "not found")
}

func TestNothingIsPulledUnderDiskPressure(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.idleNode("spec: {taints: [{key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]}")
	n.start()
	s.awaitReason(s.policy(`keep: ["t.io/base:1"], removeUnusedAfter: 1h`), "DiskPressure")
	n.looks(3)
	suite.Same(s, "pulls", 0, n.Calls("PullImage"))
	s.patch(n.object, "spec: {taints: null}")
	s.Await("it is pulled", func() bool { return n.HasImage("t.io/base:1") })
}

func TestBadPoliciesSayWhyAndRemoveNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for _, span := range []v1alpha1.Duration{"7d", "0s", "-1h", ""} {
		err := api.Create(t.Context(), &v1alpha1.ImagePolicy{ObjectMeta: metav1.ObjectMeta{Name: "bad"}, Spec: v1alpha1.ImagePolicySpec{RemoveUnusedAfter: &span}})
		s.Says(fmt.Sprint(err), "spec.removeUnusedAfter", "168h")
	}
	n := s.node("t.io/meant:1")
	s.Says(s.awaitReason(s.policy(`keep: ["t.io/Meant:1"], removeUnusedAfter: 1s`), "Invalid").Status.Conditions[0].Message, "spec.keep[0]")
	s.Await("a run is made", func() bool { return len(n.records(v1alpha1.FromPolicy)) > 0 })
	s.ends(&n.records(v1alpha1.FromPolicy)[0], v1alpha1.CleanupSucceeded, "would have removed 1")
	n.has(true, "t.io/meant:1")
}

func TestExamplePolicyPullsItsImage(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	n := s.idleNode("metadata: {labels: {pool: web}}")
	n.start()
	s.applyExample("policy.yaml")
	s.Await("it is pulled", func() bool { return n.HasImage("nginx:1.27") })
}
