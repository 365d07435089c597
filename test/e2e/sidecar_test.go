//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/test/lab"
)

// injectedPod starts a pod that gets one sidecar, from a set of its own.
func injectedPod(t *testing.T, node *lab.Node, sidecar string) (*v1beta1.SidecarSet, *corev1.Pod) {
	t.Helper()
	namespace, set := cluster.Namespace(t), &v1beta1.SidecarSet{}
	lab.Must(t, lab.Decode(fmt.Sprintf(`{metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[1]s}}, volumes: [{name: notes}], containers: [%s]}}`, namespace, sidecar), set))
	lab.Must(t, cluster.Client.Create(t.Context(), set))
	t.Cleanup(func() { lab.Must(t, cluster.Client.Delete(context.Background(), set)) })
	pod := lab.AppPod(namespace, namespace, node)
	cluster.StartPod(t, pod)
	return set, pod
}

// upgradeSidecar returns once the set is at rest, and checks that the app ran throughout.
func upgradeSidecar(t *testing.T, set *v1beta1.SidecarSet, pod *corev1.Pod, image string) {
	t.Helper()
	before := record.Status(pod, "app").ContainerID
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/spec/containers/0/image","value":%q}]`, image)
	lab.Must(t, cluster.Client.Patch(t.Context(), set, client.RawPatch(types.JSONPatchType, patch)))
	lab.Eventually(t, func() error {
		var now v1beta1.SidecarSet
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(set), &now); err != nil || now.Status.ObservedGeneration == set.Generation && now.Status.UpdatedReadyPods == 1 {
			return err
		}
		return fmt.Errorf("the set is not at rest: %+v", now.Status)
	})
	cluster.AwaitReady(t, pod)
	if app := record.Status(pod, "app"); app.ContainerID != before || app.RestartCount != 0 {
		t.Errorf("the app's container %s became %+v", before, app)
	}
}

func runsImage(t *testing.T, pod *corev1.Pod, container string, image lab.Image) {
	t.Helper()
	if got := lab.Host + "/" + cluster.Exec(t, pod, container, "sh", "-c", "echo $IMAGE"); got != image.Name {
		t.Errorf("%s runs %s, want %s", container, got, image.Name)
	}
}

func TestASidecarIsUpgradedInPlace(t *testing.T) {
	t.Parallel()
	repository := lab.Repository("side")
	old, next := cluster.Registry.Push(t, repository+":1"), cluster.Registry.Push(t, repository+":2")
	set, pod := injectedPod(t, cluster.Nodes[0], fmt.Sprintf(`{name: side, image: %q}`, old.Name))
	runsImage(t, pod, "side", old)
	upgradeSidecar(t, set, pod, repository+"@"+next.Digest)
	runsImage(t, pod, "side", next)
}

func TestASidecarIsUpgradedHot(t *testing.T) {
	t.Parallel()
	repository := lab.Repository("side")
	old, next, empty := cluster.Registry.Push(t, repository+":1"), cluster.Registry.Push(t, repository+":2"), cluster.Registry.Push(t, repository+":empty")
	// Each container notes its start and its end, with its image's tag.
	set, pod := injectedPod(t, cluster.Nodes[1], fmt.Sprintf(`{name: side, image: %q, upgradeStrategy: {upgradeType: HotUpgrade, hotUpgradeEmptyImage: %q},
		volumeMounts: [{name: notes, mountPath: /notes}], lifecycle: {
			postStart: {exec: {command: [sh, -c, 'echo start ${IMAGE#*:} alt=$SIDECARSET_VERSION_ALT >>/notes/log']}},
			preStop: {exec: {command: [sh, -c, 'echo stop ${IMAGE#*:} >>/notes/log']}}}}`, old.Name, empty.Name))
	upgradeSidecar(t, set, pod, next.Name)
	runsImage(t, pod, "side-1", empty)
	runsImage(t, pod, "side-2", next)
	want := "start 1 alt=0\nstart empty alt=1\nstop empty\nstart 2 alt=1\nstop 1\nstart empty alt="
	if notes := cluster.Exec(t, pod, "side-2", "cat", "/notes/log"); !strings.HasPrefix(notes, want) {
		t.Errorf("the new container did not start beside the old:\n%s", notes)
	}
}

// applyExample puts the lab's busybox in place of the public one, which it cannot reach.
func applyExample(t *testing.T, namespace, name string) {
	t.Helper()
	text, err := os.ReadFile("../../examples/" + name)
	lab.Must(t, err)
	applyText(t, namespace, strings.ReplaceAll(string(text), "busybox:1.37", lab.App1))
}

func TestJobsWithSidecarsComplete(t *testing.T) {
	t.Parallel()
	namespace := cluster.Namespace(t)
	applyExample(t, namespace, "sidecars/job.yaml")
	applyText(t, namespace, `
apiVersion: batch/v1
kind: Job
metadata: {name: failing-sidecar}
spec:
  backoffLimit: 0
  completions: 6
  parallelism: 6
  template:
    spec:
      restartPolicy: Never
      containers:
      - {name: work, image: "lab.test/app:1", command: ["true"]}
      - name: side
        image: lab.test/app:1
        command: [sh, -c, "trap 'exit 3' TERM; sleep 1000000 & wait"]
        env: [{name: KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT, value: "true"}, {name: KRUISE_TERMINATE_SIDECAR_IGNORE_EXIT_CODE, value: "true"}]`)
	lab.Run(t, "kubectl", "wait", "-n", namespace, "--for=condition=Complete", "--timeout=2m", "job/report", "job/failing-sidecar")
	lab.Eventually(t, func() error {
		var pods corev1.PodList
		lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(namespace)))
		for _, pod := range pods.Items {
			for _, status := range pod.Status.ContainerStatuses {
				if status.State.Terminated == nil || pod.Status.Phase != corev1.PodSucceeded {
					return fmt.Errorf("pod %s has not ended well: %s", pod.Name, &pod.Status)
				}
			}
		}
		return nil
	})
}

func TestAContainerStartsOnlyOnceThoseBeforeItAreReady(t *testing.T) {
	t.Parallel()
	pod := lab.AppPod(cluster.Namespace(t), "ordered", cluster.Nodes[0])
	applyExample(t, pod.Namespace, "sidecars/ordered.yaml")
	lab.Eventually(t, func() error {
		lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
		if waiting := record.Status(pod, "app").State.Waiting; record.Status(pod, "proxy").State.Running == nil || waiting == nil || waiting.Reason != "CreateContainerConfigError" {
			return fmt.Errorf("the app does not wait for a running proxy: %s", &pod.Status)
		}
		return nil
	})
	cluster.Exec(t, pod, "proxy", "touch", "/tmp/ready")
	cluster.AwaitReady(t, pod)
}
