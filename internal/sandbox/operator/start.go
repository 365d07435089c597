package operator

import (
	"context"
	"errors"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/manager"
)

// logToKlog has no effect in a program that has already called log.SetLogger.
var logToKlog = sync.OnceFunc(func() { log.SetLogger(klog.Background()) })

// Running is a manager inside this process.
type Running struct {
	endpoints
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// Start runs a manager on free loopback ports, and returns once the API server
// reaches its admission and conversion. The manager runs until Stop: ctx limits
// only the start. Leader election is off unless an option turns it on, so that
// a restart never waits for a Lease.
func Start(ctx context.Context, config *rest.Config, configure ...func(*manager.Options)) (*Running, error) {
	logToKlog()
	api, err := newClient(config)
	if err != nil {
		return nil, err
	}
	plain, webhookPort, err := pickPorts(ctx, api)
	if err != nil {
		return nil, err
	}
	options := manager.DefaultOptions()
	options.MetricsAddr, options.HealthAddr = plain.metricsAddr, plain.healthAddr
	options.Webhook.Host, options.Webhook.Port = loopback, webhookPort
	options.EnablePprof, options.LeaderElection.Enabled = false, false
	options.Guards.LogDirectory = ""
	for _, change := range configure {
		change(&options)
	}

	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &Running{endpoints: endpoints{options.MetricsAddr, options.HealthAddr}, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		r.err = manager.Run(life, config, options)
	}()
	if err := awaitReady(ctx, api, r.HealthURL(), r.done); err != nil {
		return nil, errors.Join(err, r.Stop())
	}
	return r, nil
}

// Stop shuts the manager down and returns how it ended. It may be called again.
func (r *Running) Stop() error {
	r.cancel()
	<-r.done
	return r.err
}
