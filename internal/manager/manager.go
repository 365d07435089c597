// Package manager wires controllers, admission and their plumbing into refit-manager.
package manager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"refit.dev/refit/internal/admission/certs"
	"refit.dev/refit/internal/apischeme"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/monitor"
)

// userAgent becomes the field manager's name, which GitOps ignore rules refer to.
const userAgent = "kruise-manager"

// wiring is what the parts of one manager share.
type wiring struct {
	Options
	guards
	scheme       *runtime.Scheme
	events       record.EventBroadcaster
	certificates *certs.Keeper
	webhooks     webhook.Server
	// lease is nil without leader election.
	lease   resourcelock.Interface
	fence   fence
	manager manager.Manager
	// metrics is this manager's own; controller-runtime's are the process's.
	metrics  *prometheus.Registry
	rollouts *monitor.Rollouts
	steps    *monitor.Steps
	// indexWorkloads may be called by every controller that needs those indexes.
	indexWorkloads func() error
	sidecars       sidecarCache
	steering       steering
}

// Run serves admission, and runs the controllers while it leads, until ctx ends.
// It returns nil after a clean shutdown, and an error if it lost the Lease.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	if err := options.validate(); err != nil {
		return err
	}
	log := options.logger()
	for _, change := range options.Gates.Changes() {
		log.Info("Feature gate", "gate", change.Gate, "enabled", change.Enabled, "reason", change.Reason)
	}
	cluster = options.clientConfig(cluster)
	core, err := corev1client.NewForConfig(cluster)
	if err != nil {
		return err
	}
	w := &wiring{
		Options: options,
		scheme:  apischeme.New(),
		events:  newBroadcaster(&corev1client.EventSinkImpl{Interface: core.Events("")}),
		metrics: prometheus.NewRegistry(),
	}
	w.sidecars.indexed = make(chan struct{})
	defer w.events.Shutdown()
	if err := w.build(cluster); err != nil {
		return err
	}
	// Admission is outside the manager, so that the Lease is free while it drains.
	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	group.Go(func() error { return w.webhooks.Start(serving) })
	group.Go(func() error {
		defer stopServing()
		return w.control(ctx)
	})
	err = group.Wait()
	return errors.Join(err, w.refusals.Close())
}

// control returns when the controllers have stopped.
func (w *wiring) control(ctx context.Context) error {
	if err := w.manager.Start(ctx); err != nil || w.lease == nil {
		return err
	}
	if err := release(context.WithoutCancel(ctx), w.lease); err != nil {
		w.logger().Error(err, "Could not release the Lease; a standby takes over when it expires")
	}
	return nil
}

func (o *Options) clientConfig(cluster *rest.Config) *rest.Config {
	cluster = rest.CopyConfig(cluster)
	cluster.UserAgent = userAgent
	// Left empty, clients choose protobuf for built-in kinds and JSON for the rest.
	cluster.ContentType, cluster.AcceptContentTypes = "", ""
	// A server that compresses a streamed list goes on to compress each event of the watch.
	cluster.DisableCompression = true
	cluster.QPS, cluster.Burst, cluster.RateLimiter = -1, o.Burst, nil
	if o.QPS > 0 {
		cluster.QPS = o.QPS
	}
	return cluster
}

func (w *wiring) build(cluster *rest.Config) error {
	var err error
	w.certificates, err = certs.New(cluster, w.Webhook, w.Gates.Enabled(features.EnableExternalCerts), w.logger().WithName("certificates"))
	if err != nil {
		return err
	}
	host, port, err := w.webhookAddress()
	if err != nil {
		return fmt.Errorf("reading the webhook's listen address: %w", err)
	}
	w.webhooks = &drainingServer{Server: webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: []func(*tls.Config){
		func(c *tls.Config) { c.GetCertificate = w.certificates.GetCertificate },
	}})}
	if w.LeaderElection.Enabled {
		lease, err := w.newLease(cluster)
		if err != nil {
			return err
		}
		w.fence.Interface, w.fence.validFor, w.fence.lasts = lease, w.LeaderElection.RenewDeadline, w.LeaderElection.LeaseDuration
		w.lease, cluster = &w.fence, rest.CopyConfig(cluster)
		cluster.Wrap(w.fence.wrap)
	}
	if w.manager, err = manager.New(cluster, w.managerOptions()); err != nil {
		return err
	}
	if err := w.buildGuards(); err != nil {
		return err
	}
	w.buildSteering()
	problems := []error{w.manager.Add(w.certificates), w.addWebhooks(), w.addEndpoints()}
	for _, c := range slices.Concat(
		w.workloadControllers(),
		w.jobControllers(),
		w.unitedControllers(),
		w.distributionControllers(),
		w.imageControllers(),
		w.cleanupControllers(),
		w.restartControllers(),
		w.probeControllers(),
		w.sidecarControllers(),
		w.steeringControllers(),
		w.guardControllers(),
		w.affinityControllers(),
	) {
		problems = append(problems, w.manager.Add(launcher{w, c}))
	}
	return errors.Join(problems...)
}

func (w *wiring) managerOptions() manager.Options {
	options := manager.Options{
		Scheme:      w.scheme,
		Logger:      w.logger().WithSink(calmShutdown{w.logger().GetSink()}),
		BaseContext: func() context.Context { return logr.NewContext(context.Background(), w.logger()) },
		Cache:       w.cacheOptions(w.scheme),
		Client:      client.Options{Cache: &client.CacheOptions{DisableFor: []client.Object{&corev1.Secret{}}}},
		Metrics:     metricsserver.Options{BindAddress: "0"},

		LeaderElection:                      w.LeaderElection.Enabled,
		LeaderElectionID:                    w.LeaderElection.ID,
		LeaderElectionResourceLockInterface: w.lease,
		LeaseDuration:                       &w.LeaderElection.LeaseDuration,
		RenewDeadline:                       &w.LeaderElection.RenewDeadline,
		RetryPeriod:                         &w.LeaderElection.RetryPeriod,

		Controller: config.Controller{
			Logger:           w.logger(),
			CacheSyncTimeout: w.CacheSyncTimeout,
			// Controllers that are keyed by pods opt out: nothing empties a standby's queue.
			EnableWarmup:     new(true),
			UsePriorityQueue: new(true),
			// The check is per process, and a process may run several managers.
			SkipNameValidation: new(true),
		},
	}
	if w.EnablePprof {
		options.PprofBindAddress = w.PprofAddr
	}
	return options
}

func (w *wiring) recorder(component string) record.EventRecorder {
	return w.events.NewRecorder(w.scheme, corev1.EventSource{Component: component})
}
