// Package sidecars tests SidecarSets, launch priority and the terminator from
// outside, against a real control plane and simulated kubelets.
package sidecars

import (
	"context"
	"errors"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/deploy"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

const (
	systemNamespace = "kruise-system"
	gates           = "SidecarTerminator=true,PodUnavailableBudgetUpdateGate=true"
)

var (
	cluster *sandbox.Cluster
	scheme  = apischeme.New()
	api     client.WithWatch
	running *operator.Running
	// requests holds those of the running manager.
	requests wire.Log
)

func TestMain(m *testing.M) {
	suite.Main(m, 8, sandbox.Options{Nodes: 2, PodsPerNode: 200}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		err := startManager()
		if err == nil {
			api, err = newClient(rest.NoWarnings{})
		}
		return func() error { return running.Stop() }, err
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
	requests.Clear()
	config := cluster.Config()
	config.Wrap(requests.Record)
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
	s.Must(running.Stop())
	mutating, mutatingErr := deploy.MutatingWebhooks()
	validating, validatingErr := deploy.ValidatingWebhooks()
	s.Must(errors.Join(mutatingErr, validatingErr, api.Delete(s.Context(), mutating), api.Delete(s.Context(), validating)))
	s.Eventually(func() error {
		return api.Create(s.Context(), s.object(kindSet, `metadata: {name: probe}`), client.DryRunAll)
	})
	defer func() { s.Must(startManager()) }()
	load()
}
