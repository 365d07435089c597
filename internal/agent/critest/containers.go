package critest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/internal/agent/cri"
)

// Container is one run of a pod's container.
type Container struct {
	// ID is made up if empty. A prefix such as containerd:// is dropped.
	ID   string
	Pod  types.UID
	Name string
	// Image and ImageRef are listed as they are given.
	Image, ImageRef string
	RestartCount    int32
	// StartedAt is now if zero.
	StartedAt   time.Time
	Exited      bool
	Annotations map[string]string
	// Env holds NAME=value. If it is nil, the verbose status tells nothing.
	Env []string
}

// StatusID is the ID as a pod's status gives it.
func (c Container) StatusID() string { return Name + "://" + c.ID }

// ExecFunc stands in for a command. Its context ends at the call's timeout.
type ExecFunc func(ctx context.Context, container Container, command []string) (*runtimeapi.ExecSyncResponse, error)

// AddContainer starts a container, and returns it with its defaults filled in.
func (s *Server) AddContainer(c Container) Container {
	if _, id, prefixed := strings.Cut(c.ID, "://"); prefixed {
		c.ID = id
	}
	if c.ID == "" {
		c.ID = strings.ToLower(rand.Text())
	}
	if c.StartedAt.IsZero() {
		c.StartedAt = time.Now()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.containers = append(s.containers, new(c))
	return c
}

// Exit ends a container, as if by itself.
func (s *Server) Exit(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.containers {
		c.Exited = c.Exited || c.ID == id
	}
}

// OnExec sets what commands do. Without it they succeed in silence.
func (s *Server) OnExec(exec ExecFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exec = exec
}

// OnStop calls back after StopContainer has ended a container that ran.
func (s *Server) OnStop(callback func(stopped Container, graceSeconds int64)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onStop = callback
}

func (s *Server) container(id string) (Container, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.containers {
		if c.ID == id {
			return *c, nil
		}
	}
	return Container{}, status.Errorf(codes.NotFound, "container %q not found", id)
}

func (c Container) listed() *runtimeapi.Container {
	listed := &runtimeapi.Container{
		Id:          c.ID,
		Metadata:    &runtimeapi.ContainerMetadata{Name: c.Name, Attempt: uint32(c.RestartCount)},
		Image:       &runtimeapi.ImageSpec{Image: c.Image},
		ImageRef:    c.ImageRef,
		State:       runtimeapi.ContainerState_CONTAINER_RUNNING,
		CreatedAt:   c.StartedAt.UnixNano(),
		Labels:      map[string]string{cri.PodUIDLabel: string(c.Pod)},
		Annotations: map[string]string{cri.RestartCountAnnotation: strconv.Itoa(int(c.RestartCount))},
	}
	maps.Copy(listed.Annotations, c.Annotations)
	if c.Exited {
		listed.State = runtimeapi.ContainerState_CONTAINER_EXITED
	}
	return listed
}

// ListContainers implements CRI.
func (s *Server) ListContainers(_ context.Context, r *runtimeapi.ListContainersRequest) (*runtimeapi.ListContainersResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	filter, answer := r.GetFilter(), &runtimeapi.ListContainersResponse{}
	for _, c := range s.containers {
		listed := c.listed()
		if labels.SelectorFromValidatedSet(filter.GetLabelSelector()).Matches(labels.Set(listed.Labels)) &&
			(filter.GetId() == "" || filter.GetId() == c.ID) && (filter.GetState() == nil || filter.GetState().State == listed.State) {
			answer.Containers = append(answer.Containers, listed)
		}
	}
	return answer, nil
}

// ContainerStatus implements CRI. Its verbose part has the shape that containerd and CRI-O share.
func (s *Server) ContainerStatus(_ context.Context, r *runtimeapi.ContainerStatusRequest) (*runtimeapi.ContainerStatusResponse, error) {
	c, err := s.container(r.ContainerId)
	if err != nil {
		return nil, err
	}
	listed := c.listed()
	answer := &runtimeapi.ContainerStatusResponse{Status: &runtimeapi.ContainerStatus{
		Id: c.ID, Metadata: listed.Metadata, State: listed.State, CreatedAt: listed.CreatedAt, StartedAt: listed.CreatedAt,
		Labels: listed.Labels, Annotations: listed.Annotations,
	}}
	if r.Verbose && c.Env != nil {
		env, _ := json.Marshal(c.Env) // strings always encode
		answer.Info = map[string]string{"info": `{"runtimeSpec":{"process":{"env":` + string(env) + `}}}`}
	}
	return answer, nil
}

// StopContainer implements CRI.
func (s *Server) StopContainer(_ context.Context, r *runtimeapi.StopContainerRequest) (*runtimeapi.StopContainerResponse, error) {
	c, err := s.container(r.ContainerId)
	if err != nil {
		return nil, err
	}
	s.Exit(c.ID)
	s.mu.Lock()
	onStop := s.onStop
	s.mu.Unlock()
	if onStop != nil && !c.Exited {
		onStop(c, r.Timeout)
	}
	return &runtimeapi.StopContainerResponse{}, nil
}

// ExecSync implements CRI.
func (s *Server) ExecSync(ctx context.Context, r *runtimeapi.ExecSyncRequest) (*runtimeapi.ExecSyncResponse, error) {
	c, err := s.container(r.ContainerId)
	if err != nil {
		return nil, err
	}
	if c.Exited {
		return nil, status.Error(codes.Unknown, "container is in CONTAINER_EXITED state")
	}
	s.mu.Lock()
	exec := s.exec
	s.mu.Unlock()
	if exec == nil {
		return &runtimeapi.ExecSyncResponse{}, nil
	}
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(r.Timeout)*time.Second)
		defer cancel()
	}
	answer, err := exec(ctx, c, r.Cmd)
	if ctx.Err() != nil {
		return nil, status.FromContextError(ctx.Err()).Err()
	}
	return answer, err
}
