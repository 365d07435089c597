//go:build e2e

package e2e_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/test/lab"
)

func TestUnitedDeploymentRunsWithTheChartsRights(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	set := &v1alpha1.UnitedDeployment{}
	lab.Must(t, lab.Decode(fmt.Sprintf(`
metadata: {name: web, namespace: %s}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    deploymentTemplate:
      metadata: {labels: {app: web}}
      spec:
        template:
          metadata: {labels: {app: web}}
          spec: {terminationGracePeriodSeconds: 1, containers: [{name: app, image: "lab.test/app:1"}]}
  topology:
    scheduleStrategy: {type: Adaptive, adaptive: {rescheduleCriticalSeconds: 1}}
    subsets:
    - {name: absent, nodeSelectorTerm: {matchExpressions: [{key: no-node-has-this, operator: Exists}]}}
    - {name: linux, nodeSelectorTerm: {matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}}`, namespace), set))
	lab.Must(t, cluster.Client.Create(t.Context(), set))
	runsWith := func(subsets int) {
		lab.Eventually(t, func() error {
			var pods corev1.PodList
			now := &v1alpha1.UnitedDeployment{}
			lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(set), now))
			lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace), client.MatchingLabels{pub.UnitedSubsetLabel: "linux"}))
			if len(pods.Items) != 1 || now.Status.UpdatedReadyReplicas != 1 || len(now.Status.SubsetReplicas) != subsets {
				return fmt.Errorf("%d pods, status %+v", len(pods.Items), now.Status)
			}
			return lab.Ready(&pods.Items[0])
		})
	}
	runsWith(2)
	lab.Must(t, cluster.Client.Patch(t.Context(), set, client.RawPatch(types.JSONPatchType, []byte(`[{"op":"remove","path":"/spec/topology/subsets/0"}]`))))
	runsWith(1)
}
