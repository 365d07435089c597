//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/chaos"
	"refit.dev/refit/test/lab"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

var wantedFaults = chaos.Flags(0)

func nodeFaults(t *testing.T) (faults []chaos.Fault) {
	add := func(name string, weight int, strike func(span time.Duration)) {
		faults = append(faults, chaos.Fault{Name: name, Weight: weight, Grave: true, Aim: func() func(time.Duration) bool {
			return func(span time.Duration) bool { strike(span); return true }
		}})
	}
	for _, node := range cluster.Nodes {
		add("kill the agent of "+node.Name, 4, func(time.Duration) {
			agent := node.AwaitAgent(t)
			node.Kill(t, agent)
			// A new pod is spared the kubelet's back-off.
			lab.Must(t, cluster.Client.Delete(t.Context(), agent))
		})
		add("kill containerd on "+node.Name, 3, func(time.Duration) { node.KillRuntime(t) })
		add("cut off "+node.Name, 3, func(span time.Duration) {
			lab.Run(t, "ip", "link", "set", node.Name, "down")
			defer lab.Run(t, "ip", "link", "set", node.Name, "up")
			chaos.Pause(t.Context(), 8*span)
		})
	}
	add("kill the leader", 2, func(time.Duration) { killLeader(t) })
	return faults
}

// watchImages fails if a node lacks the image of a container that runs before and after the look. It returns the images that went.
func watchImages(ctx context.Context, t *testing.T, containers runtimeapi.RuntimeServiceClient, images runtimeapi.ImageServiceClient) (removed int) {
	running := func() []*runtimeapi.Container {
		list, _ := containers.ListContainers(ctx, &runtimeapi.ListContainersRequest{
			Filter: &runtimeapi.ContainerFilter{State: &runtimeapi.ContainerStateValue{State: runtimeapi.ContainerState_CONTAINER_RUNNING}},
		}) // a runtime that is down shows none
		return list.GetContainers()
	}
	var held sets.Set[string]
	for chaos.Pause(ctx, 500*time.Millisecond) {
		before := running()
		list, err := images.ListImages(ctx, &runtimeapi.ListImagesRequest{})
		if err != nil {
			continue
		}
		present := sets.New[string]()
		for _, image := range list.Images {
			present.Insert(image.Id)
		}
		for _, c := range running() {
			if !present.Has(c.ImageRef) && slices.ContainsFunc(before, func(was *runtimeapi.Container) bool { return was.Id == c.Id }) {
				t.Errorf("the image of %v was removed", c.Labels)
				return removed
			}
		}
		removed, held = removed+held.Difference(present).Len(), present
	}
	return removed
}

func TestPromisesHoldUnderFaultsOfNodes(t *testing.T) {
	if wantedFaults.None() {
		t.Skip("it takes minutes: run make lab-chaos")
	}
	namespace := cluster.Namespace(t)
	cluster.Exclude(t)
	cluster.ConfigureCleanup(t, scheduledCleanup+"manager: {scheduling: {repeatInterval: 2s}, imageJob: {nodeTimeout: 20s}}")

	ctx, stop := context.WithCancel(t.Context())
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop()
	for _, node := range cluster.Nodes {
		containers, images := node.Containers(t), node.Images(t)
		watchers.Go(func() {
			removed := watchImages(ctx, t, containers, images)
			if t.Logf("%d images went from %s", removed, node.Name); removed == 0 {
				t.Error("cleanup removed nothing, so nothing was shown")
			}
		})
	}

	repository, pulls := lab.Repository("app"), 0
	chaos.Stage{
		Scene:  &scene.Scene{Test: suite.Test{TB: t}, Namespace: namespace, API: client.NewNamespacedClient(cluster.Client, namespace)},
		Config: cluster.Config, Nodes: len(cluster.Nodes), Pace: 8 * time.Second,
		Await: func(check func() error) { lab.EventuallyWithin(t, 8*time.Minute, check) },
		// Always a new one: the kubelet delays a container that returns to an image.
		Image: func(int) string {
			pulls++
			image := cluster.Registry.Push(t, fmt.Sprint(repository, ":", pulls)).Name
			if pulls%2 == 0 {
				job := &v1beta1.ImagePullJob{}
				job.Namespace, job.Name, job.Spec.Image = namespace, fmt.Sprint("pull-", pulls), image
				_ = cluster.Client.Create(ctx, job) // a fault may refuse it
			}
			return image
		},
	}.Run(*wantedFaults, nodeFaults(t))

	lab.Eventually(t, func() error {
		var jobs v1beta1.ImagePullJobList
		lab.Must(t, cluster.Client.List(t.Context(), &jobs, client.InNamespace(namespace)))
		for _, job := range jobs.Items {
			if job.Status.CompletionTime == nil {
				return fmt.Errorf("pull job %s has not ended: %+v", job.Name, job.Status)
			}
		}
		return nil
	})
	awaitRefit(t)
}
