// Package workloads tests CloneSets, StatefulSets and DaemonSets from outside, against a real control plane.
package workloads

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

// skipAdmission is a label that stores a set as an older operator might have.
const skipAdmission = "lab.test/skip-admission"

var (
	cluster *sandbox.Cluster
	api     client.WithWatch
	refit   managerSlot
)

func TestMain(m *testing.M) {
	// The delay keeps a restarted pod down long enough to overlap with another.
	suite.Main(m, 10, sandbox.Options{PodsPerNode: 1000, StartDelay: 50 * time.Millisecond}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		return func() error { return refit.stop() }, install(context.Background())
	})
}

func install(ctx context.Context) (err error) {
	if api, err = suite.Install(ctx, cluster); err != nil {
		return err
	}
	skip := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: skipAdmission, Operator: metav1.LabelSelectorOpDoesNotExist}}}
	patch := func(prefix string) client.Patch {
		type entry struct {
			Name           string                `json:"name"`
			ObjectSelector *metav1.LabelSelector `json:"objectSelector"`
		}
		var entries []entry
		for _, kind := range []kind{cloneSet, statefulSet, daemonSet} {
			entries = append(entries, entry{prefix + strings.ToLower(kind.name) + ".kb.io", skip})
		}
		body, _ := json.Marshal(map[string][]entry{"webhooks": entries}) // Strings alone cannot fail.
		return client.RawPatch(types.StrategicMergePatchType, body)
	}
	return errors.Join(
		api.Patch(ctx, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: certs.MutatingConfiguration}}, patch("m")),
		api.Patch(ctx, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: certs.ValidatingConfiguration}}, patch("v")),
		refit.use(ctx, setup{}))
}

// setup is how a manager differs from the default one.
type setup struct {
	gates string
	// olderThanCluster hides a container field from the manager.
	olderThanCluster bool
	// unreliable lets a test disturb the manager's connection, through network.
	unreliable bool
	// bindsPods is --assign-pods-by-scheduler=false.
	bindsPods bool
}

// managerSlot runs one manager at a time, and records what it writes.
type managerSlot struct {
	mu      sync.Mutex
	running *operator.Running
	setup   setup

	writesMu sync.Mutex
	writes   []write
}

type write struct {
	method, path string
	body         []byte
}

func (w write) String() string { return w.method + " " + w.path }

// use starts a manager with the given setup, unless one is running.
func (m *managerSlot) use(ctx context.Context, wanted setup) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.running != nil && m.setup == wanted {
		return nil
	}
	gates, err := features.Parse(wanted.gates)
	if err = errors.Join(err, m.stop()); err != nil {
		return err
	}
	config := cluster.Config()
	if wanted.olderThanCluster {
		config.Wrap(wire.HideWorkingDir)
	}
	if wanted.unreliable {
		config.Wrap(network.carry)
	}
	config.Wrap(m.record)
	m.setup = wanted
	m.running, err = operator.Start(ctx, config, func(o *manager.Options) { o.Gates, o.AssignPodsByScheduler = gates, !wanted.bindsPods })
	return err
}

// stop is for tests that run alone.
func (m *managerSlot) stop() error {
	running := m.running
	if m.running = nil; running == nil {
		return nil
	}
	return running.Stop()
}

func (m *managerSlot) record(next http.RoundTripper) http.RoundTripper {
	return wire.Func(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodGet {
			return next.RoundTrip(request)
		}
		seen := write{method: request.Method, path: request.URL.Path}
		if request.Body != nil {
			body, err := io.ReadAll(request.Body)
			if err = errors.Join(err, request.Body.Close()); err != nil {
				return nil, err
			}
			request = request.Clone(request.Context())
			seen.body, request.Body = body, io.NopCloser(bytes.NewReader(body))
		}
		m.writesMu.Lock()
		m.writes = append(m.writes, seen)
		m.writesMu.Unlock()
		return next.RoundTrip(request)
	})
}

// writesTo returns the manager's writes so far, failed ones included, to a
// resource and its subresources.
func (m *managerSlot) writesTo(namespace, resource string) []write {
	m.writesMu.Lock()
	defer m.writesMu.Unlock()
	return slices.DeleteFunc(slices.Clone(m.writes), func(w write) bool {
		return !strings.Contains(w.path+"/", "/namespaces/"+namespace+"/"+resource+"/")
	})
}
