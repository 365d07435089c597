package cleanup

import (
	"context"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/log"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/otlp"
)

type metrics struct {
	jobs, nodes *prometheus.CounterVec
	configValid *prometheus.GaugeVec

	manager, remover *otlp.Meter
	endpoint         atomic.Pointer[string]
	unpushed         chan struct{}
}

func newMetrics(registry prometheus.Registerer) *metrics {
	m := &metrics{
		jobs:  prometheus.NewCounterVec(prometheus.CounterOpts{Name: "refit_cleanup_jobs_total", Help: "ImageJobs that have ended."}, []string{"owner", "phase"}),
		nodes: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "refit_cleanup_nodes_total", Help: "Nodes of those jobs, by outcome."}, []string{"phase"}),
		// A vector is absent until it is set, so a standby reports nothing.
		configValid: prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "refit_cleanup_config_valid", Help: "0 while the EraserConfig file is refused."}, nil),
		manager:     otlp.NewMeter("controller-manager"), remover: otlp.NewMeter("remover"), unpushed: make(chan struct{}, 1),
	}
	registry.MustRegister(m.jobs, m.nodes, m.configValid)
	return m
}

func (m *metrics) noteConfig(fault error) {
	if fault == nil {
		m.configValid.WithLabelValues().Set(1)
	} else {
		m.configValid.WithLabelValues().Set(0)
	}
}

// count is called once for each job, at its end.
func (m *metrics) count(job *eraserv1.ImageJob, orders []v1alpha1.NodeCleanup, endpoint string) {
	status := job.Status
	m.jobs.WithLabelValues(job.Labels[eraserv1.OwnerLabel], string(status.Phase)).Inc()
	m.nodes.WithLabelValues(string(v1alpha1.CleanupSucceeded)).Add(float64(status.Succeeded))
	m.nodes.WithLabelValues(string(v1alpha1.CleanupFailed)).Add(float64(status.Failed))
	m.nodes.WithLabelValues(string(v1alpha1.CleanupSkipped)).Add(float64(status.Skipped))
	if endpoint == "" {
		return
	}
	m.manager.Count("imagejob_run_total", 1)
	m.manager.Count("pods_completed_run_total", int64(status.Succeeded))
	m.manager.Count("pods_failed_run_total", int64(status.Failed))
	m.manager.Time("imagejob_duration_run_seconds", status.CompletionTime.Sub(job.CreationTimestamp.Time))
	for _, order := range orders {
		if order.Status.Phase == v1alpha1.CleanupSucceeded || order.Status.Removed > 0 {
			m.remover.CountOn(order.Spec.NodeName, "images_removed_run_total", int64(order.Status.Removed))
		}
	}
	m.endpoint.Store(&endpoint)
	select {
	case m.unpushed <- struct{}{}:
	default:
	}
}

// Start pushes apart from the controller, so that a slow collector delays no job.
func (m *metrics) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-m.unpushed:
		}
		for _, meter := range []*otlp.Meter{m.manager, m.remover} {
			if err := meter.Push(ctx, *m.endpoint.Load()); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Cannot push cleanup's metrics; the next push will include them")
			}
		}
	}
}
