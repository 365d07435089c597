//go:build e2e

// Package windows_test runs refit-agent.exe under Wine as the agent of a lab's worker, whose containerd it reaches through
// a relayed pipe. The containers are Linux ones: docs/windows.md says what this shows and what it does not.
package windows_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/lab"
)

var cluster *lab.Lab

func TestMain(m *testing.M) { lab.Main(m, &cluster) }

func TestWindowsAgent(t *testing.T) {
	program, node := buildAgent(t), cluster.Nodes[1]
	replaceAgent(t, node, program)
	t.Run("cleans up beside a Linux node", func(t *testing.T) { testMixedCleanup(t, cluster.Nodes[0], node) })
	t.Run("reports a pin that it cannot make", func(t *testing.T) { testFailedPin(t, node) })
	for name, test := range map[string]func(*testing.T, *lab.Node){
		"pulls an image with a password":          testPull,
		"restarts a container after its hook":     testRestart,
		"stops the sidecar of a finished pod":     testFinishedPod,
		"runs exec, TCP and HTTP probes":          testProbes,
		"restarts a container whose env is stale": testEnvFromLabel,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, node)
		})
	}
	t.Run("refuses a TCP runtime address", func(t *testing.T) {
		_, err := lab.Try(wine, program, "--windows-runtime-address=tcp://127.0.0.1:1")
		if message := fmt.Sprint(err); !strings.Contains(message, "exit status 2") || !strings.Contains(message, "npipe") {
			t.Error(message)
		}
	})
}

func create(t *testing.T, object client.Object, namespace, manifest string, args ...any) {
	t.Helper()
	lab.Must(t, lab.Decode(fmt.Sprintf(manifest, args...), object))
	object.SetNamespace(namespace)
	object.SetName("test")
	lab.Must(t, cluster.Client.Create(t.Context(), object))
}

func await[T client.Object](t *testing.T, object T, done func() bool) {
	t.Helper()
	lab.Eventually(t, func() error {
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil || done() {
			return err
		}
		return fmt.Errorf("%+v", object)
	})
}

func testPull(t *testing.T, node *lab.Node) {
	namespace, image := cluster.Namespace(t), cluster.Registry.Push(t, lab.Repository("private")+":1")
	cluster.Registry.Protect(image.Name, "reader", "open sesame")
	lab.Must(t, cluster.Client.Create(t.Context(), lab.PullSecret(t, namespace, "login", "reader", "open sesame")))
	job := &v1beta1.ImagePullJob{}
	create(t, job, namespace, "spec: {image: %q, pullSecrets: [login], selector: {names: [%s]}}", image.Name, node.Name)
	await(t, job, func() bool { return job.Status.CompletionTime != nil })
	if job.Status.Succeeded != 1 || !node.HasImage(t, image.Name) {
		t.Errorf("%s lacks the image: %+v", node.Name, job.Status)
	}
}

func testRestart(t *testing.T, node *lab.Node) {
	pod := &corev1.Pod{}
	create(t, pod, cluster.Namespace(t), `
spec:
  nodeName: %s
  volumes: [{name: notes, emptyDir: {}}]
  containers:
  - name: app
    image: lab.test/app:1
    volumeMounts: [{name: notes, mountPath: /notes}]
    lifecycle: {preStop: {exec: {command: [sh, -c, "echo hook >>/notes/log"]}}}
  - {name: side, image: lab.test/app:1}`, node.Name)
	cluster.AwaitReady(t, pod)
	request := &v1beta1.ContainerRecreateRequest{}
	create(t, request, pod.Namespace, "spec: {podName: %s, containers: [{name: app}]}", pod.Name)
	await(t, request, func() bool { return request.Status.Phase == pub.RecreateCompleted })
	cluster.AwaitReady(t, pod)
	if statuses := pod.Status.ContainerStatuses; statuses[0].RestartCount != 1 || statuses[1].RestartCount != 0 {
		t.Errorf("containers %+v, request %+v", statuses, request.Status)
	}
	if notes := cluster.Exec(t, pod, "app", "cat", "/notes/log"); notes != "hook" {
		t.Errorf("the hook wrote %q", notes)
	}
}

func testFinishedPod(t *testing.T, node *lab.Node) {
	pod := &corev1.Pod{}
	create(t, pod, cluster.Namespace(t), `
spec:
  nodeName: %s
  restartPolicy: Never
  containers:
  - {name: work, image: lab.test/app:1, command: ["true"]}
  - {name: side, image: lab.test/app:1, env: [{name: KRUISE_TERMINATE_SIDECAR_WHEN_JOB_EXIT, value: "true"}]}`, node.Name)
	await(t, pod, func() bool { return pod.Status.Phase == corev1.PodSucceeded })
}

func testProbes(t *testing.T, node *lab.Node) {
	pod := lab.AppPod(cluster.Namespace(t), "game", node)
	cluster.StartPod(t, pod)
	create(t, &v1alpha1.PodProbeMarker{}, pod.Namespace, `
spec:
  selector: {matchLabels: {app: game}}
  probes:
  - {name: exec, containerName: app, podConditionType: lab.test/exec, probe: {timeoutSeconds: 10, periodSeconds: 1, exec: {command: [cat, /tmp/up]}}}
  - {name: tcp, containerName: app, podConditionType: lab.test/tcp, probe: {timeoutSeconds: 10, periodSeconds: 1, tcpSocket: {port: 8080}}}
  - {name: http, containerName: app, podConditionType: lab.test/http, probe: {timeoutSeconds: 10, periodSeconds: 1, httpGet: {port: 8080, path: /up}}}`)
	awaitAll := func(want corev1.ConditionStatus) {
		await(t, pod, func() bool {
			count := 0
			for _, condition := range pod.Status.Conditions {
				if strings.HasPrefix(string(condition.Type), "lab.test/") && condition.Status == want {
					count++
				}
			}
			return count == 3
		})
	}
	awaitAll(corev1.ConditionFalse)
	cluster.Exec(t, pod, "app", "sh", "-c", "echo fine >/tmp/up; httpd -f -p 8080 -h /tmp </dev/null >/dev/null 2>&1 &")
	awaitAll(corev1.ConditionTrue)
}

func testEnvFromLabel(t *testing.T, node *lab.Node) {
	set := &v1alpha1.CloneSet{}
	create(t, set, cluster.Namespace(t), `
spec:
  selector: {matchLabels: {app: web}}
  updateStrategy: {type: InPlaceIfPossible}
  template:
    metadata: {labels: {app: web, mode: old}}
    spec:
      nodeName: %s
      containers:
      - name: app
        image: lab.test/app:1
        env: [{name: MODE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['mode']"}}}]`, node.Name)
	settled := func() *corev1.Pod {
		await(t, set, func() bool {
			return set.Status.ObservedGeneration == set.Generation && set.Status.UpdatedReadyReplicas == 1
		})
		var pods corev1.PodList
		lab.Must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(set.Namespace)))
		return &pods.Items[0]
	}
	before := settled()
	lab.Must(t, cluster.Client.Patch(t.Context(), set, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"template":{"metadata":{"labels":{"mode":"new"}}}}}`))))
	after := settled()
	if mode := cluster.Exec(t, after, "app", "sh", "-c", "echo $MODE"); mode != "new" || after.UID != before.UID {
		t.Errorf("pod %s became %s, with MODE=%s", before.UID, after.UID, mode)
	}
}
