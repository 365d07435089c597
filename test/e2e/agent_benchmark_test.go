//go:build e2e

package e2e_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/lab"
)

// BenchmarkIdleAgent watches, for 30 s a round, an agent that has just reported
// 20 new pods and restarted a container. The memory is the highest of a sample each second.
func BenchmarkIdleAgent(b *testing.B) {
	const pods, settling, roundSeconds = 20, 10 * time.Second, 30
	node, namespace := cluster.Nodes[1], cluster.Namespace(b)
	set := &v1beta1.CloneSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "web"}}
	lab.Must(b, yaml.UnmarshalStrict([]byte(`
selector: {matchLabels: {app: web}}
template:
  metadata: {labels: {app: web}}
  spec:
    nodeName: `+node.Name+`
    containers: [{name: a, image: "`+lab.App1+`", env: [{name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}]}]`), &set.Spec))
	set.Spec.Replicas = new(int32(pods))
	lab.Must(b, cluster.Client.Create(b.Context(), set))
	lab.Eventually(b, func() error {
		if err := cluster.Client.Get(b.Context(), client.ObjectKeyFromObject(set), set); err != nil || set.Status.ReadyReplicas == pods {
			return err
		}
		return fmt.Errorf("%d pods are ready", set.Status.ReadyReplicas)
	})
	watchUntil(b, &v1beta1.ContainerRecreateRequestList{}, requestRestart(b, startJournalPod(b, namespace, node, `containers: [{name: a}]`), `containers: [{name: a}]`),
		func(now *v1beta1.ContainerRecreateRequest) bool { return restartSucceeded(now) == nil })
	time.Sleep(settling)

	agent := node.AwaitAgent(b)
	id := strings.TrimPrefix(agent.Status.ContainerStatuses[0].ContainerID, "containerd://")
	pid := sumOfMatches(b, id+`\s+(\d+)`, node.Run(b, "ctr", "-n", "k8s.io", "tasks", "list"))
	writesBefore, kibibytes := agentWrites(b, agent), 0
	for b.Loop() {
		for range roundSeconds {
			time.Sleep(time.Second)
			kibibytes = max(kibibytes, sumOfMatches(b, `RssAnon:\s+(\d+) kB`, node.Run(b, "cat", fmt.Sprintf("/proc/%d/status", pid))))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(kibibytes)/1024, "MiB-RssAnon")
	b.ReportMetric(float64(agentWrites(b, agent)-writesBefore), "writes")
}

func agentWrites(b *testing.B, agent *corev1.Pod) int {
	b.Helper()
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+net.JoinHostPort(agent.Status.PodIP, "10221")+"/metrics", nil)
	lab.Must(b, err)
	response, err := new(http.Transport).RoundTrip(request)
	lab.Must(b, err)
	defer func() { _ = response.Body.Close() }()
	metrics, err := io.ReadAll(response.Body)
	lab.Must(b, err)
	return sumOfMatches(b, `rest_client_requests_total\{.*method="(?:POST|PUT|PATCH|DELETE)".*\} (\d+)`, string(metrics))
}

// sumOfMatches fails without a match, so that a changed format cannot read as zero.
func sumOfMatches(b *testing.B, pattern, text string) int {
	b.Helper()
	matches, sum := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1), 0
	if matches == nil {
		b.Fatalf("nothing matches %s in:\n%s", pattern, text)
	}
	for _, match := range matches {
		number, err := strconv.Atoi(match[1])
		lab.Must(b, err)
		sum += number
	}
	return sum
}
