package spec_test

import (
	"encoding/json"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/sidecartest"
	"refit.dev/refit/internal/pod/sidecar/spec"
)

func TestHashesAndRevisionAreThoseThatOpenKruiseStored(t *testing.T) {
	latest := sidecartest.Set(t, "log-shipper", `containers: [{name: shipper, image: "lab.test/shipper:1"}], initContainers: []`).Latest
	sidecartest.Equal(t, "hashes and name", []string{
		"24zv8ff8c7xbw2w9859zwfcvd28694286bzcdcwv6xdvc64v68cw4w8fwc55f6cx",
		"c727z5b54df56248wv9dvw752fb845b5z5b8cz54w924xz98cdbzxx5964wfz7f8",
		"log-shipper-7c5f74869",
	}, []string{latest.Hash, latest.HashWithoutImage, latest.Revision})
}

// Pods are compared by a hash of these bytes, so no library or default may change them.
func TestTheHashedFormOfAContainerIsFrozen(t *testing.T) {
	latest := sidecartest.Set(t, "s", `containers: [{
		resourcesPolicy: {resourcesExpr: {requests: {memory: memory, cpu: cpu}, limits: {cpu: "1"}}, targetContainersMode: sum},
		transferEnv: [{envNames: [B], envName: A, sourceContainerNameFrom: {fieldRef: {fieldPath: p}}, sourceContainerName: app}],
		shareVolumeDevicePolicy: {}, upgradeStrategy: {hotUpgradeEmptyImage: e, upgradeType: HotUpgrade},
		startupProbe: {httpGet: {port: 1}}, readinessProbe: {httpGet: {port: 1}}, resources: {limits: {cpu: 0.0001}},
		env: [{name: V, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}], ports: [{containerPort: 1}], args: ["<&>"], image: i, name: c}]`).Latest
	text, err := json.Marshal(latest.Containers[0])
	sidecartest.Equal(t, "error", nil, err)
	sidecartest.Equal(t, "JSON", `{"name":"c","image":"i","args":["\u003c\u0026\u003e"],"ports":[{"containerPort":1,"protocol":"TCP"}],`+
		`"env":[{"name":"V","valueFrom":{"resourceFieldRef":{"resource":"limits.cpu","divisor":"0"}}}],"resources":{"limits":{"cpu":"1m"}},`+
		`"readinessProbe":{"httpGet":{"path":"/","port":1,"scheme":"HTTP"},"timeoutSeconds":1,"periodSeconds":10,"successThreshold":1,"failureThreshold":3},`+
		`"startupProbe":{"httpGet":{"port":1}},"terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File","imagePullPolicy":"Always",`+
		`"podInjectPolicy":"BeforeAppContainer","upgradeStrategy":{"upgradeType":"HotUpgrade","hotUpgradeEmptyImage":"e"},"shareVolumePolicy":{"type":"disabled"},`+
		`"shareVolumeDevicePolicy":{},"transferEnv":[{"sourceContainerName":"app","sourceContainerNameFrom":{"fieldRef":{"apiVersion":"v1","fieldPath":"p"}},`+
		`"envName":"A","envNames":["B"]}],"resourcesPolicy":{"targetContainersMode":"sum","targetContainersNameRegex":".*",`+
		`"resourcesExpr":{"limits":{"cpu":"1"},"requests":{"cpu":"cpu","memory":"memory"}}}}`, string(text))
}

func TestInitContainersAreHashedOnlyBesideANativeSidecar(t *testing.T) {
	hash := func(init string) string {
		return sidecartest.Set(t, "s", `containers: [{name: c, image: "c:1"}], volumes: [{name: v}], initContainers: [`+init+`]`).Latest.Hash
	}
	const native = `{name: native, image: "n:1", restartPolicy: Always}, `
	sidecartest.Equal(t, "alone", hash(``), hash(`{name: i, image: "i:1"}`))
	if hash(native+`{name: i, image: "i:1"}`) == hash(native+`{name: i, image: "i:2"}`) {
		t.Error("an init container beside a native sidecar is not hashed")
	}
}

func TestANewSpecIsNotGivenTheEarlierRevisionsName(t *testing.T) {
	object := sidecartest.Parse[v1beta1.SidecarSet](t, `{metadata: {name: log-shipper, generation: 1},
		spec: {containers: [{name: shipper, image: "lab.test/shipper:1"}]}, status: {observedGeneration: 1, latestRevision: inherited}}`)
	sidecartest.Equal(t, "once observed", "inherited", spec.Compile(object).Latest.Revision)
	object.Generation++
	sidecartest.Equal(t, "after an edit", "log-shipper-7c5f74869", spec.Compile(object).Latest.Revision)
}

func TestAMalformedSetNamesItsField(t *testing.T) {
	set := spec.Compile(sidecartest.Parse[v1beta1.SidecarSet](t, `spec: {containers: [{name: a}, {name: b, env: [{name: A, value: 1}]}]}`))
	if set.Fault == nil || !strings.Contains(set.Fault.Error(), "spec.containers[1].env[0].value") {
		t.Error(set.Fault)
	}
}

const patches = `patchPodMetadata: [{annotations: {kept: new}}, {patchPolicy: Overwrite, annotations: {replaced: new}},
	{patchPolicy: MergePatchJson, annotations: {merged: '{"b": 2, "c": null}'}}]`

func TestPatchesFollowTheirPolicies(t *testing.T) {
	content := sidecartest.Set(t, "s", patches).Latest
	bare, full := &metav1.ObjectMeta{}, &metav1.ObjectMeta{Annotations: map[string]string{"kept": "", "replaced": "old", "merged": `{"a":1,"c":3}`}}
	for range 2 {
		sidecartest.Equal(t, "errors", []error{nil, nil}, []error{content.Patch(bare), content.Patch(full)})
		sidecartest.Equal(t, "on a bare pod", map[string]string{"kept": "new", "replaced": "new", "merged": `{"b": 2, "c": null}`}, bare.Annotations)
		sidecartest.Equal(t, "on a full one", map[string]string{"kept": "", "replaced": "new", "merged": `{"a":1,"b":2}`}, full.Annotations)
	}
	for _, value := range []string{"secret", strings.Repeat(`{"b":`, 200) + "1" + strings.Repeat("}", 200)} {
		if err := content.Patch(&metav1.ObjectMeta{Annotations: map[string]string{"merged": value}}); err == nil || strings.Contains(err.Error(), value) {
			t.Errorf("merging into %.20s: %v", value, err)
		}
	}
}

func FuzzPatch(f *testing.F) {
	content := sidecartest.Set(f, "s", patches).Latest
	for _, value := range []string{`{"a":1}`, `[1]`, `null`, `{"b":{"c":"\"{"}}`, `{`} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		pod := &metav1.ObjectMeta{Annotations: map[string]string{"merged": value}}
		var merged struct{ B json.RawMessage }
		if content.Patch(pod) == nil && (json.Unmarshal([]byte(pod.Annotations["merged"]), &merged) != nil || merged.B == nil) {
			t.Errorf("%q became %q", value, pod.Annotations["merged"])
		}
	})
}
