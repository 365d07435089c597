package manager

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

type portless struct{ webhook.Server }

func (portless) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func TestAStoppingServerHasCallersHangUpFirst(t *testing.T) {
	for calls, want := range map[int]time.Duration{0: drainQuiet, 1: 2 * drainQuiet, 20: longestDrain} {
		synctest.Test(t, func(t *testing.T) {
			server := &drainingServer{Server: portless{webhook.NewServer(webhook.Options{})}}
			server.Register("/healthz", http.HandlerFunc(alive))
			toldToHangUp := func() bool {
				answer := httptest.NewRecorder()
				server.WebhookMux().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/healthz", nil))
				return answer.Header().Get("Connection") == "close"
			}
			ctx, stop := context.WithCancel(t.Context())
			began, served := time.Now(), make(chan time.Duration, 1)
			go func() {
				if err := server.Start(ctx); err != nil {
					t.Error(err)
				}
				served <- time.Since(began)
			}()
			if synctest.Wait(); toldToHangUp() {
				t.Error("a running server keeps no connection")
			}
			stop()
			for range calls {
				if time.Sleep(70 * time.Millisecond); !toldToHangUp() {
					t.Error("a stopping server keeps a connection")
				}
			}
			if got := <-served; got != want {
				t.Errorf("with %d calls it served for %s, want %s", calls, got, want)
			}
		})
	}
}
