// Package critest is a container runtime in memory, for tests. It speaks CRI on
// a unix socket, or on Windows a named pipe, and runs nothing.
package critest

import (
	"context"
	"path"
	"sync"
	"testing"

	"google.golang.org/grpc"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/cri-client/pkg/util"

	"refit.dev/refit/internal/agent/cri"
)

// Name is the scheme of the containers' IDs.
const Name = "containerd"

// Server keeps its images and containers across Stop and Resume.
type Server struct {
	runtimeapi.UnimplementedRuntimeServiceServer
	runtimeapi.UnimplementedImageServiceServer
	// Location leads an agent to this server.
	Location cri.Location

	t        testing.TB
	endpoint string

	mu         sync.Mutex
	grpc       *grpc.Server
	hooks      map[string]Hook
	calls      map[string]int
	images     []*runtimeapi.Image
	containers []*Container
	// sandboxes holds the image of each.
	sandboxes    []string
	sandboxImage string
	exec         ExecFunc
	// version is the runtime's, and handlers holds the runtime handler of some pods.
	version  string
	handlers map[string]string
	onStop   func(Container, int64)
}

// Hook runs before a call, with its request. It may block, and an error fails the call.
type Hook func(ctx context.Context, request any) error

// Start serves until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, Location: location(t), hooks: map[string]Hook{}, calls: map[string]int{}, version: "test", handlers: map[string]string{}}
	endpoints, err := s.Location.Endpoints()
	if err != nil {
		t.Fatal(err)
	}
	s.endpoint = endpoints[0]
	s.Resume()
	t.Cleanup(s.Stop)
	return s
}

// Stop drops all connections, as a killed runtime does.
func (s *Server) Stop() {
	s.mu.Lock()
	server := s.grpc
	s.mu.Unlock()
	server.Stop()
}

// Resume listens again after Stop.
func (s *Server) Resume() {
	s.t.Helper()
	listener, err := util.CreateListener(s.endpoint)
	if err != nil {
		s.t.Fatal(err)
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(s.intercept))
	runtimeapi.RegisterRuntimeServiceServer(server, s)
	runtimeapi.RegisterImageServiceServer(server, s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grpc = server
	go func() { _ = server.Serve(listener) }()
}

// Before sets the hook of a method, such as "PullImage". Nil removes it.
func (s *Server) Before(method string, hook Hook) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks[method] = hook
}

// Calls counts the calls of a method, failed ones too.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

func (s *Server) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	method := path.Base(info.FullMethod)
	s.mu.Lock()
	s.calls[method]++
	hook := s.hooks[method]
	s.mu.Unlock()
	if hook != nil {
		if err := hook(ctx, request); err != nil {
			return nil, err
		}
	}
	return handle(ctx, request)
}

// Version implements CRI.
func (s *Server) Version(context.Context, *runtimeapi.VersionRequest) (*runtimeapi.VersionResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &runtimeapi.VersionResponse{Version: "0.1.0", RuntimeName: Name, RuntimeVersion: s.version, RuntimeApiVersion: "v1"}, nil
}
