// Package sidecars tests SidecarSets, launch priority and the terminator from
// outside, against a real control plane and simulated kubelets.
package sidecars

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

const (
	systemNamespace = "kruise-system"
	gates           = "SidecarTerminator=true,PodUnavailableBudgetUpdateGate=true"
)

var (
	cluster *sandbox.Cluster
	scheme  = runtime.NewScheme()
	api     client.WithWatch
	running *operator.Running
	// writes holds those of the running manager.
	writes requestLog

	showLog = flag.Bool("manager-log", false, "print the manager's log")
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so by default more of them run than there are CPUs.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	if flag.Parse(); *showLog {
		log.SetLogger(klog.Background())
	} else {
		log.SetLogger(logr.Discard())
	}
	sandboxtest.Main(m, sandbox.Options{Nodes: 2, PodsPerNode: 200}, func(c *sandbox.Cluster) (func(), error) {
		cluster = c
		err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), v1beta1.AddToScheme(scheme), startManager())
		if err == nil {
			api, err = newClient(rest.NoWarnings{})
		}
		return func() {
			if err := running.Stop(); err != nil {
				fmt.Fprintln(os.Stderr, "stopping the manager:", err)
			}
		}, err
	})
}

func newClient(warnings rest.WarningHandlerWithContext) (client.WithWatch, error) {
	config := cluster.Config()
	config.QPS, config.WarningHandlerWithContext = -1, warnings
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

func startManager() error {
	parsed, err := features.Parse(gates)
	if err = errors.Join(err, operator.Install(context.Background(), cluster.Config())); err != nil {
		return err
	}
	writes.clear()
	config := cluster.Config()
	config.Wrap(writes.record)
	config.Wrap(hideWorkingDir)
	next, err := operator.Start(context.Background(), config, func(o *manager.Options) { o.Gates = parsed })
	if err == nil {
		running = next
	}
	return err
}

// withoutRefit runs load with neither a manager nor webhook configurations. It is for tests that run alone.
func (s *scene) withoutRefit(load func()) {
	s.Helper()
	s.must(running.Stop())
	mutating, mutatingErr := deploy.MutatingWebhooks()
	validating, validatingErr := deploy.ValidatingWebhooks()
	s.must(errors.Join(mutatingErr, validatingErr, api.Delete(s.Context(), mutating), api.Delete(s.Context(), validating)))
	s.eventually(func() error {
		return api.Create(s.Context(), s.object(kindSet, `metadata: {name: probe}`), client.DryRunAll)
	})
	defer func() { s.must(startManager()) }()
	load()
}

// requestLog holds requests that are not reads, as "METHOD path".
type requestLog struct {
	mu   sync.Mutex
	seen []string
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (l *requestLog) record(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		if request.Method != http.MethodGet {
			l.mu.Lock()
			l.seen = append(l.seen, request.Method+" "+request.URL.Path)
			l.mu.Unlock()
		}
		return next.RoundTrip(request)
	})
}

func (l *requestLog) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.seen = nil
}

// about returns the requests that contain any of the texts.
func (l *requestLog) about(texts ...string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.seen), func(request string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(request, text) })
	})
}
