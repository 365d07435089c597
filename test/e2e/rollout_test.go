//go:build e2e

package e2e_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/test/lab"
)

func TestCloneSetRollsInPlaceWithTheChartsRights(t *testing.T) {
	t.Parallel()
	namespace, repository := cluster.Namespace(t), lab.Repository("web")
	first, second := cluster.Registry.Push(t, repository+":1"), cluster.Registry.Push(t, repository+":2")
	set := &v1alpha1.CloneSet{}
	lab.Must(t, lab.Decode(fmt.Sprintf(`
metadata: {name: web, namespace: %s}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 1}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: app, image: %q}
      - {name: side, image: lab.test/app:1}`, namespace, first.Name), set))
	lab.Must(t, cluster.Client.Create(t.Context(), set))
	settled := func(replicas int32) []corev1.Pod {
		var pods corev1.PodList
		lab.Eventually(t, func() error {
			lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(set), set))
			lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
			if set.Status.ObservedGeneration != set.Generation || set.Status.UpdatedReadyReplicas != replicas || len(pods.Items) != int(replicas) {
				return fmt.Errorf("%d pods, status %+v", len(pods.Items), set.Status)
			}
			return nil
		})
		return pods.Items
	}
	replace := func(path, value string) {
		patch := fmt.Appendf(nil, `[{"op":"replace","path":%q,"value":%s}]`, path, value)
		lab.Must(t, cluster.Client.Patch(t.Context(), set, client.RawPatch(types.JSONPatchType, patch)))
	}

	before := settled(2)
	replace("/spec/template/spec/containers/0/image", fmt.Sprintf("%q", second.Name))
	for i, pod := range settled(2) {
		was := before[i]
		if pod.UID != was.UID || pod.Status.PodIP != was.Status.PodIP {
			t.Errorf("%s at %s became %s at %s", was.UID, was.Status.PodIP, pod.UID, pod.Status.PodIP)
		}
		if pod.Status.ContainerStatuses[0].ContainerID == was.Status.ContainerStatuses[0].ContainerID {
			t.Errorf("%s kept its app container", pod.Name)
		}
		if pod.Status.ContainerStatuses[1].ContainerID != was.Status.ContainerStatuses[1].ContainerID {
			t.Errorf("%s lost its other container", pod.Name)
		}
		if running := lab.Host + "/" + cluster.Exec(t, &pod, "app", "sh", "-c", "echo $IMAGE"); running != second.Name {
			t.Errorf("%s runs %s", pod.Name, running)
		}
	}
	replace("/spec/replicas", "1")
	settled(1)
}
