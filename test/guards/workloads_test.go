package guards

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

// watchFewest follows every change of the namespace's pods, and gives the fewest that were ready.
func (s stage) watchFewest() (fewest func() int) {
	s.Helper()
	pods := kubernetes.NewForConfigOrDie(cluster.Config()).CoreV1().Pods(s.Namespace)
	list, err := pods.List(s.Context(), metav1.ListOptions{})
	s.Must(err)
	changes, err := pods.Watch(s.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	s.Must(err)
	ready := map[types.UID]bool{}
	for _, pod := range list.Items {
		ready[pod.UID] = true
	}
	least := make(chan int, 1)
	go func() {
		low := len(ready)
		for change := range changes.ResultChan() {
			if pod, ok := change.Object.(*corev1.Pod); ok {
				if delete(ready, pod.UID); change.Type != watch.Deleted && scene.Ready(pod) {
					ready[pod.UID] = true
				}
				low = min(low, len(ready))
			}
		}
		least <- low
	}()
	return func() int {
		changes.Stop()
		return <-least
	}
}

func (s stage) waitsForBudget() {
	s.Helper()
	s.Eventually(func() error {
		var set v1beta1.CloneSet
		s.Get("web", &set)
		conditions := fmt.Sprintf("%+v", set.Status.Conditions)
		if suite.Lacks(conditions, "Failed") == nil {
			s.Fatalf("a wait is reported as a failure: %s", conditions)
		}
		return suite.Lacks(conditions, string(pub.WorkloadWaiting), "HeldByBudget", "PodUnavailableBudget web")
	})
}

func TestReplacementAndDeletionAtOnceSpendTheSurgeOnlyOnce(t *testing.T) {
	s := parallel(t)
	s.workload("apps.kruise.io/v1alpha1", "CloneSet", 6, `updateStrategy: {maxSurge: 1, maxUnavailable: 0}`)
	s.budget(`targetRef: {apiVersion: apps.kruise.io/v1alpha1, kind: CloneSet, name: web}, maxUnavailable: 1`)
	s.counts(account{1, 6, 5, 6})
	fewest := s.watchFewest()
	for _, pod := range s.Pods(scene.Ready) {
		s.Must(client.IgnoreNotFound(s.TryPatch(pod, `metadata: {labels: {`+pub.SpecifiedDeleteLabel+`: "true"}}`)))
	}
	deleted, refused := 0, 0
	var mu sync.Mutex
	for deleted < 8 || refused == 0 {
		var attempts sync.WaitGroup
		for _, pod := range slices.Backward(s.Pods(scene.Ready)) {
			attempts.Go(func() {
				err := client.IgnoreNotFound(s.remove(pod))
				mu.Lock()
				defer mu.Unlock()
				if err == nil {
					deleted++
				} else if refused++; suite.Lacks(err.Error(), "PodUnavailableBudget web") != nil {
					t.Error(err)
				}
			})
		}
		attempts.Wait()
	}
	s.AwaitPods(0, func(pod *corev1.Pod) bool { return pod.Labels[pub.SpecifiedDeleteLabel] != "" })
	s.AwaitPods(6, scene.Ready)
	s.Must(suite.Differs("fewest pods ready", 5, fewest()))
}

func TestAnUpdateInPlaceAsksTheBudgetBeforeItClosesAGate(t *testing.T) {
	s := parallel(t)
	set := s.workload("apps.kruise.io/v1alpha1", "CloneSet", 4, `updateStrategy: {type: InPlaceOnly, maxUnavailable: 100%}`)
	budget := s.budget(byLabel + `, maxUnavailable: 0`)
	s.counts(account{0, 4, 4, 4})
	fewest := s.watchFewest()
	s.Patch(set, `spec: {template: {spec: {containers: [{name: app, image: "lab.test/app:2", resources: {requests: {cpu: 1m}}}]}}}`)
	s.waitsForBudget()
	s.Must(suite.Differs("fewest pods ready", 4, fewest()))

	fewest = s.watchFewest()
	s.Patch(budget, `spec: {maxUnavailable: 2}`)
	s.AwaitPods(4, func(pod *corev1.Pod) bool {
		return scene.Ready(pod) && pod.Status.ContainerStatuses[0].Image == "lab.test/app:2"
	})
	if low := fewest(); low < 2 {
		t.Errorf("only %d pods were ready", low)
	}
}

func TestAHookThatDrainsAPodAsksTheBudgetFirst(t *testing.T) {
	s := parallel(t)
	set := s.workload("apps.kruise.io/v1alpha1", "CloneSet", 3, `lifecycle: {preDelete: {markPodNotReady: true, labelsHandler: {app: web}}}`)
	s.budget(byLabel + `, minAvailable: 2, protectOperations: [DELETE]`)
	s.counts(account{1, 3, 2, 3})
	fewest := s.watchFewest()
	s.Patch(set, `spec: {replicas: 1}`)
	s.AwaitPods(2, scene.Ready)
	s.AwaitEvent("PubPreventPodDeletion", "DELETE")
	s.Must(suite.Differs("fewest pods ready", 2, fewest()))
}
