package manager

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"refit.dev/refit/internal/monitor"
)

func (w *wiring) addEndpoints() error {
	w.metrics.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "kruise_manager_is_leader",
		Help: "1 on the replica that runs the controllers, otherwise 0.",
	}, func() float64 {
		if w.leading() {
			return 1
		}
		return 0
	}))
	w.rollouts, w.steps = monitor.NewRollouts(w.manager.GetCache(), w.leading), monitor.NewSteps()
	w.metrics.MustRegister(w.rollouts, w.steps)
	scrape := http.NewServeMux()
	scrape.Handle("/metrics", promhttp.HandlerFor(prometheus.Gatherers{metrics.Registry, w.metrics}, promhttp.HandlerOpts{}))

	probes := http.NewServeMux()
	probes.HandleFunc("/healthz", alive)
	probes.HandleFunc("/readyz", w.ready)
	return errors.Join(w.serve("metrics", w.MetricsAddr, scrape), w.serve("health", w.HealthAddr, probes))
}

func (w *wiring) leading() bool {
	select {
	case <-w.manager.Elected():
		return true
	default:
		return false
	}
}

func (w *wiring) serve(name, address string, handler http.Handler) error {
	if address == "" || address == "0" {
		return nil
	}
	return w.manager.Add(&manager.Server{
		Name:            name,
		Server:          &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 30 * time.Second},
		ShutdownTimeout: new(10 * time.Second),
	})
}

func alive(response http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(response, "ok")
}

// ready must not wait for a cache: filling one can need conversion, which the
// Service sends only to replicas that are ready.
func (w *wiring) ready(response http.ResponseWriter, request *http.Request) {
	err := w.certificates.Waiting()
	if err == nil {
		err = w.webhooks.StartedChecker()(request)
	}
	if err != nil {
		http.Error(response, fmt.Sprintf("not ready: %v", err), http.StatusServiceUnavailable)
		return
	}
	alive(response, request)
}
