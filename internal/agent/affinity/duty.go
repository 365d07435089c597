// Package affinity pins the node's containers to CPUs, reads the pins back, and reports.
package affinity

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/system"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/kube"
)

// partingTime is well inside a pod's default grace period.
const partingTime = 20 * time.Second

// Options configure the duty.
type Options struct {
	Machine    system.Machine
	KubeletDir string
	// Period separates passes while there is something to check.
	Period time.Duration
}

// keeper has one pass at a time, for the whole node.
type keeper struct {
	Options
	kit      *duty.Kit
	resource *kube.Resource[*v1alpha1.NodeTopology]
	objects  *kube.Store[*v1alpha1.NodeTopology]
	record   kube.Recorder
	metrics  *metrics

	file *stateFile
	// lost holds from finding the file corrupt until a new one is saved.
	lost        bool
	fingerprint string
	// memory is each NUMA node's, as first read. Windows' figure falls as pods use what was promised to them.
	memory map[int]int64
	// written holds the version of each pod that was last patched, until the watch has a later one.
	written map[types.UID]string
}

func newKeeper(kit *duty.Kit, options Options) *keeper {
	return &keeper{Options: options, kit: kit, record: kit.Events.For("refit-affinity"), metrics: newMetrics(), file: newStateFile(options.KubeletDir)}
}

// New follows the node's NodeTopology.
func New(kit *duty.Kit, options Options) (duty.Run, error) {
	k := newKeeper(kit, options)
	var err error
	k.resource, err = kube.NewResource(kit.API, v1alpha1.GroupVersion.WithResource("nodetopologies"), &v1alpha1.NodeTopology{}, &v1alpha1.NodeTopologyList{})
	if err != nil {
		return nil, err
	}
	k.metrics.register(kit.Metrics)
	k.objects = k.resource.Watch(kube.Scope[*v1alpha1.NodeTopology]{Fields: fields.Set{"metadata.name": kit.Node}})
	queue := duty.NewQueue(kit, min(time.Second, options.Period), options.Period, k.pass)
	wake := func() { queue.Add(kit.Node) }
	k.objects.Subscribe(func(_, _ *v1alpha1.NodeTopology) { wake() })
	kit.Pods.Subscribe(func(_, _ *corev1.Pod) { wake() })
	kit.Runtimes.OnConnect(wake)
	return func(ctx context.Context) error {
		if k.objects.WaitForSync(ctx) && kit.Pods.WaitForSync(ctx) {
			wake()
			queue.Run(ctx)
		}
		k.part(ctx)
		return nil
	}, nil
}

func (k *keeper) pass(ctx context.Context, _ string) (time.Duration, error) {
	var settings *v1alpha1.AffinitySettings
	object, published := k.objects.Get("", k.kit.Node)
	if published {
		settings = object.Spec.Settings
	}
	pods := k.kit.Pods.List()
	if !published && !k.mayHavePins() {
		k.metrics.show(v1alpha1.NodeTopologyStatus{})
		return 0, k.reportPods(ctx, pods, nil)
	}
	seen, err := k.gather(ctx, settings, pods)
	if err != nil {
		return 0, err
	}
	decided := decide(seen)
	err = k.act(ctx, seen, &decided)
	status := describe(seen, decided)
	k.metrics.show(status)
	err = errors.Join(err, k.reportPods(ctx, pods, decided.targets))
	if published {
		err = errors.Join(err, k.publish(ctx, object, status))
	}
	if settings == nil && len(k.file.Pins) == 0 {
		return 0, err
	}
	return k.Period, err
}

func (k *keeper) mayHavePins() bool { return k.lost || k.file.exists() }

// part gives the CPUs back if the agent is stopped because the gate was turned off. Helm takes the
// rights away before it replaces the pod, and on Linux the next agent cannot see the state file.
func (k *keeper) part(ctx context.Context) {
	if !k.mayHavePins() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), partingTime)
	defer cancel()
	if _, err := k.resource.Get(ctx, "", k.kit.Node); apierrors.IsForbidden(err) {
		if err := k.giveBack(ctx); err != nil {
			k.kit.Logger.Error(err, "Some containers stay pinned until they restart")
		}
	}
}

// Retire is the duty while the gate is off. It is nil unless an earlier agent has left pins, and watches nothing.
func Retire(kit *duty.Kit, options Options) duty.Run {
	if !newStateFile(options.KubeletDir).exists() {
		return nil
	}
	k := newKeeper(kit, options)
	queue := duty.NewQueue(kit, time.Second, 10*time.Minute, func(ctx context.Context, _ string) (time.Duration, error) {
		return 0, k.giveBack(ctx)
	})
	kit.Runtimes.OnConnect(func() { queue.Add(kit.Node) })
	return func(ctx context.Context) error {
		queue.Run(ctx)
		return nil
	}
}

func (k *keeper) giveBack(ctx context.Context) error {
	if !k.mayHavePins() {
		return nil
	}
	seen, err := k.gather(ctx, nil, nil)
	if err != nil {
		return err
	}
	decided := decide(seen)
	if err := k.act(ctx, seen, &decided); err != nil {
		return err
	}
	if k.mayHavePins() {
		return errors.New("not every pin could be undone: " + decided.message)
	}
	k.kit.Logger.Info("Gave every CPU back, as the feature is off")
	// The right to pods' status may have gone with the gate.
	pods, err := k.kit.PodAPI.List(ctx, fields.Set{"spec.nodeName": k.kit.Node}, kube.TrimPod)
	if err = errors.Join(err, k.reportPods(ctx, pods, nil)); err != nil {
		k.kit.Logger.Error(err, "Some pods keep an outdated condition", "condition", v1alpha1.CPUsPinned)
	}
	return nil
}
