// Package manager_test runs managers against one sandbox. Each test starts its
// own, so the tests cannot run in parallel.
package manager_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/wire"
)

const (
	systemNamespace = "kruise-system"
	cloneSetCRD     = "clonesets.apps.kruise.io"
)

var (
	cluster *sandbox.Cluster
	api     client.Client
)

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Verbose() {
		log.SetLogger(klog.Background())
	} else {
		log.SetLogger(logr.Discard())
	}
	sandboxtest.Main(m, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		var err error
		if api, err = client.New(c.Config(), client.Options{Scheme: apischeme.New()}); err != nil {
			return nil, err
		}
		return nil, operator.Install(context.Background(), c.Config())
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func mutating() *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: named(certs.MutatingConfiguration)}
}

func validating() *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: named(certs.ValidatingConfiguration)}
}

func crd() *apiextensionsv1.CustomResourceDefinition {
	return &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named(cloneSetCRD)}
}

func secret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "kruise-webhook-certs"}}
}

func read[T client.Object](t testing.TB, object T) T {
	t.Helper()
	must(t, api.Get(t.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

// edit changes an object as another controller would, whoever else is writing.
func edit[T client.Object](t testing.TB, blank func() T, change func(T)) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		object := read(t, blank())
		change(object)
		return api.Update(t.Context(), object)
	})
}

// reinstall leaves the webhook configurations as shipped, and no Secret.
func reinstall(t testing.TB) {
	t.Helper()
	for _, object := range []client.Object{mutating(), validating(), secret()} {
		must(t, client.IgnoreNotFound(api.Delete(t.Context(), object)))
	}
	must(t, operator.Install(t.Context(), cluster.Config()))
}

func start(t testing.TB, config *rest.Config, configure ...func(*manager.Options)) *operator.Running {
	t.Helper()
	running, err := operator.Start(t.Context(), config, configure...)
	must(t, err)
	t.Cleanup(func() { must(t, running.Stop()) })
	return running
}

// launch runs a manager without waiting for it to be ready. wait returns how it ended.
func launch(t *testing.T, config *rest.Config, configure ...func(*manager.Options)) (options manager.Options, wait func() error) {
	t.Helper()
	options = manager.DefaultOptions()
	options.MetricsAddr, options.HealthAddr, options.EnablePprof = freeAddress(t), freeAddress(t), false
	options.Webhook.Host, options.Webhook.Port = "127.0.0.1", freePort(t)
	options.Guards.LogDirectory = ""
	for _, change := range configure {
		change(&options)
	}
	ended := make(chan error, 1)
	go func() { ended <- manager.Run(t.Context(), config, options) }()
	wait = sync.OnceValue(func() error { return <-ended })
	t.Cleanup(func() { _ = wait() })
	return options, wait
}

func withGates(t *testing.T, list string) func(*manager.Options) {
	gates, err := features.Parse(list)
	must(t, err)
	return func(o *manager.Options) { o.Gates = gates }
}

func freePort(t testing.TB) int {
	t.Helper()
	port, err := sandbox.FreePort()
	must(t, err)
	return port
}

func freeAddress(t testing.TB) string { return fmt.Sprintf("127.0.0.1:%d", freePort(t)) }

// shows passes if url answers with that status and holds that text.
func shows(caller *http.Client, url string, status int, text string) error {
	response, err := caller.Get(url)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	if response.StatusCode != status || !strings.Contains(string(body), text) {
		return fmt.Errorf("%s: want %d and %q, got %d and %.400q", url, status, text, response.StatusCode, body)
	}
	return nil
}

func eventuallyShows(t *testing.T, url string, status int, text string) {
	t.Helper()
	sandboxtest.Eventually(t, func() error { return shows(http.DefaultClient, url, status, text) })
}

func cloneSet(namespace string) *unstructured.Unstructured {
	labels := map[string]any{"app": "web"}
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apps.kruise.io/v1alpha1", "kind": "CloneSet",
		"metadata": map[string]any{"namespace": namespace, "generateName": "web-"},
		"spec": map[string]any{
			"selector": map[string]any{"matchLabels": labels},
			"template": map[string]any{
				"metadata": map[string]any{"labels": labels},
				"spec":     map[string]any{"containers": []any{map[string]any{"name": "app", "image": "web:1"}}},
			},
		},
	}}
}

// admits passes a set through both webhooks and conversion.
func admits(ctx context.Context) error {
	return api.Create(ctx, cloneSet("default"), client.DryRunAll)
}

// traffic records a manager's requests.
type traffic struct {
	mu       sync.Mutex
	requests []*http.Request
}

func recorded() (*rest.Config, *traffic) {
	config, seen := cluster.Config(), &traffic{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			seen.mu.Lock()
			seen.requests = append(seen.requests, request)
			seen.mu.Unlock()
			return next.RoundTrip(request)
		})
	})
	return config, seen
}

// matching returns the requests whose "METHOD URI" matches pattern.
func (s *traffic) matching(pattern string) (found []*http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	expression := regexp.MustCompile(pattern)
	for _, request := range s.requests {
		if expression.MatchString(request.Method + " " + request.URL.RequestURI()) {
			found = append(found, request)
		}
	}
	return found
}

func (s *traffic) await(t *testing.T, pattern string) []*http.Request {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		if len(s.matching(pattern)) == 0 {
			return fmt.Errorf("no request matches %s", pattern)
		}
		return nil
	})
	return s.matching(pattern)
}

func (s *traffic) lacks(t *testing.T, pattern string) {
	t.Helper()
	for _, request := range s.matching(pattern) {
		t.Errorf("unwanted request: %s %s", request.Method, request.URL)
	}
}
