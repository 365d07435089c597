// Package monitor has the metrics of rollouts.
package monitor

import (
	"github.com/prometheus/client_golang/prometheus"

	"refit.dev/refit/internal/rollout"
)

// Steps counts what the controllers do to pods and claims.
type Steps struct{ *prometheus.CounterVec }

// NewSteps returns a counter to register.
func NewSteps() *Steps {
	return &Steps{prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "refit_rollout_steps_total",
		Help: "Steps of rollouts that were carried out or refused. A refusal that repeats counts once.",
	}, []string{"kind", "action", "reason", "result"})}
}

// Count notes a step's outcome.
func (s *Steps) Count(kind string, step *rollout.Step, err error) {
	result := "done"
	if err != nil {
		result = "refused"
	}
	s.WithLabelValues(kind, string(step.Action), string(step.Reason), result).Inc()
}
