//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/lab"
)

// addLocalVolume offers a new directory of the node, in a class named after the namespace.
func addLocalVolume(t *testing.T, namespace string, node *lab.Node) {
	t.Helper()
	path, volume := "/run/volumes/"+namespace, &corev1.PersistentVolume{}
	node.Run(t, "mkdir", "-p", path)
	lab.Must(t, lab.Decode(fmt.Sprintf(`
metadata: {name: %[1]s-%[2]s}
spec:
  storageClassName: %[1]s
  capacity: {storage: 1Mi}
  accessModes: [ReadWriteOnce]
  local: {path: %[3]s}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[2]s]}]}]}}`,
		namespace, node.Name, path), volume))
	lab.Must(t, cluster.Client.Create(t.Context(), volume))
	t.Cleanup(func() { lab.Must(t, cluster.Client.Delete(context.Background(), volume)) })
}

func editSet(t *testing.T, set client.Object, path, value string) {
	t.Helper()
	patch := fmt.Appendf(nil, `[{"op":"add","path":%q,"value":%s}]`, path, value)
	lab.Must(t, cluster.Client.Patch(t.Context(), set, client.RawPatch(types.JSONPatchType, patch)))
}

// awaitSet reads the set until its status counts as many updated, available pods as it has, all ready.
func awaitSet(t *testing.T, set client.Object, count int, status func() (observed int64, done int32)) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	lab.Eventually(t, func() error {
		lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(set), set))
		lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(set.GetNamespace())))
		if observed, done := status(); observed != set.GetGeneration() || int(done) != count || len(pods.Items) != count {
			return fmt.Errorf("%d pods of %+v", len(pods.Items), set)
		}
		for i := range pods.Items {
			if _, doomed := pods.Items[i].Labels[pub.SpecifiedDeleteLabel]; doomed {
				return fmt.Errorf("%s is yet to be replaced", pods.Items[i].Name)
			}
			if err := lab.Ready(&pods.Items[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return pods.Items
}

func claimsIn(t *testing.T, namespace string) map[string]types.UID {
	t.Helper()
	var list corev1.PersistentVolumeClaimList
	lab.Must(t, cluster.Client.List(t.Context(), &list, client.InNamespace(namespace)))
	claims := map[string]types.UID{}
	for _, claim := range list.Items {
		if claim.DeletionTimestamp == nil {
			claims[claim.Name] = claim.UID
		}
	}
	return claims
}

func TestAStatefulSetsDataOutlivesItsPods(t *testing.T) {
	t.Parallel()
	namespace, set := cluster.Namespace(t), &v1beta1.StatefulSet{}
	for _, node := range cluster.Nodes {
		addLocalVolume(t, namespace, node)
	}
	lab.Must(t, lab.Decode(fmt.Sprintf(`
metadata: {name: db, namespace: %[1]s}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, maxUnavailable: 2}}
  template:
    metadata: {labels: {app: db}}
    spec:
      readinessGates: [{conditionType: InPlaceUpdateReady}]
      containers: [{name: app, image: %[2]q, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {storageClassName: %[1]s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}`, namespace, lab.App1), set))
	lab.Must(t, cluster.Client.Create(t.Context(), set))
	settled := func(count int) []corev1.Pod {
		return awaitSet(t, set, count, func() (int64, int32) { return set.Status.ObservedGeneration, set.Status.UpdatedAvailableReplicas })
	}
	pods, claims := settled(2), claimsIn(t, namespace)
	for _, pod := range pods {
		cluster.Exec(t, &pod, "app", "sh", "-c", "hostname >/data/owner")
	}

	for _, step := range []struct {
		name string
		act  func()
		kept []bool
	}{
		{"an in-place update", func() { editSet(t, set, "/spec/template/spec/containers/0/image", fmt.Sprintf("%q", lab.App2)) }, []bool{true, true}},
		{"a recreation", func() { editSet(t, set, "/spec/template/spec/containers/0/workingDir", `"/data"`) }, []bool{false, false}},
		{"a specified delete", func() { lab.Run(t, "kubectl", "label", "-n", namespace, "pod/db-0", pub.SpecifiedDeleteLabel+"=true") }, []bool{false, true}},
		{"scaling down and up", func() {
			editSet(t, set, "/spec/replicas", "0")
			settled(0)
			editSet(t, set, "/spec/replicas", "2")
		}, []bool{false, false}},
	} {
		before := pods
		step.act()
		pods = settled(2)
		for i, pod := range pods {
			if kept := pod.UID == before[i].UID; kept != step.kept[i] {
				t.Errorf("after %s, %s is the same pod: %t", step.name, pod.Name, kept)
			}
			if got, want := cluster.Exec(t, &pod, "app", "sh", "-c", "echo $IMAGE $(cat /data/owner)"), "app:2 "+pod.Name; got != want {
				t.Errorf("after %s, image and data are %q, want %q", step.name, got, want)
			}
		}
		if now := claimsIn(t, namespace); !maps.Equal(claims, now) {
			t.Fatalf("after %s, claims %v became %v", step.name, claims, now)
		}
	}

	editSet(t, set, "/spec/persistentVolumeClaimRetentionPolicy/whenScaled", `"Delete"`)
	editSet(t, set, "/spec/replicas", "1")
	settled(1)
	delete(claims, "data-db-1")
	lab.Eventually(t, func() error {
		if now := claimsIn(t, namespace); !maps.Equal(claims, now) {
			return fmt.Errorf("claims are %v, want %v", now, claims)
		}
		return nil
	})
}

func TestADaemonSetIsUpdatedInPlaceOnEveryNode(t *testing.T) {
	t.Parallel()
	set := &v1beta1.DaemonSet{}
	lab.Must(t, lab.Decode(fmt.Sprintf(`
metadata: {name: monitor, namespace: %s}
spec:
  selector: {matchLabels: {app: monitor}}
  updateStrategy: {rollingUpdate: {rollingUpdateType: InPlaceIfPossible}}
  template:
    metadata: {labels: {app: monitor}}
    spec:
      os: {name: linux}
      containers: [{name: app, image: %q}]`, cluster.Namespace(t), lab.App1), set))
	lab.Must(t, cluster.Client.Create(t.Context(), set))
	settled := func() []corev1.Pod {
		return awaitSet(t, set, len(cluster.Nodes), func() (int64, int32) {
			return set.Status.ObservedGeneration, min(set.Status.UpdatedNumberScheduled, set.Status.NumberAvailable)
		})
	}
	before := settled()
	editSet(t, set, "/spec/template/spec/containers/0/image", fmt.Sprintf("%q", lab.App2))
	var nodes []string
	for i, pod := range settled() {
		if was := before[i]; pod.UID != was.UID || pod.Status.PodIP != was.Status.PodIP {
			t.Errorf("%s at %s became %s at %s", was.UID, was.Status.PodIP, pod.UID, pod.Status.PodIP)
		}
		if running := lab.Host + "/" + cluster.Exec(t, &pod, "app", "sh", "-c", "echo $IMAGE"); running != lab.App2 {
			t.Errorf("%s runs %s", pod.Name, running)
		}
		nodes = append(nodes, pod.Spec.NodeName)
	}
	for _, node := range cluster.Nodes {
		if !slices.Contains(nodes, node.Name) {
			t.Errorf("%s has no pod; they are on %v", node.Name, nodes)
		}
	}
}
