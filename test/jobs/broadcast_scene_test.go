package jobs

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/test/suite"
)

// node adds one for this test alone. It has no kubelet, so its pods stay as the test leaves them.
func (s stage) node(name string) *unstructured.Unstructured {
	s.Helper()
	return s.Add(fmt.Sprintf(`apiVersion: v1, kind: Node, metadata: {name: %s-%s, labels: {test: %[1]s}},
  spec: {taints: [{key: test, effect: NoSchedule}]}, status: {allocatable: {pods: "10", cpu: "1"}, capacity: {pods: "10", cpu: "1"}}`, s.Namespace, name))
}

func (s stage) ownNodes() string {
	return fmt.Sprintf("nodeSelector: {test: %s}, tolerations: [{key: test, operator: Exists}]", s.Namespace)
}

func (s stage) broadcast(spec string, nodes ...string) *unstructured.Unstructured {
	s.Helper()
	for _, name := range nodes {
		s.node(name)
	}
	return s.create(s.manifest("v1beta1", "BroadcastJob", "job", "template: "+podTemplate(s.ownNodes())+", "+spec))
}

// awaitBroadcast takes "phase desired/active/succeeded/failed reason".
func (s stage) awaitBroadcast(want string) *v1beta1.BroadcastJob {
	s.Helper()
	j := &v1beta1.BroadcastJob{}
	s.Eventually(func() error {
		s.Get("job", j)
		status := &j.Status
		got := fmt.Sprintf("%s %d/%d/%d/%d %s", status.Phase, status.Desired, status.Active, status.Succeeded, status.Failed, waitsFor(status.Conditions))
		return suite.Differs(fmt.Sprint(status.Conditions), want, strings.TrimSpace(got))
	})
	return j
}

func alive(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }

// podOn waits until the node has one pod, bound and not terminating.
func (s stage) podOn(node string) *corev1.Pod {
	s.Helper()
	return s.AwaitPods(1, func(pod *corev1.Pod) bool { return alive(pod) && pod.Spec.NodeName == s.Namespace+"-"+node })[0]
}

func (s stage) podsFor(node string) []*corev1.Pod {
	return s.Pods(func(pod *corev1.Pod) bool { return alive(pod) && nodefit.NodeOf(pod) == s.Namespace+"-"+node })
}

func (s stage) finish(pod *corev1.Pod, phase corev1.PodPhase) {
	s.Helper()
	s.Must(cluster.Kubelets().Finish(s.Context(), s.Namespace, pod.Name, phase))
}

func (s stage) remove(pod *corev1.Pod) {
	s.Helper()
	s.Must(s.API.Delete(s.Context(), pod, client.GracePeriodSeconds(0)))
}
