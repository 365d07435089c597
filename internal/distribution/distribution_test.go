package distribution

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
)

func toJSON(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func secret(fields string) string {
	return `resource: {apiVersion: v1, kind: Secret, metadata: {name: login}, ` + fields + `}`
}

func verdict(t *testing.T, gateList, object, old string) admission.Response {
	t.Helper()
	gates, err := features.Parse(gateList)
	if err != nil {
		t.Fatal(err)
	}
	var request admission.Request
	request.Operation, request.Object.Raw = admissionv1.Create, toJSON(t, object)
	if old != "" {
		request.Operation, request.OldObject.Raw = admissionv1.Update, toJSON(t, old)
	}
	return Validator{Gates: gates}.Handle(t.Context(), request)
}

func TestFaultsAreNamedWithoutTheContent(t *testing.T) {
	for _, c := range []struct{ spec, old, phrase string }{
		{secret(`stringData: {key: hunter2}`), secret(``), ""},
		{secret(`data: {"a b": ""}`) + `, targets: {allNamespaces: true}`, secret(`data: {"a b": ""}`), ""},
		{`resource: {apiVersion: v1, kind: Pod}`, "", "unsupported resource GroupKind"},
		{`resource: {apiVersion: v1, kind: Secret, metadata: {generateName: a-}}`, "", "spec.resource.metadata.name"},
		{`resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: hunter2}, binaryData: {k: ""}}`, "", "in binaryData too"},
		{secret(`data: {key: hunter2}`), "", "spec.resource.data.key"},
		{secret(`stringData: {"a b": hunter2}`), "", "a valid config key"},
		{secret(`stringData: {key: ` + strings.Repeat("hunter2", 150_000) + `}`), "", "at most 1048576"},
		{secret(`type: kubernetes.io/tls, stringData: {tls.crt: hunter2}`), "", "data[tls.key]"},
		{secret(`type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: hunter2}`), "", "must be a JSON object"},
		{secret(``) + `, targets: {includedNamespaces: {list: [{name: "team-*"}]}}`, "", "includedNamespaces.list[0].name"},
		{secret(``) + `, targets: {includedNamespaces: {list: [{name: a}]}, excludedNamespaces: {list: [{name: a}]}}`, "", "ambiguous targets"},
		{secret(``) + `, targets: {namespaceSelector: {matchExpressions: [{key: a, operator: Near}]}}`, "", "spec.targets.namespaceSelector"},
		{secret(``), `resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: login}}`, "are immutable"},
		{secret(`type: other`), secret(``), "type is immutable"},
		{secret(`immutable: true, stringData: {key: hunter2}`), secret(`immutable: true`), "the copies are immutable"},
	} {
		old := ""
		if c.old != "" {
			old = "spec: {" + c.old + "}"
		}
		got := verdict(t, "ResourceDistributionGate=true", "spec: {"+c.spec+"}", old)
		if message := got.Result.Message; got.Allowed != (c.phrase == "") || !strings.Contains(message, c.phrase) || strings.Contains(message, "hunter2") ||
			!got.Allowed && got.Result.Code != http.StatusUnprocessableEntity {
			t.Errorf("%.100s: want %q, got %.300s", c.spec, c.phrase, message)
		}
	}
}

func TestWithTheGateOffOnlyADeletionCanFinish(t *testing.T) {
	spec := "spec: {" + secret("") + "}"
	if got := verdict(t, "", spec, spec); got.Result.Code != http.StatusForbidden || got.Result.Message != "feature-gate ResourceDistributionGate is not enabled" {
		t.Errorf("an update: %+v", got.Result)
	}
	if got := verdict(t, "", spec, spec+"\nmetadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"); !got.Allowed {
		t.Errorf("dropping a finalizer: %+v", got.Result)
	}
}

func TestAnInheritedCopyIsRewrittenOnlyForARealDifference(t *testing.T) {
	var d v1beta1.ResourceDistribution
	var stored corev1.Secret
	for text, object := range map[string]any{
		`{metadata: {name: d, uid: u}, spec: {` + secret(`stringData: {key: value}`) + `}}`: &d,
		`{type: Opaque, data: {key: dmFsdWU=}, metadata: {labels: {added: here},
			annotations: {kruise.io/resourcedistribution.resource.from: d, kruise.io/resourcedistribution.resource.hashcode: other},
			ownerReferences: [{uid: theirs}, {apiVersion: apps.kruise.io/v1alpha1, uid: u, controller: true}]}}`: &stored,
	} {
		if err := json.Unmarshal(toJSON(t, text), object); err != nil {
			t.Fatal(err)
		}
	}
	wanted, faults := parse(d.Spec.Resource)
	if len(faults) > 0 || wanted.applyTo(stored.DeepCopy(), &d) {
		t.Fatalf("an equal copy is rewritten, or: %v", faults)
	}
	want := stored.DeepCopy()
	// sha256sum of {"apiVersion":"v1","kind":"Secret","metadata":{"name":"login"},"stringData":{"key":"value"}}
	want.Annotations[pub.DistributedHashAnnotation], want.Finalizers = "81a4b1bbf7c13f1abe7f09959fd3432549f5c78c43fc10f7aabee79c91a24f06", []string{}
	stored.Data["extra"] = []byte("by hand")
	if changed := wanted.applyTo(&stored, &d); !changed || !cmp.Equal(want, &stored) {
		t.Errorf("changed: %t\n%s", changed, cmp.Diff(want, &stored))
	}
}

func TestStoredConditionsAreReadByType(t *testing.T) {
	var d v1beta1.ResourceDistribution
	if err := json.Unmarshal(toJSON(t, `status: {conditions: [{type: ConflictOccurred, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}]}`), &d); err != nil {
		t.Fatal(err)
	}
	conflict := outcome{target: true}.failing(pub.DistributionConflict, conflictCause)
	conditions := statusOf(&d, map[string]outcome{"b": conflict, "a": conflict}, time.Now()).Conditions
	if got := conditions[4]; len(conditions) != 6 || got.LastTransitionTime.UTC().Year() > 2020 || !cmp.Equal(got.FailedNamespaces, []string{"a", "b"}) {
		t.Errorf("conditions: %+v", conditions)
	}
}
