//go:build unix

package chaos_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/process"
	"refit.dev/refit/test/chaos"
	"refit.dev/refit/test/scene"
)

const (
	// replicaVariable makes the test's binary a manager, which saves linking another.
	replicaVariable = "REFIT_CHAOS_REPLICA"
	leaseDuration   = 4 * time.Second
)

type settings struct {
	Server, Token            string
	CA                       []byte
	ServicePort              int
	Webhook, Metrics, Health string
}

func runReplica(text string) error {
	var s settings
	gates, err := features.Parse("PodUnavailableBudgetUpdateGate=true")
	if err := errors.Join(err, json.Unmarshal([]byte(text), &s)); err != nil {
		return err
	}
	log.SetLogger(klog.Background())
	o := manager.DefaultOptions()
	o.Gates, o.EnablePprof, o.Guards.LogDirectory = gates, false, ""
	o.Webhook.Host, o.Webhook.Port, o.WebhookListenAddr, o.MetricsAddr, o.HealthAddr = "127.0.0.1", s.ServicePort, s.Webhook, s.Metrics, s.Health
	o.LeaderElection.LeaseDuration, o.LeaderElection.RenewDeadline, o.LeaderElection.RetryPeriod = leaseDuration, leaseDuration*3/4, leaseDuration/16
	return manager.Run(context.Background(), &rest.Config{Host: s.Server, BearerToken: s.Token, TLSClientConfig: rest.TLSClientConfig{CAData: s.CA}}, o)
}

// replica is a manager that is started again whenever it ends, as its kubelet would.
type replica struct {
	settings
	line    *line
	logPath string
	process atomic.Pointer[os.Process]
	// frozen is closed while the process is stopped.
	frozen atomic.Pointer[chan struct{}]
}

type managers [2]*replica

func startManagers(s *scene.Scene) *managers {
	service, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	var pair managers
	var running sync.WaitGroup
	for i := range pair {
		r := &replica{line: newLine(s), logPath: filepath.Join(cluster.Dir(), "replica-"+strconv.Itoa(i)+".log")}
		r.settings = settings{Server: r.line.URL, CA: r.line.authority(), Token: cluster.Config().BearerToken,
			ServicePort: int(netip.MustParseAddrPort(service.Addr().String()).Port())}
		for _, address := range []*string{&r.Webhook, &r.Metrics, &r.Health} {
			port, err := sandbox.FreePort()
			s.Must(err)
			*address = net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
		}
		r.frozen.Store(new(make(chan struct{})))
		pair[i] = r
		running.Go(func() {
			if err := r.keepRunning(s.Context()); err != nil {
				s.Error(err)
			}
		})
	}
	go pair.serve(service)
	s.Cleanup(func() {
		running.Wait()
		s.Must(service.Close())
		for _, r := range pair {
			text, err := os.ReadFile(r.logPath)
			if s.Must(err); strings.Contains(string(text), "panic") {
				s.Errorf("a manager panicked:\n%.3000s", text[strings.Index(string(text), "panic"):])
			} else if s.Failed() {
				s.Log(process.LogTail(r.logPath))
			}
		}
	})
	return &pair
}

func (r *replica) keepRunning(ctx context.Context) (err error) {
	output, err := os.Create(r.logPath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, output.Close()) }()
	text, err := json.Marshal(r.settings)
	if err != nil {
		return err
	}
	for {
		cmd := exec.Command(os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), replicaVariable+"="+string(text)), output
		started, err := process.Start(cmd)
		if err != nil {
			return err
		}
		r.process.Store(cmd.Process)
		select {
		case <-ctx.Done():
			started.Kill()
		case <-started.Done():
		}
		if !chaos.Pause(ctx, 200*time.Millisecond) {
			return nil
		}
	}
}

func (r *replica) freeze(ctx context.Context, span time.Duration) bool {
	running := r.process.Load()
	if running.Signal(syscall.SIGSTOP) != nil {
		return false
	}
	close(*r.frozen.Load())
	chaos.Pause(ctx, span)
	r.frozen.Store(new(make(chan struct{})))
	return running.Signal(syscall.SIGCONT) == nil
}

func (r *replica) leads() bool {
	response, err := (&http.Client{Timeout: time.Second}).Get("http://" + r.Metrics + "/metrics")
	if err != nil {
		return false
	}
	text, err := io.ReadAll(response.Body)
	return errors.Join(err, response.Body.Close()) == nil && strings.Contains(string(text), "\nkruise_manager_is_leader 1\n")
}

// leader is nil between two.
func (pair *managers) leader() *replica {
	for _, r := range pair {
		if r.leads() {
			return r
		}
	}
	return nil
}

// serve stands for the Service: it passes connections to the replicas in turn, and drops one that is frozen.
func (pair *managers) serve(service net.Listener) {
	for turn := 0; ; turn++ {
		caller, err := service.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = caller.Close() }()
			_ = pair[turn%2].take(caller) || pair[(turn+1)%2].take(caller)
		}()
	}
}

func (r *replica) take(caller net.Conn) bool {
	frozen := *r.frozen.Load()
	select {
	case <-frozen:
		return false
	default:
	}
	backend, err := net.Dial("tcp", r.Webhook)
	if err != nil {
		return false
	}
	defer func() { _ = backend.Close() }()
	ended := make(chan error, 2)
	go func() { _, err := io.Copy(backend, caller); ended <- err }()
	go func() { _, err := io.Copy(caller, backend); ended <- err }()
	select {
	case <-ended:
	case <-frozen:
	}
	return true
}
