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
	"refit.dev/refit/test/suite"
)

func (s *scene) gone(object client.Object) {
	s.Helper()
	sandboxtest.Eventually(s, func() error {
		if err := api.Get(s.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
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
	suite.Same(s, "stops", []stopped{{"app", 17}}, s.stopped())

	await(s, pod, "readiness", func() bool { return ready(pod) })
	suite.Same(s, "snapshot", []pub.RecreateSnapshot{{Name: "app", Ready: true, RestartCount: 1, ContainerID: pod.Status.ContainerStatuses[0].ContainerID}}, r.Status.ContainerStatusSnapshot)

	suite.Same(s, "isKilled", true, r.Status.ContainerRecreateStates[0].IsKilled)
	event := s.event("Killing", "Stopping container app by ContainerRecreateRequest "+r.Name)
	suite.Same(s, "the event's source and subject", "kruise-daemon-crr spec.containers{app}", event.Source.Component+" "+event.InvolvedObject.FieldPath)
	suite.Same(s, "writes to a pod that is not Refit's", 0, s.podWrites.Load())
}

func TestRequestsWorkWithoutTheGateForWatchingPods(t *testing.T) {
	s := newScene(t)
	s.startAgent(func(o *agent.Options) { s.Must(o.Gates.Set("DaemonWatchingPod=false")) })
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
	suite.Same(s, "stops so far", []stopped{{"side", 30}}, s.stopped())

	s.change(func() { s.unready = nil })
	s.completed(first, "side:Succeeded app:Succeeded", "")
	s.completed(second, "app:Succeeded", "")
	s.completed(forced, "side:Succeeded", "")
	suite.Same(s, "stops, with none for the container that had just restarted", []stopped{{"side", 30}, {"app", 30}, {"side", 2}}, s.stopped())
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
	suite.Same(s, "attempts", 3, s.runtime.Calls("StopContainer"))
}

func TestAContainerThatCannotReturnDoesNotBlockTheQueue(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	s.pod(twoContainers + `, restartPolicy: Never`)
	r := s.request(`containers: [{name: app}, {name: side}]`)
	s.completed(r, "app:Failed side:Failed", "")
	suite.Same(s, "message", "the container will not start again: it exited with code 0 under restartPolicy Never", r.Status.ContainerRecreateStates[1].Message)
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
	s.Must(api.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
	suite.Same(s, "ready", false, ready(pod))
	suite.Same(s, "holders", fmt.Sprintf(`[{"userAgent":"ContainerRecreateRequest","key":"%s/%s"}]`, s.namespace, r.Name), podedit.Condition(pod, pub.KruisePodReady).Message)

	alpha := &v1alpha1.ContainerRecreateRequest{}
	s.Must(errors.Join(api.Get(t.Context(), client.ObjectKeyFromObject(r), r), api.Get(t.Context(), client.ObjectKeyFromObject(r), alpha)))
	since := meta.FindStatusCondition(r.Status.Conditions, pub.PreRecreateGrace).LastTransitionTime.UTC().Format(time.RFC3339)
	suite.Same(s, "v1alpha1's annotations", map[string]string{"crr.apps.kruise.io/unready-acquired": since}, alpha.Annotations)
	suite.Same(s, "finalizers", []string{"crr.apps.kruise.io/unready-acquired"}, r.Finalizers)
	s.RefusedAs(api.Patch(t.Context(), alpha, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":null}}`))), 403, "immutable annotation")
	s.Must(api.Patch(t.Context(), alpha, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"edited":"yes"}}}`))))

	release()
	s.completed(r, "app:Succeeded", "")
	suite.Same(s, "conditions after an edit through v1alpha1", 1, len(r.Status.Conditions))
	suite.Same(s, "finalizers", 0, len(r.Finalizers))
	await(s, pod, "readiness", func() bool { return ready(pod) && podedit.Condition(pod, pub.KruisePodReady).Message == "[]" })
}

func TestDeletingADrainingRequestReleasesThePod(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	pod := s.pod(twoContainers + `, readinessGates: [{conditionType: KruisePodReady}]`)
	r := s.request(`containers: [{name: app}], strategy: {unreadyGracePeriodSeconds: 9223372036854775807}`)
	await(s, pod, "draining", func() bool { return !ready(pod) })
	await(s, r, "its condition", func() bool { return len(r.Status.Conditions) == 1 })
	s.Must(api.Delete(t.Context(), r))
	s.gone(r)
	await(s, pod, "readiness", func() bool { return ready(pod) })
	suite.Same(s, "stops", 0, len(s.stopped()))
}

func TestARequestPastItsDeadlineStaysCompletedAndThenExpires(t *testing.T) {
	s := newScene(t)
	s.pod(twoContainers)
	late := s.request(`containers: [{name: app}], activeDeadlineSeconds: 3`)
	s.completed(late, "", "recreating has exceeded the activeDeadlineSeconds")
	s.startAgent()
	s.gone(s.request(`containers: [{name: side}], ttlSecondsAfterFinished: 1`))
	s.completed(late, "", "recreating has exceeded the activeDeadlineSeconds")
	suite.Same(s, "stops", []stopped{{"side", 30}}, s.stopped())
}

func TestARequestEndsWithItsPod(t *testing.T) {
	s := newScene(t)
	pod := s.pod(twoContainers)
	r := s.request(`containers: [{name: app}]`)
	s.Must(api.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
	s.pod(twoContainers)
	s.startAgent()
	s.completed(r, "", "pod has gone")
	suite.Same(s, "stops", 0, len(s.stopped()))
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
	suite.Same(s, "attempts", 1, s.runtime.Calls("StopContainer"))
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
	suite.Same(s, "stops", []stopped{{"app", 30}}, s.stopped())
}

func (s *scene) setStatus(pod *corev1.Pod, id string) {
	s.Helper()
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", ContainerID: id, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	s.Must(api.Status().Update(s.Context(), pod))
}

// podElsewhere runs on a node that has no kubelet.
func (s *scene) podElsewhere(nodeLabels map[string]string, id string) *corev1.Pod {
	s.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.namespace + "-other", Labels: nodeLabels}}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "web"},
		Spec:       corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: "app", Image: "app:1"}}},
	}
	s.Must(errors.Join(api.Create(s.Context(), node), api.Create(s.Context(), pod)))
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
	suite.Same(s, "the type label", "virtual-kubelet", r.Labels["type"])
	s.Must(api.Status().Patch(t.Context(), r, client.RawPatch(types.MergePatchType, []byte(`{"status":{"phase":"Recreating"}}`))))
	s.setStatus(pod, "cloud://2")
	alpha := &v1alpha1.ContainerRecreateRequest{ObjectMeta: r.ObjectMeta}
	await(s, alpha, "the snapshot", func() bool {
		return alpha.Annotations["crr.apps.kruise.io/sync-container-statuses"] == `[{"name":"app","ready":true,"restartCount":0,"containerID":"cloud://2"}]`
	})
}
