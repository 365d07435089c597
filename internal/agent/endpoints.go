package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"refit.dev/refit/internal/agent/duty"
)

func serveStatus(ctx context.Context, address string, kit *duty.Kit, metrics prometheus.Gatherer) error {
	mux := http.NewServeMux()
	// Restarting the agent mends neither the runtime nor the API server.
	mux.HandleFunc("/livez", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") })
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, r *http.Request) {
		if err := errors.Join(kit.Runtimes.Check(r.Context()), kit.API.Check()); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(w, "ok")
	})
	// A gzip writer holds about 1 MiB, for an answer of a few kilobytes.
	mux.Handle("/metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 8}))
	if err := serve(ctx, address, mux); err != nil {
		return fmt.Errorf("serving --addr: %w", err)
	}
	return nil
}

// serveProfiles binds loopback only, since the agent is on the node's network.
// The agent can do without profiles, so a failure is only logged.
func serveProfiles(ctx context.Context, options Options) {
	if !options.EnablePprof || turnedOff(options.PprofAddr) {
		return
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	host, port, err := net.SplitHostPort(options.PprofAddr)
	if err == nil {
		if !net.ParseIP(host).IsLoopback() {
			host = "127.0.0.1"
		}
		err = serve(ctx, net.JoinHostPort(host, port), mux)
	}
	if err != nil {
		options.Logger.Error(err, "Cannot serve --pprof-addr")
	}
}

func turnedOff(address string) bool { return address == "" || address == "0" }

func serve(ctx context.Context, address string, handler http.Handler) error {
	if turnedOff(address) {
		return nil
	}
	server := &http.Server{Addr: address, Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 16 << 10}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
