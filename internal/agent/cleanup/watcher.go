package cleanup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/fields"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/brief"
)

// watcher tells the manager which images to keep are missing, and which others
// have long been unused. CRI has no events for images, so it has to poll.
type watcher struct {
	evidence
	kit    *duty.Kit
	api    *kube.Resource[*v1alpha1.NodeImagePolicy]
	store  *kube.Store[*v1alpha1.NodeImagePolicy]
	queue  *duty.Queue[string]
	usage  *usage
	period time.Duration
}

func newWatcher(kit *duty.Kit, usage *usage, period time.Duration) (*watcher, error) {
	api, err := kube.NewResource(kit.API, v1alpha1.GroupVersion.WithResource("nodeimagepolicies"), &v1alpha1.NodeImagePolicy{}, &v1alpha1.NodeImagePolicyList{})
	if err != nil {
		return nil, err
	}
	w := &watcher{
		kit: kit, api: api, usage: usage, period: period,
		store: api.Watch(kube.Scope[*v1alpha1.NodeImagePolicy]{Fields: fields.Set{"metadata.name": kit.Node}}),
	}
	w.queue = duty.NewQueue(kit, firstRetry, longestRetry, w.pass)
	w.store.Subscribe(func(_, _ *v1alpha1.NodeImagePolicy) { w.queue.Add(kit.Node) })
	kit.Pulled.Subscribe(func(string) { w.queue.Add(kit.Node) })
	return w, nil
}

func (w *watcher) pass(ctx context.Context, node string) (time.Duration, error) {
	policy, found := w.store.Get("", node)
	if !found || policy.Spec.UnusedFor == nil {
		w.usage.stop()
	}
	if !found {
		return 0, nil
	}
	turns := w.usage.turns.Load()
	status, err := w.survey(ctx, policy.Spec)
	if err != nil {
		status = v1alpha1.NodeImagePolicyStatus{Message: brief.Cut(err.Error(), maxText)}
	} else if (turns%2 == 1 || turns != w.usage.turns.Load()) && policy.Status.ObservedGeneration == policy.Generation {
		status.Unused = policy.Status.Unused // what a run has half removed would only start another
	}
	if status.ObservedGeneration = policy.Generation; equality.Semantic.DeepEqual(status, policy.Status) {
		return w.period, nil
	}
	_, err = w.api.ReplaceStatus(ctx, policy, status)
	return w.period, err
}

func (w *watcher) survey(ctx context.Context, spec v1alpha1.NodeImagePolicySpec) (status v1alpha1.NodeImagePolicyStatus, err error) {
	if w.runtime, err = w.kit.Runtimes.Await(ctx); err != nil {
		return status, err
	}
	for _, image := range spec.Keep {
		answer, err := w.runtime.Images.ImageStatus(ctx, &runtimeapi.ImageStatusRequest{Image: &runtimeapi.ImageSpec{Image: image}})
		if err != nil {
			return status, fmt.Errorf("looking for image %s: %w", image, err)
		}
		if answer.Image == nil {
			status.Missing = append(status.Missing, image)
		}
	}
	if spec.UnusedFor == nil || !w.kit.Pods.WaitForSync(ctx) {
		return status, ctx.Err()
	}
	images, err := w.images(ctx)
	if err != nil {
		return status, err
	}
	guard, err := w.guard(ctx, w.kit.Pods.List())
	if err != nil {
		return status, err
	}
	w.usage.observe(images, guard)
	span := spec.UnusedFor.Value()
	images = slices.DeleteFunc(images, func(image v1alpha1.LocalImage) bool { return holds(guard, image) || !w.usage.unusedFor(image, span) })
	slices.SortFunc(images, func(a, b v1alpha1.LocalImage) int { return cmp.Compare(a.ID, b.ID) })
	status.Unused = images[:fitting(images, v1alpha1.MaxReportLimit)]
	return status, nil
}
