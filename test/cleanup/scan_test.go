package cleanup

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	eraserv1 "refit.dev/refit/api/eraser/v1"
	"refit.dev/refit/api/refit/v1alpha1"
	"refit.dev/refit/internal/agent"
	"refit.dev/refit/internal/agent/critest"
	"refit.dev/refit/internal/image/eraserconfig"
	"refit.dev/refit/internal/image/scan/handoff"
	"refit.dev/refit/internal/image/scan/worker"
	"refit.dev/refit/test/suite"
)

const scanner = "scanner: {enabled: true, image: {repo: t.io/scanner, tag: 1}}"

func (s *scene) scannerPod(order *v1alpha1.NodeCleanup) *corev1.Pod {
	s.Helper()
	order = until(s, order, "a scanner", func(o *v1alpha1.NodeCleanup) bool { return o.Status.Scan != nil })
	return until(s, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: system, Name: order.Status.Scan.Pod}}, "a pod", func(*corev1.Pod) bool { return true })
}

// relay does the kubelet's part for the relay, beside a scanner in this process, and returns its state.
func (s *scene) relay(pod *corev1.Pod, judge func([]handoff.Image) []handoff.Image) string {
	s.Helper()
	offered, directory := configMap(pod.Name), s.TempDir()
	s.Must(api.Get(s.Context(), client.ObjectKeyFromObject(offered), offered))
	offer, verdict := filepath.Join(directory, "offer"), filepath.Join(directory, "verdict")
	s.Must(os.WriteFile(offer, []byte(offered.Data[worker.OfferKey]), 0o600))
	go func() {
		// A scanner whose answer is refused is never dismissed.
		_ = handoff.Scan(s.Context(), handoff.Native(directory), func(images []handoff.Image) ([]handoff.Image, error) { return judge(images), nil })
	}()
	code := 0
	if agent.Relay(s.Context(), []string{"--shared-dir", directory, "--offer", offer, "--verdict", verdict}) != nil {
		code = 1
	}
	message, err := os.ReadFile(verdict)
	s.Must(err)
	return fmt.Sprintf("terminated: {exitCode: %d, message: %q}", code, message)
}

func (s *scene) setStates(pod *corev1.Pod, scanner, relay string) {
	s.Helper()
	s.Must(yaml.UnmarshalStrict(fmt.Appendf(nil, "containerStatuses: [{name: %s, state: {%s}}, {name: %s, state: {%s}}]", worker.ScannerName, scanner, worker.RelayName, relay), &pod.Status))
	s.Must(api.Status().Update(s.Context(), pod))
}

func TestOnlyWhatTheScannerCondemnsGoes(t *testing.T) {
	s := alone(t)
	n, clean := s.node("t.io/bad:1", "t.io/good:1", "t.io/started:1", "t.io/excluded:1"), s.node()
	s.exclude("list.v1", `{"excluded": ["t.io/excluded:1"]}`)
	config := s.configure("manager: {imageJob: {cleanup: {delayOnSuccess: 1h}}}\ncomponents: {collector: {enabled: true}, %s}", scanner)
	job := s.awaitJob(eraserv1.JobRunning)
	pod := s.scannerPod(n.recordOf(job.Name))
	if !metav1.IsControlledBy(pod, job) || *pod.Spec.AutomountServiceAccountToken || pod.Spec.OS != nil || pod.Labels["eraser.sh/type"] != "collector" {
		t.Fatalf("%+v", pod)
	}
	suite.Same(s, "the scanner's mounts", []corev1.VolumeMount{
		{Name: "shared-data", MountPath: "/run/eraser.sh/shared-data"}, {Name: "eraser-config", MountPath: "/config"},
		{Name: "refit-exclude-0", MountPath: "/exclude-list.v1"}, {Name: "runtime-sock-volume", MountPath: "/run/cri/cri.sock"},
	}, pod.Spec.Containers[0].VolumeMounts)
	suite.Same(s, "its arguments", []string{"--config=/config/controller_manager_config.yaml", "--enable-pprof=false", "--pprof-port=6060"}, pod.Spec.Containers[0].Args)
	s.awaitEvent(config, "ConfigWarning", "deleteFailedImages")

	var shown []string
	relay := s.relay(pod, func(offer []handoff.Image) []handoff.Image {
		for _, image := range offer {
			shown = append(shown, image.Names...)
		}
		return slices.DeleteFunc(offer, func(image handoff.Image) bool { return image.Names[0] == "t.io/good:1" })
	})
	suite.Same(s, "the offer", []string{"t.io/bad:1", "t.io/good:1", "t.io/started:1"}, shown)
	n.AddContainer(critest.Container{Image: "t.io/started:1"})
	n.AddImage("t.io/new:1")
	s.setStates(pod, "terminated: {exitCode: 0, message: two are bad}", relay)
	record := s.ends(n.recordOf(job.Name), v1alpha1.CleanupSucceeded)
	suite.Same(s, "outcomes", map[string]string{
		"t.io/bad:1": "removed", "t.io/good:1": "NotCondemned", "t.io/new:1": "NotCondemned", "t.io/started:1": "InUse", "t.io/excluded:1": "Excluded",
	}, outcomes(record))
	suite.Same(s, "the note", "two are bad", record.Status.Scan.Note)
	suite.Same(s, "the scan of a node with nothing to offer", nil, s.ends(clean.recordOf(job.Name), v1alpha1.CleanupSucceeded).Status.Scan)
	s.Must(api.Delete(t.Context(), s.awaitJob(eraserv1.JobCompleted)))
	until(s, pod, "its deletion with the job", func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil })
}

func TestFaultyScannerRemovesNothing(t *testing.T) {
	s := alone(t)
	n := s.node("t.io/a:1")
	s.configure("components: {%s}", scanner)
	all := func(offer []handoff.Image) []handoff.Image { return offer }
	fails := func(phrase string, act func(*corev1.Pod)) *corev1.Pod {
		t.Helper()
		order := n.order(`images: ["*"], scan: true`)
		pod := s.scannerPod(order)
		act(pod)
		suite.Same(s, "images listed as removed", 0, len(s.ends(order, v1alpha1.CleanupFailed, phrase).Status.Images))
		return pod
	}
	crashed := fails("exited with 2", func(pod *corev1.Pod) { s.setStates(pod, "terminated: {exitCode: 2}", "running: {}") })
	until(s, crashed, "its stop", func(p *corev1.Pod) bool { return *p.Spec.ActiveDeadlineSeconds == 1 })
	fails("exited with 137", func(pod *corev1.Pod) { s.setStates(pod, "terminated: {exitCode: 137}", s.relay(pod, all)) })
	fails("without an answer", func(pod *corev1.Pod) {
		s.setStates(pod, `terminated: {exitCode: 0, finishedAt: "2020-01-01T00:00:00Z"}`, "running: {}")
	})
	fails("no verdict", func(pod *corev1.Pod) { s.setStates(pod, "terminated: {exitCode: 0}", "terminated: {exitCode: 0}") })
	fails("pod was deleted", func(pod *corev1.Pod) { s.Must(api.Delete(t.Context(), pod, client.GracePeriodSeconds(0))) })
	for _, id := range []string{"*", n.AddImage(pause)} {
		fails("not offered", func(pod *corev1.Pod) {
			s.setStates(pod, "running: {}", s.relay(pod, func(offer []handoff.Image) []handoff.Image { return append(offer, handoff.Image{ID: id}) }))
		})
	}
	fails("did not start within 1s: ImagePullBackOff: no such image", func(pod *corev1.Pod) {
		s.configure("manager: {imageJob: {nodeTimeout: 1s}}\ncomponents: {%s}", scanner)
		s.setStates(pod, "waiting: {reason: ImagePullBackOff, message: no such image}", "running: {}")
	})
	s.configure("components: {scanner: {enabled: false}}")
	s.ends(n.order(`images: ["*"], scan: true`), v1alpha1.CleanupFailed, "components.scanner.enabled is false")
	suite.Same(s, "removals", 0, n.Calls("RemoveImage"))
}

func TestWindowsWorkerIsAHostProcessPod(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	build := func(runtime, limit string) *corev1.Pod {
		config, err := eraserconfig.Parse(fmt.Appendf(nil, `
apiVersion: eraser.sh/v1alpha3
manager: {runtime: {%s}}
components: {scanner: {enabled: true, image: {repo: t.io/scanner}, request: {mem: 0}, limit: {mem: %s}}}`, runtime, limit))
		s.Must(err)
		pod, err := worker.Pod(worker.Order{
			Meta: metav1.ObjectMeta{Namespace: system, Name: "windows"}, Config: config, ConfigMap: "config", RefitImage: "refit", ExclusionLists: []string{"a.b"},
			Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "w", Labels: map[string]string{"kubernetes.io/os": "windows"}}},
		})
		s.Must(err)
		return pod
	}
	for given, want := range map[string]string{`""`: "null", "0": `{"memory":"0"}`, "30Mi": `{"memory":"256Mi"}`, "1Gi": `{"memory":"1Gi"}`} {
		pod := build("", given)
		s.Must(api.Create(t.Context(), pod, client.DryRunAll))
		limits := pod.Spec.Containers[0].Resources.Limits
		if len(limits) == 0 {
			limits = nil
		}
		text, err := json.Marshal(limits)
		s.Must(err)
		suite.Same(s, "the limit for "+given, want, string(text))
	}
	pod := build("windowsAddress: 'npipe:////./pipe/other'", "1Gi")
	spec, options := pod.Spec, pod.Spec.SecurityContext.WindowsOptions
	suite.Same(s, "the pod", `windows true true NT AUTHORITY\SYSTEM`, fmt.Sprint(spec.OS.Name, " ", spec.HostNetwork, *options.HostProcess, " ", *options.RunAsUserName))
	for _, c := range spec.Containers {
		suite.Same(s, "the command", []string{`%CONTAINER_SANDBOX_MOUNT_POINT%\` + c.Name + ".exe"}, c.Command)
		suite.Same(s, "the shared folder", `C:\run\eraser.sh\shared-data`, c.VolumeMounts[0].MountPath)
		suite.Same(s, "the runtime", corev1.EnvVar{Name: "ERASER_RUNTIME_ADDRESS", Value: "npipe:////./pipe/other"}, c.Env[len(c.Env)-1])
	}
	suite.Same(s, "the relay's arguments", []string{"relay", `--shared-dir=C:\run\eraser.sh\shared-data`, `--offer=C:\run\eraser.sh\offer\images.json`}, spec.Containers[1].Args)
	suite.Same(s, "a host path", false, slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil }))
	suite.Same(s, "the relay's env without an address", nil, build(`windowsAddress: ""`, "1Gi").Spec.Containers[1].Env)

	pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{ReadOnlyRootFilesystem: new(true)}
	if err := api.Create(t.Context(), pod, client.DryRunAll); !apierrors.IsInvalid(err) {
		t.Fatalf("with a field of Linux: %v", err)
	}
}
