// Package sandbox runs a Kubernetes cluster on loopback, without root or
// containers: a real etcd, API server, scheduler and controller manager, and
// simulated nodes.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/sandbox/kubelet"
	"refit.dev/refit/internal/sandbox/process"
	"refit.dev/refit/internal/sandbox/programs"
	"refit.dev/refit/internal/sandbox/volumes"
)

// Options shape a cluster. The zero value is usable.
type Options struct {
	// Nodes is the number of simulated nodes; 3 by default.
	Nodes int
	// PodsPerNode is each node's capacity; 110 by default.
	PodsPerNode int
	// StartDelay is how long a simulated container takes to become ready.
	// With 0 the kubelets answer at once.
	StartDelay time.Duration
	// Progress is told about the one-time build of the programs.
	Progress io.Writer
}

// Cluster is a running sandbox.
type Cluster struct {
	plane    *controlPlane
	kubelets *kubelet.Kubelets
	// simulations stop the in-process parts.
	simulations []func()

	mu      sync.Mutex
	stopped bool
}

// Start returns a cluster that is ready to run pods. ctx bounds only the
// start: the cluster lives until Stop, or until this process ends.
func Start(ctx context.Context, opts Options) (*Cluster, error) {
	if opts.Nodes < 0 || opts.PodsPerNode < 0 || opts.StartDelay < 0 {
		return nil, errors.New("the sandbox's Nodes, PodsPerNode and StartDelay must not be negative")
	}
	if opts.Progress == nil {
		opts.Progress = io.Discard
	}
	paths, err := programs.Find(ctx, opts.Progress)
	if err != nil {
		return nil, err
	}
	return start(ctx, opts, paths, FreePort)
}

func start(ctx context.Context, opts Options, paths programs.Paths, freePort func() (int, error)) (*Cluster, error) {
	dir, err := newWorkdir()
	if err != nil {
		return nil, fmt.Errorf("making the sandbox's directory: %w", err)
	}
	c := &Cluster{plane: &controlPlane{paths: paths, dir: dir, freePort: freePort, running: map[programs.Name]*process.Process{}}}
	if err := c.boot(ctx, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the sandbox: %w", err), c.release())
	}
	return c, nil
}

func (c *Cluster) boot(ctx context.Context, opts Options) error {
	plane := c.plane
	if err := plane.serve(ctx); err != nil {
		return err
	}
	if err := errors.Join(
		plane.run(programs.Scheduler, clientFlags(plane.dir)),
		plane.run(programs.ControllerManager, controllerManagerFlags(plane.dir)),
	); err != nil {
		return err
	}
	if err := c.simulate(ctx, opts); err != nil {
		return err
	}
	// Pods are refused until their namespace has this account.
	return plane.await(ctx, programs.ControllerManager, func(ctx context.Context) error {
		_, err := plane.client.CoreV1().ServiceAccounts(corev1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *Cluster) simulate(ctx context.Context, opts Options) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	client, err := protobufClient(c.plane.config, "simulated-kubelet")
	if err != nil {
		return err
	}
	c.kubelets, err = kubelet.Start(ctx, client, kubelet.Options{
		Nodes:       cmp.Or(opts.Nodes, 3),
		PodsPerNode: cmp.Or(opts.PodsPerNode, 110),
		StartDelay:  opts.StartDelay,
	})
	if err != nil {
		return err
	}
	c.simulations = append(c.simulations, c.kubelets.Stop)
	provisioner, err := volumes.Start(ctx, c.plane.client)
	if err != nil {
		return err
	}
	c.simulations = append(c.simulations, provisioner.Stop)
	return nil
}

func protobufClient(config *rest.Config, userAgent string) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.UserAgent = userAgent
	return kubernetes.NewForConfig(config)
}

// Config returns an administrator's configuration with no client rate limit.
// The caller may change it.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.plane.config) }

// Dir is the cluster's private directory. It holds the programs' logs, and
// Stop removes it.
func (c *Cluster) Dir() string { return c.plane.dir.path }

// Kubeconfig returns the path of an administrator's kubeconfig.
func (c *Cluster) Kubeconfig() string { return c.plane.dir.file(kubeconfigFile) }

// Kubectl prepares the real kubectl, pointed at the cluster.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.plane.paths[programs.Kubectl], args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+c.Kubeconfig(), "KUBECACHEDIR="+c.plane.dir.file("kubectl-cache"), "KUBERC=off")
	return cmd
}

// Kubelets controls the simulated nodes.
func (c *Cluster) Kubelets() *kubelet.Kubelets { return c.kubelets }

// Rediscover restarts the controller manager. Call it after installing CRDs:
// left alone, the garbage collector takes up to 30 seconds to notice new kinds.
func (c *Cluster) Rediscover() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return errors.New("the sandbox is stopped")
	}
	c.plane.running[programs.ControllerManager].Kill()
	return c.plane.run(programs.ControllerManager, controllerManagerFlags(c.plane.dir))
}

// RestartAPIServer kills the API server, and returns once a new one is ready at the same address.
func (c *Cluster) RestartAPIServer(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return errors.New("the sandbox is stopped")
	}
	c.plane.running[programs.APIServer].Kill()
	return c.plane.runAPIServer(ctx)
}

// Stop ends the cluster and removes its files. It reports any program that had
// ended by itself. Further calls do nothing.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil
	}
	c.stopped = true
	return errors.Join(c.plane.exits(), c.release())
}

func (c *Cluster) release() error {
	for _, stop := range c.simulations {
		stop()
	}
	c.plane.kill()
	return c.plane.dir.remove()
}
