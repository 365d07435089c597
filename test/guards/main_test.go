// Package guards tests the pod webhooks' scope, budgets and deletion protection,
// through two managers and a real control plane.
package guards

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/replicas"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

const (
	usualGates = "PodUnavailableBudgetUpdateGate=true,ResourcesDeletionProtection=true,DeletionProtectionForCRDCascadingGate=true," +
		"EnablePodProbeMarkerOnServerless=true,EnhancedLivenessProbe=true"
	spentPhrase = "pub unavailable allowed is negative"
	podSpec     = `spec: {containers: [{name: app, image: "lab.test/app:1", resources: {requests: {cpu: 1m}}}]}`
	template    = `selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, ` + podSpec + `}`
	byLabel     = `selector: {matchLabels: {app: web}}`
)

var (
	cluster      *sandbox.Cluster
	pair         *replicas.Pair
	scheme       = apischeme.New()
	logDirectory string
)

func TestMain(m *testing.M) {
	suite.Main(m, 12, sandbox.Options{PodsPerNode: 500}, func(c *sandbox.Cluster) (teardown func() error, err error) {
		cluster = c
		err = operator.Install(context.Background(), c.Config())
		if err == nil {
			logDirectory, err = os.MkdirTemp("", "refit-guards-")
		}
		if err == nil {
			pair, err = replicas.Listen(c.Config())
		}
		if err != nil {
			return nil, err
		}
		return func() error { return errors.Join(pair.Close(), os.RemoveAll(logDirectory)) }, restart(usualGates)
	})
}

func restart(gateList string) error {
	gates, err := features.Parse(gateList)
	if err != nil {
		return err
	}
	return pair.Start(context.Background(), func(o *manager.Options) { o.Gates, o.Guards.LogDirectory = gates, logDirectory })
}

type stage struct{ *scene.Scene }

func parallel(t *testing.T) stage {
	t.Helper()
	t.Parallel()
	return alone(t)
}

func alone(t *testing.T) stage {
	t.Helper()
	return stage{scene.New(t, cluster, scheme)}
}

func withGates(t *testing.T, gates string) stage {
	t.Helper()
	s := alone(t)
	s.Must(restart(gates))
	t.Cleanup(func() { s.Must(restart(usualGates)) })
	return s
}

func (s stage) tryPod(metadata string, options ...client.CreateOption) (*corev1.Pod, error) {
	s.Helper()
	var pod corev1.Pod
	s.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(s.Parse(`apiVersion: v1, kind: Pod, metadata: {`+metadata+`}, `+podSpec).Object, &pod))
	return &pod, s.API.Create(s.Context(), &pod, options...)
}

func (s stage) pod(metadata string) *corev1.Pod {
	s.Helper()
	pod, err := s.tryPod(metadata)
	s.Must(err)
	return pod
}

// barePods makes ready pods that nothing replaces.
func (s stage) barePods(count int) []*corev1.Pod {
	s.Helper()
	for i := range count {
		s.pod(fmt.Sprintf(`name: web-%d, labels: {app: web}`, i))
	}
	return s.AwaitPods(count, scene.Ready)
}

func (s stage) workload(apiVersion, kind string, replicas int, more string) *unstructured.Unstructured {
	s.Helper()
	object := s.Add(fmt.Sprintf(`apiVersion: %s, kind: %s, metadata: {name: web}, spec: {replicas: %d, %s, %s}`, apiVersion, kind, replicas, template, more))
	s.AwaitPods(replicas, scene.Ready)
	return object
}

func budgetNamed(name, spec string) string {
	return `apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget, metadata: {name: ` + name + `}, spec: {` + spec + `}`
}

func (s stage) budget(spec string) *unstructured.Unstructured {
	s.Helper()
	return s.Add(budgetNamed("web", spec))
}

// account is a budget's four counts, in the order that kubectl prints them.
type account struct{ Allowed, Current, Desired, Total int32 }

func (s stage) counts(want account) *policy.PodUnavailableBudget {
	s.Helper()
	var b policy.PodUnavailableBudget
	s.Eventually(func() error {
		b = policy.PodUnavailableBudget{}
		s.Get("web", &b)
		return errors.Join(suite.Differs("generation", b.Generation, b.Status.ObservedGeneration),
			suite.Differs("account", want, account{b.Status.UnavailableAllowed, b.Status.CurrentAvailable, b.Status.DesiredAvailable, b.Status.TotalReplicas}))
	})
	return &b
}

func (s stage) remove(object client.Object, options ...client.DeleteOption) error {
	return s.API.Delete(s.Context(), object, options...)
}

func (s stage) evict(pod *corev1.Pod, options ...client.SubResourceCreateOption) error {
	return s.API.SubResource("eviction").Create(s.Context(), pod.DeepCopy(), &policyv1.Eviction{}, options...)
}

func linkedTo(name string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return pod.DeletionTimestamp == nil && pod.Annotations[policy.LinkAnnotation] == name && pod.Annotations[policy.OlderLinkAnnotation] == name
	}
}
