//go:build e2e

package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/test/lab"
)

func applyText(t *testing.T, namespace, manifest string) {
	t.Helper()
	lab.Run(t, "kubectl", "apply", "-n", namespace, "-f", scratchFile(t, manifest))
}

// signalManagers reaches every manager container through its node's runtime.
func signalManagers(t *testing.T, pods []corev1.Pod, signal string) {
	t.Helper()
	for _, pod := range pods {
		node := cluster.Nodes[slices.IndexFunc(cluster.Nodes, func(n *lab.Node) bool { return n.Name == pod.Spec.NodeName })]
		node.Run(t, "ctr", "-n", "k8s.io", "tasks", "kill", "--signal", signal, strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://"))
	}
}

func TestAnOutageStopsOnlyThePodsThatAskedForRefit(t *testing.T) {
	namespace := cluster.Namespace(t)
	applyText(t, namespace, `
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: outage}
spec:
  selector: {matchLabels: {outage: selected}}
  containers: [{name: side, image: "lab.test/app:2", imagePullPolicy: IfNotPresent}]`)
	t.Cleanup(func() { lab.Run(t, "kubectl", "delete", "sidecarset/outage") })
	selected := lab.AppPod(namespace, "selected", cluster.Nodes[0])
	selected.Labels = map[string]string{"outage": "selected"}
	// An entry that covered the plain pods would hold them for 30 s, and then refuse them.
	withoutManager := func(name string) {
		ctx := t.Context()
		deleted, evicted := lab.AppPod(namespace, name+"-deleted", cluster.Nodes[0]), lab.AppPod(namespace, name+"-evicted", cluster.Nodes[1])
		cluster.StartPod(t, deleted)
		cluster.StartPod(t, evicted)
		lab.Run(t, "kubectl", "set", "image", "-n", namespace, "pod/"+deleted.Name, "app=lab.test/app:2")
		lab.Must(t, errors.Join(cluster.Client.Delete(ctx, deleted), cluster.Client.SubResource("eviction").Create(ctx, evicted, &policyv1.Eviction{})))
		text := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "selected", "labels": {"outage": "selected"}},
			"spec": {"containers": [{"name": "app", "image": %q}]}}`, lab.App1)
		if _, err := lab.Try("kubectl", "create", "-n", namespace, "--dry-run=server", "--validate=false", "--request-timeout=2s", "-f", scratchFile(t, text)); err == nil {
			t.Errorf("with the manager %s, a selected pod was admitted", name)
		}
	}
	var managers corev1.PodList
	listManagers := func() error {
		return cluster.Client.List(context.Background(), &managers, client.InNamespace(lab.SystemNamespace), client.MatchingLabels{"app.kubernetes.io/component": "manager"})
	}
	scale := func(replicas string) {
		lab.Run(t, "kubectl", "scale", "-n", lab.SystemNamespace, "deployment/refit-manager", "--replicas="+replicas)
	}
	t.Cleanup(func() { scale("2") })

	running := managerPods(t, lab.SystemNamespace)
	signalManagers(t, running, "STOP")
	func() {
		defer signalManagers(t, running, "CONT")
		withoutManager("frozen")
	}()

	scale("0")
	lab.Eventually(t, func() error {
		if err := listManagers(); err != nil || len(managers.Items) > 0 {
			return errors.Join(errors.New("managers are left"), err)
		}
		return nil
	})
	withoutManager("gone")

	scale("2")
	awaitRefit(t)
	lab.Eventually(t, func() error { return cluster.Client.Create(t.Context(), selected) })
	if containers := selected.Spec.Containers; len(containers) != 2 || containers[0].Name != "side" {
		t.Errorf("the selected pod has %d containers, first %s", len(containers), containers[0].Name)
	}
}

func TestABudgetGuardsADeploymentWithTheChartsRights(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	applyText(t, namespace, `
apiVersion: policy.kruise.io/v1alpha1
kind: PodUnavailableBudget
metadata: {name: web}
spec: {minAvailable: 1, targetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: guarded}}
  template:
    metadata: {labels: {app: guarded}}
    spec: {terminationGracePeriodSeconds: 0, containers: [{name: app, image: "lab.test/app:1", imagePullPolicy: IfNotPresent}]}`)
	await := func(count string) {
		lab.Run(t, "kubectl", "wait", "-n", namespace, "pub/web", "--for=jsonpath={.status.currentAvailable}="+count, "--timeout=2m")
	}
	await("1")
	var pods corev1.PodList
	lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
	evict := func() error {
		return cluster.Client.SubResource("eviction").Create(t.Context(), pods.Items[0].DeepCopy(), &policyv1.Eviction{})
	}
	if err := evict(); err == nil || !strings.Contains(err.Error(), "pub unavailable allowed is negative") {
		t.Fatalf("evicting the only pod: %v", err)
	}
	lab.Run(t, "kubectl", "scale", "-n", namespace, "deployment/web", "--replicas=2")
	await("2")
	lab.Must(t, evict())
}
