package manager_test

import (
	"context"
	"errors"
	"fmt"
	"io"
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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

// A stall holds requests until it ends, and then fails them.
type stall struct {
	context.Context
	cancel context.CancelFunc
}

func newStall(t *testing.T) stall {
	ctx, cancel := context.WithCancel(t.Context())
	return stall{ctx, cancel}
}

func (s stall) hold() (*http.Response, error) {
	<-s.Done()
	return nil, s.Err()
}

// end lets the manager lose its election before the test stops it. Both at once race inside controller-runtime.
func (s stall) end(t *testing.T, wait func() error) {
	t.Helper()
	s.cancel()
	suite.Test{TB: t}.Refused(wait(), "leader election lost")
}

// The election is stuck in a request, so the controllers run on as those of a process that has just been thawed.
func TestALeaderWithAStaleLeaseWritesNothing(t *testing.T) {
	reinstall(t)
	var stuck atomic.Bool
	stalled := newStall(t)
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			if stuck.Load() && strings.Contains(request.URL.Path, "/leases/") {
				return stalled.hold()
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
	_, wait := launch(t, config, func(o *manager.Options) {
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
	stalled.end(t, wait)
}

// A freeze can strike a write that has passed the fence, and the write can then outlive the Lease.
func TestAWriteThatOutlivesTheLeaseIsNotApplied(t *testing.T) {
	const leaseDuration = 4 * time.Second
	for name, send := range map[string]func(http.RoundTripper, *http.Request) error{
		"frozen before the headers": func(next http.RoundTripper, request *http.Request) error {
			<-time.After(leaseDuration)
			return suite.Lacks(answer(next, request), "has not been renewed in time")
		},
		"frozen before the body": func(next http.RoundTripper, request *http.Request) error {
			body, err := io.ReadAll(request.Body)
			late, thaw := io.Pipe()
			request = request.Clone(request.Context())
			request.Body, request.GetBody = late, nil
			time.AfterFunc(leaseDuration, func() {
				_, err := thaw.Write(body)
				thaw.CloseWithError(err)
			})
			return errors.Join(err, suite.Lacks(answer(next, request), "504"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			reinstall(t)
			namespace := sandboxtest.Namespace(t, cluster.Config())
			var frozen atomic.Bool
			stalled := newStall(t)
			sent := make(chan error, 1)
			config := cluster.Config()
			config.Wrap(func(next http.RoundTripper) http.RoundTripper {
				return wire.Func(func(request *http.Request) (*http.Response, error) {
					if strings.Contains(request.URL.Path, namespace+"/pods/") && request.Method == http.MethodPatch && !frozen.Swap(true) {
						sent <- send(next, request)
					}
					if frozen.Load() {
						return stalled.hold()
					}
					return next.RoundTrip(request)
				})
			})
			_, wait := launch(t, config, func(o *manager.Options) {
				election := &o.LeaderElection
				election.ID, election.LeaseDuration, election.RenewDeadline, election.RetryPeriod = namespace, leaseDuration, 3*time.Second, 200*time.Millisecond
			})
			pod := gatedPod(t, namespace)
			suite.Test{TB: t}.Await("the write has ended", func() bool { return len(sent) > 0 })
			must(t, <-sent)
			must(t, suite.Differs("the gate", "", podedit.Condition(read(t, pod), pub.KruisePodReady).Status))
			stalled.end(t, wait)
			must(t, api.Delete(t.Context(), pod, client.GracePeriodSeconds(0)))
		})
	}
}

// answer is the status, or why there is none.
func answer(next http.RoundTripper, request *http.Request) string {
	response, err := next.RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(response.Status, response.Body.Close())
}
