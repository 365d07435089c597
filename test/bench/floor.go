package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const floorGoroutines = 32

// floor makes only the needed writes. It reads nothing and waits for nothing,
// not even for a container to restart before it opens the gate again.
type floor struct {
	pods  corev1client.PodInterface
	count int
	nodes []string
	place func(*corev1.Pod, string)
}

func (f *floor) scale(ctx context.Context) error {
	return f.each(ctx, func(ctx context.Context, i int, name string) error {
		from := template()
		pod := &corev1.Pod{ObjectMeta: from.ObjectMeta, Spec: from.Spec}
		pod.Name = name
		f.place(pod, f.nodes[i%len(f.nodes)])
		if _, err := f.pods.Create(ctx, pod, metav1.CreateOptions{}); err != nil {
			return err
		}
		return f.setGate(ctx, name, corev1.ConditionTrue)
	})
}

func (f *floor) update(ctx context.Context) error {
	image := fmt.Appendf(nil, `{"spec":{"containers":[{"name":"app","image":%q}]}}`, newImage)
	return f.each(ctx, func(ctx context.Context, _ int, name string) error {
		if err := f.setGate(ctx, name, corev1.ConditionFalse); err != nil {
			return err
		}
		if _, err := f.pods.Patch(ctx, name, types.StrategicMergePatchType, image, metav1.PatchOptions{}); err != nil {
			return err
		}
		return f.setGate(ctx, name, corev1.ConditionTrue)
	})
}

func (f *floor) setGate(ctx context.Context, name string, status corev1.ConditionStatus) error {
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"InPlaceUpdateReady","status":%q}]}}`, status)
	_, err := f.pods.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

func (f *floor) each(ctx context.Context, do func(ctx context.Context, i int, name string) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(floorGoroutines)
	for i := range f.count {
		group.Go(func() error { return do(ctx, i, fmt.Sprintf("floor-%d", i)) })
	}
	return group.Wait()
}
