package jobs

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/job"
	"refit.dev/refit/test/suite"
)

func TestBroadcastExampleRunsOnEveryNodeTwoAtATime(t *testing.T) {
	s := parallelStage(t)
	s.applyExample("broadcast")
	running := func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }
	wait := func(condition string) {
		_, err := s.Kubectl("", "wait", "--timeout=1m", "--for="+condition, "bcj/kernel")
		s.Must(err)
	}
	wait(`jsonpath={.status.conditions[0].reason}=ParallelismReached`)
	pods := s.AwaitPods(2, running)
	s.Must(suite.Differs("pods", 2, len(s.Pods(alive))))
	s.finish(pods[0], corev1.PodSucceeded)
	s.finish(pods[1], corev1.PodFailed)
	s.finish(s.AwaitPods(1, running)[0], corev1.PodSucceeded)
	wait("condition=Complete")
	s.AwaitEvent("JobComplete", "Job completed, 2 pods succeeded, 1 pods failed")
	nodes := map[string]int{}
	for _, pod := range s.Pods(alive) {
		nodes[pod.Spec.NodeName]++
		s.AwaitEvent("SuccessfulCreate", "Created pod: "+pod.Name)
	}
	s.Must(suite.Differs("runs", map[string]int{"node-1": 1, "node-2": 1, "node-3": 1}, nodes))
}

func TestBroadcastKeepsItsPodsThroughACordon(t *testing.T) {
	s := parallelStage(t)
	a, b := s.node("a"), s.node("b")
	j := s.broadcast("completionPolicy: {type: Never}")
	done, running := s.podOn("a"), s.podOn("b")
	s.Must(suite.Differs("labels", map[string]string{pub.BroadcastJobNameLabel: "job", pub.BroadcastJobUIDLabel: string(j.GetUID())}, done.Labels))
	s.finish(done, corev1.PodSucceeded)
	s.awaitBroadcast("running 2/1/1/0 PodsRunning")
	s.Patch(a, "spec: {unschedulable: true}, metadata: {labels: {test: null}}")
	s.Patch(b, "spec: {unschedulable: true}")
	s.awaitBroadcast("running 0/1/1/0 NoNodeFits")
	s.Patch(a, "spec: {unschedulable: false}, metadata: {labels: {test: "+s.Namespace+"}}")
	s.Patch(b, "spec: {unschedulable: false}")
	s.node("c")
	s.awaitBroadcast("running 3/2/1/0 PodsRunning")
	s.Must(suite.Differs("pods", []string{done.Name, running.Name}, []string{s.podOn("a").Name, s.podOn("b").Name}))

	// Only an unfinished pod leaves a node that no longer matches.
	s.Patch(b, "metadata: {labels: {test: null}}")
	s.awaitBroadcast("running 2/1/1/0 PodsRunning")
	s.AwaitEvent("SuccessfulDelete", "Delete pod: "+running.Name)
}

func TestBroadcastRunsADeletedPodAgainAndExpires(t *testing.T) {
	s := parallelStage(t)
	j := s.broadcast("", "a", "b")
	first := s.podOn("b")
	s.finish(s.podOn("a"), corev1.PodSucceeded)
	s.Patch(first, "metadata: {finalizers: [example.com/hold]}")
	s.Must(s.API.Delete(s.Context(), first, client.GracePeriodSeconds(3600)))
	s.awaitBroadcast("running 2/0/1/0 PodTerminating")
	s.node("c")
	s.finish(s.podOn("c"), corev1.PodSucceeded)
	s.awaitBroadcast("running 3/0/2/0 PodTerminating")
	s.finish(first, corev1.PodFailed) // as a kubelet does with a pod that it has stopped
	s.finish(s.podOn("b"), corev1.PodSucceeded)
	conditions := s.awaitBroadcast("completed 3/0/3/0").Status.Conditions
	if len(conditions) != 1 || conditions[0].Type != "Complete" || conditions[0].Reason != "Complete" {
		t.Errorf("conditions: %v", conditions)
	}
	s.Patch(j, "spec: {completionPolicy: {ttlSecondsAfterFinished: 1}}")
	s.AwaitGone(s.API, j)
	s.AwaitPods(0, alive)
}

func TestBroadcastFreesTheSlotOfAVanishedNode(t *testing.T) {
	s := parallelStage(t)
	a := s.node("a")
	s.create(s.manifest("v1alpha1", "BroadcastJob", "job", "parallelism: 1, template: "+podTemplate(s.ownNodes()+", schedulerName: absent")))
	s.awaitBroadcast("running 1/1/0/0 PodsRunning")
	s.node("b")
	s.awaitBroadcast("running 2/1/0/0 ParallelismReached")
	s.Must(s.API.Delete(s.Context(), a))
	s.Eventually(func() error {
		return suite.Differs("pods", [2]int{0, 1}, [2]int{len(s.podsFor("a")), len(s.podsFor("b"))})
	})
}

func TestFailingFastStopsEveryUnfinishedPod(t *testing.T) {
	s := parallelStage(t)
	s.node("a")
	s.node("b")
	s.create(s.manifest("v1beta1", "BroadcastJob", "job", `failurePolicy: {restartLimit: 2},
  template: {spec: {restartPolicy: OnFailure, containers: [{name: run, image: "example.com/run:1"}], `+s.ownNodes()+"}}"))
	crashing := s.podOn("a")
	s.podOn("b")
	s.patchStatus(crashing, "containerStatuses: [{name: run, image: run, imageID: run, ready: false, restartCount: 3}]")
	s.AwaitPods(0, alive)
	failure := job.Find(s.awaitBroadcast("failed 2/0/0/2").Status.Conditions, pub.BroadcastJobFailed)
	s.Must(suite.Lacks(failure.Message, "failed pod is found", crashing.Name))
	s.Eventually(func() error { return suite.Differs("events", 1, s.eventCount("failed pod is found")) })
}

func TestPausePolicyHoldsUntilTheFailedPodIsDeleted(t *testing.T) {
	s := parallelStage(t)
	s.broadcast("failurePolicy: {type: Pause}", "a")
	failed := s.podOn("a")
	s.finish(failed, corev1.PodFailed)
	s.awaitBroadcast("paused 1/0/0/1 PausedByFailure")
	s.node("b")
	if s.awaitBroadcast("paused 2/0/0/1 PausedByFailure").Spec.Paused {
		t.Error("spec.paused was set")
	}
	s.remove(failed)
	s.awaitBroadcast("running 2/2/0/0 PodsRunning")
	s.AwaitEvent("Continue")
	s.Must(suite.Differs("events", [2]int32{1, 1}, [2]int32{s.eventCount("Paused"), s.eventCount("Continue")}))
}

func TestBroadcastResumesAndThenPassesItsDeadline(t *testing.T) {
	s := parallelStage(t)
	j := s.broadcast("paused: true", "a")
	s.awaitBroadcast("paused 1/0/0/0 Paused")
	s.Patch(j, "spec: {paused: false}")
	s.podOn("a")
	s.Patch(j, "spec: {completionPolicy: {activeDeadlineSeconds: 3}}")
	s.awaitBroadcast("failed 1/0/0/1")
	s.AwaitEvent("DeadlineExceeded", "was active longer than specified deadline")
	s.AwaitPods(0, alive)
}

func TestARefusedNodeDoesNotUseUpTheParallelism(t *testing.T) {
	s := parallelStage(t)
	refused := s.Namespace + "-a"
	s.Add(`apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: ` + refused + `}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}],
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: ` + s.Namespace + `}}},
  validations: [{message: not on this node, expression: "has(object.spec.affinity) && '` + refused + `' !=
    object.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0].values[0]"}]}`)
	s.Add(`apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: ` + refused + `},
  spec: {policyName: ` + refused + `, validationActions: [Deny]}`)
	s.Eventually(func() error {
		probe := s.Parse(`apiVersion: v1, kind: Pod, metadata: {name: probe}, spec: {containers: [{name: app, image: app}]}`)
		return suite.Lacks(fmt.Sprint(s.API.Create(s.Context(), probe, client.DryRunAll)), "not on this node")
	})
	s.broadcast("parallelism: 1", "a", "b", "c")
	for done, node := range []string{"b", "c"} {
		s.awaitBroadcast(fmt.Sprintf("running 3/1/%d/0 ParallelismReached", done))
		s.finish(s.podOn(node), corev1.PodSucceeded)
	}
	s.awaitBroadcast("running 3/0/2/0 WriteRefused")
}

func TestRefusedPodsAreNotActive(t *testing.T) {
	s := parallelStage(t)
	s.node("a")
	s.create(s.manifest("v1beta1", "BroadcastJob", "job", "template: "+podTemplate(s.ownNodes()+", serviceAccountName: late")))
	s.Must(suite.Lacks(job.Waiting(s.awaitBroadcast("running 1/0/0/0 WriteRefused").Status.Conditions).Message, `"late" not found`))
	s.AwaitEvent("FailedCreate", "late")
	s.Add("apiVersion: v1, kind: ServiceAccount, metadata: {name: late}")
	s.awaitBroadcast("running 1/1/0/0 PodsRunning")
}
