package manager

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const (
	drainQuiet   = 200 * time.Millisecond
	longestDrain = time.Second
)

// drainingServer has callers hang up before it does. The API server keeps using its open connections to a
// replica that the Service has dropped, and fails a request whose connection is closed just as it is sent.
type drainingServer struct {
	webhook.Server
	draining, called atomic.Bool
}

func (s *drainingServer) Register(path string, handler http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		if s.draining.Load() {
			s.called.Store(true)
			answer.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(answer, request)
	}))
}

// Start serves past the end of ctx, until the calls pause.
func (s *drainingServer) Start(ctx context.Context) error {
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() {
		defer stop()
		s.draining.Store(true)
		for range longestDrain / drainQuiet {
			if time.Sleep(drainQuiet); !s.called.Swap(false) {
				return
			}
		}
	})()
	return s.Server.Start(serving)
}
