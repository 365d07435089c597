package sandbox_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/internal/sandbox/sandboxtest"
)

const (
	podName = "pod"
	healthy = "Running Ready app:running/0 side:running/0"
)

// testPod has the containers app and side, and a namespace to itself.
type testPod struct {
	t         *testing.T
	namespace string
}

func newPod(t *testing.T, edits ...func(*corev1.Pod)) testPod {
	t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: podName, Namespace: sandboxtest.Namespace(t, cluster.Config())},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}, {Name: "side", Image: "side:1"}}},
	}
	for _, edit := range edits {
		edit(pod)
	}
	must(api.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{}))(t)
	return testPod{t, pod.Namespace}
}

func (p testPod) get() (*corev1.Pod, error) {
	return api.CoreV1().Pods(p.namespace).Get(p.t.Context(), podName, metav1.GetOptions{})
}

func (p testPod) patch(patch string, subresources ...string) {
	p.t.Helper()
	must(api.CoreV1().Pods(p.namespace).Patch(p.t.Context(), podName, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, subresources...))(p.t)
}

func (p testPod) setImage(image string) {
	p.t.Helper()
	p.patch(fmt.Sprintf(`{"spec":{"containers":[{"name":"app","image":%q}]}}`, image))
}

func (p testPod) delete() {
	p.t.Helper()
	if err := api.CoreV1().Pods(p.namespace).Delete(p.t.Context(), podName, metav1.DeleteOptions{}); err != nil {
		p.t.Fatal(err)
	}
}

func (p testPod) awaitGone() {
	p.t.Helper()
	awaitGone(p.t, func() error { _, err := p.get(); return err })
}

// await returns the pod once its kubelet has seen its spec and sums it up as want.
func (p testPod) await(want string) (pod *corev1.Pod) {
	p.t.Helper()
	sandboxtest.Eventually(p.t, func() error {
		pod = must(p.get())(p.t)
		if got := summary(pod); got != want || pod.DeletionTimestamp == nil && pod.Status.ObservedGeneration != pod.Generation {
			return fmt.Errorf("pod is %q at generation %d of %d, want %q", got, pod.Status.ObservedGeneration, pod.Generation, want)
		}
		return nil
	})
	return pod
}

// summary is the phase, readiness or its obstacle, and each container's state and restarts.
func summary(pod *corev1.Pod) string {
	words := []string{string(pod.Status.Phase), "Ready"}
	if ready := condition(pod, corev1.PodReady); ready.Status != corev1.ConditionTrue {
		words[1] = ready.Reason
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		state := "running"
		if status.State.Waiting != nil {
			state = status.State.Waiting.Reason
		} else if status.State.Terminated != nil {
			state = status.State.Terminated.Reason
		}
		words = append(words, fmt.Sprintf("%s:%s/%d", status.Name, state, status.RestartCount))
	}
	return strings.Join(words, " ")
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func app(pod *corev1.Pod) corev1.ContainerStatus { return pod.Status.ContainerStatuses[0] }

func TestNewImageRestartsOnlyItsContainer(t *testing.T) {
	t.Parallel()
	pod := newPod(t)
	before := pod.await(healthy)
	pod.setImage("app:2")
	after := pod.await("Running Ready app:running/1 side:running/0")
	old, now := app(before), app(after)
	if now.ContainerID == old.ContainerID || now.ImageID == old.ImageID || now.Image != "docker.io/library/app:2" ||
		now.LastTerminationState.Terminated.ContainerID != old.ContainerID {
		t.Errorf("app went from %v to %v", &old, &now)
	}
	if after.Status.PodIP != before.Status.PodIP || after.Status.ContainerStatuses[1].ContainerID != before.Status.ContainerStatuses[1].ContainerID {
		t.Errorf("the IP or the other container changed: %v", &after.Status)
	}
}

func TestReadinessFollowsGatesAndProbes(t *testing.T) {
	t.Parallel()
	const gated = "Running ReadinessGatesNotReady app:running/0 side:running/0"
	pod := newPod(t, func(pod *corev1.Pod) { pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "Gate"}} })
	pod.await(gated)
	for _, step := range [][2]string{{"True", healthy}, {"False", gated}, {"True", healthy}} {
		pod.patch(fmt.Sprintf(`{"status":{"conditions":[{"type":"Gate","status":%q,"message":"mine"}]}}`, step[0]), "status")
		if gate := condition(pod.await(step[1]), "Gate"); gate.Message != "mine" {
			t.Errorf("the gate became %v", &gate)
		}
	}
	cluster.Kubelets().SetUnready(pod.namespace, podName, true)
	pod.await("Running ContainersNotReady app:running/0 side:running/0")
	cluster.Kubelets().SetUnready(pod.namespace, podName, false)
	pod.await(healthy)
}

func TestFailingImageInPlaceAndRollback(t *testing.T) {
	t.Parallel()
	pod := newPod(t)
	old := app(pod.await(healthy))
	cluster.Kubelets().FailImage("example.com/broken:2")
	pod.setImage("example.com/broken:2")
	stuck := app(pod.await("Running ContainersNotReady app:ImagePullBackOff/0 side:running/0"))
	if stuck.ContainerID != old.ContainerID || stuck.ImageID != old.ImageID || stuck.Image != old.Image || stuck.LastTerminationState.Terminated == nil {
		t.Errorf("the status should still show the stopped container: %v", &stuck)
	}
	pod.setImage("app:1")
	if back := app(pod.await("Running Ready app:running/1 side:running/0")); back.ImageID != old.ImageID || back.ContainerID == old.ContainerID {
		t.Errorf("after the rollback: %v", &back)
	}
}

func TestInitContainersRunInOrder(t *testing.T) {
	t.Parallel()
	cluster.Kubelets().FailImage("example.com/late:1")
	pod := newPod(t, func(pod *corev1.Pod) {
		pod.Spec.InitContainers = []corev1.Container{
			{Name: "first", Image: "example.com/late:1"},
			{Name: "proxy", Image: "proxy:1", RestartPolicy: new(corev1.ContainerRestartPolicyAlways)},
		}
	})
	pod.await("Pending ContainersNotReady first:ImagePullBackOff/0 proxy:PodInitializing/0 app:PodInitializing/0 side:PodInitializing/0")
	cluster.Kubelets().RestoreImage("example.com/late:1")
	pod.await("Running Ready first:Completed/0 proxy:running/0 app:running/0 side:running/0")
	pod.patch(`{"spec":{"initContainers":[{"name":"first","image":"other:2"},{"name":"proxy","image":"proxy:2"}]}}`)
	pod.await("Running Ready first:Completed/0 proxy:running/1 app:running/0 side:running/0")
}

func TestAliasRestartsUnderTheOldName(t *testing.T) {
	t.Parallel()
	pod := newPod(t)
	old := app(pod.await(healthy))
	cluster.Kubelets().AliasImage("app:stable", "app:1")
	pod.setImage("app:stable")
	if now := app(pod.await("Running Ready app:running/1 side:running/0")); now.Image != old.Image || now.ImageID != old.ImageID {
		t.Errorf("app went from %v to %v", &old, &now)
	}
}

func TestResize(t *testing.T) {
	t.Parallel()
	pod := newPod(t, func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("1Gi")}
		pod.Spec.Containers[0].ResizePolicy = []corev1.ContainerResizePolicy{{ResourceName: corev1.ResourceMemory, RestartPolicy: corev1.RestartContainer}}
	})
	// Newer API servers refuse a resize beyond what the node claims to have.
	kubectl(t, "patch", "node", pod.await(healthy).Spec.NodeName, "--subresource=status", "-p", `{"status":{"allocatable":{"cpu":"1000"}}}`)
	const restarted = "Running Ready app:running/1 side:running/0"
	for _, step := range []struct{ requests, summary, granted string }{
		{`{"cpu":"2"}`, healthy, "2 1Gi "},
		{`{"memory":"2Gi"}`, restarted, "2 2Gi "},
		{`{"cpu":"100","memory":"3Gi"}`, restarted, "2 2Gi Infeasible"},
		{`{"cpu":"3","memory":"2Gi"}`, restarted, "3 2Gi "},
	} {
		sandboxtest.Eventually(t, func() error {
			_, err := api.CoreV1().Pods(pod.namespace).Patch(t.Context(), podName, types.StrategicMergePatchType,
				fmt.Appendf(nil, `{"spec":{"containers":[{"name":"app","resources":{"requests":%s}}]}}`, step.requests), metav1.PatchOptions{}, "resize")
			return err
		})
		resized := pod.await(step.summary)
		requests := app(resized).Resources.Requests
		if got := fmt.Sprintf("%s %s %s", requests.Cpu(), requests.Memory(), condition(resized, corev1.PodResizePending).Reason); got != step.granted {
			t.Errorf("after asking for %s: %q, want %q", step.requests, got, step.granted)
		}
	}
}

// awaitKubelets returns when the kubelets have served a pod made after the caller's last write.
func awaitKubelets(t *testing.T) {
	t.Helper()
	newPod(t).await(healthy)
}

func TestFinishedPodIsLeftAloneUntilDeleted(t *testing.T) {
	t.Parallel()
	pod := newPod(t)
	pod.await(healthy)
	if err := cluster.Kubelets().Finish(t.Context(), pod.namespace, podName, corev1.PodRunning); err == nil {
		t.Error("finished a pod as Running")
	}
	if err := cluster.Kubelets().Finish(t.Context(), pod.namespace, podName, corev1.PodFailed); err != nil {
		t.Fatal(err)
	}
	pod.setImage("app:2")
	awaitKubelets(t)
	if got, want := summary(must(pod.get())(t)), "Failed PodFailed app:Error/0 side:Error/0"; got != want {
		t.Errorf("pod is %q, want %q", got, want)
	}
	pod.delete()
	pod.awaitGone()
}

func TestFinalizerKeepsAStoppedPod(t *testing.T) {
	t.Parallel()
	pod := newPod(t, func(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/hold"} })
	pod.await(healthy)
	pod.delete()
	pod.await("Succeeded PodCompleted app:Completed/0 side:Completed/0")
	pod.patch(`{"metadata":{"finalizers":null}}`)
	pod.awaitGone()
}

func TestPauseHoldsRestartsAndDeletions(t *testing.T) {
	t.Parallel()
	pod := newPod(t)
	pod.await(healthy)
	cluster.Kubelets().Pause(pod.namespace)
	pod.setImage("app:2")
	pod.delete()
	awaitKubelets(t)
	if got := summary(must(pod.get())(t)); got != healthy {
		t.Errorf("while paused the pod became %q", got)
	}
	cluster.Kubelets().Resume(pod.namespace)
	pod.awaitGone()
}
