package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/sandbox"
)

const (
	broadcastKind = "BroadcastJob"
	// maxBroadcastWrites leaves room for the status and the events beside each creation.
	maxBroadcastWrites = 1.2
)

// measureBroadcast times a job until its pod runs on every node. Simulated
// containers never end, and their end costs the manager no write to a pod.
func measureBroadcast(ctx context.Context, o options) (err error) {
	b := &bench{options: o}
	if b.cluster, err = sandbox.Start(ctx, sandbox.Options{Nodes: o.pods, Progress: os.Stderr}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.Stop()) }()
	if err := b.connect(ctx); err != nil {
		return err
	}
	fmt.Printf("%s: a pod on each of %d simulated nodes that answer at once\n", broadcastKind, len(b.nodes))
	var ratios, writes []float64
	for i := range o.pairs {
		var p phase
		runs := []func(context.Context, string, *phase) error{b.broadcastByFloor, b.broadcastByRefit}
		for j := range runs {
			namespace, err := b.newNamespace(ctx)
			if err == nil {
				err = runs[(i+j)%len(runs)](ctx, namespace, &p)
			}
			if err == nil {
				err = b.empty(ctx)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", broadcastKind, err)
			}
		}
		ratios, writes = append(ratios, p.ratio()), append(writes, p.usage.writes/float64(o.pods))
		fmt.Printf("  pair %d  floor %5.2f s  Refit %5.2f s  ratio %.2f  writes/pod %.2f  CPU %.2f s  memory %3.0f MiB\n",
			i+1, p.floor.elapsed.Seconds(), p.refit.elapsed.Seconds(), ratios[i], writes[i], p.usage.cpuSeconds, p.usage.residentMB)
	}
	fmt.Printf("  median  ratio %.2f  writes/pod %.2f\n", medianOf(ratios), medianOf(writes))
	if medianOf(ratios) > maxRatio || medianOf(writes) > maxBroadcastWrites {
		return fmt.Errorf("%s: wanted at most %.1f times the floor and at most %.1f writes a pod", broadcastKind, maxRatio, maxBroadcastWrites)
	}
	return nil
}

func medianOf(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func broadcastTemplate() corev1.PodTemplateSpec {
	from := template()
	from.Spec.ReadinessGates, from.Spec.RestartPolicy = nil, corev1.RestartPolicyNever
	return from
}

func (b *bench) broadcastByFloor(ctx context.Context, namespace string, into *phase) (err error) {
	f := &floor{pods: b.core.CoreV1().Pods(namespace), count: b.pods}
	into.floor, err = b.time(ctx, namespace, oldImage, func(ctx context.Context) error {
		return f.each(ctx, func(ctx context.Context, i int, name string) error {
			from := broadcastTemplate()
			pod := &corev1.Pod{ObjectMeta: from.ObjectMeta, Spec: from.Spec}
			pod.Name = name
			nodefit.Pin(&pod.Spec, b.nodes[i])
			_, err := f.pods.Create(ctx, pod, metav1.CreateOptions{})
			return err
		})
	})
	return err
}

func (b *bench) broadcastByRefit(ctx context.Context, namespace string, into *phase) error {
	raw, err := pub.NewPodTemplate(broadcastTemplate())
	if err != nil {
		return err
	}
	manager, err := b.startManager(ctx)
	if err != nil {
		return err
	}
	job := &v1beta1.BroadcastJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "bench"}, Spec: pub.BroadcastJobSpec{Template: raw}}
	if err = b.quiet(ctx); err == nil {
		err = b.timeManager(ctx, manager, namespace, oldImage, into, func(ctx context.Context) error { return b.objects.Create(ctx, job) })
	}
	if err == nil {
		err = b.objects.Delete(ctx, job)
	}
	return errors.Join(err, manager.Stop())
}
