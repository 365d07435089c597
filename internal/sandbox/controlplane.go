package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/sandbox/process"
	"refit.dev/refit/internal/sandbox/programs"
)

const (
	loopback     = "127.0.0.1"
	portAttempts = 5
	// startTimeout allows for a machine that is busy compiling other tests.
	startTimeout = 5 * time.Minute
	pollInterval = 50 * time.Millisecond
	probeTimeout = 5 * time.Second
)

var errPortTaken = errors.New("a port was taken")

// FreePort returns a loopback port that was free a moment ago.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return 0, fmt.Errorf("finding a free port: %w", err)
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func loopbackURL(port int) string {
	return "https://" + net.JoinHostPort(loopback, strconv.Itoa(port))
}

// controlPlane is the four real programs.
type controlPlane struct {
	paths    programs.Paths
	dir      *workdir
	freePort func() (int, error)
	running  map[programs.Name]*process.Process
	config   *rest.Config
	client   kubernetes.Interface

	apiServerFlags []string
}

// serve returns once the API server is ready. Another process can take a port
// before the program it was meant for binds it; then new ones are picked.
func (p *controlPlane) serve(ctx context.Context) error {
	issued, err := issueCredentials(p.dir)
	if err != nil {
		return fmt.Errorf("issuing credentials: %w", err)
	}
	for attempt := 1; ; attempt++ {
		err := p.serveOnFreePorts(ctx, issued)
		if !errors.Is(err, errPortTaken) || attempt == portAttempts {
			return err
		}
		p.kill()
		if err := os.RemoveAll(p.dir.file("etcd")); err != nil {
			return err
		}
	}
}

func (p *controlPlane) serveOnFreePorts(ctx context.Context, issued credentials) (err error) {
	var etcdPort, peerPort, apiPort int
	for _, port := range []*int{&etcdPort, &peerPort, &apiPort} {
		if *port, err = p.freePort(); err != nil {
			return err
		}
	}
	p.config = issued.config(loopbackURL(apiPort))
	if p.client, err = protobufClient(p.config, "sandbox"); err != nil {
		return err
	}
	if err := errors.Join(
		writeKubeconfig(p.config, p.dir.file(kubeconfigFile)),
		p.run(programs.Etcd, etcdFlags(p.dir, etcdPort, peerPort)),
	); err != nil {
		return err
	}
	p.apiServerFlags = apiServerFlags(p.dir, etcdPort, apiPort)
	return p.runAPIServer(ctx)
}

func (p *controlPlane) runAPIServer(ctx context.Context) error {
	if err := p.run(programs.APIServer, p.apiServerFlags); err != nil {
		return err
	}
	return p.await(ctx, programs.APIServer, func(ctx context.Context) error {
		return p.client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

func (p *controlPlane) logPath(name programs.Name) string { return p.dir.file(string(name) + ".log") }

func (p *controlPlane) run(name programs.Name, flags []string) error {
	log, err := os.Create(p.logPath(name))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(p.paths[name], flags...)
	cmd.Stdout, cmd.Stderr = log, log
	// etcd takes settings from these, and refuses any that a flag gives too.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "ETCD_") })
	started, err := process.Start(cmd)
	if err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	p.running[name] = started
	return nil
}

// await polls until ready passes, and gives up as soon as any program exits.
func (p *controlPlane) await(ctx context.Context, name programs.Name, ready func(context.Context) error) error {
	var unready error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		unready = ready(ctx)
		return unready == nil, p.exits()
	})
	if ctx.Err() == nil && wait.Interrupted(err) {
		return fmt.Errorf("%s is not ready after %s: %w; its log ends:\n%s", name, startTimeout, unready, process.LogTail(p.logPath(name)))
	}
	return err
}

// exits describes the programs that have ended by themselves.
func (p *controlPlane) exits() error {
	var failures []error
	for name, program := range p.running {
		if !program.Exited() {
			continue
		}
		tail := process.LogTail(p.logPath(name))
		cause := program.Wait()
		switch {
		case strings.Contains(tail, ": bind: "): // The words after it differ between systems.
			cause = errPortTaken
		case cause == nil:
			cause = errors.New("exit status 0")
		}
		failures = append(failures, fmt.Errorf("%s exited: %w; its log ends:\n%s", name, cause, tail))
	}
	return errors.Join(failures...)
}

// kill is abrupt because no data has to survive, and a graceful API server
// waits for its watchers.
func (p *controlPlane) kill() {
	for _, program := range p.running {
		program.Kill()
	}
	clear(p.running)
}
