package cri

import (
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/cri-client/pkg/util"
)

// What the kubelet writes on each container.
const (
	PodUIDLabel            = "io.kubernetes.pod.uid"
	PodNameLabel           = "io.kubernetes.pod.name"
	PodNamespaceLabel      = "io.kubernetes.pod.namespace"
	RestartCountAnnotation = "io.kubernetes.container.restartCount"
	HashAnnotation         = "io.kubernetes.container.hash"
)

const (
	greetTimeout = 2 * time.Second
	callTimeout  = 30 * time.Second
	// maxMessage is the kubelet's limit.
	maxMessage = 16 << 20
)

// Runtime is one container runtime. It stays usable across the runtime's
// restarts. A call without a deadline gets one of 30 s, except PullImage.
type Runtime struct {
	// Name is the scheme of its containers' IDs, such as containerd.
	Name, Endpoint string
	Images         runtimeapi.ImageServiceClient
	Containers     runtimeapi.RuntimeServiceClient
	connection     *grpc.ClientConn
}

// Close ends a connection that Dial made.
func (r *Runtime) Close() { _ = r.connection.Close() }

// Dial connects to a runtime that answers now.
func Dial(ctx context.Context, endpoint string) (*Runtime, error) {
	address, dial, err := util.GetAddressAndDialer(endpoint)
	if err != nil {
		return nil, err
	}
	// A plain dial is cheaper than a gRPC channel, and its error is shorter.
	dialing, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	trial, err := dial(dialing, address)
	if err != nil {
		return nil, innermost(err)
	}
	_ = trial.Close()

	connection, err := grpc.NewClient("passthrough:///runtime",
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithAuthority("localhost"),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx, address) }),
		grpc.WithIdleTimeout(0),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: retryPause, Multiplier: 1, MaxDelay: retryPause},
			MinConnectTimeout: greetTimeout,
		}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
		grpc.WithUnaryInterceptor(withDeadline))
	if err != nil {
		return nil, err
	}
	runtime := &Runtime{
		Endpoint:   endpoint,
		Images:     runtimeapi.NewImageServiceClient(connection),
		Containers: runtimeapi.NewRuntimeServiceClient(connection),
		connection: connection,
	}
	if runtime.Name, err = runtime.greet(ctx); err == nil {
		_, err = runtime.Images.ImageFsInfo(dialing, &runtimeapi.ImageFsInfoRequest{})
	}
	if err != nil {
		_ = connection.Close()
		return nil, err
	}
	return runtime, nil
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func withDeadline(ctx context.Context, method string, request, reply any, connection *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if _, bounded := ctx.Deadline(); !bounded && method != runtimeapi.ImageService_PullImage_FullMethodName {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	return invoke(ctx, method, request, reply, connection, options...)
}

func (r *Runtime) greet(ctx context.Context) (name string, err error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	version, err := r.Containers.Version(ctx, &runtimeapi.VersionRequest{})
	return version.GetRuntimeName(), err
}

// Unreachable reports whether a call failed for want of the runtime, and not
// because the runtime refused it.
func Unreachable(err error) bool { return status.Code(err) == codes.Unavailable }

// Container is one run of a pod's container.
type Container struct {
	// ID is the runtime's own; StatusID is the form in a pod's status.
	ID, StatusID string
	State        runtimeapi.ContainerState
	CreatedAt    time.Time
	RestartCount int32
	Annotations  map[string]string
}

// Running reports whether the container's process runs.
func (c Container) Running() bool { return c.State == runtimeapi.ContainerState_CONTAINER_RUNNING }

// Newest returns, by name, the latest run of each of the pod's containers.
func (r *Runtime) Newest(ctx context.Context, pod types.UID) (map[string]Container, error) {
	listed, err := r.Containers.ListContainers(ctx, &runtimeapi.ListContainersRequest{
		Filter: &runtimeapi.ContainerFilter{LabelSelector: map[string]string{PodUIDLabel: string(pod)}},
	})
	if err != nil {
		return nil, err
	}
	newest := map[string]Container{}
	for _, c := range listed.Containers {
		restarts, _ := strconv.ParseInt(c.Annotations[RestartCountAnnotation], 10, 32) // 0 if missing
		run := Container{
			ID: c.Id, StatusID: r.Name + "://" + c.Id, State: c.State,
			CreatedAt: time.Unix(0, c.CreatedAt), RestartCount: int32(restarts), Annotations: c.Annotations,
		}
		name := c.GetMetadata().GetName()
		if other, ok := newest[name]; !ok || run.after(other) {
			newest[name] = run
		}
	}
	return newest, nil
}

// after trusts the kubelet's count before the node's clock, which can be set back.
func (c Container) after(other Container) bool {
	if c.RestartCount != other.RestartCount {
		return c.RestartCount > other.RestartCount
	}
	return c.CreatedAt.After(other.CreatedAt)
}
