// Package probe runs the probes in the node's NodePodProbe, and reports in its status.
package probe

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/kube"
)

const (
	firstRetry, longestRetry = 200 * time.Millisecond, 30 * time.Second
	// The least time since the last write, for a new state and for anything less.
	urgentGap, eventualGap = 200 * time.Millisecond, 10 * time.Second
)

type prober struct {
	kit    *duty.Kit
	api    *kube.Resource[*v1alpha1.NodePodProbe]
	record kube.Recorder
	runs   *duty.Queue[key]
	// reports has one key, the node's name.
	reports *duty.Queue[string]
	// Only report uses these two.
	written   *v1alpha1.NodePodProbe
	writtenAt time.Time

	// mu also guards the workers' fields.
	mu      sync.Mutex
	object  *v1alpha1.NodePodProbe
	workers map[key]*worker
}

// New sets the duty up. Without probes it keeps no timer.
func New(kit *duty.Kit) (duty.Run, error) {
	api, err := kube.NewResource(kit.API, v1alpha1.GroupVersion.WithResource("nodepodprobes"), &v1alpha1.NodePodProbe{}, &v1alpha1.NodePodProbeList{})
	if err != nil {
		return nil, err
	}
	p := &prober{kit: kit, api: api, record: kit.Events.For("kruise-daemon-podprobe")}
	p.runs = duty.NewQueue(kit, firstRetry, longestRetry, p.work)
	p.reports = duty.NewQueue(kit, firstRetry, longestRetry, p.report)
	api.Watch(kube.Scope[*v1alpha1.NodePodProbe]{Fields: fields.Set{"metadata.name": kit.Node}}).Subscribe(p.objectChanged)
	kit.Pods.Subscribe(func(before, after *corev1.Pod) {
		if after != nil && (before == nil || !sameContainers(before, after)) {
			p.lookAgain(func(k key) bool { return k.Pod == after.UID })
		}
	})
	kit.Runtimes.OnConnect(func() { p.lookAgain(func(key) bool { return true }) })
	return func(ctx context.Context) error {
		var queues sync.WaitGroup
		queues.Go(func() { p.runs.Run(ctx) })
		p.reports.Run(ctx)
		queues.Wait()
		return nil
	}, nil
}

func sameContainers(before, after *corev1.Pod) bool {
	same := func(a, b corev1.ContainerStatus) bool {
		return a.ContainerID == b.ContainerID && (a.State.Running == nil) == (b.State.Running == nil)
	}
	return before.UID == after.UID && slices.EqualFunc(before.Status.ContainerStatuses, after.Status.ContainerStatuses, same) &&
		slices.EqualFunc(before.Status.InitContainerStatuses, after.Status.InitContainerStatuses, same)
}

// lookAgain makes the chosen workers ask the runtime for their container.
func (p *prober) lookAgain(chosen func(key) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for k, w := range p.workers {
		if chosen(k) {
			w.doubted = true
			p.runs.Add(k)
		}
	}
}

func (p *prober) objectChanged(before, after *v1alpha1.NodePodProbe) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.object = after
	p.reports.Add(p.kit.Node)
	if before != nil && after != nil && before.UID == after.UID && before.Generation == after.Generation {
		return
	}
	earlier := p.workers
	p.workers = map[key]*worker{}
	if after != nil {
		p.hire(after, earlier)
	}
	for k, w := range earlier {
		if p.workers[k] != w {
			w.abandonRun()
			p.runs.Add(k)
		}
	}
}

// hire gives each probe a worker. One whose handler is unchanged keeps its own,
// and a new one starts from the stored state.
func (p *prober) hire(object *v1alpha1.NodePodProbe, earlier map[key]*worker) {
	stored := statesIn(object.Status)
	for _, pod := range object.Spec.PodProbes {
		for _, probe := range pod.Probes {
			k := key{pod.UID, probe.Name}
			if p.workers[k] != nil {
				continue
			}
			w := earlier[k]
			switch {
			case w == nil:
				w = &worker{verdict: verdict{state: stored[k]}, doubted: true}
			case w.spec.ContainerName != probe.ContainerName || !equality.Semantic.DeepEqual(w.spec.Probe.ProbeHandler, probe.Probe.ProbeHandler):
				if w = (&worker{verdict: verdict{state: w.state}, doubted: true}); w.State != "" {
					w.reset(p.kit.Clock.Now())
				}
			}
			w.pod, w.spec, p.workers[k] = types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, probe, w
			p.runs.Add(k)
		}
	}
}

// report stores what has changed. While there are probes it comes back by
// itself for changes that are not urgent.
func (p *prober) report(ctx context.Context, node string) (wait time.Duration, err error) {
	object, latest := p.snapshot()
	if object == nil {
		return 0, nil
	}
	if len(latest) > 0 {
		wait = eventualGap
	}
	status, need := nextStatus(object, latest)
	if need == needless {
		return wait, nil
	}
	gap := eventualGap
	if need == urgent {
		gap = urgentGap
	}
	if left := gap - p.kit.Clock.Since(p.writtenAt); left > 0 {
		return left, nil
	}
	patch, err := statusPatch(status)
	if err != nil {
		return 0, err
	}
	written, err := p.api.Patch(ctx, "", node, types.MergePatchType, patch, "status")
	if apierrors.IsNotFound(err) {
		return 0, nil
	} else if err != nil {
		return 0, fmt.Errorf("writing the probes' status: %w", err)
	}
	p.written, p.writtenAt = written, p.kit.Clock.Now()
	p.announce(statesIn(object.Status), status)
	return wait, nil
}

// snapshot has the status of the last write, if the watch has yet to bring it.
func (p *prober) snapshot() (*v1alpha1.NodePodProbe, map[key]state) {
	p.mu.Lock()
	defer p.mu.Unlock()
	latest := make(map[key]state, len(p.workers))
	for k, w := range p.workers {
		latest[k] = w.state
	}
	if p.object != nil && p.written != nil && p.object.UID == p.written.UID {
		if order, err := resourceversion.CompareResourceVersion(p.object.ResourceVersion, p.written.ResourceVersion); err == nil && order < 0 {
			return &v1alpha1.NodePodProbe{Spec: p.object.Spec, Status: p.written.Status}, latest
		}
	}
	p.written = nil
	return p.object, latest
}

func (p *prober) announce(before map[key]state, status v1alpha1.NodePodProbeStatus) {
	for _, entry := range status.PodProbeStatuses {
		pod := kube.PodReference(&metav1.ObjectMeta{Namespace: entry.Namespace, Name: entry.Name, UID: entry.UID}, "")
		for _, s := range entry.ProbeStates {
			switch s.State {
			case before[key{entry.UID, s.Name}].State:
			case v1alpha1.ProbeSucceeded:
				p.record(pod, corev1.EventTypeNormal, "KruiseProbeSucceeded", s.Message)
			default:
				p.record(pod, corev1.EventTypeNormal, "KruiseProbeFailed", s.Message)
			}
		}
	}
}
