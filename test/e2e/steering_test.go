//go:build e2e

package e2e_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/lab"
)

func steeredPods(podSpec string) string {
	return `selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}},
  spec: {terminationGracePeriodSeconds: 1, containers: [{name: app, image: "lab.test/app:1"}], ` + podSpec + `}}`
}

func onHost(node string) string {
	return `{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [` + node + `]}]}`
}

// awaitPlaces waits until all pods are ready, and describes them as wanted.
func awaitPlaces(t *testing.T, namespace string, describe func(*corev1.Pod) string, want ...string) {
	t.Helper()
	lab.Eventually(t, func() error {
		var pods corev1.PodList
		lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
		var got []string
		for i := range pods.Items {
			if err := lab.Ready(&pods.Items[i]); err != nil {
				return err
			}
			got = append(got, describe(&pods.Items[i]))
		}
		if slices.Sort(got); !slices.Equal(want, got) {
			return fmt.Errorf("want pods %q, got %q", want, got)
		}
		return nil
	})
}

func TestAStatefulSetsPodReturnsToItsNode(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	apply := func(podSpec string) {
		applyText(t, namespace, `
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: web
  annotations: {kruise.io/auto-generate-persistent-pod-state: "true", kruise.io/required-persistent-topology: kubernetes.io/hostname}
spec: {`+steeredPods(podSpec)+`}`)
	}
	apply(`nodeSelector: {kubernetes.io/hostname: node2}`)
	lab.Eventually(t, func() error {
		var state v1beta1.PersistentPodState
		if err := cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "web"}, &state); err != nil || state.Status.PodStates["web-0"].NodeName == "node2" {
			return err
		}
		return fmt.Errorf("the status is %+v", state.Status)
	})
	// Left to itself, the next pod would go to the other node.
	apply(`affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: ` + onHost("node1") + `}]}}`)
	awaitPlaces(t, namespace, func(pod *corev1.Pod) string { return fmt.Sprint(pod.Spec.NodeName, " ", pod.Spec.Affinity != nil) }, "node2 true")
}

func TestASpreadRunsWithTheChartsRights(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	applyText(t, namespace, `
apiVersion: apps.kruise.io/v1alpha1
kind: WorkloadSpread
metadata: {name: web}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  scheduleStrategy: {type: Adaptive, adaptive: {rescheduleCriticalSeconds: 1}}
  subsets:
  - {name: absent, maxReplicas: 1, requiredNodeSelectorTerm: `+onHost("absent")+`}
  - {name: first, maxReplicas: 1, requiredNodeSelectorTerm: `+onHost("node1")+`}
  - {name: rest, requiredNodeSelectorTerm: `+onHost("node2")+`}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: 3, `+steeredPods("")+`}`)
	byCost := func(pod *corev1.Pod) string { return pod.Spec.NodeName + " " + pod.Annotations[corev1.PodDeletionCost] }
	awaitPlaces(t, namespace, byCost, "node1 200", "node2 100", "node2 100")
	lab.Run(t, "kubectl", "patch", "-n", namespace, "ws/web", "--type=json", "-p", `[{"op":"replace","path":"/spec/subsets/1/maxReplicas","value":0}]`)
	awaitPlaces(t, namespace, byCost, "node1 -200", "node2 100", "node2 100")
	lab.Run(t, "kubectl", "scale", "-n", namespace, "deployment/web", "--replicas=2")
	awaitPlaces(t, namespace, byCost, "node2 100", "node2 100")
}
