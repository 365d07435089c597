// Package probe tests PodProbeMarkers from outside, against a real control plane
// and real agents. The tests play the kubelet, and the runtime is a fake.
package probe

import (
	"context"
	"errors"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/suite"
	"refit.dev/refit/test/wire"
)

const usualGates = "EnablePodProbeMarkerOnServerless=true"

var (
	cluster         *sandbox.Cluster
	api             client.Client
	running         *operator.Running
	managerRequests wire.Log
)

func TestMain(m *testing.M) {
	suite.Main(m, 8, sandbox.Options{Nodes: 1}, func(c *sandbox.Cluster) (func() error, error) {
		cluster = c
		var err error
		if api, err = suite.Install(context.Background(), c); err != nil {
			return nil, err
		}
		return func() error { return running.Stop() }, restartManager(usualGates)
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
	next, err := operator.Start(context.Background(), recorded(&managerRequests), func(o *manager.Options) { o.Gates = gates })
	if err == nil {
		running = next
	}
	return err
}

func recorded(requests *wire.Log) *rest.Config {
	config := cluster.Config()
	config.Wrap(requests.Record)
	return config
}
