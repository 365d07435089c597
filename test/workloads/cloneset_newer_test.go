package workloads

import (
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAnUpdateKeepsPodFieldsNewerThanTheManager(t *testing.T) {
	s := alone(t, setup{olderThanCluster: true})
	s.policy("Mutating", "pods", "CREATE", `reinvocationPolicy: Never, mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[
		JSONPatch{op: 'add', path: '/spec/containers/0/workingDir', value: '/app'},
		JSONPatch{op: 'add', path: '/spec/containers/0', value: {'name': 'sidecar', 'image': 'lab.test/side:1', 'workingDir': '/side'}}]"}}]`, ``)
	s.Eventually(func() error {
		probe := &corev1.Pod{ObjectMeta: s.meta("probe"), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: oldImage}}}}
		s.Must(api.Create(s.Context(), probe, client.DryRunAll))
		return suite.Differs("containers", 2, len(probe.Spec.Containers))
	})

	before := s.start(`spec: {replicas: 2, updateStrategy: {type: InPlaceIfPossible}}`)
	s.setImage(newImage)
	after := s.split(0, 2)
	suite.Same(s, "pods", before.identities(), after.identities())
	for _, pod := range after {
		suite.Same(s, "fields", []string{"/app", "/side"}, []string{containerOf(pod, "app").WorkingDir, containerOf(pod, "sidecar").WorkingDir})
		suite.Same(s, "sidecar restarts", 0, statusOf(pod, "sidecar").RestartCount)
	}
}

func TestUnknownTemplateFieldsReachTheRequestThatCreatesAPod(t *testing.T) {
	s := parallel(t)
	s.start(`spec: {` + withClaim + `, template: {spec: {futureMode: fast, volumes: [{name: scratch, emptyDir: {futureSize: 3}}],
		containers: [{name: app, image: "lab.test/app:1", futureKnob: [a]}]}}}`)
	type emptyDir struct{ FutureSize int }
	var sent struct {
		Spec struct {
			FutureMode string
			Containers []struct{ FutureKnob []string }
			Volumes    []struct{ EmptyDir emptyDir }
		}
	}
	s.Must(json.Unmarshal(refit.writesTo(s.namespace, "pods")[0].body, &sent))
	suite.Same(s, "in the pod", "fast", sent.Spec.FutureMode)
	suite.Same(s, "in the container", []string{"a"}, sent.Spec.Containers[0].FutureKnob)
	suite.Same(s, "in the volume after the claim's", []struct{ EmptyDir emptyDir }{{}, {emptyDir{3}}}, sent.Spec.Volumes)
}
