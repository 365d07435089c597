package critest

import (
	"context"
	"fmt"
	"strconv"

	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// SetSandboxImage sets what the runtime's settings name. At first they name none.
func (s *Server) SetSandboxImage(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sandboxImage = name
}

// AddSandbox starts a sandbox from an image.
func (s *Server) AddSandbox(image string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sandboxes = append(s.sandboxes, image)
}

// Status implements CRI. Its verbose part has the shape that containerd 1 and CRI-O share.
func (s *Server) Status(context.Context, *runtimeapi.StatusRequest) (*runtimeapi.StatusResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &runtimeapi.StatusResponse{Info: map[string]string{"config": fmt.Sprintf(`{"sandboxImage":%q}`, s.sandboxImage)}}, nil
}

// ListPodSandbox implements CRI.
func (s *Server) ListPodSandbox(context.Context, *runtimeapi.ListPodSandboxRequest) (*runtimeapi.ListPodSandboxResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := &runtimeapi.ListPodSandboxResponse{}
	for i := range s.sandboxes {
		answer.Items = append(answer.Items, &runtimeapi.PodSandbox{Id: strconv.Itoa(i)})
	}
	for pod, handler := range s.handlers {
		answer.Items = append(answer.Items, &runtimeapi.PodSandbox{Id: pod, RuntimeHandler: handler, Metadata: &runtimeapi.PodSandboxMetadata{Uid: pod}})
	}
	return answer, nil
}

// PodSandboxStatus implements CRI.
func (s *Server) PodSandboxStatus(_ context.Context, r *runtimeapi.PodSandboxStatusRequest) (*runtimeapi.PodSandboxStatusResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index, err := strconv.Atoi(r.PodSandboxId)
	if err != nil {
		return nil, err
	}
	return &runtimeapi.PodSandboxStatusResponse{Info: map[string]string{"info": fmt.Sprintf(`{"image":%q}`, s.sandboxes[index])}}, nil
}
