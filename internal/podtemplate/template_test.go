package podtemplate

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
)

func jsonOf(t *testing.T, text string) []byte {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func treeOf(t *testing.T, text string) Tree {
	t.Helper()
	var tree Tree
	if err := kjson.UnmarshalCaseSensitivePreserveInts(jsonOf(t, text), &tree); err != nil {
		t.Fatal(err)
	}
	return tree
}

func templateOf(t *testing.T, text string) *Template {
	t.Helper()
	template, err := Parse(pub.PodTemplate{JSON: jsonOf(t, text)})
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestDigestFollowsMeaning(t *testing.T) {
	for _, test := range []struct {
		a, b  string
		equal bool
	}{
		{`{}`, `{metadata: {creationTimestamp: null, labels: {}}, spec: {volumes: [], securityContext: {}}}`, true},
		{`spec: {containers: [{name: a}]}`, `spec: {containers: [{name: a, resources: {}, stdin: false}]}`, true},
		{`spec: {overhead: {cpu: 0.5}}`, `spec: {overhead: {cpu: 500m}}`, true},
		{`spec: {volumes: [{name: v}]}`, `spec: {volumes: [{name: v, emptyDir: {}}]}`, true},
		{`spec: {volumes: [{name: v}]}`, `spec: {volumes: [{name: v, downwardAPI: {}}]}`, false},
		{`spec: {}`, `spec: {automountServiceAccountToken: false}`, false},
		{`spec: {}`, `spec: {terminationGracePeriodSeconds: 0}`, false},
		{`metadata: {}`, `metadata: {labels: {a: ""}}`, false},
		{`spec: {future: 1}`, `spec: {future: 2}`, false},
		{`spec: {containers: [{name: a}, {name: b}]}`, `spec: {containers: [{name: b}, {name: a}]}`, false},
		{`spec: {topologySpreadConstraints: [{}]}`, `spec: {topologySpreadConstraints: [{labelSelector: {}}]}`, false},
	} {
		same(t, test.a+" against "+test.b, test.equal, templateOf(t, test.a).Digest() == templateOf(t, test.b).Digest())
	}
}

func TestUnknownFieldsAreCarriedToAnotherObject(t *testing.T) {
	document := templateOf(t, `spec: {future: {big: 9007199254740993}, containers: [{name: a}, {name: b, novel: [x]}]}`).Document()
	if diff := cmp.Diff([]string{"spec.containers[1].novel", "spec.future"}, document.unknown, cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Error(diff)
	}
	pod := treeOf(t, `spec: {nodeName: one, containers: [{name: a}, {name: b}, {name: injected}]}`)
	document.CopyUnknownTo(pod)
	same(t, "pod", treeOf(t, `spec: {nodeName: one, future: {big: 9007199254740993}, containers: [{name: a}, {name: b, novel: [x]}, {name: injected}]}`), pod)
}

func TestTooManyUnknownFieldsAreRefusedRatherThanDropped(t *testing.T) {
	spec := map[string]int{}
	for i := range maxUnknownFields + 1 {
		spec[fmt.Sprint("field", i)] = i
	}
	encoded, err := json.Marshal(map[string]map[string]int{"spec": spec})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Parse(pub.PodTemplate{JSON: encoded}); err == nil || !strings.Contains(err.Error(), "unknown fields") {
		t.Fatalf("got %v", err)
	}
}

func TestSpecDifferencesTellReplacedFromAdded(t *testing.T) {
	same(t, "differences", []Difference{
		{Path: "containers[0].env"},
		{Path: "containers[0].image", Replaced: true},
		{Path: "hostname"},
	}, SpecDifferences(
		templateOf(t, `{metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: "a:1"}]}}`),
		templateOf(t, `spec: {hostname: h, containers: [{name: a, image: "a:2", env: [{name: A}]}]}`)))
}

func TestParseClaims(t *testing.T) {
	if claims, err := ParseClaims(nil); err != nil || claims != nil {
		t.Errorf("no list gave %v, %v", claims, err)
	}
	claims, err := ParseClaims(&pub.ClaimTemplates{JSON: jsonOf(t, `[{metadata: {name: data}, spec: {future: 1}}]`)})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "name", "data", claims[0].Name)
	same(t, "unknown", []string{"spec.future"}, claims[0].Document().unknown)
	for text, want := range map[string]string{`{}`: "must be a list", `[{}, {spec: 1}]`: "item 1"} {
		if _, err := ParseClaims(&pub.ClaimTemplates{JSON: jsonOf(t, text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}
