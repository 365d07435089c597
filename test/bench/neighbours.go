package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
)

const (
	neighboursName = "Neighbours"
	hugeFactor     = 3
	brokenSets     = 20
)

// measureNeighbours times sets of one pod while a huge set grows and broken ones fail. The floor meets the same busy server.
func measureNeighbours(ctx context.Context, o options) (err error) {
	b := &bench{options: o, workload: workloads()[0]}
	huge := o.pods * hugeFactor
	if b.cluster, err = sandbox.Start(ctx, sandbox.Options{Nodes: huge/100 + 1, Progress: os.Stderr}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.Stop()) }()
	if err := b.connect(ctx); err != nil {
		return err
	}
	manager, err := operator.StartProcess(ctx, b.cluster, b.manager)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, manager.Stop()) }()
	namespaces := make([]string, 2+2*o.pairs)
	for i := range namespaces {
		if namespaces[i], err = b.newNamespace(ctx); err != nil {
			return err
		}
	}
	create := func(ctx context.Context, namespace, name string, pods int) error {
		set, err := b.workload.set(namespace, name, pods)
		if err != nil {
			return err
		}
		return b.objects.Create(ctx, set)
	}
	_, err = b.core.CoreV1().ResourceQuotas(namespaces[0]).Create(ctx, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: "none"}, Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.Quantity{}}},
	}, metav1.CreateOptions{})
	err = errors.Join(err, b.quiet(ctx))
	for i := range brokenSets {
		err = errors.Join(err, create(ctx, namespaces[0], fmt.Sprint("broken-", i), o.pods))
	}
	if err := errors.Join(err, create(ctx, namespaces[1], "huge", huge)); err != nil {
		return err
	}
	fmt.Printf("%s: a set of 1 pod, beside one that grows to %d and %d that a quota refuses\n", neighboursName, huge, brokenSets)
	var took [2][]float64
	for i, namespace := range namespaces[2:] {
		time.Sleep(500 * time.Millisecond)
		pods := b.core.CoreV1().Pods(namespace)
		begin := (&floor{pods: pods, count: 1, nodes: b.nodes, place: b.workload.place}).scale
		if i%2 == 1 {
			begin = func(ctx context.Context) error { return create(ctx, namespace, "small", 1) }
		}
		result, err := timePhase(ctx, pods, 1, oldImage, begin)
		if err != nil {
			return err
		}
		took[i%2] = append(took[i%2], result.elapsed.Seconds())
	}
	grown, err := b.core.CoreV1().Pods(namespaces[1]).List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	fmt.Printf("  until its pod is ready  floor: median %.2f s, longest %.2f s  Refit: median %.2f s, longest %.2f s  the huge set had %d pods by the end\n",
		medianOf(took[0]), slices.Max(took[0]), medianOf(took[1]), slices.Max(took[1]), len(grown.Items))
	return nil
}
