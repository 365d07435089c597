package guards

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"refit.dev/refit/test/suite"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestNewPodsCarryTheirProbesForAVirtualNode(t *testing.T) {
	s := parallel(t)
	marker := func(name, labels, probes string) {
		s.Add(`apiVersion: apps.kruise.io/v1alpha1, kind: PodProbeMarker, metadata: {name: ` + name + `},
			spec: {selector: {matchLabels: {` + labels + `}}, probes: [` + probes + `]}`)
	}
	const run = `probe: {exec: {command: [/ok]}}`
	marker("b", `app: web`, `{name: again, containerName: app, podConditionType: example.io/up, `+run+`}`)
	marker("a", `app: web`, `{name: up, containerName: app, podConditionType: example.io/up, `+run+`, markerPolicy: [{state: Failed, labels: {down: "yes"}}]},
		{name: absent, containerName: other, podConditionType: example.io/other, `+run+`}`)
	pod, err := s.tryPod(`name: web, labels: {app: web}`, client.DryRunAll)
	s.Must(err)
	s.Must(suite.Differs("annotations", map[string]string{
		"kruise.io/podprobe":            `[{"name":"up","containerName":"app","probe":{"exec":{"command":["/ok"]}},"podConditionType":"example.io/up"}]`,
		"kruise.io/podprobemarker-list": "a",
	}, pod.Annotations))

	pod, err = s.tryPod(`name: named, annotations: {kruise.io/podprobemarker-list: "b,missing"}`, client.DryRunAll)
	s.Must(err)
	s.Must(suite.Lacks(pod.Annotations["kruise.io/podprobe"], `"again"`))
}

func TestEnhancedLivenessMovesAWorkloadsProbesToAnAnnotation(t *testing.T) {
	s := parallel(t)
	const pod = `metadata: {labels: {app: web}, annotations: {apps.kruise.io/using-enhanced-liveness: "true"}, name: bare},
		spec: {containers: [{name: app, image: "lab.test/app:1", livenessProbe: {tcpSocket: {port: 80}}}]}`
	s.Add(`apiVersion: v1, kind: Pod, ` + pod)
	s.Add(`apiVersion: apps.kruise.io/v1beta1, kind: CloneSet, metadata: {name: web}, spec: {` + byLabel + `, template: {` + pod + `}}`)
	for _, pod := range s.AwaitPods(2, func(*corev1.Pod) bool { return true }) {
		moved := suite.Lacks(pod.Annotations["apps.kruise.io/container-probe-context"], `[{"name":"app","livenessProbe":{"tcpSocket":{"port":80}`) == nil
		s.Must(suite.Differs("moved and kept on "+pod.Name, [2]bool{pod.Name != "bare", pod.Name == "bare"}, [2]bool{moved, pod.Spec.Containers[0].LivenessProbe != nil}))
	}
}
