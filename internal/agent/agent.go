// Package agent wires the node agent: its connections, endpoints and duties.
package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"

	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/duty"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/features"
)

// Run serves one node until the context ends. It changes nothing outside
// itself, so that several agents can share a process.
func Run(ctx context.Context, cluster *rest.Config, options Options) error {
	if options.Node == "" {
		return errors.New("NODE_NAME is not set: give the name of this node")
	}
	if faults := validation.IsDNS1123Subdomain(options.Node); len(faults) > 0 {
		return fmt.Errorf("NODE_NAME is %q: %s", options.Node, strings.Join(faults, "; "))
	}
	for _, change := range options.Gates.Changes() {
		options.Logger.Info("Feature gate", "gate", change.Gate, "enabled", change.Enabled, "reason", change.Reason)
	}
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	kit, err := newKit(cluster, options, metrics)
	if err != nil {
		return err
	}
	defer kit.Runtimes.Close()
	runs, err := wireDuties(kit, options)
	if err != nil {
		return err
	}
	runs = append(runs,
		func(ctx context.Context) error { return serveStatus(ctx, options.Addr, kit, metrics) },
		func(ctx context.Context) error { serveProfiles(ctx, options); return nil },
		func(ctx context.Context) error { kit.Runtimes.Run(ctx); return nil },
		func(ctx context.Context) error { kit.API.Run(ctx); return nil },
		func(ctx context.Context) error { kit.Events.Run(ctx); return nil })

	group, ctx := errgroup.WithContext(klog.NewContext(ctx, options.Logger))
	for _, run := range runs {
		group.Go(func() error { return run(ctx) })
	}
	return group.Wait()
}

func wireDuties(kit *duty.Kit, options Options) ([]duty.Run, error) {
	var runs []duty.Run
	for _, d := range []struct {
		name string
		// wire returns no Run for a duty that is turned off.
		wire func(*duty.Kit, Options) (duty.Run, error)
	}{{"pull", pullDuty}, {"probe", probeDuty}, {"restart", restartDuty}, {"metadata", metadataDuty}, {"cleanup", cleanupDuty}, {"affinity", affinityDuty}} {
		own := *kit
		own.Logger = kit.Logger.WithName(d.name)
		run, err := d.wire(&own, options)
		if err != nil {
			return nil, fmt.Errorf("setting up the %s duty: %w", d.name, err)
		}
		if run != nil {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func newKit(cluster *rest.Config, options Options, metrics prometheus.Registerer) (*duty.Kit, error) {
	endpoints, err := options.Runtime.Endpoints()
	if err != nil {
		return nil, err
	}
	kit := &duty.Kit{
		Node: options.Node, Gates: options.Gates, Clock: options.Clock, Logger: options.Logger, Metrics: metrics,
		Runtimes: cri.New(endpoints, options.Logger), Pulled: &duty.Signal[string]{},
	}
	if kit.API, err = kube.New(clientConfig(cluster, options, metrics)); err != nil {
		return nil, err
	}
	if kit.Events, err = kube.NewEvents(kit.API, options.Node, options.Logger); err != nil {
		return nil, err
	}
	if kit.PodAPI, err = kube.NewResource(kit.API, corev1.SchemeGroupVersion.WithResource("pods"), &corev1.Pod{}, &corev1.PodList{}); err != nil {
		return nil, err
	}
	kit.Pods = kit.PodAPI.Watch(kube.Scope[*corev1.Pod]{
		Fields:   fields.Set{"spec.nodeName": options.Node},
		Trim:     kube.TrimPod,
		OnDemand: !options.Gates.Enabled(features.DaemonWatchingPod),
	})
	return kit, nil
}

func clientConfig(cluster *rest.Config, options Options, metrics prometheus.Registerer) *rest.Config {
	config := rest.CopyConfig(cluster)
	// This becomes the field manager, which users' GitOps rules name.
	config.UserAgent = "kruise-daemon"
	// Inflating an answer takes more memory than a node's objects do.
	config.DisableCompression = true
	config.QPS, config.RateLimiter = -1, nil
	if options.QPS > 0 {
		burst := options.Burst
		if burst <= 0 {
			burst = rest.DefaultBurst
		}
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(options.QPS, burst)
	}
	requests := prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "rest_client_requests_total", Help: "Requests to the API server.",
	}, []string{"code", "method", "host"})
	metrics.MustRegister(requests)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counted{next, requests} })
	return config
}

type counted struct {
	next     http.RoundTripper
	requests *prometheus.CounterVec
}

func (c counted) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(request)
	code := "<error>"
	if err == nil {
		code = strconv.Itoa(response.StatusCode)
	}
	c.requests.WithLabelValues(code, request.Method, request.URL.Host).Inc()
	return response, err
}
