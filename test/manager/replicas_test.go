package manager_test

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/wire"
)

const podWatch = `^GET /api/v1/pods\?.*watch=true`

// gatedPod creates a pod that only a leading manager can make ready.
func gatedPod(t testing.TB, namespace string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "gated-"},
		Spec: corev1.PodSpec{
			Containers:     []corev1.Container{{Name: "app", Image: "web:1"}},
			ReadinessGates: []corev1.PodReadinessGate{{ConditionType: pub.KruisePodReady}},
		},
	}
	must(t, api.Create(t.Context(), pod))
	return pod
}

func awaitGate(t testing.TB, pod *corev1.Pod) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		for _, condition := range read(t, pod).Status.Conditions {
			if condition.Type == pub.KruisePodReady && condition.Status == corev1.ConditionTrue {
				return nil
			}
		}
		return fmt.Errorf("pod %s has conditions %v", pod.Name, pod.Status.Conditions)
	})
}

func TestWarmStandbyTakesOverAReleasedLease(t *testing.T) {
	service, namespace := behindService(t), sandboxtest.Namespace(t, cluster.Config())
	// Only a released Lease can change hands within the test.
	elect := func(o *manager.Options) { o.LeaderElection.Enabled, o.LeaderElection.LeaseDuration = true, time.Hour }
	leader := service.start(t, cluster.Config(), elect)
	eventuallyShows(t, leader.MetricsURL(), http.StatusOK, "\nkruise_manager_is_leader 1\n")
	config, seen := recorded()
	standby := service.start(t, config, elect)
	seen.await(t, podWatch)
	awaitGate(t, gatedPod(t, namespace))
	must(t, shows(http.DefaultClient, standby.MetricsURL(), http.StatusOK, "\nkruise_manager_is_leader 0\n"))
	seen.lacks(t, `^(POST|PUT|PATCH|DELETE) .*/(pods|leases)`)
	for _, r := range []replica{leader, standby} {
		if response := review(t, r.address, "/mutate-apps-kruise-io-cloneset", creation(t, cloneSet(namespace))); len(response.Patch) == 0 {
			t.Errorf("%s set no defaults: %v", r.address, response)
		}
	}

	must(t, leader.Stop())
	awaitGate(t, gatedPod(t, namespace))
	must(t, admits(t.Context()))
	eventuallyShows(t, standby.MetricsURL(), http.StatusOK, "\nkruise_manager_is_leader 1\n")
	if reads := len(seen.matching(`^GET /api/v1/pods\?`)); reads != 1 {
		t.Errorf("the standby asked for pods %d times, want once", reads)
	}
}

func TestLeaderThatCannotRenewStops(t *testing.T) {
	reinstall(t)
	var cut atomic.Bool
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return wire.Func(func(request *http.Request) (*http.Response, error) {
			if cut.Load() && strings.Contains(request.URL.Path, "/leases/") {
				return nil, errors.New("cut off")
			}
			return next.RoundTrip(request)
		})
	})
	options, wait := launch(t, config, func(o *manager.Options) { o.LeaderElection.RenewDeadline = 3 * time.Second })
	eventuallyShows(t, "http://"+options.MetricsAddr+"/metrics", http.StatusOK, "\nkruise_manager_is_leader 1\n")
	cut.Store(true)
	if err := wait(); err == nil || !strings.Contains(err.Error(), "leader election lost") {
		t.Errorf("got %v", err)
	}
	must(t, api.Delete(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "kruise-manager"}}))
}

// trusting returns a client that checks a replica's certificate as the API server does.
func trusting(t *testing.T) *http.Client {
	t.Helper()
	roots, err := cert.NewPoolFromBytes(bundles(t)[0])
	must(t, err)
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: serviceName}}}
}

// BenchmarkHandOver times a clean stop of the leader until its standby has written to a pod.
func BenchmarkHandOver(b *testing.B) {
	service, namespace := behindService(b), sandboxtest.Namespace(b, cluster.Config())
	elect := func(o *manager.Options) { o.LeaderElection.Enabled = true }
	leader := service.start(b, cluster.Config(), elect)
	var took []time.Duration
	for range b.N {
		standby := service.start(b, cluster.Config(), elect)
		began := time.Now()
		must(b, leader.Stop())
		awaitGate(b, gatedPod(b, namespace))
		took, leader = append(took, time.Since(began)), standby
	}
	slices.Sort(took)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds(), "median-s")
	b.ReportMetric(took[len(took)-1].Seconds(), "longest-s")
}
