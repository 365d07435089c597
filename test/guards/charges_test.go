package guards

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const newImage = `spec: {containers: [{name: app, image: "lab.test/app:2"}]}`

func TestOfAHundredDeletionsAndEvictionsAtOnceExactlyTheBudgetPasses(t *testing.T) {
	s := alone(t)
	pods := s.barePods(100)
	s.budget(byLabel + `, minAvailable: 97`)
	s.counts(account{3, 100, 97, 0})
	before := len(pair.Calls(s.Namespace, "pods"))

	var passed atomic.Int32
	var requests sync.WaitGroup
	for i, pod := range pods {
		requests.Go(func() {
			act, isRefusal := func() error { return s.remove(pod) }, apierrors.IsForbidden
			if i%2 == 1 {
				act, isRefusal = func() error { return s.evict(pod) }, apierrors.IsTooManyRequests
			}
			if err := act(); err == nil {
				passed.Add(1)
			} else if !isRefusal(err) || suite.Lacks(err.Error(), spentPhrase, "PodUnavailableBudget web") != nil {
				t.Errorf("pod %s: %v", pod.Name, err)
			}
		})
	}
	requests.Wait()
	s.Must(suite.Differs("requests that passed", 3, passed.Load()))
	s.Must(suite.Differs("pods", 97, len(s.Pods(scene.Ready))))
	var judged [2]int
	for _, call := range pair.Calls(s.Namespace, "pods")[before:] {
		judged[call.Replica]++
	}
	if min(judged[0], judged[1]) < 20 {
		t.Errorf("the replicas judged %v requests", judged)
	}
	s.Must(suite.Differs("charges left", 0, len(s.counts(account{0, 97, 97, 0}).Status.DisruptedPods)))
}

func TestDrainWaitsForTheBudgetAndThenFinishes(t *testing.T) {
	s := alone(t)
	deployment := s.Add(`apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1, selector: {matchLabels: {drain: me}},
		template: {metadata: {labels: {drain: me}}, ` + podSpec + `}}`)
	node := s.AwaitPods(1, scene.Ready)[0].Spec.NodeName
	s.budget(`targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, minAvailable: 1`)
	s.counts(account{0, 1, 1, 1})
	defer s.Patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, `spec: {unschedulable: null}`)

	var output string
	drained := make(chan error, 1)
	go func() {
		var err error
		output, err = s.Kubectl("", "drain", node, "--pod-selector=drain=me", "--timeout=1m")
		drained <- err
	}()
	s.AwaitEvent("PubPreventPodDeletion", "EVICT")
	s.Patch(deployment, `spec: {replicas: 2}`)
	s.Must(<-drained)
	s.Must(suite.Lacks(output, "will retry", spentPhrase, "drained"))
	s.AwaitPods(2, func(pod *corev1.Pod) bool { return scene.Ready(pod) && pod.Spec.NodeName != node })
}

func TestSomePodsGoFreeOfCharge(t *testing.T) {
	s := parallel(t)
	pods := s.barePods(6)
	s.budget(byLabel + `, minAvailable: 6, ignoredPodSelector: {matchLabels: {spare: "yes"}}`)
	s.counts(account{0, 6, 6, 0})
	s.Refused(s.remove(pods[0], client.GracePeriodSeconds(0)), spentPhrase)
	s.Refused(s.API.DeleteAllOf(s.Context(), &corev1.Pod{}), spentPhrase)

	s.Patch(pods[0], `metadata: {annotations: {pub.kruise.io/no-protect: "T"}}`)
	s.Patch(pods[1], `metadata: {labels: {spare: "yes"}}`)
	s.Patch(pods[2], `metadata: {labels: {app: other}}`)
	s.Patch(pods[3], `spec: {tolerations: [{operator: Exists}, {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300},
		{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}]}`)
	cluster.Kubelets().SetUnready(s.Namespace, pods[3].Name, true)
	s.AwaitPods(5, scene.Ready)
	for _, pod := range pods[:4] {
		s.Must(s.remove(pod))
	}
	s.Refused(s.remove(pods[4]), spentPhrase)
	if err := s.evict(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "missing"}}); !apierrors.IsNotFound(err) {
		t.Errorf("evicting a missing pod: %v", err)
	}
}

func TestOnlyTheListedOperationsAreGuarded(t *testing.T) {
	s := parallel(t)
	pods := s.barePods(3)
	s.budget(byLabel + `, minAvailable: 3, protectOperations: [EVICT]`)
	s.counts(account{0, 3, 3, 0})
	s.Refused(s.evict(pods[0]), spentPhrase)
	s.Patch(pods[1], newImage)
	s.Must(s.remove(pods[2]))
}

func (s stage) resize(pod *corev1.Pod) error {
	after := pod.DeepCopy()
	after.Spec.Containers[0].Resources.Requests[corev1.ResourceCPU] = resource.MustParse("2m")
	return s.API.SubResource("resize").Patch(s.Context(), after, client.StrategicMergeFrom(pod))
}

func TestAnUpdateHoldsTheBudgetUntilItsChargeLapses(t *testing.T) {
	s := parallel(t)
	pods := s.barePods(3)
	s.budget(byLabel + `, minAvailable: 2`)
	s.counts(account{1, 3, 2, 0})
	s.Patch(pods[0], newImage)
	s.Refused(s.TryPatch(pods[1], newImage), spentPhrase)
	s.Refused(s.TryPatch(pods[1], `metadata: {labels: {unavailable-pod.kruise.io/mine: ""}}`), spentPhrase)
	s.Refused(s.resize(pods[1]), spentPhrase)
	s.Patch(pods[1], `metadata: {labels: {harmless: "yes"}}`)
	s.Patch(pods[0], `spec: {containers: [{name: app, image: "lab.test/app:3"}]}`)
	s.Must(suite.Differs("charges", 1, len(s.counts(account{0, 2, 2, 0}).Status.UnavailablePods)))
	s.Must(suite.Differs("charges", 0, len(s.counts(account{1, 3, 2, 0}).Status.UnavailablePods)))
}

func TestAPodThatWasLetGoAndStaysIsReportedButAResizedOneIsNot(t *testing.T) {
	s := parallel(t)
	pods := s.barePods(3)
	s.budget(byLabel + `, minAvailable: 1`)
	s.counts(account{2, 3, 1, 0})
	s.Must(s.resize(pods[0]))
	// Kubernetes' own budget refuses the eviction after Refit's has been charged.
	s.Add(`apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 3, ` + byLabel + `}`)
	s.Eventually(func() error {
		var builtIn policyv1.PodDisruptionBudget
		s.Get("web", &builtIn)
		return suite.Differs("healthy", 3, builtIn.Status.CurrentHealthy)
	})
	s.Refused(s.evict(pods[1]), "disruption budget")
	s.Refused(s.evict(pods[1]), "disruption budget")
	s.Must(suite.Differs("charges", 2, len(s.counts(account{0, 1, 1, 0}).Status.DisruptedPods)))
	s.counts(account{2, 3, 1, 0})
	s.AwaitEvent("NotDeleted", "web")
	s.Must(suite.Differs("events", 1, len(s.Events("NotDeleted"))))
}

func TestADryRunGetsTheSameAnswerAndLeavesNoTrace(t *testing.T) {
	s := parallel(t)
	pods := s.barePods(2)
	budget := s.budget(byLabel + `, minAvailable: 1`)
	version := s.counts(account{1, 2, 1, 0}).ResourceVersion
	dryRuns := []func() error{
		func() error { return s.remove(pods[0], client.DryRunAll) },
		func() error { return s.evict(pods[0], client.DryRunAll) },
		func() error { return s.TryPatch(pods[0].DeepCopy(), newImage, client.DryRunAll) },
		func() error {
			return s.API.SubResource("eviction").Create(s.Context(), pods[0].DeepCopy(), &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{"All"}}})
		},
	}
	for _, dryRun := range dryRuns {
		s.Must(dryRun())
	}
	s.Must(suite.Differs("version", version, s.counts(account{1, 2, 1, 0}).ResourceVersion))

	// The edit is enforced at once, counted or not.
	s.Patch(budget, `spec: {minAvailable: 2}`)
	for _, dryRun := range dryRuns {
		s.Refused(dryRun(), spentPhrase)
	}
	s.Refused(s.remove(pods[1]), spentPhrase)
	s.AwaitEvent("PubPreventPodDeletion", "DELETE")
	s.Must(suite.Differs("events", 1, len(s.Events("PubPreventPodDeletion"))))
	s.leftBehind(`pod_unavailable_budget{kind_namespace_name="unknown_`+s.Namespace+`_web-1",username=`,
		`{"Event":"PodUnavailableBudget","Kind":"unknown","Namespace":"`+s.Namespace+`","Name":"web-1","UserAgent":"`)
	if suite.Lacks(s.metrics(), s.Namespace+"_web-0") == nil {
		t.Error("a dry run was counted")
	}
}

func (s stage) metrics() string {
	return s.Fetch(pair.Managers()[0].MetricsURL()) + s.Fetch(pair.Managers()[1].MetricsURL())
}

func (s stage) leftBehind(series, line string) {
	s.Helper()
	log, err := os.ReadFile(filepath.Join(logDirectory, "protection.log"))
	s.Must(errors.Join(err, suite.Lacks(string(log), line), suite.Lacks(s.metrics(), series)))
}
