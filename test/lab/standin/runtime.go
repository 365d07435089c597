package standin

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"google.golang.org/grpc"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/cri-client/pkg/util"
)

// Runtime answers the CRI calls of a join and a reset.
type Runtime struct {
	runtimeapi.UnimplementedRuntimeServiceServer
	runtimeapi.UnimplementedImageServiceServer
	Release, CNIBinDir, CNIConfDir string

	mu sync.Mutex
	// running has each pod, and whether it runs.
	running map[string]bool
	images  map[string]bool
}

// Serve starts with one pod and one image.
func (r *Runtime) Serve(endpoint string) (stop func(), err error) {
	listener, err := util.CreateListener(endpoint)
	if err != nil {
		return nil, err
	}
	r.running, r.images = map[string]bool{"web": true}, map[string]bool{"pause": true}
	server := grpc.NewServer(grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return handle(ctx, request)
	}))
	runtimeapi.RegisterRuntimeServiceServer(server, r)
	runtimeapi.RegisterImageServiceServer(server, r)
	go func() { _ = server.Serve(listener) }()
	return server.Stop, nil
}

// Holds counts what is left.
func (r *Runtime) Holds() (pods, images int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.running), len(r.images)
}

// Version implements CRI.
func (r *Runtime) Version(context.Context, *runtimeapi.VersionRequest) (*runtimeapi.VersionResponse, error) {
	return &runtimeapi.VersionResponse{RuntimeName: "containerd", RuntimeVersion: r.Release}, nil
}

// Status implements CRI.
func (r *Runtime) Status(context.Context, *runtimeapi.StatusRequest) (*runtimeapi.StatusResponse, error) {
	config, err := json.Marshal(map[string]map[string]any{"cni": {"binDirs": []string{r.CNIBinDir}, "confDir": r.CNIConfDir}})
	return &runtimeapi.StatusResponse{Info: map[string]string{"config": string(config)}}, err
}

// ListPodSandbox implements CRI.
func (r *Runtime) ListPodSandbox(context.Context, *runtimeapi.ListPodSandboxRequest) (*runtimeapi.ListPodSandboxResponse, error) {
	list := &runtimeapi.ListPodSandboxResponse{}
	for id := range r.running {
		list.Items = append(list.Items, &runtimeapi.PodSandbox{Id: id})
	}
	return list, nil
}

// StopPodSandbox implements CRI.
func (r *Runtime) StopPodSandbox(_ context.Context, request *runtimeapi.StopPodSandboxRequest) (*runtimeapi.StopPodSandboxResponse, error) {
	r.running[request.PodSandboxId] = false
	return &runtimeapi.StopPodSandboxResponse{}, nil
}

// RemovePodSandbox implements CRI.
func (r *Runtime) RemovePodSandbox(_ context.Context, request *runtimeapi.RemovePodSandboxRequest) (*runtimeapi.RemovePodSandboxResponse, error) {
	if r.running[request.PodSandboxId] {
		return nil, errors.New("the pod runs")
	}
	delete(r.running, request.PodSandboxId)
	return &runtimeapi.RemovePodSandboxResponse{}, nil
}

// ListImages implements CRI.
func (r *Runtime) ListImages(context.Context, *runtimeapi.ListImagesRequest) (*runtimeapi.ListImagesResponse, error) {
	list := &runtimeapi.ListImagesResponse{}
	for id := range r.images {
		list.Images = append(list.Images, &runtimeapi.Image{Id: id})
	}
	return list, nil
}

// RemoveImage implements CRI.
func (r *Runtime) RemoveImage(_ context.Context, request *runtimeapi.RemoveImageRequest) (*runtimeapi.RemoveImageResponse, error) {
	delete(r.images, request.Image.Image)
	return &runtimeapi.RemoveImageResponse{}, nil
}
