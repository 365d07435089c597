package chart_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/common"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"refit.dev/refit/deploy"
)

func TestChartHoldsTheDefinitionsAndWebhooksThatTheSandboxInstalls(t *testing.T) {
	rendered := renderWhole(t, "")
	crds, err := deploy.CRDs()
	must(t, err)
	got := all[apiextensionsv1.CustomResourceDefinition](t, rendered, "CustomResourceDefinition")
	for _, crd := range crds {
		if diff := cmp.Diff(crd.Spec, got[crd.Name].Spec); diff != "" {
			t.Errorf("%s:\n%s", crd.Name, diff)
		}
		if got[crd.Name].Annotations["helm.sh/resource-policy"] != "keep" {
			t.Errorf("uninstalling would delete %s and its objects", crd.Name)
		}
	}
	mutating, err := deploy.MutatingWebhooks()
	must(t, err)
	validating, err := deploy.ValidatingWebhooks()
	must(t, err)
	diff := cmp.Diff(mutating.Webhooks, all[admissionv1.MutatingWebhookConfiguration](t, rendered, mutating.Kind)[mutating.Name].Webhooks) +
		cmp.Diff(validating.Webhooks, all[admissionv1.ValidatingWebhookConfiguration](t, rendered, validating.Kind)[validating.Name].Webhooks)
	if diff != "" {
		t.Error(diff)
	}
	if renderWhole(t, "") != rendered {
		t.Error("two renderings differ")
	}
}

func TestIssuersAnnotationReachesAKindThatALaterReleaseAdds(t *testing.T) {
	later := packaged(t)
	known := later.Files[slices.IndexFunc(later.Files, func(file *common.File) bool { return strings.HasSuffix(file.Name, "_clonesets.yaml") })]
	later.Files = append(later.Files, &common.File{Name: "definitions/added.yaml", Data: bytes.ReplaceAll(known.Data, []byte("clonesets"), []byte("added"))})
	rendered, err := tryRender(later, "{installation: {namespace: ops}, externalCerts: {annotations: {lab.test/inject: ops/certs}}}")
	must(t, err)
	crds := all[apiextensionsv1.CustomResourceDefinition](t, rendered, "CustomResourceDefinition")
	if crds["added.apps.kruise.io"] == nil {
		t.Fatal("the added kind is missing")
	}
	for name, crd := range crds {
		converts := crd.Spec.Conversion != nil
		if annotated := crd.Annotations["lab.test/inject"] == "ops/certs"; annotated != converts {
			t.Errorf("%s: converts %t, annotated %t", name, converts, annotated)
		}
		if converts && crd.Spec.Conversion.Webhook.ClientConfig.Service.Namespace != "ops" {
			t.Errorf("%s calls %+v", name, crd.Spec.Conversion.Webhook.ClientConfig.Service)
		}
	}
}

func TestTheManagerKnowsItsMemoryLimitUnlessToldAnother(t *testing.T) {
	for values, want := range map[string]string{"": "limits.memory", "manager: {extraEnvs: [{name: GOMEMLIMIT, value: 700MiB}]}": "700MiB"} {
		var got []string
		for _, env := range all[appsv1.Deployment](t, render(t, values), "Deployment")["refit-manager"].Spec.Template.Spec.Containers[0].Env {
			if env.Name == "GOMEMLIMIT" && env.ValueFrom != nil {
				got = append(got, env.ValueFrom.ResourceFieldRef.Resource)
			} else if env.Name == "GOMEMLIMIT" {
				got = append(got, env.Value)
			}
		}
		if !slices.Equal(got, []string{want}) {
			t.Errorf("with %q, GOMEMLIMIT is %q, want %s", values, got, want)
		}
	}
}

func agent(t *testing.T, valuesFile, name string) corev1.PodSpec {
	t.Helper()
	return all[appsv1.DaemonSet](t, render(t, valuesFile), "DaemonSet")[name].Spec.Template.Spec
}

func TestWindowsRaisesASmallMemoryLimit(t *testing.T) {
	for limit, want := range map[string]string{
		"30Mi": "256Mi", "268435455": "256Mi", "256M": "256Mi", "0.1Gi": "256Mi", "'1e6'": "256Mi",
		"0": "0", "0Mi": "0", "null": "0", "269M": "269M", "1Gi": "1Gi", "1073741824": "1073741824",
	} {
		values := fmt.Sprintf("daemon: {resources: {requests: {memory: 0}, limits: {memory: %s}}}", limit)
		sets := all[appsv1.DaemonSet](t, render(t, values), "DaemonSet")
		got := sets["refit-agent-windows"].Spec.Template.Spec.Containers[0].Resources.Limits.Memory()
		linux := sets["refit-agent"].Spec.Template.Spec.Containers[0].Resources.Limits.Memory()
		if got.String() != want || linux.String() == "256Mi" {
			t.Errorf("%s became %s on Windows and %s on Linux", limit, got, linux)
		}
	}
}

func TestValuesReachTheAgent(t *testing.T) {
	spec := agent(t, `
daemon:
  socketLocation: /run/k3s
  socketFile: "odd: name.sock"
  nodeSelector: {kubernetes.io/os: windows, pool: a}
  credentialProvider: {enable: true, hostPath: /opt/plugins, awsCredentialsDir: /home/me/.aws}`, "refit-agent")
	var hostPaths []string
	for _, volume := range spec.Volumes {
		if volume.HostPath != nil {
			hostPaths = append(hostPaths, volume.HostPath.Path)
		}
	}
	if !slices.Equal(hostPaths, []string{"/run/k3s", "/opt/plugins", "/home/me/.aws"}) || !slices.Contains(spec.Containers[0].Args, "--socket-file=odd: name.sock") {
		t.Errorf("host paths %v, args %q", hostPaths, spec.Containers[0].Args)
	}
	if diff := cmp.Diff(map[string]string{"kubernetes.io/os": "linux", "pool": "a"}, spec.NodeSelector); diff != "" {
		t.Error(diff)
	}
}

func TestImageNames(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for image, want := range map[string]string{
		"{}":                                "refit.dev/refit:v1.2.3",
		"{tag: null}":                       "refit.dev/refit:v1.2.3",
		"{repository: 'lab.test:5000/r'}":   "lab.test:5000/r:v1.2.3",
		"{tag: 20260101}":                   "refit.dev/refit:20260101",
		"{tag: v2, digest: " + digest + "}": "refit.dev/refit@" + digest,
	} {
		if got := agent(t, "image: "+image, "refit-agent").Containers[0].Image; got != want {
			t.Errorf("%s gives %s", image, got)
		}
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for values, phrase := range map[string]string{
		"featureGates: Typo=true":                                  `unknown gate "Typo"`,
		"featureGates: PodWebhook":                                 "write PodWebhook=true",
		"manager: {replica: 1}":                                    "replica",
		"manager: {replicas: null}":                                "replicas",
		"manager: {replicas: 0}":                                   "/manager/replicas",
		"daemon: {windows: {runtimeAddress: 'tcp://127.0.0.1:1'}}": "npipe",
		"daemon: {credentialProvider: {enable: true}}":             "daemon.credentialProvider.hostPath",
		"daemon: {resources: {limits: {memory: 1GB}}}":             "/daemon/resources/limits/memory",
		`installation: {namespace: "a' || true"}`:                  "/installation/namespace",
	} {
		if _, err := tryRender(packaged(t), values); !strings.Contains(fmt.Sprint(err), phrase) {
			t.Errorf("%s: %v", values, err)
		}
	}
}
