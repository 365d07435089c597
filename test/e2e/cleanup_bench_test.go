//go:build e2e

package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	refitv1alpha1 "refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/cli/images"
	"refit.dev/refit/test/lab"
)

func imageStatusOf(image string) *runtimeapi.ImageStatusRequest {
	return &runtimeapi.ImageStatusRequest{Image: &runtimeapi.ImageSpec{Image: image}}
}

func removeOverCRI(ctx context.Context, runtime runtimeapi.ImageServiceClient, names ...string) error {
	for _, name := range names {
		if _, err := runtime.RemoveImage(ctx, &runtimeapi.RemoveImageRequest{Image: &runtimeapi.ImageSpec{Image: name}}); err != nil {
			return err
		}
	}
	return nil
}

// BenchmarkImageList removes 100 small images from each of both nodes: directly over
// CRI, the nodes side by side, and with an ImageList, timed from its creation to its status.
func BenchmarkImageList(b *testing.B) {
	const count, allowance = 100, time.Second
	first, second := cluster.Nodes[0], cluster.Nodes[1]
	runtimes := []runtimeapi.ImageServiceClient{first.Images(b), second.Images(b)}
	var direct, list time.Duration
	for b.Loop() {
		names := [][]string{first.Fill(b, count), second.Fill(b, count)}
		var nodes errgroup.Group
		start := time.Now()
		for i, runtime := range runtimes {
			nodes.Go(func() error { return removeOverCRI(b.Context(), runtime, names[i]...) })
		}
		lab.Must(b, nodes.Wait())
		direct += time.Since(start)

		all := append(first.Fill(b, count), second.Fill(b, count)...)
		start = time.Now()
		job := cluster.RunList(b, all...).Job
		list += time.Since(start)
		for _, node := range cluster.Nodes {
			if record := cluster.AwaitRecord(b, job+"-"+node.Name, refitv1alpha1.CleanupSucceeded); record.Status.Removed != count {
				b.Fatal(record.Status.Message)
			}
		}
	}
	direct, list = direct/time.Duration(b.N), list/time.Duration(b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct.Seconds(), "direct-s")
	b.ReportMetric(list.Seconds(), "list-s")
	if list > direct+allowance {
		b.Errorf("the list took %s and the direct removals %s; at most %s more is allowed", list, direct, allowance)
	}
}

// BenchmarkCrowdedNode lists and then removes 1,500 images on one node. The memory is the agent's
// peak, with its program's own pages, and the size is that of a report of every image.
func BenchmarkCrowdedNode(b *testing.B) {
	const count = 1500
	node := cluster.Nodes[1]
	before, size := node.AwaitAgent(b), 0
	for b.Loop() {
		names := node.Fill(b, count)
		var report images.Report
		lab.Must(b, json.Unmarshal([]byte(lab.Run(b, "../../dist/refit", "images", "list", "--node", node.Name, "-o", "json")), &report))
		text, err := json.Marshal(report.Nodes[0])
		lab.Must(b, err)
		if size = len(text); len(report.Nodes[0].Images) < count {
			b.Fatalf("the report lists %d images", len(report.Nodes[0].Images))
		}
		if record := cluster.AwaitRecord(b, cluster.RunList(b, names...).Job+"-"+node.Name, refitv1alpha1.CleanupSucceeded); record.Status.Removed != count {
			b.Fatal(record.Status.Message)
		}
	}
	id := strings.TrimPrefix(before.Status.ContainerStatuses[0].ContainerID, "containerd://")
	pid := sumOfMatches(b, id+`\s+(\d+)`, node.Run(b, "ctr", "-n", "k8s.io", "tasks", "list")) // fails if the agent was restarted
	peak := int64(sumOfMatches(b, `VmHWM:\s+(\d+) kB`, node.Run(b, "cat", fmt.Sprintf("/proc/%d/status", pid)))) << 10
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(peak)/(1<<20), "MiB-peak")
	b.ReportMetric(float64(size)/(1<<10), "KiB-report")
	if limit := before.Spec.Containers[0].Resources.Limits.Memory(); peak > limit.Value() {
		b.Errorf("the agent's peak is above its limit of %s", limit)
	}
}
