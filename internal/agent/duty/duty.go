// Package duty is what the agent's duties have in common.
package duty

import (
	"context"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"

	"refit.dev/refit/internal/agent/cri"
	"refit.dev/refit/internal/agent/kube"
	"refit.dev/refit/internal/features"
)

// Kit is given to each duty before anything runs. A duty makes its stores and
// subscriptions then, and returns a Run.
type Kit struct {
	Node    string
	Gates   features.Gates
	Clock   clock.WithTickerAndDelayedExecution
	Logger  logr.Logger
	Metrics prometheus.Registerer

	API    *kube.API
	Events *kube.Events
	// Pods holds the node's pods as kube.TrimPod leaves them. Without gate
	// DaemonWatchingPod, the watch starts when the store is first read or waited for.
	Pods     *kube.Store[*corev1.Pod]
	PodAPI   *kube.Resource[*corev1.Pod]
	Runtimes *cri.Runtimes
	// Pulled carries the reference of each pull that has succeeded.
	Pulled *Signal[string]
}

// Run does a duty until the context ends. It starts at once: stores may be
// unsynced and the runtime absent. An error stops the agent.
type Run func(ctx context.Context) error
