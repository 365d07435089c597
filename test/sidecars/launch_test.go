package sidecars

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	completed = "apps.kruise.io/container-launch-priority-completed"
	ordered   = "apps.kruise.io/container-launch-priority: Ordered"
	kindMap   = "apiVersion: v1, kind: ConfigMap"
)

func (s *scene) barrier(pod *corev1.Pod, keys string) *corev1.ConfigMap {
	s.Helper()
	barrier := &corev1.ConfigMap{}
	s.Eventually(func() error {
		barrier = &corev1.ConfigMap{}
		if err := api.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: pod.Name + "-barrier"}, barrier); err != nil {
			return err
		}
		if err := suite.Differs("owners", []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}, barrier.OwnerReferences); err != nil {
			return err
		}
		return suite.Differs("keys", strings.Fields(keys), slices.Sorted(maps.Keys(barrier.Data)))
	})
	return barrier
}

func TestAnInjectedSidecarStartsFirstAndTheBarrierLastsAsLongAsThePod(t *testing.T) {
	s := parallel(t)
	cluster.Kubelets().Pause(s.name)
	s.createSet(side("1"))
	pod := s.pod(s.create(kindPod, `metadata: {generateName: web-, labels: {scene: NAME}, annotations: {`+ordered+`, `+completed+`: "true"}}, spec: {containers: [`+app+`]}`).GetName())
	suite.Same(s, "the app's key", "p_-1", pod.Spec.Containers[1].Env[0].ValueFrom.ConfigMapKeyRef.Key)
	s.barrier(pod, "p_0")
	suite.Same(s, "completed", "", s.pod(pod.Name).Annotations[completed])

	s.report(pod.Name, `containerStatuses: [{name: side, ready: true}, {name: app, ready: false}]`)
	barrier := s.barrier(pod, "p_-1 p_0")
	s.Eventually(func() error { return suite.Differs("completed", "true", s.pod(pod.Name).Annotations[completed]) })
	s.report(pod.Name, `containerStatuses: [{name: side, ready: false}, {name: app, ready: false}]`)
	s.Must(api.Delete(s.Context(), barrier))
	s.barrier(pod, "p_-1 p_0")
}

func TestALeftoverBarrierIsResetAndAnyOtherConfigMapIsLeftAlone(t *testing.T) {
	s := parallel(t)
	cluster.Kubelets().Pause(s.name)
	s.create(kindPod, `metadata: {name: literal}, spec: {containers: [{name: app, image: i, env: [{name: KRUISE_CONTAINER_BARRIER, value: x}]}]}`)
	s.create(kindMap, `metadata: {name: ordered-barrier}, data: {p_0: "true", p_-1: "true"}`)
	s.kubectl("", "apply", "--warnings-as-errors", "--filename", example("ordered.yaml"))
	s.barrier(s.pod("ordered"), "p_0")

	precious := s.create(kindMap, `metadata: {name: other-barrier}, data: {settings: precious}`)
	other := s.create(kindPod, `metadata: {name: other, annotations: {`+ordered+`}}, spec: {containers: [`+app+`, {name: b, image: i}]}`)
	s.event(other, corev1.EventTypeWarning, "LaunchBarrierFailed", "other-barrier", "the name is taken")
	var after corev1.ConfigMap
	s.get("other-barrier", &after)
	suite.Same(s, "the ConfigMap's version", precious.GetResourceVersion(), after.ResourceVersion)
}
