package critest

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// SetVersion sets the release that the runtime claims to be.
func (s *Server) SetVersion(version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = version
}

// SetRuntimeHandler lists a sandbox for the pod, with that handler.
func (s *Server) SetRuntimeHandler(pod types.UID, handler string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[string(pod)] = handler
}

// UpdateContainerResources implements CRI, and changes nothing. A hook can see the request.
func (s *Server) UpdateContainerResources(_ context.Context, r *runtimeapi.UpdateContainerResourcesRequest) (*runtimeapi.UpdateContainerResourcesResponse, error) {
	_, err := s.container(r.ContainerId)
	return &runtimeapi.UpdateContainerResourcesResponse{}, err
}
