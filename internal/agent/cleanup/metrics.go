package cleanup

import (
	"github.com/prometheus/client_golang/prometheus"

	"refit.dev/refit/api/refit/v1alpha1"
)

type metrics struct {
	removed, freed, errors prometheus.Counter
	kept                   *prometheus.GaugeVec
}

func newMetrics(registry prometheus.Registerer) metrics {
	counter := func(name, help string) prometheus.Counter {
		return prometheus.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m := metrics{
		removed: counter("refit_cleanup_removed_images_total", "Images that cleanup has removed from this node."),
		freed:   counter("refit_cleanup_freed_bytes_total", "Sum of the sizes of those images."),
		errors:  counter("refit_cleanup_removal_errors_total", "Removals that the runtime failed, or that a run did not reach."),
		kept:    prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "refit_cleanup_kept_images", Help: "Images that the last run kept."}, []string{"reason"}),
	}
	registry.MustRegister(m.removed, m.freed, m.errors, m.kept)
	return m
}

func (m metrics) count(status *v1alpha1.NodeCleanupStatus) {
	m.removed.Add(float64(status.Removed))
	m.freed.Add(float64(max(status.FreedBytes, 0)))
	m.errors.Add(float64(status.KeptBy[v1alpha1.KeptRefused] + status.KeptBy[v1alpha1.KeptNotReached]))
	m.kept.Reset()
	for reason, count := range status.KeptBy {
		m.kept.WithLabelValues(string(reason)).Set(float64(count))
	}
}
