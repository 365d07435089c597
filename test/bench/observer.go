package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

const phaseTimeout = 15 * time.Minute

// timing is one phase as a watch on the pods saw it.
type timing struct {
	elapsed     time.Duration
	fewestReady int
}

// timePhase runs begin and waits until count pods are ready at the image.
func timePhase(ctx context.Context, pods corev1client.PodInterface, count int, image string, begin func(context.Context) error) (timing, error) {
	ctx, cancel := context.WithTimeout(ctx, phaseTimeout)
	defer cancel()
	list, err := pods.List(ctx, metav1.ListOptions{})
	if err != nil {
		return timing{}, err
	}
	ready, done := map[string]bool{}, map[string]bool{}
	see := func(pod *corev1.Pod, exists bool) {
		delete(ready, pod.Name)
		delete(done, pod.Name)
		if exists && pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}) {
			if ready[pod.Name] = true; pod.Status.ContainerStatuses[0].Image == image {
				done[pod.Name] = true
			}
		}
	}
	for i := range list.Items {
		see(&list.Items[i], true)
	}

	result, start := timing{fewestReady: len(ready)}, time.Now()
	begun := make(chan error, 1)
	go func() {
		err := begin(ctx)
		if begun <- err; err != nil {
			cancel()
		}
	}()
	_, err = watchtools.Until(ctx, list.ResourceVersion, &cache.ListWatch{WatchFuncWithContext: pods.Watch}, func(event watch.Event) (bool, error) {
		if pod, ok := event.Object.(*corev1.Pod); ok && event.Type != watch.Bookmark {
			see(pod, event.Type != watch.Deleted)
		}
		result.fewestReady = min(result.fewestReady, len(ready))
		return len(done) == count, nil
	})
	if beginErr := <-begun; beginErr != nil {
		return timing{}, beginErr
	}
	if result.elapsed = time.Since(start); err != nil {
		return timing{}, fmt.Errorf("%d of %d pods are ready at %s: %w", len(done), count, image, err)
	}
	return result, nil
}
