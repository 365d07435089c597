// Package demo rolls CloneSets to a new image in a sandbox, and shows what that
// did to their pods.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/process"
)

const (
	// startDelay is long enough to see a container restart.
	startDelay      = time.Second
	defaultPatience = 30 * time.Second
	managerLog      = "refit-manager.log"
)

// Options change how a demo ends.
type Options struct {
	// Keep leaves the cluster up after a successful demo, until ctx ends.
	Keep bool
	// Patience is how long a CloneSet may stand still beyond the waits that its
	// own spec asks for; 30 seconds by default.
	Patience time.Duration
}

// Run performs script in a sandbox of its own. It sends the process's klog and
// controller-runtime logs to a file there.
func Run(ctx context.Context, script *Script, screen *terminal.Screen, opts Options) error {
	screen.Say(terminal.Strong, "Starting a local cluster")
	screen.Say(terminal.Plain, "  etcd, the API server, the scheduler and the controller manager are real.")
	screen.Say(terminal.Plain, "  The %d nodes are simulated: no image is pulled and no container runs.", script.nodes())
	err := inSandbox(ctx, script.nodes(), screen, func(cluster *sandbox.Cluster) error {
		if err := perform(ctx, cluster.Config(), script, screen, cmp.Or(opts.Patience, defaultPatience)); err != nil {
			return err
		}
		screen.Print(nil)
		screen.Say(terminal.Faint, "The nodes were simulated; the control plane and Refit's manager were real.")
		if opts.Keep {
			invite(ctx, cluster, screen)
			<-ctx.Done()
			screen.Heading("Removing the cluster")
		}
		return nil
	})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return errors.New("interrupted before the demo ended")
	}
	return err
}

// logOutput drops lines until it has a file. klog's logger has to be set before
// anything logs, and the file's directory comes only with the sandbox.
type logOutput struct{ file atomic.Pointer[os.File] }

func (o *logOutput) Write(line []byte) (int, error) {
	if file := o.file.Load(); file != nil {
		return file.Write(line)
	}
	return len(line), nil
}

// divertLogs runs once: the libraries' loggers are the process's, and unguarded.
var divertLogs = sync.OnceValue(func() *logOutput {
	output := &logOutput{}
	logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(output)))
	klog.SetLogger(logger)
	ctrllog.SetLogger(logger)
	return output
})

func inSandbox(ctx context.Context, nodes int, screen *terminal.Screen, use func(*sandbox.Cluster) error) (err error) {
	output := divertLogs()
	cluster, err := sandbox.Start(ctx, sandbox.Options{Nodes: nodes, StartDelay: startDelay, Progress: screen})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()

	log, err := os.Create(filepath.Join(cluster.Dir(), managerLog))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	output.file.Store(log)

	if err := operator.Install(ctx, cluster.Config()); err != nil {
		return fmt.Errorf("installing Refit: %w", err)
	}
	if err := cluster.Rediscover(); err != nil {
		return err
	}
	running, err := operator.Start(ctx, cluster.Config())
	if err != nil {
		return fmt.Errorf("starting the manager: %w; its log ends:\n%s", err, process.LogTail(log.Name()))
	}
	defer func() { err = errors.Join(err, running.Stop()) }()
	return use(cluster)
}

func invite(ctx context.Context, cluster *sandbox.Cluster, screen *terminal.Screen) {
	screen.Heading("The cluster stays up until you press Ctrl-C. In another terminal:")
	kubectl := cluster.Kubectl(ctx).Path
	if runtime.GOOS == "windows" {
		quote := func(path string) string { return "'" + strings.ReplaceAll(path, "'", "''") + "'" }
		screen.Say(terminal.Plain, "  $env:KUBECONFIG = %s", quote(cluster.Kubeconfig()))
		screen.Say(terminal.Plain, "  Set-Alias kubectl %s", quote(kubectl))
	} else {
		screen.Say(terminal.Plain, "  export KUBECONFIG=%s", shellWord(cluster.Kubeconfig()))
		screen.Say(terminal.Plain, "  export PATH=%s:\"$PATH\"", shellWord(filepath.Dir(kubectl)))
	}
	screen.Say(terminal.Plain, "  kubectl get clonesets,pods --all-namespaces -o wide")
	screen.Say(terminal.Faint, "The manager's log is %s", filepath.Join(cluster.Dir(), managerLog))
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(path string) string {
	if plainWord.MatchString(path) {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
