//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/inplace/report"
	"refit.dev/refit/test/lab"
)

// updateInPlace starts a CloneSet whose container app reads a label and an
// annotation, patches it, and checks that app alone was replaced, once.
func updateInPlace(t *testing.T, image, jsonPatch string) *corev1.Pod {
	t.Helper()
	set := &v1beta1.CloneSet{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace(t), Name: "web"}}
	lab.Must(t, yaml.UnmarshalStrict([]byte(`
selector: {matchLabels: {app: web}}
updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible}}
template:
  metadata: {labels: {app: web, mode: old}, annotations: {note: "two\nlines "}}
  spec:
    containers:
    - name: app
      image: `+image+`
      env:
      - {name: MODE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['mode']"}}}
      - {name: NOTE, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['note']"}}}
    - {name: side, image: "`+lab.App1+`", imagePullPolicy: IfNotPresent}`), &set.Spec))
	lab.Must(t, cluster.Client.Create(t.Context(), set))
	before := awaitReportedPod(t, set)
	lab.Must(t, cluster.Client.Patch(t.Context(), set, client.RawPatch(types.JSONPatchType, []byte(jsonPatch))))
	after := awaitReportedPod(t, set)

	was, is := before.Status.ContainerStatuses, after.Status.ContainerStatuses
	switch {
	case after.UID != before.UID || after.Status.PodIP != before.Status.PodIP:
		t.Errorf("pod %s at %s became %s at %s", before.UID, before.Status.PodIP, after.UID, after.Status.PodIP)
	case is[0].ContainerID == was[0].ContainerID || is[0].RestartCount != 1:
		t.Errorf("app was not replaced exactly once: %s", &is[0])
	case is[1].ContainerID != was[1].ContainerID:
		t.Errorf("side was replaced: %s", &is[1])
	}
	return after
}

// awaitReportedPod returns the set's pod once it is up to date, and the agent's
// hashes of it are those that the manager expects.
func awaitReportedPod(t *testing.T, set *v1beta1.CloneSet) *corev1.Pod {
	t.Helper()
	var pod *corev1.Pod
	lab.Eventually(t, func() error {
		var pods corev1.PodList
		lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(set), set))
		lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(set.Namespace)))
		if s := set.Status; s.ObservedGeneration != set.Generation || s.UpdatedReadyReplicas != 1 || s.CurrentRevision != s.UpdateRevision || len(pods.Items) != 1 {
			return fmt.Errorf("the set has %d pods and status %+v", len(pods.Items), s)
		}
		pod = &pods.Items[0]
		var reported report.Report
		if err := json.Unmarshal([]byte(pod.Annotations[pub.RuntimeContainersAnnotation]), &reported); err != nil {
			return fmt.Errorf("reading the report: %w", err)
		}
		for i, c := range pod.Spec.Containers {
			want := report.Hashes{Spec: uint64(report.Hash(map[string]string{"image": c.Image, "name": c.Name})), Env: report.ExpectedEnv(pod, &c)}
			if got := reported.Find(c.Name); got.Hashes != want || got.ContainerID != pod.Status.ContainerStatuses[i].ContainerID {
				return fmt.Errorf("the report has %+v, want hashes %+v", got, want)
			}
		}
		return lab.Ready(pod)
	})
	return pod
}

func expectVariable(t *testing.T, pod *corev1.Pod, name, want string) {
	t.Helper()
	if got := cluster.Exec(t, pod, "app", "sh", "-c", `echo "$`+name+`"`); got != want {
		t.Errorf("%s is %q, want %q", name, got, want)
	}
}

const changeMode = `{"op": "replace", "path": "/spec/template/metadata/labels/mode", "value": "new"}`

func changeImage(image string) string {
	return fmt.Sprintf(`{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": %q}`, image)
}

func TestAnImageChangesInPlace(t *testing.T) {
	t.Parallel()
	expectVariable(t, updateInPlace(t, lab.App1, "["+changeImage(lab.App2)+"]"), "IMAGE", "app:2")
}

func TestEnvFromALabelChangesInPlaceWithoutAnEnvProgram(t *testing.T) {
	t.Parallel()
	pod := updateInPlace(t, cluster.Registry.PushWithoutEnv(t, lab.Repository("bare")+":1").Name, "["+changeMode+"]")
	expectVariable(t, pod, "MODE", "new")
	if _, err := lab.Try("kubectl", "exec", "-n", pod.Namespace, pod.Name, "-c", "app", "--", "env"); err == nil {
		t.Error("the image has an env program after all")
	}
}

func TestImageAndEnvChangeWithOneRestart(t *testing.T) {
	t.Parallel()
	pod := updateInPlace(t, lab.App1, "["+changeImage(lab.App2)+","+changeMode+"]")
	expectVariable(t, pod, "MODE", "new")
	expectVariable(t, pod, "IMAGE", "app:2")
}
