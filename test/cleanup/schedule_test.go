package cleanup

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	"google.golang.org/protobuf/proto"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/image/holds"
	"refit.dev/refit/test/suite"
)

const scheduled = "components: {collector: {enabled: true}}\n"

func TestExampleScheduleCleansAtOnce(t *testing.T) {
	s := alone(t)
	n := s.node("t.io/a:1", "registry.example.com/platform/deep/base:1")
	s.applyExample("schedule.yaml")
	s.Await("a run has begun", func() bool { return len(n.records(v1alpha1.FromSchedule)) == 1 })
	suite.Same(s, "outcomes", map[string]string{"t.io/a:1": "removed", "registry.example.com/platform/deep/base:1": "Excluded"},
		outcomes(s.ends(&n.records(v1alpha1.FromSchedule)[0], v1alpha1.CleanupSucceeded)))
}

func TestSilentNodeHoldsUpNeitherOthersNorTheNextRun(t *testing.T) {
	s := alone(t)
	a, b, silent := s.node("t.io/a:1"), s.node("t.io/a:1"), s.idleNode("{}", "t.io/a:1")
	s.configure(scheduled + "manager: {scheduling: {repeatInterval: 1h}}")
	s.Await("two nodes are clean", func() bool { return !a.HasImage("t.io/a:1") && !b.HasImage("t.io/a:1") })
	first := s.awaitJob(eraserv1.JobRunning)
	s.ends(a.recordOf(first.Name), v1alpha1.CleanupSucceeded)
	s.ends(b.recordOf(first.Name), v1alpha1.CleanupSucceeded)
	s.configure(scheduled + "manager: {scheduling: {repeatInterval: 1h}, imageJob: {nodeTimeout: 1s}}")
	first = s.awaitJob(eraserv1.JobFailed)
	suite.Same(s, "desired, succeeded, failed", []int{3, 2, 1}, []int{first.Status.Desired, first.Status.Succeeded, first.Status.Failed})
	s.Says(first.Status.Message, "node "+silent.object.Name, "did not start the work within 1s")
	s.awaitEvent(first, "NodesFailed", silent.object.Name)

	// The failed job would stay for a day.
	silent.start()
	s.configure(scheduled + "manager: {scheduling: {repeatInterval: 1s}}")
	s.Await("the third node is clean", func() bool { return !silent.HasImage("t.io/a:1") })
}

func TestSuccessRatioIsARealNumber(t *testing.T) {
	s := alone(t)
	s.idleNode("{}")
	s.idleNode(`metadata: {labels: {kubernetes.io/os: windows}}`)
	s.configure(scheduled + `manager: {nodeFilter: {selectors: [kubernetes.io/os=windows]}, imageJob: {successRatio: 0.5, nodeTimeout: 1s, cleanup: {delayOnSuccess: 1h}}}`)
	status := s.awaitJob(eraserv1.JobCompleted).Status
	suite.Same(s, "desired, skipped, failed", []int{2, 1, 1}, []int{status.Desired, status.Skipped, status.Failed})
}

func TestRestartsStartNoFurtherRun(t *testing.T) {
	s := alone(t)
	n := s.node("t.io/a:1", "t.io/b:1")
	reached, release := n.holdRemovals()
	s.configure(scheduled)
	<-reached
	job := s.awaitJob(eraserv1.JobRunning)
	s.restartManager()
	release()
	s.ends(n.recordOf(job.Name), v1alpha1.CleanupSucceeded, "removed 2")
	s.Await("the job is deleted", func() bool { return len(s.jobs()) == 0 })
	s.restartManager()
	// The same round that serves the list would start a scheduled run.
	s.ran(s.list("t.io/none:1"), 1, 0, 0)
	s.Await("no job is left", func() bool { return len(s.jobs()) == 0 })
	suite.Same(s, "scheduled runs and removals", []int{1, 2}, []int{len(n.records(v1alpha1.FromSchedule)), n.Calls("RemoveImage")})
}

func TestLastGoodConfigOutlivesABrokenOneAndARestart(t *testing.T) {
	s := alone(t)
	n := s.node("t.io/a:1")
	s.configure(scheduled+"manager: {scheduling: {beginImmediately: false}, nodeFilter: {selectors: [pool=%s]}}", s.name)
	s.Await("it is saved", func() bool { return !gone(configMap(holds.LastGoodName)) })
	config := s.configure("manager:\n  runtime: {name: containerd, address: 'tcp://127.0.0.1:1'}")
	s.awaitEvent(config, "ConfigInvalid", "last good", "manager.runtime.address")
	s.restartManager()
	s.ran(s.list("*"), 0, 0, 1)
	s.Says(s.scrape(refit.MetricsURL()), "refit_cleanup_config_valid 0")
	suite.Same(s, "scheduled runs", 0, len(n.records(v1alpha1.FromSchedule)))
}

func TestBrokenFirstConfigHoldsTheListBack(t *testing.T) {
	s := alone(t)
	n := s.node("t.io/a:1")
	s.configure("manager: {nodeFilter: {type: only}}")
	list := s.list("*")
	s.awaitEvent(list, "CleanupWaiting", "manager.nodeFilter.type")
	s.ends(n.order(`images: ["*"]`), v1alpha1.CleanupFailed, "nothing is removed")
	n.has(true, "t.io/a:1")
	s.configure("manager: {nodeFilter: {type: include, selectors: [pool]}}")
	s.ran(list, 1, 0, 0)
	n.has(false, "t.io/a:1")
}

func TestConfiguredAddressSteersTheAgent(t *testing.T) {
	s := alone(t)
	n := s.node("t.io/a:1")
	s.configure("manager: {runtime: {name: crio}}")
	s.ends(n.order(`images: ["*"]`), v1alpha1.CleanupFailed, "crio/crio.sock does not answer")
	s.configure("manager: {runtime: {name: containerd, address: 'unix:///opt/containerd.sock'}}")
	s.ends(n.order(`images: ["*"]`), v1alpha1.CleanupFailed, "daemon.socketLocation")
	s.configure("manager: {runtime: {name: containerd, address: 'unix:///run/containerd.sock'}}")
	suite.Same(s, "outcomes", map[string]string{"t.io/a:1": "removed"}, n.pruneAll())
}

func (s *scene) scrape(url string) string {
	s.Helper()
	response, err := http.Get(url)
	s.Must(err)
	text, err := io.ReadAll(response.Body)
	s.Must(err)
	s.Must(response.Body.Close())
	return string(text)
}

func TestMetricsArePushedOnceForEachJob(t *testing.T) {
	s := alone(t)
	s.restartManager() // for sums from zero
	var mutex sync.Mutex
	got := map[string]int64{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var data metricspb.MetricsData
		body, err := io.ReadAll(request.Body)
		if err != nil || proto.Unmarshal(body, &data) != nil || request.URL.Path != "/v1/metrics" {
			t.Errorf("%s: %v", request.URL, err)
			return
		}
		mutex.Lock()
		defer mutex.Unlock()
		service, scope := data.ResourceMetrics[0].Resource.Attributes[0].Value.GetStringValue(), data.ResourceMetrics[0].ScopeMetrics[0]
		for _, metric := range scope.Metrics {
			name := scope.Scope.Name + "/" + metric.Name
			for _, point := range metric.GetSum().GetDataPoints() {
				key := name
				for _, attribute := range point.Attributes {
					key += " of " + service + " with " + attribute.Key + "=" + attribute.Value.GetStringValue()
				}
				got[key] = point.GetAsInt()
			}
			for _, point := range metric.GetHistogram().GetDataPoints() {
				got[name+" in "+metric.Unit], got["bounds"] = int64(point.Count), int64(len(point.ExplicitBounds))
			}
		}
	}))
	defer collector.Close()
	full, empty := s.node("t.io/a:1", "t.io/b:1"), s.node()
	s.configure("manager: {otlpEndpoint: %q, imageJob: {cleanup: {delayOnSuccess: 1s}}}", strings.TrimPrefix(collector.URL, "http://"))
	s.ran(s.list("*"), 2, 0, 0)
	s.Await("the job is deleted", func() bool { return len(s.jobs()) == 0 })
	s.Await("the metrics have arrived", func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return cmp.Equal(got, map[string]int64{
			"eraser/imagejob_run_total": 1, "eraser/pods_completed_run_total": 2, "eraser/pods_failed_run_total": 0,
			"eraser/imagejob_duration_run_seconds in s": 1, "bounds": 7,
			"eraser/images_removed_run_total of remover with node name=" + full.object.Name:  2,
			"eraser/images_removed_run_total of remover with node name=" + empty.object.Name: 0,
		})
	})
	s.Says(s.scrape(refit.MetricsURL()), `refit_cleanup_jobs_total{owner="imagelist-controller",phase="Completed"} 1`, `refit_cleanup_nodes_total{phase="Succeeded"} 2`)
}
