package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/cri-client/pkg/util"
)

const (
	greetTimeout   = 5 * time.Second
	removalTimeout = 10 * time.Minute
)

type runtimeInfo struct {
	name, version, cniConfDir string
	cniBinDirs                []string
}

func withRuntime(ctx context.Context, endpoint string, timeout time.Duration, use func(context.Context, *grpc.ClientConn) error) error {
	address, dial, err := util.GetAddressAndDialer(endpoint)
	if err != nil {
		return err
	}
	connection, err := grpc.NewClient("passthrough:///runtime", grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithAuthority("localhost"),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx, address) }))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return errors.Join(use(ctx, connection), connection.Close())
}

func describeRuntime(ctx context.Context, endpoint string) (found runtimeInfo, err error) {
	err = withRuntime(ctx, endpoint, greetTimeout, func(ctx context.Context, connection *grpc.ClientConn) error {
		runtime := runtimeapi.NewRuntimeServiceClient(connection)
		version, err := runtime.Version(ctx, &runtimeapi.VersionRequest{})
		if err != nil {
			return err
		}
		var config struct {
			CNI struct {
				BinDir, ConfDir string
				BinDirs         []string
			}
		}
		// Only containerd tells its folders. Without them the check says so.
		status, _ := runtime.Status(ctx, &runtimeapi.StatusRequest{Verbose: true})
		_ = json.Unmarshal([]byte(status.GetInfo()["config"]), &config)
		found = runtimeInfo{version.RuntimeName, version.RuntimeVersion, config.CNI.ConfDir, config.CNI.BinDirs}
		if config.CNI.BinDir != "" {
			found.cniBinDirs = append(found.cniBinDirs, config.CNI.BinDir)
		}
		return nil
	})
	return found, err
}

func removePods(ctx context.Context, connection *grpc.ClientConn) error {
	runtime := runtimeapi.NewRuntimeServiceClient(connection)
	pods, err := runtime.ListPodSandbox(ctx, &runtimeapi.ListPodSandboxRequest{})
	faults := []error{err}
	for _, pod := range pods.GetItems() {
		_, err := runtime.StopPodSandbox(ctx, &runtimeapi.StopPodSandboxRequest{PodSandboxId: pod.Id})
		if err == nil {
			_, err = runtime.RemovePodSandbox(ctx, &runtimeapi.RemovePodSandboxRequest{PodSandboxId: pod.Id})
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("pod %s: %w", pod.GetMetadata().GetName(), err))
		}
	}
	return errors.Join(faults...)
}

// removeImages leaves the layers to containerd: their access lists keep even administrators out.
func removeImages(ctx context.Context, connection *grpc.ClientConn) error {
	store := runtimeapi.NewImageServiceClient(connection)
	images, err := store.ListImages(ctx, &runtimeapi.ListImagesRequest{})
	faults := []error{err}
	for _, image := range images.GetImages() {
		_, err := store.RemoveImage(ctx, &runtimeapi.RemoveImageRequest{Image: &runtimeapi.ImageSpec{Image: image.Id}})
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}
