// Package restart tests container restarts and the agent's report from outside,
// against a real control plane and a runtime in memory.
package restart

import (
	"context"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/suite"
)

var (
	cluster *sandbox.Cluster
	api     client.WithWatch
)

func TestMain(m *testing.M) {
	suite.Main(m, 6, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		ctx := context.Background()
		var err error
		if api, err = suite.Install(ctx, c); err != nil {
			return nil, err
		}
		manager, err := operator.Start(ctx, c.Config())
		return func() error { return manager.Stop() }, err
	})
}
