package restart

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

func (s *scene) gone(object client.Object) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if err := api.Get(s.t.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			return errors.Join(fmt.Errorf("%s is still there", object.GetName()), err)
		}
		return nil
	})
}

func TestOnlyTheNamedContainerRestarts(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	pod := s.pod(twoContainers + `, terminationGracePeriodSeconds: 17`)
	r := s.request(`containers: [{name: app}]`)
	s.completed(r, "app:Succeeded", "")
	same(s, "stops", s.stopped(), []stopped{{"app", 17}})

	await(s, pod, "readiness", func() bool { return ready(pod) })
	same(s, "snapshot", r.Status.ContainerStatusSnapshot,
		[]pub.RecreateSnapshot{{Name: "app", Ready: true, RestartCount: 1, ContainerID: pod.Status.ContainerStatuses[0].ContainerID}})
	same(s, "isKilled", r.Status.ContainerRecreateStates[0].IsKilled, true)
	event := s.event("Killing", "Stopping container app by ContainerRecreateRequest "+r.Name)
	same(s, "the event's source and subject", event.Source.Component+" "+event.InvolvedObject.FieldPath, "kruise-daemon-crr spec.containers{app}")
	same(s, "writes to a pod that is not Refit's", s.podWrites.Load(), 0)
}

func TestRequestsWorkWithoutTheGateForWatchingPods(t *testing.T) {
	s := newScene(t)
	s.startAgent(func(o *agent.Options) { s.must(o.Gates.Set("DaemonWatchingPod=false")) })
	s.pod(twoContainers)
	s.completed(s.request(`containers: [{name: app}]`), "app:Succeeded", "")
}

func TestAnOrderedRequestWaitsForEachContainerAndOthersQueue(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	s.pod(twoContainers)
	s.change(func() { s.unready = []string{"side"} })
	first := s.request(`containers: [{name: side}, {name: app}], strategy: {orderedRecreate: true}`)
	await(s, first, "the unready replacement", func() bool { return len(first.Status.ContainerStatusSnapshot) == 1 })
	second := s.request(`containers: [{name: app}]`)
	await(s, second, "its place in the queue", func() bool { return second.Status.Phase == pub.RecreatePending })
	forced := s.request(`containers: [{name: side}], strategy: {forceRecreate: true, terminationGracePeriodSeconds: 0}`)
	same(s, "stops so far", s.stopped(), []stopped{{"side", 30}})

	s.change(func() { s.unready = nil })
	s.completed(first, "side:Succeeded app:Succeeded", "")
	s.completed(second, "app:Succeeded", "")
	s.completed(forced, "side:Succeeded", "")
	same(s, "stops, with none for the container that had just restarted", s.stopped(), []stopped{{"side", 30}, {"app", 30}, {"side", 2}})
}

func TestALaterRequestIsAnsweredDuringALongStop(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	s.pod(twoContainers)
	arrived, release := s.holdStops()
	s.request(`containers: [{name: app}]`)
	s.receive(arrived)
	later := s.request(`containers: [{name: side}]`)
	await(s, later, "its place in the queue", func() bool { return later.Status.Phase == pub.RecreatePending })
	release()
	s.completed(later, "side:Succeeded", "")
}

func TestAFailedStopFollowsThePolicy(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	pod := s.pod(twoContainers)
	s.runtime.Before("StopContainer", func(_ context.Context, call any) error {
		if stop, ok := call.(interface{ GetContainerId() string }); ok && strings.HasSuffix(pod.Status.ContainerStatuses[0].ContainerID, stop.GetContainerId()) {
			return errors.New("the shim is stuck")
		}
		return nil
	})
	r := s.request(`containers: [{name: app}, {name: side}]`)
	s.completed(r, "app:Failed side:Pending", "container app failed")
	if message := r.Status.ContainerRecreateStates[0].Message; !strings.HasPrefix(message, "kill container error: ") || !strings.Contains(message, "the shim is stuck") {
		t.Errorf("the message is %q", message)
	}
	s.completed(s.request(`containers: [{name: app}, {name: side}], strategy: {failurePolicy: Ignore}`), "app:Failed side:Succeeded", "")
	same(s, "attempts", s.runtime.Calls("StopContainer"), 3)
}

func TestAContainerThatCannotReturnDoesNotBlockTheQueue(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	s.pod(twoContainers + `, restartPolicy: Never`)
	r := s.request(`containers: [{name: app}, {name: side}]`)
	s.completed(r, "app:Failed side:Failed", "")
	same(s, "message", r.Status.ContainerRecreateStates[1].Message, "the container will not start again: it exited with code 0 under restartPolicy Never")
}

func TestANewContainerMustRunForMinStartedSeconds(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	s.pod(twoContainers)
	began := time.Now()
	s.completed(s.request(`containers: [{name: app}], strategy: {minStartedSeconds: 2}`), "app:Succeeded", "")
	if took := time.Since(began); took < 2*time.Second {
		t.Errorf("succeeded after only %s", took)
	}
}

func TestDrainingPrecedesTheStopAndEndsWithTheRequest(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	pod := s.pod(twoContainers + `, readinessGates: [{conditionType: KruisePodReady}]`)
	arrived, release := s.holdStops()
	began := time.Now()
	r := s.request(`containers: [{name: app}], strategy: {unreadyGracePeriodSeconds: 2}`)
	s.receive(arrived)
	if took := time.Since(began); took < 2*time.Second {
		t.Errorf("stopped after only %s", took)
	}
	s.must(api.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
	same(s, "ready", ready(pod), false)
	same(s, "holders", podedit.Condition(pod, pub.KruisePodReady).Message, fmt.Sprintf(`[{"userAgent":"ContainerRecreateRequest","key":"%s/%s"}]`, s.namespace, r.Name))

	alpha := &v1alpha1.ContainerRecreateRequest{}
	s.must(errors.Join(api.Get(t.Context(), client.ObjectKeyFromObject(r), r), api.Get(t.Context(), client.ObjectKeyFromObject(r), alpha)))
	since := meta.FindStatusCondition(r.Status.Conditions, pub.PreRecreateGrace).LastTransitionTime.UTC().Format(time.RFC3339)
	same(s, "v1alpha1's annotations", alpha.Annotations, map[string]string{"crr.apps.kruise.io/unready-acquired": since})
	same(s, "finalizers", r.Finalizers, []string{"crr.apps.kruise.io/unready-acquired"})
	refused(s, api.Patch(t.Context(), alpha, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`))), 403, "immutable annotation")
	s.must(api.Patch(t.Context(), alpha, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"edited":"yes"}}}`))))

	release()
	s.completed(r, "app:Succeeded", "")
	same(s, "conditions after an edit through v1alpha1", len(r.Status.Conditions), 1)
	same(s, "finalizers", len(r.Finalizers), 0)
	await(s, pod, "readiness", func() bool { return ready(pod) && podedit.Condition(pod, pub.KruisePodReady).Message == "[]" })
}

func TestDeletingADrainingRequestReleasesThePod(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	pod := s.pod(twoContainers + `, readinessGates: [{conditionType: KruisePodReady}]`)
	r := s.request(`containers: [{name: app}], strategy: {unreadyGracePeriodSeconds: 9223372036854775807}`)
	await(s, pod, "draining", func() bool { return !ready(pod) })
	await(s, r, "its condition", func() bool { return len(r.Status.Conditions) == 1 })
	s.must(api.Delete(t.Context(), r))
	s.gone(r)
	await(s, pod, "readiness", func() bool { return ready(pod) })
	same(s, "stops", len(s.stopped()), 0)
}

func TestARequestPastItsDeadlineStaysCompletedAndThenExpires(t *testing.T) {
	s := newScene(t)
	s.pod(twoContainers)
	late := s.request(`containers: [{name: app}], activeDeadlineSeconds: 3`)
	s.completed(late, "", "recreating has exceeded the activeDeadlineSeconds")
	s.startAgent()
	s.gone(s.request(`containers: [{name: side}], ttlSecondsAfterFinished: 1`))
	s.completed(late, "", "recreating has exceeded the activeDeadlineSeconds")
	same(s, "stops", s.stopped(), []stopped{{"side", 30}})
}

func TestARequestEndsWithItsPod(t *testing.T) {
	s := newScene(t)
	pod := s.pod(twoContainers)
	r := s.request(`containers: [{name: app}]`)
	s.must(api.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
	s.pod(twoContainers)
	s.startAgent()
	s.completed(r, "", "pod has gone")
	same(s, "stops", len(s.stopped()), 0)
}

func TestAForcedStopIsNotRepeatedAfterTheAgentDies(t *testing.T) {
	s := newScene(t)
	kill := s.startAgent()
	pod := s.pod(twoContainers)
	arrived, release := s.holdStops()
	r := s.request(`containers: [{name: app}], strategy: {forceRecreate: true}`)
	s.receive(arrived)
	kill()
	// The signal had reached the container.
	s.crash(pod, "app")
	await(s, pod, "the replacement", func() bool { return pod.Status.ContainerStatuses[0].RestartCount == 1 })
	release()
	s.startAgent()
	s.completed(r, "app:Succeeded", "")
	same(s, "attempts", s.runtime.Calls("StopContainer"), 1)
}

func TestAnInterruptedStopIsTakenUpAgain(t *testing.T) {
	s := newScene(t)
	kill := s.startAgent()
	s.pod(twoContainers)
	arrived, release := s.holdStops()
	r := s.request(`containers: [{name: app}], strategy: {forceRecreate: true}`)
	s.receive(arrived)
	kill()
	s.startAgent()
	s.receive(arrived)
	// The runtime dies during the second attempt.
	s.runtime.Stop()
	await(s, r, "the cause", func() bool { return strings.HasPrefix(r.Status.Message, "waiting for the container runtime: ") })
	release()
	s.runtime.Resume()
	s.completed(r, "app:Succeeded", "")
	same(s, "stops", s.stopped(), []stopped{{"app", 30}})
}

func (s *scene) setStatus(pod *corev1.Pod, id string) {
	s.t.Helper()
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", ContainerID: id, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	s.must(api.Status().Update(s.t.Context(), pod))
}

// podElsewhere runs on a node that has no kubelet.
func (s *scene) podElsewhere(nodeLabels map[string]string, id string) *corev1.Pod {
	s.t.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-other", Labels: nodeLabels}}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"},
		Spec:       corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
	}
	s.must(errors.Join(api.Create(s.t.Context(), node), api.Create(s.t.Context(), pod)))
	s.setStatus(pod, id)
	return pod
}

func TestAnUnknownRuntimeEndsTheRequest(t *testing.T) {
	s := newScene(t)
	pod := s.podElsewhere(nil, "cri-o://1")
	s.startAgent(func(o *agent.Options) { o.Node = pod.Spec.NodeName })
	s.completed(s.request(`containers: [{name: app}]`), "", "failed to find runtime service: ")
}

func TestTheProviderOfAVirtualNodeIsGivenTheSnapshot(t *testing.T) {
	s := newScene(t)
	pod := s.podElsewhere(map[string]string{"type": "virtual-kubelet"}, "cloud://1")
	r := s.request(`containers: [{name: app}]`)
	same(s, "the type label", r.Labels["type"], "virtual-kubelet")
	s.must(api.Status().Patch(t.Context(), r, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Recreating"}}`))))
	s.setStatus(pod, "cloud://2")
	alpha := &v1alpha1.ContainerRecreateRequest{ObjectMeta: r.ObjectMeta}
	await(s, alpha, "the snapshot", func() bool {
		return alpha.Annotations["crr.apps.kruise.io/sync-container-statuses"] == `[{"name":"app","ready":true,"restartCount":0,"containerID":"cloud://2"}]`
	})
}
