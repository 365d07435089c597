package suite

import (
	"context"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
)

// AgentOptions are those of an agent that listens on no port.
func AgentOptions(node string, runtime *critest.Server) agent.Options {
	options := agent.DefaultOptions()
	options.Node, options.Runtime, options.Logger = node, runtime.Location, Logger()
	options.Addr, options.EnablePprof = "", false
	return options
}

// StartAgent runs one in this process, until stop or the end of the test.
func StartAgent(t testing.TB, config *rest.Config, options agent.Options) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := agent.Run(ctx, config, options); err != nil {
			t.Errorf("the agent of %s: %v", options.Node, err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}
