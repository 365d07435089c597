package affinity

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/affinity/cpus"
)

type metrics struct {
	mode, cpus, containers *prometheus.GaugeVec
	pins                   *prometheus.CounterVec
}

func newMetrics() *metrics {
	gauge := func(name, help, label string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "refit_affinity_" + name, Help: help}, []string{label})
	}
	return &metrics{
		mode:       gauge("mode", "1 for the agent's mode.", "mode"),
		cpus:       gauge("cpus", "CPUs that are shared, reserved or exclusive.", "pool"),
		containers: gauge("containers", "Containers that the NodeTopology lists.", "reason"),
		pins:       prometheus.NewCounterVec(prometheus.CounterOpts{Name: "refit_affinity_pins_total", Help: "Attempts to change a container's CPUs."}, []string{"result"}),
	}
}

func (m *metrics) register(registry prometheus.Registerer) {
	registry.MustRegister(m.mode, m.cpus, m.containers, m.pins)
}

func (m *metrics) count(err error) {
	result := "failed"
	if err == nil {
		result = "applied"
	} else if errors.Is(err, errUnconfirmed) {
		result = "unconfirmed"
	}
	m.pins.WithLabelValues(result).Inc()
}

func (m *metrics) show(status v1alpha1.NodeTopologyStatus) {
	m.mode.Reset()
	if status.Mode != "" {
		m.mode.WithLabelValues(string(status.Mode)).Set(1)
	}
	// These lists were printed from sets.
	parse := func(list string) cpus.Set {
		set, _ := cpus.Parse(list)
		return set
	}
	var exclusive cpus.Set
	m.containers.Reset()
	for _, c := range status.Containers {
		m.containers.WithLabelValues(c.Reason).Inc()
		if c.Exclusive {
			exclusive = exclusive.Or(parse(c.Wanted))
		}
	}
	m.cpus.WithLabelValues("exclusive").Set(float64(exclusive.Len()))
	m.cpus.WithLabelValues("shared").Set(float64(parse(status.Shared).Len()))
	m.cpus.WithLabelValues("reserved").Set(float64(parse(status.Reserved).Len()))
}
