package cli_test

import (
	"bufio"
	"context"
	"io"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"refit.dev/refit/internal/cli"
)

func expect(t *testing.T, output string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Errorf("no %q in:\n%s", phrase, output)
		}
	}
}

func TestDemoRollsAManifestWrittenForOpenKruise(t *testing.T) {
	var stdout, stderr strings.Builder
	code := cli.Run(t.Context(), []string{"demo", "--exit", "-f", "testdata/openkruise.yaml", "--image", "example.com/app:next"}, nil, &stdout, &stderr)
	if code != 0 || stderr.Len() > 0 || strings.Contains(stdout.String(), "\x1b") {
		t.Errorf("exit code %d, stderr %q, stdout %q", code, &stderr, &stdout)
	}
	expect(t, stdout.String(),
		"nodes are simulated",
		"Applied SidecarSet log-shipper",
		"canary, 1 of 3 pods",
		"Waiting (HeldByPartition)",
		"lab.test/app:1 -> example.com/app:next",
		"3 of 3 pods kept their UID, node and IP.",
	)
}

func TestDemoKeepsItsClusterUntilInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	reader, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		code <- cli.Run(ctx, []string{"demo"}, nil, writer, writer)
		_ = writer.Close()
	}()

	var output strings.Builder
	var kubeconfig string
	for lines := bufio.NewScanner(io.TeeReader(reader, &output)); lines.Scan(); {
		if _, assignment, found := strings.Cut(lines.Text(), "KUBECONFIG"); found {
			kubeconfig = strings.Trim(assignment, " ='")
			if images, err := runningImages(ctx, kubeconfig); err != nil || images != strings.Repeat("docker.io/library/nginx:1.28 ", 6) {
				t.Errorf("the kept cluster runs %q: %v", images, err)
			}
			interrupt()
		}
	}
	if got := <-code; got != 0 {
		t.Errorf("exit code %d", got)
	}
	expect(t, output.String(), "canary, 2 of 6 pods", "6 of 6 pods kept their UID, node and IP.", "KUBECONFIG")
	if _, err := os.Stat(kubeconfig); err == nil {
		t.Errorf("%s is left", kubeconfig)
	}
}

func runningImages(ctx context.Context, kubeconfig string) (string, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return "", err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return "", err
	}
	pods, err := client.CoreV1().Pods(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	var images strings.Builder
	for _, pod := range pods.Items {
		images.WriteString(pod.Status.ContainerStatuses[0].Image + " ")
	}
	return images.String(), nil
}

func TestBadInputFailsBeforeAnyClusterStarts(t *testing.T) {
	for want, args := range map[string][]string{
		"holds no CloneSet":          {"demo", "-f", "-"},
		"does not exist":             {"demo", "-f", "missing.yaml"},
		"give each manifest with -f": {"demo", "web.yaml"},
	} {
		var stdout, stderr strings.Builder
		stdin := strings.NewReader("apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n")
		if code := cli.Run(t.Context(), args, stdin, &stdout, &stderr); code != 1 || stdout.Len() > 0 {
			t.Errorf("%v: exit code %d, stdout %q", args, code, &stdout)
		}
		expect(t, stderr.String(), want)
	}
}
