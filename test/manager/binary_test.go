package manager_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"refit.dev/refit/internal/sandbox/operator"
)

// openKruiseFlags leaves out the addresses, which StartProcess gives.
func openKruiseFlags() []string {
	flags := strings.Fields(`
		--enable-pprof=true --enable-leader-election --leader-election-namespace= --leader-election-id=kruise-manager
		--leader-election-resource-lock=leases --leader-election-lease-duration=15s --leader-election-renew-deadline=10s
		--leader-election-retry-period=2s --namespace= --sync-period=0 --rest-config-qps=30 --rest-config-burst=50
		--controller-cache-sync-timeout=2m --webhook-initialize-timeout=60s --allow-privileged=true
		--protection-log-path=/log --default-ttlseconds-for-always-nodeimage=300 --nodeimage-creation-delay=30s
		--expectation-timeout=5m --rate-limiter-base-delay=5ms --rate-limiter-max-delay=1000s --rate-limiter-qps=10
		--rate-limiter-bucket-size=100 --assign-pods-by-scheduler=true --assign-bcj-pods-by-scheduler=true
		--cloneset-scaling-exclude-preparing-delete=false --ws-enabled-versioned-status=deployment,replicaset
		--disable-no-deepcopy=false --logging-format=text --log-flush-frequency=5s
		--feature-gates= --feature-gates=PreDownloadImageForInPlaceUpdate=true -v 2 --v=4 --vmodule=none=5 --logtostderr=true
		--alsologtostderr=false --stderrthreshold=2 --add_dir_header=false --skip_headers=false --one_output=false`)
	for controller := range strings.FieldsSeq(`advancedcronjob broadcastjob cloneset crr daemonset imagepulljob nodeimage
		nodepodprobe persistentpodstate podprobemarker podunavailablebudget resourcedistribution sidecarset
		sidecarterminator statefulset uniteddeployment workloadspread`) {
		flags = append(flags, "--"+controller+"-workers=3")
	}
	return flags
}

func TestBinary(t *testing.T) {
	reinstall(t)
	binary := filepath.Join(t.TempDir(), "refit-manager.exe")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "refit.dev/refit/cmd/refit-manager").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	run := func(t *testing.T, args ...string) *operator.Process {
		process, err := operator.StartProcess(t.Context(), cluster, binary, args...)
		must(t, err)
		t.Cleanup(func() { must(t, process.Stop()) })
		eventuallyShows(t, process.MetricsURL(), http.StatusOK, "\nkruise_manager_is_leader 1\n")
		return process
	}
	finalLog := func(t *testing.T, process *operator.Process) string {
		must(t, process.Stop())
		log, err := os.ReadFile(process.LogPath())
		must(t, err)
		return string(log)
	}

	t.Run("takes OpenKruise's flags, logs text and releases the Lease on SIGTERM", func(t *testing.T) {
		log := finalLog(t, run(t, openKruiseFlags()...))
		if !regexp.MustCompile(`(?m)^I\d{4} [\d:.]{15} +\d+ manager\.go:\d+\] "Feature gate" gate="ImagePullJobGate" enabled=true reason="forced by `).MatchString(log) {
			t.Errorf("the forced gate is not in the log:\n%s", log)
		}
		if strings.Contains(log, "leader election lost") {
			t.Errorf("a clean shutdown is logged as a failure:\n%s", log)
		}
		lease := read(t, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: "kruise-manager"}})
		if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" {
			t.Errorf("%s still holds the Lease", holder)
		}
	})

	t.Run("logs only JSON when asked", func(t *testing.T) {
		began := time.Now()
		log := finalLog(t, run(t, "--logging-format=json", "--v=4"))
		for line := range strings.Lines(log) {
			var entry struct {
				TS          float64
				Caller, Msg string
				V           *int
				Err         *string
			}
			err := json.Unmarshal([]byte(line), &entry)
			if err != nil || entry.TS < float64(began.UnixMilli()) || entry.Caller == "" || entry.Msg == "" || entry.V == nil && entry.Err == nil {
				t.Errorf("%v: %s", err, line)
			}
		}
		if !strings.Contains(log, `"v":4`) || strings.Contains(log, `"v":5`) || strings.Contains(log, "PRIVATE KEY") {
			t.Errorf("want lines up to level 4, and no key:\n%s", log)
		}
	})

	t.Run("serves metrics, health and profiles", func(t *testing.T) {
		pprof := freeAddress(t)
		process := run(t, "--pprof-addr="+pprof)
		for _, series := range []string{
			`rest_client_requests_total{code="200",host="` + strings.TrimPrefix(cluster.Config().Host, "https://") + `",method="GET"}`,
			`controller_runtime_webhook_requests_total{code="200",webhook="/mutate-apps-kruise-io-cloneset"}`,
			`controller_runtime_reconcile_total{controller="cloneset-controller",result="success"}`,
			"controller_runtime_webhook_latency_seconds_bucket", "workqueue_adds_total", "process_cpu_seconds_total", "go_goroutines",
		} {
			eventuallyShows(t, process.MetricsURL(), http.StatusOK, "\n"+series)
		}
		must(t, shows(http.DefaultClient, process.HealthURL()+"/healthz", http.StatusOK, "ok"))
		must(t, shows(http.DefaultClient, "http://"+pprof+"/debug/pprof/", http.StatusOK, "heap"))
	})

	t.Run("names a bad argument and exits", func(t *testing.T) {
		for arg, want := range map[string]string{
			"--teleport":                                "unknown flag: --teleport",
			"--feature-gates=Teleport=true":             `unknown feature gate "Teleport"`,
			"--logging-format=xml":                      "give text or json",
			"--leader-election-resource-lock=endpoints": "must be leases",
			"false": `unexpected argument "false"`,
		} {
			process, err := operator.StartProcess(t.Context(), cluster, binary, arg)
			if err == nil {
				must(t, process.Stop())
			}
			must(t, refused(err, want))
		}
	})
}
