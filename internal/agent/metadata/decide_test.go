package metadata

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/inplace/report"
)

// settledPod is in an update, and reported as it runs: with MODE=web.
func settledPod(t *testing.T) *corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	err := yaml.UnmarshalStrict([]byte(`
metadata:
  labels: {mode: web}
  ownerReferences: [{apiVersion: apps.kruise.io/v1alpha1, controller: true}]
  annotations:
    apps.kruise.io/runtime-containers-meta: '{"containers":[{"name":"app","containerID":"c://1","hashes":{"extractedEnvFromMetadataHash":3765398059}}]}'
spec:
  containers:
  - name: app
    image: app:1
    env:
    - {name: PLAIN, value: text}
    - {name: MODE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['mode']"}}}
    - {name: SIDECARSET_VERSION, valueFrom: {fieldRef: {fieldPath: "metadata.labels['mode']"}}}
status:
  conditions: [{type: InPlaceUpdateReady, status: "False"}]
  containerStatuses: [{name: waiting}, {name: app, containerID: "c://1", state: {running: {}}}]`), &pod)
	if err != nil {
		t.Fatal(err)
	}
	kube.TrimPod(&pod)
	return &pod
}

func TestWhatCallsForALookAndForAStop(t *testing.T) {
	relabel := func(pod *corev1.Pod) { pod.Labels["mode"] = "batch" }
	rewrite := func(from string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) {
			relabel(pod)
			pod.Annotations[pub.ReplacedContainersAnnotation] = fmt.Sprintf(`{"app":{"containerID":"c://1","image":%q}}`, from)
		}
	}
	restart := func(pod *corev1.Pod) { pod.Status.ContainerStatuses[1].ContainerID = "c://2" }
	for name, c := range map[string]struct {
		edit       func(*corev1.Pod)
		look, stop bool
	}{
		"nothing new":        {edit: func(*corev1.Pod) {}},
		"a new container":    {edit: restart, look: true},
		"someone else's pod": {edit: func(pod *corev1.Pod) { restart(pod); pod.OwnerReferences = nil }},
		"a pod with sidecars": {edit: func(pod *corev1.Pod) {
			pod.OwnerReferences, pod.Annotations = nil, map[string]string{sidecarSetHashAnnotation: "{}"}
		}, look: true},
		"a changed label":           {edit: relabel, look: true, stop: true},
		"a removed label":           {edit: func(pod *corev1.Pod) { pod.Labels = nil }, look: true, stop: true},
		"an edit outside an update": {edit: func(pod *corev1.Pod) { relabel(pod); pod.Status.Conditions = nil }},
		"a new image as well":       {edit: rewrite("app:0")},
		"an image change undone":    {edit: rewrite("app:1"), look: true, stop: true},
	} {
		pod := settledPod(t)
		c.edit(pod)
		if look, stop := needsLook(pod, true), slices.Contains(outdated(pod, storedReport(pod)), "app"); look != c.look || stop != c.stop {
			t.Errorf("%s: look is %t and stop is %t", name, look, stop)
		}
	}
}

func TestAnOverruledVariableCausesNoEndlessRestarts(t *testing.T) {
	pod := settledPod(t)
	container := &pod.Spec.Containers[0]
	running := map[string]string{"MODE": "fixed"}
	if report.ActualEnv(pod, container, running) == report.ExpectedEnv(pod, container) {
		t.Error("a stale value passes")
	}
	container.Env = append(container.Env, corev1.EnvVar{Name: "MODE", Value: "fixed"})
	if report.ActualEnv(pod, container, running) != report.ExpectedEnv(pod, container) {
		t.Error("no restart can make the hashes agree")
	}
}
