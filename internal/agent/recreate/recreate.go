// Package recreate serves the ContainerRecreateRequests of one node.
package recreate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/agent/stop"
	"refit.dev/refit/internal/pod/restart/plan"
)

const (
	firstRetry, longestRetry = 100 * time.Millisecond, 30 * time.Second
	waitingForRuntime        = "waiting for the container runtime: "
)

type (
	request = v1beta1.ContainerRecreateRequest
	podKey  = types.NamespacedName
)

type server struct {
	kit      *duty.Kit
	api      *kube.Resource[*request]
	requests *kube.Store[*request]
	queue    *duty.Queue[podKey]
	stopper  stop.Stopper
	stops    sync.WaitGroup

	mu       sync.Mutex
	stopping map[podKey]bool
	memories map[types.UID]*memory
}

// memory is what the agent knows of a request beyond its status.
type memory struct {
	// drainSeen is when this process saw the draining begin, unless it began earlier.
	drainSeen      time.Time
	drainedEarlier bool
	stopErrors     map[string]error
}

// New sets the duty up.
func New(kit *duty.Kit, hosts stop.Hosts) (duty.Run, error) {
	api, err := kube.NewResource(kit.API, v1beta1.GroupVersion.WithResource("containerrecreaterequests"), &request{}, &v1beta1.ContainerRecreateRequestList{})
	if err != nil {
		return nil, err
	}
	s := &server{
		kit: kit, api: api,
		requests: api.Watch(kube.Scope[*request]{Labels: labels.Set{pub.RecreateNodeLabel: kit.Node, pub.RecreateActiveLabel: "true"}}),
		stopper:  stop.Stopper{Clock: kit.Clock, Record: kit.Events.For("kruise-daemon-crr"), Hosts: hosts},
		stopping: map[podKey]bool{}, memories: map[types.UID]*memory{},
	}
	s.queue = duty.NewQueue(kit, firstRetry, longestRetry, s.serve)
	s.requests.Subscribe(s.requestChanged)
	kit.Pods.Subscribe(func(_, pod *corev1.Pod) {
		if pod != nil && len(s.unfinished(pod)) > 0 {
			s.queue.Add(podKey{Namespace: pod.Namespace, Name: pod.Name})
		}
	})
	kit.Runtimes.OnConnect(func() {
		for _, r := range s.requests.List() {
			s.queue.Add(podOf(r))
		}
	})
	return func(ctx context.Context) error {
		s.queue.Run(ctx)
		s.stops.Wait()
		return nil
	}, nil
}

func podOf(r *request) podKey { return podKey{Namespace: r.Namespace, Name: r.Spec.PodName} }

func draining(r *request) bool {
	return meta.IsStatusConditionTrue(r.Status.Conditions, pub.PreRecreateGrace)
}

func (s *server) requestChanged(before, after *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if before != nil && (after == nil || after.UID != before.UID) {
		delete(s.memories, before.UID)
		s.queue.Add(podOf(before))
		before = nil
	}
	if after == nil {
		return
	}
	if before == nil {
		s.memories[after.UID] = &memory{drainedEarlier: draining(after), stopErrors: map[string]error{}}
	} else if draining(after) && !draining(before) {
		s.memories[after.UID].drainSeen = s.kit.Clock.Now()
	}
	s.queue.Add(podOf(after))
}

func (s *server) unfinished(pod *corev1.Pod) []*request {
	var requests []*request
	for _, r := range s.requests.List() {
		if r.Namespace == pod.Namespace && r.Spec.PodName == pod.Name && r.Labels[pub.RecreatePodUIDLabel] == string(pod.UID) &&
			r.DeletionTimestamp == nil && r.Status.Phase != pub.RecreateCompleted {
			requests = append(requests, r)
		}
	}
	return requests
}

// serve leaves a pod that has gone to the manager, which asks the server. Here
// it may only have yet to arrive, and its arrival starts another pass.
func (s *server) serve(ctx context.Context, key podKey) (time.Duration, error) {
	if !s.requests.WaitForSync(ctx) {
		return 0, ctx.Err()
	}
	pod, found := s.kit.Pods.Get(key.Namespace, key.Name)
	if !found || pod.DeletionTimestamp != nil {
		return 0, nil
	}
	requests := s.unfinished(pod)
	if len(requests) == 0 {
		return 0, nil
	}
	plan.Queue(requests)
	// These go first: if one of them has in fact begun, its write conflicts and no second begins.
	for _, queued := range requests[1:] {
		if queued.Status.Phase == "" {
			status := queued.Status
			status.Phase = pub.RecreatePending
			if err := s.write(ctx, queued, status); err != nil {
				return 0, err
			}
		}
	}
	wait, err := s.advance(ctx, requests[0], pod)
	if apierrors.IsNotFound(err) {
		return 0, nil
	}
	return wait, err
}

func (s *server) advance(ctx context.Context, r *request, pod *corev1.Pod) (time.Duration, error) {
	// Memory is read before the runtime, so that a stop which has ended shows in the runs.
	facts, known := s.recall(r, pod)
	if !known {
		return 0, nil
	}
	runtime, runs, err := s.observe(ctx, r, pod)
	if err != nil {
		return 0, s.reportFault(ctx, r, err)
	}
	facts.Runs = runs
	next := plan.Decide(facts, s.kit.Clock.Now())
	// Before a stop even an unchanged status is written, to prove that the request still stands.
	if next.Stop != "" || !equality.Semantic.DeepEqual(next.Status, r.Status) {
		if err := s.write(ctx, r, next.Status); err != nil {
			return 0, err
		}
	}
	if next.Stop != "" {
		grace := ptr.Deref(plan.Strategy(r).TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		s.beginStop(ctx, r, stop.Order{
			Runtime: runtime, Pod: pod, Name: next.Stop, ID: strings.TrimPrefix(runs[next.Stop].ID, runtime.Name+"://"),
			Grace: plan.Seconds(grace), By: "ContainerRecreateRequest " + r.Name,
		})
	}
	return next.RecheckIn, nil
}

// recall fails for a request whose event is still on its way.
func (s *server) recall(r *request, pod *corev1.Pod) (plan.Facts, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.memories[r.UID]
	if m == nil {
		return plan.Facts{}, false
	}
	facts := plan.Facts{Request: r, Pod: pod, Stopping: s.stopping[podOf(r)], StopErrors: maps.Clone(m.stopErrors)}
	if grace := plan.Strategy(r).UnreadyGracePeriodSeconds; grace != nil && draining(r) {
		// The stored time is the manager's, and cut to the second. It serves only
		// when the draining began before this process did.
		began := m.drainSeen
		if m.drainedEarlier {
			began = meta.FindStatusCondition(r.Status.Conditions, pub.PreRecreateGrace).LastTransitionTime.Add(time.Second)
		}
		if !began.IsZero() {
			facts.DrainedAt = began.Add(plan.Seconds(*grace))
		}
	}
	return facts, true
}

func (s *server) observe(ctx context.Context, r *request, pod *corev1.Pod) (*cri.Runtime, map[string]plan.Run, error) {
	var anyID string
	for _, container := range r.Spec.Containers {
		if container.StatusContext != nil {
			anyID = container.StatusContext.ContainerID
		}
	}
	runtime, err := s.kit.Runtimes.For(ctx, anyID)
	if err != nil {
		return nil, nil, err
	}
	newest, err := runtime.Newest(ctx, pod.UID)
	if err != nil {
		return nil, nil, err
	}
	runs := map[string]plan.Run{}
	for _, container := range r.Spec.Containers {
		c, found := newest[container.Name]
		if !found {
			continue
		}
		answer, err := runtime.Containers.ContainerStatus(ctx, &runtimeapi.ContainerStatusRequest{ContainerId: c.ID})
		if err != nil {
			return nil, nil, err
		}
		status := answer.GetStatus()
		runs[container.Name] = plan.Run{
			ID: c.StatusID, RestartCount: c.RestartCount, ExitCode: status.GetExitCode(), StartedAt: time.Unix(0, status.GetStartedAt()),
			Created: status.GetState() == runtimeapi.ContainerState_CONTAINER_CREATED,
			Running: status.GetState() == runtimeapi.ContainerState_CONTAINER_RUNNING,
			Exited:  status.GetState() == runtimeapi.ContainerState_CONTAINER_EXITED,
		}
	}
	return runtime, runs, nil
}

// reportFault writes once for each outage, whose errors vary in their wording.
func (s *server) reportFault(ctx context.Context, r *request, fault error) error {
	status := r.Status
	switch {
	case errors.Is(fault, cri.ErrUnknownRuntime):
		plan.Complete(&status, fault.Error(), s.kit.Clock.Now())
		return s.write(ctx, r, status)
	case ctx.Err() != nil || strings.HasPrefix(status.Message, waitingForRuntime):
		return fault
	}
	// The pod is not drained for a restart that cannot begin.
	status.Phase = cmp.Or(status.Phase, pub.RecreatePending)
	status.Message = fmt.Sprintf("%s%.1000s", waitingForRuntime, fault.Error())
	return errors.Join(fault, s.write(ctx, r, status))
}

func (s *server) write(ctx context.Context, r *request, status v1beta1.ContainerRecreateRequestStatus) error {
	changed := *r
	changed.Status = status
	_, err := s.api.UpdateStatus(ctx, changed.DeepCopy())
	return err
}

// beginStop works in the background, so that later requests are answered during
// a long hook. A stop that has begun is seen through even if its request ends,
// as the hook may have left the container unable to serve.
func (s *server) beginStop(ctx context.Context, r *request, order stop.Order) {
	key := podOf(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopping[key] = true
	s.stops.Go(func() {
		err := s.stopper.Stop(ctx, order)
		if cri.Unreachable(err) {
			// The container's fate is unknown, so a later pass looks again.
			select {
			case <-s.kit.Clock.After(time.Second):
			case <-ctx.Done():
			}
			err = nil
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.stopping, key)
		if m := s.memories[r.UID]; m != nil && err != nil && ctx.Err() == nil {
			m.stopErrors[order.Name] = err
		}
		s.queue.Add(key)
	})
}
