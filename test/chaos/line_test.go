//go:build unix

package chaos_test

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"refit.dev/refit/test/chaos"
	"refit.dev/refit/test/scene"
)

// trouble is a fault of the line that lasts a while, and counts the requests that it hits.
type trouble struct{ windows, hits atomic.Int64 }

func (t *trouble) strikes() bool {
	if t.windows.Load() == 0 {
		return false
	}
	t.hits.Add(1)
	return true
}

// last reports whether anything was hit.
func (t *trouble) last(ctx context.Context, span time.Duration) bool {
	before := t.hits.Load()
	t.windows.Add(1)
	defer t.windows.Add(-1)
	chaos.Pause(ctx, span)
	return t.hits.Load() > before
}

// line is one manager's connection to the API server. The Lease is spared, since it has faults of its own.
type line struct {
	*httptest.Server
	refuse, loseAnswers, delayWatches trouble
	// watches maps each open one's request to what ends it.
	watches sync.Map
}

func newLine(s *scene.Scene) *line {
	config := rest.AnonymousClientConfig(cluster.Config())
	target, err := url.Parse(config.Host)
	s.Must(err)
	transport, err := rest.TransportFor(config)
	s.Must(err)
	forward := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
	l := &line{}
	l.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Query().Get("watch") == "true":
			ctx, end := context.WithCancel(r.Context())
			l.watches.Store(r, end)
			defer l.watches.Delete(r)
			forward.ServeHTTP(delayed{w, l}, r.WithContext(ctx))
		case r.Method == http.MethodGet || strings.Contains(r.URL.Path, "/leases") || strings.Contains(r.URL.Path, "/events"):
			forward.ServeHTTP(w, r)
		case l.refuse.strikes():
			http.Error(w, "injected", http.StatusServiceUnavailable)
		case l.loseAnswers.strikes():
			forward.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	l.EnableHTTP2, l.Config.ErrorLog = true, forward.ErrorLog
	l.StartTLS()
	s.Cleanup(l.Close)
	return l
}

func (l *line) authority() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: l.Certificate().Raw})
}

func (l *line) dropWatches() (dropped bool) {
	l.watches.Range(func(_, end any) bool {
		end.(context.CancelFunc)()
		dropped = true
		return true
	})
	return dropped
}

// delayed holds a watch's events back.
type delayed struct {
	http.ResponseWriter
	line *line
}

func (d delayed) Write(data []byte) (int, error) {
	for d.line.delayWatches.strikes() {
		chaos.Pause(context.Background(), 20*time.Millisecond)
	}
	return d.ResponseWriter.Write(data)
}

func (d delayed) Unwrap() http.ResponseWriter { return d.ResponseWriter }
