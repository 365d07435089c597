package restart

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"

	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/test/suite"
)

func withHook(hook string) string {
	return `containers: [{name: app, image: "app:1", lifecycle: {preStop: ` + hook + `}}]`
}

// listen serves on loopback, which is every pod's address here.
func (s *scene) listen() (port uint16, paths chan string) {
	paths = make(chan string, 8)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { paths <- r.URL.RequestURI() }))
	s.Cleanup(server.Close)
	return netip.MustParseAddrPort(server.Listener.Addr().String()).Port(), paths
}

func TestAFailingExecHookIsReportedWithoutItsOutput(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	commands := make(chan []string, 8)
	s.runtime.OnExec(func(_ context.Context, _ critest.Container, command []string) (*runtimeapi.ExecSyncResponse, error) {
		commands <- command
		return &runtimeapi.ExecSyncResponse{ExitCode: 1, Stderr: []byte("bad token hunter2")}, nil
	})
	s.pod(withHook(`{exec: {command: [/drain, "a b; c"]}}`))
	s.completed(s.request(`containers: [{name: app}]`), "app:Succeeded", "")
	s.completed(s.request(`containers: [{name: app}], strategy: {terminationGracePeriodSeconds: 0}`), "app:Succeeded", "")
	suite.Same(s, "hooks run, of which none without a grace period", 1, len(commands))
	suite.Same(s, "command", []string{"/drain", "a b; c"}, <-commands)
	if event := s.event("FailedPreStopHook", "did not exit with code 0"); strings.Contains(event.Message, "hunter2") {
		t.Errorf("the event says %q", event.Message)
	}
}

func TestAnHTTPHookReachesThePodByANamedPort(t *testing.T) {
	s := newScene(t)
	s.startAgent(func(o *agent.Options) { o.Restart.HookHosts = nil })
	port, paths := s.listen()
	s.pod(fmt.Sprintf(`containers: [{name: app, image: "app:1", ports: [{name: admin, containerPort: %d}], lifecycle: {preStop: {httpGet: {port: admin, path: "/quit?now=1"}}}}]`, port))
	r := s.request(`containers: [{name: app}]`)
	suite.Same(s, "the copied port", "admin admin", r.Spec.Containers[0].Ports[0].Name+" "+r.Spec.Containers[0].PreStop.HTTPGet.Port.String())
	s.completed(r, "app:Succeeded", "")
	suite.Same(s, "requests", 1, len(paths))
	suite.Same(s, "path", "/quit?now=1", <-paths)
}

func TestAHookMayNameOnlyPermittedHosts(t *testing.T) {
	s := newScene(t)
	stop := s.startAgent(func(o *agent.Options) { o.Restart.HookHosts = nil })
	port, paths := s.listen()
	s.pod(withHook(fmt.Sprintf(`{httpGet: {host: localhost, port: %d}}`, port)))
	s.completed(s.request(`containers: [{name: app}]`), "app:Succeeded", "")
	s.event("FailedPreStopHook", "--prestop-hosts")
	suite.Same(s, "requests", 0, len(paths))

	stop()
	s.startAgent(func(o *agent.Options) { o.Restart.HookHosts = []string{"localhost"} })
	s.completed(s.request(`containers: [{name: app}]`), "app:Succeeded", "")
	suite.Same(s, "requests", 1, len(paths))
}

func TestASleepHookUsesUpTheGracePeriodButLeavesTwoSeconds(t *testing.T) {
	s := newScene(t)
	s.startAgent()
	s.pod(withHook(`{sleep: {seconds: 30}}`))
	began := time.Now()
	s.completed(s.request(`containers: [{name: app}], strategy: {terminationGracePeriodSeconds: 3}`), "app:Succeeded", "")
	if took := time.Since(began); took < 3*time.Second {
		t.Errorf("completed after only %s", took)
	}
	suite.Same(s, "stops", []stopped{{"app", 2}}, s.stopped())
}
