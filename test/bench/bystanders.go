package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
)

const (
	bystandersName = "Bystanders"
	// bystanderFactor times -pods is the number of pods that use nothing of Refit.
	bystanderFactor = 10
	maxAnonymousMiB = 60
	maxBystanderCPU = 4
	settledWatch    = 20 * time.Second
	settledSetSize  = 10
)

// measureBystanders gives what other people's pods cost the manager, and what it writes to a settled cluster.
func measureBystanders(ctx context.Context, o options) (err error) {
	b := &bench{options: o}
	b.pods *= bystanderFactor
	if b.cluster, err = sandbox.Start(ctx, sandbox.Options{Nodes: b.pods/100 + 1, Progress: os.Stderr}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.cluster.Stop()) }()
	if err := b.connect(ctx); err != nil {
		return err
	}
	fmt.Printf("%s: %d pods that use nothing of Refit, with 20 variables each\n", bystandersName, b.pods)
	start := func() (*operator.Process, error) {
		return operator.StartProcess(ctx, b.cluster, b.manager, "--nodeimage-creation-delay=0s")
	}
	manager, err := start()
	if err != nil {
		return err
	}
	if err := b.createBystanders(ctx); err != nil {
		return err
	}
	time.Sleep(settledWatch)
	misses := reportCost(ctx, "once they are created", manager)
	if err := b.createSmallSets(ctx); err != nil {
		return err
	}
	before, err := b.storedWrites(ctx)
	if err := errors.Join(err, manager.Stop()); err != nil {
		return err
	}
	if manager, err = start(); err != nil {
		return err
	}
	time.Sleep(settledWatch)
	after, err := b.storedWrites(ctx)
	for request, count := range after {
		if count > before[request] {
			err = errors.Join(err, fmt.Errorf("a restart in a settled cluster caused %.0f × %s", count-before[request], request))
		}
	}
	if err == nil {
		fmt.Printf("  no write but to leases during a restart and the %s after it\n", settledWatch)
	}
	return errors.Join(misses, err, reportCost(ctx, "after a restart", manager), manager.Stop())
}

func (b *bench) createBystanders(ctx context.Context) error {
	namespace, err := b.newNamespace(ctx)
	if err != nil {
		return err
	}
	container := corev1.Container{Name: "app", Image: oldImage}
	for i := range 20 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("v", 64)})
	}
	f := &floor{pods: b.core.CoreV1().Pods(namespace), count: b.pods}
	_, err = b.time(ctx, namespace, oldImage, func(ctx context.Context) error {
		return f.each(ctx, func(ctx context.Context, _ int, name string) error {
			_, err := f.pods.Create(ctx, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: name, Labels: template().Labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}},
			}, metav1.CreateOptions{})
			return err
		})
	})
	return err
}

func (b *bench) createSmallSets(ctx context.Context) error {
	for _, w := range workloads() {
		namespace, err := b.newNamespace(ctx)
		if err != nil {
			return err
		}
		set, err := w.set(namespace, "bench", settledSetSize)
		if err == nil {
			err = b.objects.Create(ctx, set)
		}
		if err != nil {
			return err
		}
	}
	return b.quiet(ctx)
}

func reportCost(ctx context.Context, when string, manager *operator.Process) error {
	spent, err := readUsage(ctx, manager.MetricsURL())
	if err != nil {
		return err
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", manager.PID()))
	if err != nil {
		return err
	}
	var anonymous, peak float64
	for field, into := range map[string]*float64{"RssAnon:": &anonymous, "VmHWM:": &peak} {
		_, rest, _ := strings.Cut(string(status), field)
		if _, err := fmt.Sscan(rest, into); err != nil {
			return fmt.Errorf("reading the manager's %s %w", field, err)
		}
		*into /= 1024
	}
	fmt.Printf("  %-24s CPU %.2f s  anonymous memory %.0f MiB  resident peak %.0f MiB\n", when, spent.cpuSeconds, anonymous, peak)
	if anonymous > maxAnonymousMiB || spent.cpuSeconds > maxBystanderCPU {
		return fmt.Errorf("%s, %s: wanted at most %d MiB and %d s", bystandersName, when, maxAnonymousMiB, maxBystanderCPU)
	}
	return nil
}
