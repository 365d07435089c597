//go:build e2e

package e2e_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/test/lab"
)

func TestProbesMarkAPodBothWaysAndOutliveTheAgent(t *testing.T) {
	node := cluster.Nodes[0]
	pod := lab.AppPod(cluster.Namespace(t), "game", node)
	pod.Labels = map[string]string{"app": "game"}
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{Name: "web", ContainerPort: 8080}}
	cluster.StartPod(t, pod)
	shell := func(script string) string { return cluster.Exec(t, pod, "app", "sh", "-c", script) }
	shell("mkdir -p /www")

	marker := &v1alpha1.PodProbeMarker{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: "game"}}
	marker.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "game"}}
	for name, handler := range map[string]corev1.ProbeHandler{
		"exec": {Exec: &corev1.ExecAction{Command: []string{"sh", "-c", "echo >>/www/runs; cat /www/up"}}},
		"tcp":  {TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(8080)}},
		"http": {HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromString("web"), Path: "/up"}},
	} {
		marker.Spec.Probes = append(marker.Spec.Probes, v1alpha1.PodContainerProbe{
			Name: name, ContainerName: "app", PodConditionType: "lab.test/" + name,
			// With two runs to a success, an agent that forgot would show Unknown.
			Probe: corev1.Probe{ProbeHandler: handler, SuccessThreshold: 2, TimeoutSeconds: 10},
			MarkerPolicy: []v1alpha1.ProbeMarkerPolicy{
				{State: v1alpha1.ProbeSucceeded, Labels: map[string]string{name: "True"}},
				{State: v1alpha1.ProbeFailed, Labels: map[string]string{name: "False"}},
			},
		})
	}
	lab.Must(t, cluster.Client.Create(t.Context(), marker))
	awaitProbeMarks(t, pod, corev1.ConditionFalse, "exec", "tcp", "http")
	shell("echo fine >/www/up; httpd -f -p 8080 -h /www </dev/null >/dev/null 2>&1 & echo $! >/www/pid")
	version := awaitProbeMarks(t, pod, corev1.ConditionTrue, "exec", "tcp", "http")

	node.KillAgent(t)
	shell(": >/www/runs")
	lab.Eventually(t, func() error {
		if runs, err := strconv.Atoi(shell("wc -l </www/runs")); err != nil || runs < 3 {
			return fmt.Errorf("the new agent has probed %d times", runs)
		}
		return nil
	})
	if now := awaitProbeMarks(t, pod, corev1.ConditionTrue, "exec", "tcp", "http"); now != version {
		t.Errorf("the agent's restart took the pod from version %s to %s", version, now)
	}

	shell("rm /www/up")
	awaitProbeMarks(t, pod, corev1.ConditionFalse, "exec", "http")
	awaitProbeMarks(t, pod, corev1.ConditionTrue, "tcp")
	shell("kill $(cat /www/pid)")
	awaitProbeMarks(t, pod, corev1.ConditionFalse, "tcp")
}

// awaitProbeMarks returns the resource version of the pod that has them.
func awaitProbeMarks(t *testing.T, pod *corev1.Pod, want corev1.ConditionStatus, probes ...string) (version string) {
	t.Helper()
	lab.Eventually(t, func() error {
		var seen corev1.Pod
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), &seen); err != nil {
			return err
		}
		for _, name := range probes {
			if seen.Labels[name] != string(want) || !slices.ContainsFunc(seen.Status.Conditions, func(c corev1.PodCondition) bool {
				return string(c.Type) == "lab.test/"+name && c.Status == want
			}) {
				return fmt.Errorf("probe %s is not %s: labels %v, conditions %v", name, want, seen.Labels, seen.Status.Conditions)
			}
		}
		version = seen.ResourceVersion
		return nil
	})
	return version
}
