package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/agent/action"
	"refit.dev/refit/internal/agent/cri"
)

// absentPause separates looks for a container that does not run. The pod's
// status tells of its start sooner.
const absentPause = 10 * time.Second

// worker is what the agent knows of one probe of one pod.
type worker struct {
	verdict

	pod  types.NamespacedName
	spec v1alpha1.ContainerProbe
	// doubted asks for a new look at the container.
	doubted bool
	cancel  context.CancelFunc

	// Only the worker's own pass uses the rest.
	runtime   *cri.Runtime
	container container
	ranAt     time.Time
	troubled  bool
}

func (w *worker) abandonRun() {
	if w.cancel != nil {
		w.cancel()
	}
}

// work runs a probe if it is due, and says when it will be next.
func (p *prober) work(ctx context.Context, k key) (time.Duration, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p.mu.Lock()
	w := p.workers[k]
	if w == nil {
		p.mu.Unlock()
		return 0, nil
	}
	name, spec, doubted := w.pod, w.spec, w.doubted
	w.doubted, w.cancel = false, cancel
	p.mu.Unlock()

	// The pod's arrival asks for another pass.
	pod, found := p.kit.Pods.Get(name.Namespace, name.Name)
	if !found || pod.UID != k.Pod {
		return 0, nil
	}
	period := seconds(spec.Probe.PeriodSeconds)
	if doubted || !w.container.running {
		if err := p.look(ctx, w, pod, spec.ContainerName); err != nil {
			p.trouble(ctx, k, w, err)
			return period, nil
		}
	}
	if !w.container.running {
		return absentPause, nil
	}
	now := p.kit.Clock.Now()
	delay := seconds(spec.Probe.InitialDelaySeconds)
	// The cap is for a clock that was set back after the start.
	if wait := max(w.container.startedAt.Add(delay).Sub(now), period-now.Sub(w.ranAt)); wait > 0 {
		p.reportUnknown(w)
		return min(wait, max(delay, period)), nil
	}
	w.ranAt = now
	if result, err := run(ctx, w, pod, &spec.Probe); err != nil {
		p.trouble(ctx, k, w, err)
	} else {
		w.troubled = false
		p.update(w, func(now time.Time) {
			// A first failure may mean that the container has ended.
			w.doubted = w.doubted || (w.lastOK && !result.OK)
			w.record(result, &spec.Probe, now)
		})
		p.reportUnknown(w)
	}
	return max(period-p.kit.Clock.Since(now), time.Millisecond), nil
}

// update reports a new state, except a probe's very first Unknown: if a result
// follows at once, that would only cost writes.
func (p *prober) update(w *worker, change func(now time.Time)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := w.State
	change(p.kit.Clock.Now())
	if w.State != before && (before != "" || w.State != v1alpha1.ProbeUnknown) {
		p.reports.Add(p.kit.Node)
	}
}

// reportUnknown makes up for update when no result has followed.
func (p *prober) reportUnknown(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.State == v1alpha1.ProbeUnknown && w.repeats <= 1 {
		p.reports.Add(p.kit.Node)
	}
}

// trouble leaves the state and the count as they are.
func (p *prober) trouble(ctx context.Context, k key, w *worker, err error) {
	if ctx.Err() != nil {
		return
	}
	p.update(w, func(now time.Time) {
		w.doubted = true
		w.explain(err, now)
	})
	if !w.troubled {
		w.troubled = true
		p.kit.Logger.Error(err, "Cannot run a probe; its state stays as it is", "podUID", k.Pod, "probe", k.Probe)
		p.reports.Add(p.kit.Node)
	}
}

// look asks the runtime for the newest container of that name.
func (p *prober) look(ctx context.Context, w *worker, pod *corev1.Pod, name string) error {
	runtime, err := p.runtimeOf(ctx, pod)
	if err != nil {
		return err
	}
	newest, err := runtime.Newest(ctx, pod.UID)
	if err != nil {
		return fmt.Errorf("listing the pod's containers: %w", err)
	}
	found := container{id: newest[name].ID, running: newest[name].Running(), startedAt: w.container.startedAt}
	if found.running && found != w.container {
		answer, err := runtime.Containers.ContainerStatus(ctx, &runtimeapi.ContainerStatusRequest{ContainerId: found.id})
		if err != nil {
			return fmt.Errorf("reading the container's status: %w", err)
		}
		found.startedAt, w.ranAt = time.Unix(0, answer.GetStatus().GetStartedAt()), time.Time{}
	}
	w.runtime, w.container = runtime, found
	p.update(w, func(now time.Time) { w.meet(found, name, now) })
	return nil
}

func (p *prober) runtimeOf(ctx context.Context, pod *corev1.Pod) (*cri.Runtime, error) {
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if status.ContainerID != "" {
			return p.kit.Runtimes.For(ctx, status.ContainerID)
		}
	}
	return p.kit.Runtimes.Default()
}

// run takes the address from the pod alone. Whatever a NodePodProbe says, the
// agent must not be sent around the node's network.
func run(ctx context.Context, w *worker, pod *corev1.Pod, probe *corev1.Probe) (action.Result, error) {
	timeout := seconds(probe.TimeoutSeconds)
	var port intstr.IntOrString
	switch {
	case probe.Exec != nil:
		return action.Exec(ctx, w.runtime, w.container.id, probe.Exec.Command, timeout)
	case probe.HTTPGet != nil:
		port = probe.HTTPGet.Port
	case probe.TCPSocket != nil:
		port = probe.TCPSocket.Port
	default:
		return action.Result{}, errors.New("it has none of exec, httpGet and tcpSocket")
	}
	address, err := action.Address(pod.Status.PodIP, port, nil)
	switch {
	case err != nil:
		return action.Result{}, err
	case probe.HTTPGet != nil:
		return action.HTTP(ctx, address, probe.HTTPGet, "kube-probe", timeout)
	default:
		return action.TCP(ctx, address, timeout)
	}
}
