//go:build e2e

package e2e_test

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/lab"
)

// BenchmarkPullJob pulls a new small image onto both nodes, one at a time:
// directly over CRI, and with a job, timed from its creation to its completion.
func BenchmarkPullJob(b *testing.B) {
	const allowance = time.Second
	namespace := cluster.Namespace(b)
	var runtimes []runtimeapi.ImageServiceClient
	for _, node := range cluster.Nodes {
		runtimes = append(runtimes, node.Images(b))
	}
	timed := func(pull func(image string)) time.Duration {
		image := cluster.Registry.Push(b, lab.Repository("bench")+":1").Name
		start := time.Now()
		pull(image)
		return time.Since(start)
	}
	directly := func(image string) {
		for _, runtime := range runtimes {
			_, err := runtime.PullImage(b.Context(), &runtimeapi.PullImageRequest{Image: &runtimeapi.ImageSpec{Image: image}})
			lab.Must(b, err)
		}
	}
	// From any other version, the server may end a watch of a kind that has been quiet.
	changes, err := cluster.Client.Watch(b.Context(), &v1beta1.ImagePullJobList{},
		&client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	lab.Must(b, err)
	defer changes.Stop()
	byJob := func(image string) {
		uid := startPull(b, namespace, image, "pullPolicy: {timeoutSeconds: 60}, completionPolicy: {activeDeadlineSeconds: 60}").UID
		for change := range changes.ResultChan() {
			if job, ok := change.Object.(*v1beta1.ImagePullJob); ok && job.UID == uid && job.Status.CompletionTime != nil {
				if int(job.Status.Succeeded) != len(runtimes) {
					b.Fatalf("%+v", job.Status)
				}
				return
			}
		}
		b.Fatal("the watch ended before the job")
	}

	timed(directly) // the shared layer then costs neither side anything
	var direct, job time.Duration
	for b.Loop() {
		direct += timed(directly)
		job += timed(byJob)
	}
	direct, job = direct/time.Duration(b.N), job/time.Duration(b.N)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct.Seconds(), "direct-s")
	b.ReportMetric(job.Seconds(), "job-s")
	if job > direct+allowance {
		b.Errorf("the job took %s and the direct pulls %s; at most %s more is allowed", job, direct, allowance)
	}
}
