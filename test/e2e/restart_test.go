//go:build e2e

package e2e_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/test/lab"
)

// startJournalPod runs the spec's containers, and one named journal that is never
// restarted. They share /journal, in whose file log each notes its start and its SIGTERM.
func startJournalPod(t testing.TB, namespace string, node *lab.Node, spec string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "web-"}}
	lab.Must(t, yaml.UnmarshalStrict([]byte(spec), &pod.Spec))
	pod.Spec.NodeName = node.Name
	pod.Spec.Volumes = []corev1.Volume{{Name: "journal", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		c.Command = []string{"sh", "-c", `trap 'echo stop $0 >>/journal/log; exit 0' TERM; echo start $0 >>/journal/log; sleep 1000000 & wait`, c.Name}
	}
	// A GET of /cgi-bin/note is noted too.
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: "journal", Command: []string{"sh", "-c", `
		mkdir -p /www/cgi-bin && cd /www
		printf '#!/bin/sh\necho http hook >>/journal/log\nprintf "Content-Type: text/plain\\r\\n\\r\\n"\n' >cgi-bin/note
		chmod +x cgi-bin/note; trap 'exit 0' TERM; httpd -f -p 8080 & wait`}})
	for i := range pod.Spec.Containers {
		c := &pod.Spec.Containers[i]
		c.Image, c.ImagePullPolicy, c.VolumeMounts = lab.App1, corev1.PullIfNotPresent, []corev1.VolumeMount{{Name: "journal", MountPath: "/journal"}}
	}
	cluster.StartPod(t, pod)
	cluster.Exec(t, pod, "journal", "rm", "/journal/log")
	return pod
}

func awaitJournal(t *testing.T, pod *corev1.Pod, want ...string) {
	t.Helper()
	lab.Eventually(t, func() error {
		if got := cluster.Exec(t, pod, "journal", "sh", "-c", "cat /journal/log || true"); got != strings.Join(want, "\n") {
			return fmt.Errorf("the journal has %q, want %q", got, want)
		}
		return nil
	})
}

func requestRestart(t testing.TB, pod *corev1.Pod, spec string) *v1beta1.ContainerRecreateRequest {
	t.Helper()
	request := &v1beta1.ContainerRecreateRequest{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: "restart-"}}
	lab.Must(t, yaml.UnmarshalStrict([]byte(spec), &request.Spec))
	request.Spec.PodName = pod.Name
	lab.Must(t, cluster.Client.Create(t.Context(), request))
	return request
}

func restartSucceeded(request *v1beta1.ContainerRecreateRequest) error {
	done := request.Status.Phase == pub.RecreateCompleted && len(request.Status.ContainerRecreateStates) == len(request.Spec.Containers)
	for _, state := range request.Status.ContainerRecreateStates {
		done = done && state.Phase == pub.RecreateSucceeded
	}
	if !done {
		return fmt.Errorf("the request has not succeeded: %+v", request.Status)
	}
	return nil
}

func awaitRestart(t *testing.T, request *v1beta1.ContainerRecreateRequest, check func(*v1beta1.ContainerRecreateRequest) error) {
	t.Helper()
	lab.Eventually(t, func() error {
		var now v1beta1.ContainerRecreateRequest
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(request), &now); err != nil {
			return err
		}
		return check(&now)
	})
}

func TestARequestDrainsThenRestartsInOrderWithEachKindOfHook(t *testing.T) {
	t.Parallel()
	pod := startJournalPod(t, cluster.Namespace(t), cluster.Nodes[0], `
readinessGates: [{conditionType: KruisePodReady}]
containers:
- {name: a, lifecycle: {preStop: {sleep: {seconds: 3}}}}
- {name: b, lifecycle: {preStop: {exec: {command: [sh, -c, "echo exec hook >>/journal/log"]}}}}
- {name: c, ports: [{name: admin, containerPort: 8080}], lifecycle: {preStop: {httpGet: {port: admin, path: /cgi-bin/note}}}}`)
	before, began := pod.DeepCopy(), time.Now()
	request := requestRestart(t, pod, `{containers: [{name: a}, {name: c}, {name: b}], strategy: {orderedRecreate: true, unreadyGracePeriodSeconds: 3}}`)
	lab.Eventually(t, func() error {
		lab.Must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
		if lab.Ready(pod) == nil || !strings.Contains(podedit.Condition(pod, pub.KruisePodReady).Message, request.Name) {
			return errors.New("the request does not hold the pod unready")
		}
		return nil
	})
	awaitRestart(t, request, restartSucceeded)
	awaitJournal(t, pod, "stop a", "start a", "http hook", "stop c", "start c", "exec hook", "stop b", "start b")

	cluster.AwaitReady(t, pod)
	// The kubelet's times are cut to the second.
	if ended := pod.Status.ContainerStatuses[0].LastTerminationState.Terminated.FinishedAt.Sub(began); ended < 5*time.Second {
		t.Errorf("container a ended after %s, despite 3 s of draining and 3 s of sleep", ended)
	}
	if was, is := before.Status.ContainerStatuses[3], pod.Status.ContainerStatuses[3]; is.ContainerID != was.ContainerID || pod.Status.PodIP != before.Status.PodIP {
		t.Errorf("the pod's address or container %s changed: %s", is.Name, &pod.Status)
	}
}

func TestARequestUnderRestartPolicyNeverSaysSo(t *testing.T) {
	t.Parallel()
	pod := startJournalPod(t, cluster.Namespace(t), cluster.Nodes[1], `{restartPolicy: Never, containers: [{name: a}]}`)
	awaitRestart(t, requestRestart(t, pod, `containers: [{name: a}]`), func(r *v1beta1.ContainerRecreateRequest) error {
		if r.Status.Phase != pub.RecreateCompleted || !strings.Contains(fmt.Sprint(r.Status.ContainerRecreateStates), "restartPolicy Never") {
			return fmt.Errorf("the status is %+v", r.Status)
		}
		return nil
	})
	awaitJournal(t, pod, "stop a")
}

func TestARequestNamesAStoppedRuntimeAndThenRecovers(t *testing.T) {
	node := cluster.Nodes[0]
	pod := startJournalPod(t, cluster.Namespace(t), node, `containers: [{name: a}]`)
	agent := node.AwaitAgent(t).Status.ContainerStatuses[0].ContainerID
	node.StopRuntime(t)
	request := requestRestart(t, pod, `containers: [{name: a}]`)
	awaitRestart(t, request, func(r *v1beta1.ContainerRecreateRequest) error {
		if !strings.Contains(r.Status.Message, "waiting for the container runtime") {
			return fmt.Errorf("the status is %+v", r.Status)
		}
		return nil
	})
	node.StartRuntime(t)
	awaitRestart(t, request, restartSucceeded)
	awaitJournal(t, pod, "stop a", "start a")
	if node.AwaitAgent(t).Status.ContainerStatuses[0].ContainerID != agent {
		t.Error("the agent did not outlive the runtime")
	}
}

func TestAForcedRequestSurvivesAnAgentKilledDuringTheHook(t *testing.T) {
	node := cluster.Nodes[1]
	// The hook hangs the first time only.
	pod := startJournalPod(t, cluster.Namespace(t), node,
		`containers: [{name: a, lifecycle: {preStop: {exec: {command: [sh, -c, "test -e /journal/log && exit; echo hook >>/journal/log; exec sleep 600"]}}}}]`)
	request := requestRestart(t, pod, `{containers: [{name: a}], strategy: {forceRecreate: true, terminationGracePeriodSeconds: 600}}`)
	awaitJournal(t, pod, "hook")
	node.KillAgent(t)
	awaitRestart(t, request, restartSucceeded)
	awaitJournal(t, pod, "hook", "stop a", "start a")
}
