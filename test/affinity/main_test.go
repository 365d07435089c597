// Package affinity tests AffinityPolicies from outside, against a real control plane, manager and agents.
// The tests play the kubelet. The runtime, the processors and the job objects are imagined.
package affinity

import (
	"context"
	"errors"
	"testing"

	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/suite"
)

const gateOn = "ContainerAffinity=true"

var (
	cluster *sandbox.Cluster
	kinds   = apischeme.New()
)

func TestMain(m *testing.M) {
	suite.Main(m, 8, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		gates, err := features.Parse(gateOn)
		if err = errors.Join(err, operator.Install(context.Background(), c.Config())); err != nil {
			return nil, err
		}
		running, err := operator.Start(context.Background(), c.Config(), func(o *manager.Options) { o.Gates = gates })
		return func() error { return running.Stop() }, err
	})
}
