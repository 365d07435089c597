//go:build e2e

package windows_test

import (
	"strings"
	"testing"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/test/lab"
)

func testMixedCleanup(t *testing.T, linux, windows *lab.Node) {
	lab.Run(t, "kubectl", "patch", "daemonset/refit-agent", "-n", lab.SystemNamespace, "--type=merge",
		"-p", `{"spec":{"template":{"spec":{"nodeSelector":{"kubernetes.io/hostname":"`+linux.Name+`"}}}}}`)
	cluster.Exclude(t)
	// Both images have the same base layer.
	old, running := cluster.Place(t, "old", linux, windows), cluster.Place(t, "win", windows)
	pod := lab.AppPod(cluster.Namespace(t), "win", windows)
	pod.Spec.Containers[0].Image = running
	cluster.StartPod(t, pod)
	recordOf := func(job string, node *lab.Node, phase v1alpha1.CleanupPhase) lab.Record {
		t.Helper()
		return cluster.AwaitRecord(t, job+"-"+node.Name, phase)
	}

	cluster.ConfigureCleanup(t, "manager: {nodeFilter: {selectors: [kubernetes.io/hostname=%s]}}", windows.Name)
	status := cluster.RunList(t, "*")
	if skipped := recordOf(status.Job, windows, v1alpha1.CleanupSkipped); status.Success != 1 || status.Skipped != 1 ||
		!strings.Contains(skipped.Status.Message, "kubernetes.io/hostname") || !windows.HasImage(t, old) {
		t.Errorf("with the filter: %+v, %s", status, skipped.Status.Message)
	}

	cluster.ConfigureCleanup(t, "manager: {runtime: {windowsAddress: 'npipe://./pipe/refit-test-absent'}}")
	if failed := recordOf(cluster.RunList(t, "*").Job, windows, v1alpha1.CleanupFailed); !strings.Contains(failed.Status.Message, "refit-test-absent") {
		t.Errorf("with another pipe: %s", failed.Status.Message)
	}

	linux.Pull(t, old)
	cluster.ConfigureCleanup(t, "manager: {runtime: {name: containerd, windowsAddress: 'npipe:////./pipe/containerd-containerd'}}")
	job := cluster.RunList(t, "*").Job
	recordOf(job, linux, v1alpha1.CleanupSucceeded).Expect(t, linux, map[string]string{old: "removed", lab.Pause: "SandboxImage"})
	recordOf(job, windows, v1alpha1.CleanupSucceeded).Expect(t, windows, map[string]string{old: "removed", lab.Pause: "SandboxImage", running: "InUse"})
	if name := cluster.Exec(t, pod, "app", "sh", "-c", "echo $IMAGE"); lab.Host+"/"+name != running {
		t.Errorf("the running container answers %q", name)
	}
}
