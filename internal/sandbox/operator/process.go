package operator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/process"
)

// Process is a manager run from its binary. It dies with this process.
type Process struct {
	endpoints
	cmd     *exec.Cmd
	process *process.Process
	logPath string
}

// StartProcess is Start for a built refit-manager. Apart from its addresses it
// has the default flags, leader election included, and then args.
func StartProcess(ctx context.Context, cluster *sandbox.Cluster, binaryPath string, args ...string) (*Process, error) {
	api, err := newClient(cluster.Config())
	if err != nil {
		return nil, err
	}
	plain, webhookPort, err := pickPorts(ctx, api)
	if err != nil {
		return nil, err
	}
	log, err := os.CreateTemp(cluster.Dir(), "refit-manager-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // The child has a descriptor of its own.

	cmd := exec.Command(binaryPath, append([]string{
		"--kubeconfig=" + cluster.Kubeconfig(),
		"--metrics-addr=" + plain.metricsAddr,
		"--health-probe-addr=" + plain.healthAddr,
		"--pprof-addr=0",
	}, args...)...)
	cmd.Env = append(os.Environ(), "WEBHOOK_HOST="+loopback, "WEBHOOK_PORT="+strconv.Itoa(webhookPort), "WEBHOOK_CERT_WRITER=secret")
	cmd.Stdout, cmd.Stderr = log, log
	p := &Process{endpoints: plain, cmd: cmd, logPath: log.Name()}
	if p.process, err = process.Start(cmd); err != nil {
		return nil, fmt.Errorf("starting the manager: %w", err)
	}
	if err := awaitReady(ctx, api, p.HealthURL(), p.process.Done()); err != nil {
		p.process.Kill()
		return nil, p.withLog(err)
	}
	return p, nil
}

// PID is the manager's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// LogPath is the file that holds the manager's output until the sandbox stops.
func (p *Process) LogPath() string { return p.logPath }

// Stop sends SIGTERM, and returns an error unless the manager exits with 0.
// It may be called again.
func (p *Process) Stop() error {
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.process.Kill()
	}
	select {
	case <-p.process.Done():
	case <-time.After(patience):
		p.process.Kill()
	}
	if err := p.process.Wait(); err != nil {
		return p.withLog(fmt.Errorf("the manager did not stop cleanly: %w", err))
	}
	return nil
}

func (p *Process) withLog(err error) error {
	return fmt.Errorf("%w; its log ends:\n%s", err, process.LogTail(p.logPath))
}
