//go:build e2e

package e2e_test

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/lab"
)

// BenchmarkRestart compares a request, until it reads Completed, with a stop
// through CRI, until the pod is ready again. Each gets a new pod, since the
// kubelet delays a second restart.
func BenchmarkRestart(b *testing.B) {
	node, namespace := cluster.Nodes[0], cluster.Namespace(b)
	runtime := node.Containers(b)
	_, err := runtime.Version(b.Context(), &runtimeapi.VersionRequest{})
	lab.Must(b, err)

	byHand := func(pod *corev1.Pod) {
		old := pod.Status.ContainerStatuses[0].ContainerID
		_, err := runtime.StopContainer(b.Context(), &runtimeapi.StopContainerRequest{ContainerId: strings.TrimPrefix(old, "containerd://"), Timeout: 30})
		lab.Must(b, err)
		watchUntil(b, &corev1.PodList{}, pod, func(now *corev1.Pod) bool {
			return now.Status.ContainerStatuses[0].ContainerID != old && now.Status.ContainerStatuses[0].Ready && lab.Ready(now) == nil
		})
	}
	byRequest := func(pod *corev1.Pod) {
		watchUntil(b, &v1beta1.ContainerRecreateRequestList{}, requestRestart(b, pod, `containers: [{name: a}]`),
			func(now *v1beta1.ContainerRecreateRequest) bool { return restartSucceeded(now) == nil })
	}
	var seconds [2]float64
	for round := 0; b.Loop(); round++ {
		// The kubelet looks at its containers once a second. Spread the stops evenly over that second.
		_, phase := math.Modf(float64(round) * math.Phi)
		for i, restart := range []func(*corev1.Pod){byHand, byRequest} {
			pod := startJournalPod(b, namespace, node, `containers: [{name: a}]`)
			time.Sleep(time.Duration((1 + phase) * float64(time.Second)))
			began := time.Now()
			restart(pod)
			seconds[i] += time.Since(began).Seconds()
			lab.Must(b, cluster.Client.Delete(b.Context(), pod))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds[0]/float64(b.N), "s-by-hand")
	b.ReportMetric(seconds[1]/float64(b.N), "s-by-request")
	b.ReportMetric((seconds[1]-seconds[0])/float64(b.N), "s-more")
}

// watchUntil adds no delay of its own, as polling would.
func watchUntil[T client.Object](b *testing.B, kind client.ObjectList, object T, done func(T) bool) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	events, err := cluster.Client.Watch(ctx, kind, client.InNamespace(object.GetNamespace()), client.MatchingFields{"metadata.name": object.GetName()},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: object.GetResourceVersion()}})
	lab.Must(b, err)
	defer events.Stop()
	for event := range events.ResultChan() {
		if now, ok := event.Object.(T); ok && done(now) {
			return
		}
	}
	b.Fatalf("the watch of %s ended first", object.GetName())
}
