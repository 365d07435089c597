// Package stop ends a container as the kubelet would: hook, signal, kill.
package stop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/utils/clock"

	"refit.dev/refit/internal/agent/action"
	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/pod/restart/plan"
)

const (
	shortestGrace = 2 * time.Second
	// killTime is what the runtime may take beyond the grace period.
	killTime = 2 * time.Minute
)

// Stopper stops containers in the name of one component.
type Stopper struct {
	Clock  clock.Clock
	Record kube.Recorder
	Hosts  Hosts
}

// Order is one container to stop.
type Order struct {
	Runtime *cri.Runtime
	Pod     *corev1.Pod
	// Name is the container's in the pod, ID the runtime's own.
	Name, ID string
	// Grace covers the hook and the exit together.
	Grace time.Duration
	// By ends the event's message.
	By string
}

// Stop returns once the container has ended. A failed hook is only an event.
func (s Stopper) Stop(ctx context.Context, o Order) error {
	about := kube.PodReference(o.Pod, o.Name)
	s.Record(about, corev1.EventTypeNormal, "Killing", fmt.Sprintf("Stopping container %s by %s", o.Name, o.By))
	grace := o.Grace
	// The hook is the pod's, which cannot change, and not the request's copy, which has no sleep.
	if c := plan.Container(o.Pod, o.Name); grace > 0 && c != nil && c.Lifecycle != nil && c.Lifecycle.PreStop != nil {
		began := s.Clock.Now()
		if err := s.runHook(ctx, o, c); err != nil && ctx.Err() == nil {
			s.Record(about, corev1.EventTypeWarning, "FailedPreStopHook", fmt.Sprintf("PreStop hook of container %s failed: %v", o.Name, err))
		}
		grace -= s.Clock.Since(began).Truncate(time.Second)
	}
	grace = max(grace, shortestGrace)
	ctx, cancel := context.WithTimeout(ctx, grace+killTime)
	defer cancel()
	_, err := o.Runtime.Containers.StopContainer(ctx, &runtimeapi.StopContainerRequest{ContainerId: o.ID, Timeout: int64(grace / time.Second)})
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

// runHook keeps a hook's output, path and headers out of its error: more
// people read events than may look into the container.
func (s Stopper) runHook(ctx context.Context, o Order, container *corev1.Container) error {
	switch hook := container.Lifecycle.PreStop; {
	case hook.Sleep != nil:
		timer := s.Clock.NewTimer(min(plan.Seconds(hook.Sleep.Seconds), o.Grace))
		defer timer.Stop()
		select {
		case <-timer.C():
		case <-ctx.Done():
		}
		return nil
	case hook.Exec != nil:
		result, err := action.Exec(ctx, o.Runtime, o.ID, hook.Exec.Command, o.Grace)
		if err == nil && !result.OK {
			return fmt.Errorf("the command did not exit with code 0 within %s", o.Grace)
		}
		return err
	case hook.HTTPGet != nil:
		return s.call(o.Pod, container, hook.HTTPGet.Host, hook.HTTPGet.Port, func(address string) (action.Result, error) {
			return action.HTTP(ctx, address, hook.HTTPGet, "kube-lifecycle", o.Grace)
		})
	case hook.TCPSocket != nil:
		return s.call(o.Pod, container, hook.TCPSocket.Host, hook.TCPSocket.Port, func(address string) (action.Result, error) {
			return action.TCP(ctx, address, o.Grace)
		})
	}
	return errors.New("the agent does not know this kind of hook")
}

func (s Stopper) call(pod *corev1.Pod, container *corev1.Container, host string, port intstr.IntOrString, send func(address string) (action.Result, error)) error {
	if !s.Hosts.allow(pod, host) {
		return fmt.Errorf("host %q is not among the agent's --prestop-hosts; leave it out to reach the pod", host)
	}
	address, err := action.Address(cmp.Or(host, pod.Status.PodIP), port, container.Ports)
	if err != nil {
		return err
	}
	result, err := send(address)
	if err == nil && !result.OK {
		// A transport error quotes the URL, and then gives the cause.
		const endOfURL = `": `
		if i := strings.LastIndex(result.Message, endOfURL); i >= 0 {
			result.Message = result.Message[i+len(endOfURL):]
		}
		return fmt.Errorf("%s: %s", address, result.Message)
	}
	return err
}
