package restart

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/sandboxtest"
)

func (s *scene) serves(url string, code int, phrase string) {
	s.Helper()
	sandboxtest.Eventually(s, func() error {
		request, err := http.NewRequestWithContext(s.Context(), http.MethodGet, url, nil)
		s.Must(err)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		body, err := io.ReadAll(response.Body)
		if err == nil && (response.StatusCode != code || !strings.Contains(string(body), phrase)) {
			return fmt.Errorf("%s answers %d %q, want %d with %q", url, response.StatusCode, body, code, phrase)
		}
		return err
	})
}

func TestTheAgentOutlivesItsRuntimeAndSaysWhatIsMissing(t *testing.T) {
	s := newScene(t)
	port, err := sandbox.FreePort()
	s.Must(err)
	address := fmt.Sprintf("127.0.0.1:%d", port)
	s.runtime.Stop()
	s.startAgent(func(o *agent.Options) { o.Addr = address })
	s.serves("http://"+address+"/healthz", 500, "no container runtime answers")
	s.serves("http://"+address+"/livez", 200, "ok")
	s.runtime.Resume()
	s.serves("http://"+address+"/healthz", 200, "ok")
	s.runtime.Stop()
	s.serves("http://"+address+"/healthz", 500, "does not answer")
	s.runtime.Resume()
	s.serves("http://"+address+"/healthz", 200, "ok")
	s.serves("http://"+address+"/metrics", 200, `rest_client_requests_total{code="200"`)
}
