package manager_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/wire"
)

// The election is stuck in a request, so the controllers run on as those of a process that has just been thawed.
func TestALeaderWithAStaleLeaseWritesNothing(t *testing.T) {
	reinstall(t)
	var stuck atomic.Bool
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			if stuck.Load() && strings.Contains(request.URL.Path, "/leases/") {
				<-t.Context().Done()
			}
			return next.RoundTrip(request)
		})
	})
	var mu sync.Mutex
	var refusals string
	refused := func(text string) error {
		mu.Lock()
		defer mu.Unlock()
		if !strings.Contains(refusals, text) {
			return errors.New("no write was held back for " + text)
		}
		return nil
	}
	t.Cleanup(func() {
		must(t, api.Delete(context.Background(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "kruise-manager"}}))
	})
	launch(t, config, func(o *manager.Options) {
		o.LeaderElection.RenewDeadline, o.LeaderElection.RetryPeriod = 2*time.Second, 200*time.Millisecond
		o.Logger = funcr.New(func(_, line string) {
			mu.Lock()
			defer mu.Unlock()
			if strings.Contains(line, "has not been renewed in time") {
				refusals += line
			}
		}, funcr.Options{})
	})
	namespace := sandboxtest.Namespace(t, cluster.Config())
	awaitGate(t, gatedPod(t, namespace))

	stuck.Store(true)
	sandboxtest.Eventually(t, func() error {
		must(t, api.Delete(t.Context(), gatedPod(t, namespace)))
		return refused(namespace)
	})
	pod := gatedPod(t, namespace)
	sandboxtest.Eventually(t, func() error { return refused(pod.Name) })
	if gate := podedit.Condition(read(t, pod), pub.KruisePodReady); gate.Status != "" {
		t.Errorf("the gate is %s", gate.Status)
	}

	edit(t, mutating, func(c *admissionv1.MutatingWebhookConfiguration) { c.Labels = map[string]string{"wakes": "the-leader"} })
	sandboxtest.Eventually(t, func() error { return refused("pod webhooks") })
}
