// Package probe tests PodProbeMarkers from outside, against a real control plane
// and real agents. The tests play the kubelet, and the runtime is a fake.
package probe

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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

const usualGates = "EnablePodProbeMarkerOnServerless=true"

var (
	cluster         *sandbox.Cluster
	api             client.Client
	running         *operator.Running
	managerRequests requestLog
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so by default more of them run than there are CPUs.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	log.SetLogger(logr.Discard())
	sandboxtest.Main(m, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (func(), error) {
		cluster = c
		scheme := runtime.NewScheme()
		err := errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme), operator.Install(context.Background(), c.Config()))
		if err == nil {
			api, err = client.New(c.Config(), client.Options{Scheme: scheme})
		}
		if err != nil {
			return nil, err
		}
		return func() {
			if err := running.Stop(); err != nil {
				fmt.Fprintln(os.Stderr, "stopping the manager:", err)
			}
		}, restartManager(usualGates)
	})
}

// restartManager is for tests that run alone.
func restartManager(gateList string) error {
	gates, err := features.Parse(gateList)
	if running != nil {
		err = errors.Join(err, running.Stop())
	}
	if err != nil {
		return err
	}
	next, err := operator.Start(context.Background(), managerRequests.config(), func(o *manager.Options) { o.Gates = gates })
	if err == nil {
		running = next
	}
	return err
}

// requestLog holds a program's requests, as "METHOD path".
type requestLog struct {
	mu   sync.Mutex
	seen []string
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func (l *requestLog) config() *rest.Config {
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			l.mu.Lock()
			l.seen = append(l.seen, request.Method+" "+request.URL.Path)
			l.mu.Unlock()
			return next.RoundTrip(request)
		})
	})
	return config
}

// about returns the requests that contain any of the texts.
func (l *requestLog) about(texts ...string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.seen), func(request string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(request, text) })
	})
}

func (l *requestLog) writes(texts ...string) []string {
	return slices.DeleteFunc(l.about(texts...), func(request string) bool { return strings.HasPrefix(request, "GET ") })
}
