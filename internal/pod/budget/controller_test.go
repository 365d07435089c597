package budget

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policy "refit.dev/refit/api/policy/v1beta1"
)

// atVersion is an API server that has the pod at one resource version.
type atVersion struct {
	client.Reader
	version string
}

func (r atVersion) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.SetUID(readyPod().UID)
	into.SetResourceVersion(r.version)
	return nil
}

func TestAChargeLapsesOnlyOnThePodsPresentVersion(t *testing.T) {
	b, cached := &policy.PodUnavailableBudget{}, readyPod()
	cached.ResourceVersion = "1"
	enter(&b.Status, cached, policy.Update, metav1.NewTime(start))
	for name, c := range map[string]struct {
		live   string
		after  time.Duration
		behind bool
	}{
		"it stands anyway":     {"2", time.Second, false},
		"the cache is current": {"1", updateLasts, false},
		"the cache lags":       {"2", updateLasts, true},
	} {
		l := &ledger{directory: directory{Readers: Readers{Live: atVersion{version: c.live}}}, pods: []corev1.Pod{*cached}}
		if behind, err := l.behind(t.Context(), b, start.Add(c.after)); behind != c.behind || err != nil {
			t.Errorf("%s: behind is %t: %v", name, behind, err)
		}
	}
}
