package jobs

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/test/suite"
)

const (
	debugger = `name: sockets, image: "example.com/debug:1", imagePullPolicy: Always, terminationMessagePolicy: File`

	exited0 = "terminated: {exitCode: 0}"
	exited1 = "terminated: {exitCode: 1}"
)

// targets are not scheduled, so only the test reports on their containers.
func (s stage) targets(names ...string) {
	s.Helper()
	for _, name := range names {
		s.Add(`apiVersion: v1, kind: Pod, metadata: {name: ` + name + `, labels: {app: web}}, spec: {schedulerName: absent, containers: [{name: app, image: "example.com/app:1"}]}`)
	}
}

func (s stage) ephemeral(spec string) *unstructured.Unstructured {
	s.Helper()
	return s.create(s.manifest("v1alpha1", "EphemeralJob", "sockets", "selector: {matchLabels: {app: web}}, template: {ephemeralContainers: [{"+debugger+", env: [{name: A, value: b}]}]}, "+spec))
}

// awaitEphemeral takes "phase match/waiting/running/succeeded/failed reason", and the pods that have containers.
func (s stage) awaitEphemeral(want string, injected ...string) *v1alpha1.EphemeralJob {
	s.Helper()
	j := &v1alpha1.EphemeralJob{}
	s.Eventually(func() error {
		s.Get("sockets", j)
		status := &j.Status
		got := []string{strings.TrimSpace(fmt.Sprintf("%s %d/%d/%d/%d/%d %s", status.Phase, status.Match, status.Waiting, status.Running, status.Succeeded, status.Failed, waitsFor(status.Conditions)))}
		for _, pod := range s.Pods(func(pod *corev1.Pod) bool { return len(pod.Spec.EphemeralContainers) > 0 }) {
			got = append(got, pod.Name)
		}
		return suite.Differs(fmt.Sprint(status.Conditions), append([]string{want}, injected...), got)
	})
	return j
}

func (s stage) report(name, state string) {
	s.Helper()
	var pod corev1.Pod
	s.Get(name, &pod)
	s.patchStatus(&pod, "ephemeralContainerStatuses: [{name: sockets, image: debug, imageID: debug, ready: false, restartCount: 0, state: {"+state+"}}]")
}

func TestEphemeralExampleVisitsTwoPodsInTurn(t *testing.T) {
	s := parallelStage(t)
	s.targets("a", "b", "c")
	s.applyExample("ephemeral")
	s.awaitEphemeral("Unknown 2/0/0/0/0 AwaitingKubelet", "a")
	s.report("a", "waiting: {reason: ImagePullBackOff}")
	s.Must(suite.Lacks(job.Waiting(s.awaitEphemeral("Unknown 2/1/0/0/0 ContainerWaiting", "a").Status.Conditions).Message, "pod a", "ImagePullBackOff"))
	s.report("a", "running: {}")
	s.awaitEphemeral("Running 2/0/1/0/0 ParallelismReached", "a")
	s.report("a", exited0)
	s.awaitEphemeral("Unknown 2/0/0/1/0 AwaitingKubelet", "a", "b")
	s.report("b", exited0)
	j := s.awaitEphemeral("Succeeded 2/0/0/2/0", "a", "b")
	if j.Status.CompletionTime == nil || job.Find(j.Status.Conditions, "JobSucceeded") == nil || j.Status.Conditions[0].Type != "Initialized" {
		t.Errorf("status: %+v", j.Status)
	}
	s.Must(suite.Differs("finalizers", []string{v1alpha1.EphemeralJobFinalizer}, j.Finalizers))
	s.Patch(j, "spec: {ttlSecondsAfterFinished: 1}")
	s.AwaitGone(s.API, j)
}

func TestMixedResultsFailAnEphemeralJobEvenWhilePaused(t *testing.T) {
	s := parallelStage(t)
	j := s.ephemeral("parallelism: 2, replicas: 2")
	s.awaitEphemeral("Waiting 0/0/0/0/0 NoPodMatches")
	s.targets("a")
	s.awaitEphemeral("Unknown 1/0/0/0/0 AwaitingKubelet", "a")
	s.report("a", exited1)
	s.awaitEphemeral("Unknown 1/0/0/0/1 TooFewPods", "a")
	s.AwaitEvent("TooFewPods", "replicas is 2")
	s.Patch(s.Add(`apiVersion: v1, kind: Pod, metadata: {name: b}, spec: {schedulerName: absent, containers: [{name: app, image: app}]}`), "metadata: {labels: {app: web}}")
	s.awaitEphemeral("Unknown 2/0/0/0/1 AwaitingKubelet", "a", "b")
	s.Patch(j, "spec: {paused: true}")
	s.awaitEphemeral("Paused 2/0/0/0/1 Paused", "a", "b")
	s.report("b", exited0)
	s.Must(suite.Differs("reason", "CreateFailed", job.Find(s.awaitEphemeral("Failed 2/0/0/1/1", "a", "b").Status.Conditions, "JobFailed").Reason))
	var pod corev1.Pod
	s.Get("a", &pod)
	s.Must(suite.Differs("env", []corev1.EnvVar{{Name: "A", Value: "b"}, {Name: "KRUISE_EJOB_ID", Value: string(j.GetUID())}}, pod.Spec.EphemeralContainers[0].Env))
}

func TestEphemeralDeadlinePassesWithoutAKubelet(t *testing.T) {
	s := parallelStage(t)
	s.targets("a", "b")
	j := s.ephemeral("")
	s.awaitEphemeral("Unknown 2/0/0/0/0 AwaitingKubelet", "a")
	s.Patch(j, "spec: {activeDeadlineSeconds: 2}")
	s.Must(suite.Differs("reason", "DeadlineExceeded", job.Find(s.awaitEphemeral("Failed 2/0/0/0/0", "a").Status.Conditions, "JobFailed").Reason))

	// The name is now taken in the first pod.
	s.Must(s.API.Delete(s.Context(), j))
	s.AwaitGone(s.API, j)
	s.ephemeral("")
	s.awaitEphemeral("Unknown 1/0/0/0/0 AwaitingKubelet", "a", "b")
}

func TestAPodThatRefusesTheContainersHoldsUpNoOther(t *testing.T) {
	s := parallelStage(t)
	s.Add(`apiVersion: v1, kind: Pod, metadata: {name: a, labels: {app: web}}, spec: {schedulerName: absent, containers: [{name: sockets, image: app}]}`)
	s.targets("b")
	s.ephemeral("")
	s.AwaitEvent("CreateFailed", "pod a", "Duplicate value")
	s.awaitEphemeral("Unknown 2/0/0/0/0 AwaitingKubelet", "b")
	s.report("b", exited0)
	s.awaitEphemeral("Unknown 2/0/0/1/0 WriteRefused", "b")
}

func TestEphemeralJobWithoutContainersIsAnError(t *testing.T) {
	s := parallelStage(t)
	s.targets("a")
	s.create(s.manifest("v1alpha1", "EphemeralJob", "sockets", "selector: {}, template: {ephemeralContainers: []}"))
	s.Must(suite.Lacks(job.Find(s.awaitEphemeral("Error 0/0/0/0/0 InvalidSpec").Status.Conditions, "JobError").Message, "add a container"))
}

func TestEphemeralJobDeletedDuringAnOutageGoes(t *testing.T) {
	s := newStage(t)
	j := s.ephemeral("")
	s.awaitEphemeral("Waiting 0/0/0/0/0 NoPodMatches")
	s.restart(func() {
		s.Must(s.API.Delete(s.Context(), j))
		s.Get("sockets", j)
	})
	s.AwaitGone(s.API, j)
}
