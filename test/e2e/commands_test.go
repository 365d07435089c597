//go:build e2e

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/test/lab"
)

func TestCommandsRestartContainersInPlace(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	manifest := `
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  updateStrategy: {type: InPlaceIfPossible}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: app, image: "lab.test/app:1", imagePullPolicy: IfNotPresent}
      - {name: side, image: "lab.test/app:1", imagePullPolicy: IfNotPresent}`
	applyText(t, namespace, manifest)
	refit := func(args ...string) string { return lab.Run(t, refitProgram, append(args, "-n", namespace)...) }
	var pods corev1.PodList
	restarts := func() (text string) {
		refit("rollout", "status", "cloneset/web", "--timeout=2m")
		lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
		for _, pod := range pods.Items {
			text += fmt.Sprintln(pod.UID, pod.Status.ContainerStatuses[0].RestartCount, pod.Status.ContainerStatuses[1].RestartCount)
		}
		return text
	}
	before := restarts()

	// With the manager's own gates read from its Deployment, the plan has no note.
	plan := refit("plan", "-f", scratchFile(t, strings.Replace(manifest, "app:1", "app:2", 1)))
	if !strings.Contains(plan, "2 in place") || !strings.Contains(plan, "restarts app\n") || strings.Contains(plan, "default gates") {
		t.Errorf("the plan is:\n%s", plan)
	}

	refit("rollout", "restart", "cloneset/web")
	after := restarts()
	if want := strings.ReplaceAll(before, " 0 0", " 1 1"); after != want || after == before {
		t.Fatalf("the pods went from\n%sto\n%s", before, after)
	}
	first, second := pods.Items[0].Status.ContainerStatuses[0], pods.Items[1].Status.ContainerStatuses[0]
	if second.LastTerminationState.Terminated.FinishedAt.Before(&first.State.Running.StartedAt) {
		t.Error("the second pod went down before the first was back")
	}

	refit("restart", pods.Items[0].Name, "-c", "side")
	if last := restarts(); last != strings.Replace(after, " 1 1", " 1 2", 1) {
		t.Errorf("the pods went from\n%sto\n%s", after, last)
	}
}
