package inherit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/install/inherit"
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSettingsBecomeValuesAndTheRestIsNamed(t *testing.T) {
	settings, err := inherit.Read(inherit.Source{Namespace: "ops", Replicas: 3, SelfIssued: true, Manager: decode[corev1.PodSpec](t, `
nodeSelector: {pool: system}
containers:
- {name: mesh, args: [--cloneset-workers=1]}
- name: manager
  command: [/manager]
  args: [--enable-leader-election, --metrics-addr=:9090, --cloneset-workers, "7", --v=4, --no-such-flag=1, "--feature-gates=CloneSetShortHash=true,Future=true"]
  env: [{name: HTTPS_PROXY, value: "https://user:secret@proxy"}, {name: OTHER, value: secret}]
  resources: {limits: {memory: 4Gi}}`), Daemon: new(decode[corev1.PodSpec](t, `
containers:
- name: daemon
  args: [--socket-file=k3s.sock, --max-workers-for-pull-image, "-1"]
  resources: {limits: {memory: 64Mi}}
  volumeMounts: [{name: run, mountPath: /hostvarrun}, {name: extra, mountPath: /extra}]
volumes: [{name: run, hostPath: {path: /run/k3s}}, {name: extra, emptyDir: {}}]`))})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(decode[map[string]any](t, `
installation: {namespace: ops}
featureGates: CloneSetShortHash=true,ImagePullJobGate=false
manager:
  replicas: 3
  nodeSelector: {pool: system}
  metrics: {port: 9090}
  resources: {limits: {memory: 4Gi}}
  extraArgs: [--cloneset-workers=7]
  extraEnvs: [{name: HTTPS_PROXY, value: "https://user:secret@proxy"}]
daemon: {socketFile: k3s.sock, socketLocation: /run/k3s, extraArgs: [--max-workers-for-pull-image=-1]}`), settings.Values); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"gate Future=true", "manager's variable OTHER", "manager's flag --no-such-flag", "daemon's volume extra"}, settings.Dropped); diff != "" {
		t.Error(diff)
	}
	if report := strings.Join(settings.Carried, "\n"); strings.Contains(report, "secret") {
		t.Errorf("the report has a variable's content:\n%s", report)
	}
}

func TestACertificateKeptElsewhereIsRefused(t *testing.T) {
	_, err := inherit.Read(inherit.Source{Manager: decode[corev1.PodSpec](t, `containers: [{name: manager, env: [{name: SECRET_NAME, value: mine}]}]`)})
	if err == nil || !strings.Contains(err.Error(), "SECRET_NAME") {
		t.Errorf("got %v", err)
	}
}
