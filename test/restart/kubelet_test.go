package restart

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/inplace/report"
	"refit.dev/refit/internal/podedit"
)

// kubelet runs one namespace's pods in a critest runtime. The sandbox's own
// kubelets have no runtime, and leave this node alone.
type kubelet struct {
	runtime   *critest.Server
	namespace string
	wake      chan struct{}

	mu sync.Mutex
	// runs is by pod UID and container name.
	runs  map[[2]string]critest.Container
	stops []stopped
	// unready names containers whose replacements fail their probe.
	unready []string
	// silentEnv makes the runtime keep containers' env to itself.
	silentEnv bool
}

type stopped struct {
	Name  string
	Grace int64
}

func (k *kubelet) change(edit func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	edit()
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

func (k *kubelet) exited(c critest.Container) {
	k.change(func() {
		c.Exited = true
		k.runs[[2]string{string(c.Pod), c.Name}] = c
	})
}

// crash ends the one container of that name, as if by itself.
func (k *kubelet) crash(pod *corev1.Pod, name string) {
	k.mu.Lock()
	run := k.runs[[2]string{string(pod.UID), name}]
	k.mu.Unlock()
	k.runtime.Exit(run.ID)
	k.exited(run)
}

func (k *kubelet) stopped() []stopped {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.stops)
}

func (k *kubelet) run(ctx context.Context, events watch.Interface) {
	defer events.Stop()
	k.runtime.OnStop(func(c critest.Container, grace int64) {
		k.change(func() { k.stops = append(k.stops, stopped{c.Name, grace}) })
		k.exited(c)
	})
	for {
		select {
		case <-ctx.Done():
			return
		case <-k.wake:
		case _, open := <-events.ResultChan():
			if !open {
				return
			}
		}
		var pods corev1.PodList
		_ = api.List(ctx, &pods, client.InNamespace(k.namespace)) // fails only as the test ends
		for i := range pods.Items {
			pod := &pods.Items[i]
			if status := k.sync(pod); pod.Spec.NodeName == k.namespace && !equality.Semantic.DeepEqual(status, pod.Status) {
				pod.Status = status
				_ = api.Status().Update(ctx, pod) // a conflict is followed by an event
			}
		}
	}
}

func (k *kubelet) sync(pod *corev1.Pod) corev1.PodStatus {
	k.mu.Lock()
	defer k.mu.Unlock()
	status := *pod.Status.DeepCopy()
	status.Phase, status.PodIP, status.PodIPs, status.ContainerStatuses = corev1.PodRunning, "127.0.0.1", []corev1.PodIP{{IP: "127.0.0.1"}}, nil
	ready := corev1.ConditionTrue
	for i := range pod.Spec.Containers {
		container := &pod.Spec.Containers[i]
		key := [2]string{string(pod.UID), container.Name}
		run, started := k.runs[key]
		if !started || run.Exited && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
			next := k.describe(pod, container)
			if started {
				next.RestartCount = run.RestartCount + 1
			}
			run = k.runtime.AddContainer(next)
			k.runs[key] = run
		}
		entry := corev1.ContainerStatus{
			Name: run.Name, Image: container.Image, ContainerID: run.StatusID(), RestartCount: run.RestartCount,
			Ready: !run.Exited && (run.RestartCount == 0 || !slices.Contains(k.unready, run.Name)),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		}
		if run.Exited {
			entry.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}
		}
		if !entry.Ready {
			ready = corev1.ConditionFalse
		}
		status.ContainerStatuses = append(status.ContainerStatuses, entry)
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if podedit.Condition(pod, gate.ConditionType).Status != corev1.ConditionTrue {
			ready = corev1.ConditionFalse
		}
	}
	if podedit.Condition(pod, corev1.PodReady).Status != ready {
		status.Conditions = append(slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady }),
			corev1.PodCondition{Type: corev1.PodReady, Status: ready, LastTransitionTime: pod.CreationTimestamp})
	}
	return status
}

func (k *kubelet) describe(pod *corev1.Pod, container *corev1.Container) critest.Container {
	hash := report.Hash(map[string]string{"image": container.Image, "name": container.Name})
	run := critest.Container{Pod: pod.UID, Name: container.Name, Annotations: map[string]string{cri.HashAnnotation: fmt.Sprintf("%x", hash)}}
	if k.silentEnv {
		return run
	}
	run.Env = []string{"PATH=/bin"}
	for _, env := range container.Env {
		value := env.Value
		if env.ValueFrom != nil {
			parts := strings.Split(env.ValueFrom.FieldRef.FieldPath, "'")
			value = map[string]map[string]string{"metadata.labels[": pod.Labels, "metadata.annotations[": pod.Annotations}[parts[0]][parts[1]]
		}
		run.Env = append(run.Env, env.Name+"="+value)
	}
	return run
}
