package admit

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/workload/review"
)

const (
	alpha = "v1alpha1"
	beta  = "v1beta1"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func jsonOf(text string) []byte { return must(yaml.YAMLToJSON([]byte(text))) }

func requestFor(version string, object, old []byte) admission.Request {
	operation := admissionv1.Update
	if old == nil {
		operation = admissionv1.Create
	} else if object == nil {
		operation = admissionv1.Delete
	}
	return admission.Request{AdmissionRequest: admissionv1.AdmissionRequest{
		Kind: metav1.GroupVersionKind{Version: version}, Operation: operation,
		Object: runtime.RawExtension{Raw: object}, OldObject: runtime.RawExtension{Raw: old},
	}}
}

func mutate(t *testing.T, gates, version string, object, old []byte) (mutated []byte, warnings []string) {
	t.Helper()
	response := Kind().Mutator(review.Options{Gates: must(features.Parse(gates))}).Handle(t.Context(), requestFor(version, object, old))
	if !response.Allowed {
		t.Fatalf("refused: %v", response.Result)
	}
	patch := must(jsonpatch.DecodePatch(must(json.Marshal(response.Patches))))
	return must(patch.Apply(object)), response.Warnings
}

func sameJSON(t *testing.T, want, got []byte) {
	t.Helper()
	if diff := cmp.Diff(treeOf(want), treeOf(got)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDefaultsAreSetInTheVersionOfTheRequest(t *testing.T) {
	const (
		counts  = `replicas: 1, revisionHistoryLimit: 10`
		noReuse = `scaleStrategy: {enablePVCReuse: false}`
		budget  = `partition: 0, maxUnavailable: 20%, maxSurge: 0`
	)
	for name, test := range map[string]struct{ version, given, want string }{
		"alpha":           {alpha, ``, counts + `, updateStrategy: {type: ReCreate, ` + budget + `}`},
		"alpha in place":  {alpha, `updateStrategy: {type: InPlaceOnly}`, counts + `, updateStrategy: {type: InPlaceOnly, inPlaceUpdateStrategy: {}, ` + budget + `}`},
		"alpha on delete": {alpha, `updateStrategy: {type: OnDelete}`, counts + `, updateStrategy: {type: OnDelete}`},
		"beta":            {beta, `updateStrategy: {type: ""}`, counts + `, ` + noReuse + `, updateStrategy: {type: RollingUpdate, rollingUpdate: {podUpdatePolicy: ReCreate, ` + budget + `}}`},
		"beta on delete":  {beta, `updateStrategy: {type: OnDelete}`, counts + `, ` + noReuse + `, updateStrategy: {type: OnDelete}`},
		"own values": {
			alpha,
			`replicas: 0, revisionHistoryLimit: 0, future: 1, updateStrategy: {paused: false, maxUnavailable: 0}`,
			`replicas: 0, revisionHistoryLimit: 0, future: 1, updateStrategy: {paused: false, maxUnavailable: 0, type: ReCreate, partition: 0, maxSurge: 0}`,
		},
		"wrong shapes": {beta, `updateStrategy: x, scaleStrategy: [], template: 1`, counts + `, updateStrategy: x, scaleStrategy: [], template: 1`},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := mutate(t, "", test.version, jsonOf(`spec: {`+test.given+`}`), nil)
			sameJSON(t, jsonOf(`spec: {`+test.want+`}`), got)
		})
	}
}

func TestGatesChooseTheTemplateDefaults(t *testing.T) {
	given := jsonOf(`spec: {template: {spec: {hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]}}}`)
	for gates, want := range map[string]string{
		"":                        `{"containerPort":80,"protocol":"TCP"}`,
		"TemplateNoDefaults=true": `{"containerPort":80}`,
		"DefaultHostNetworkHostPortsInPodTemplates=true": `{"containerPort":80,"protocol":"TCP","hostPort":80}`,
	} {
		got, _ := mutate(t, gates, beta, given, nil)
		check := `[{"op":"test","path":"/spec/template/spec/containers/0/ports/0","value":` + want + `}]`
		if _, err := must(jsonpatch.DecodePatch([]byte(check))).Apply(got); err != nil {
			t.Errorf("with gates %q got %s, want port %s", gates, got, want)
		}
	}
}

func TestAnUpdateThatMeansTheSameKeepsTheStoredSpec(t *testing.T) {
	stored := jsonOf(`spec: {updateStrategy: {type: InPlaceOnly}, template: {metadata: {creationTimestamp: null}, spec: {hostname: a}}}`)
	got, _ := mutate(t, "", alpha, jsonOf(`
metadata: {labels: {new: label}}
spec: {minReadySeconds: 0, updateStrategy: {type: InPlaceOnly, paused: false}, template: {spec: {hostname: a}}}`), stored)
	sameJSON(t, must(jsonpatch.MergePatch(stored, jsonOf(`metadata: {labels: {new: label}}`))), got)
}

func TestAChangeToAFieldOfANewerSchemaIsKept(t *testing.T) {
	stored, _ := mutate(t, "", beta, jsonOf(`spec: {future: 1}`), nil)
	changed := must(jsonpatch.MergePatch(stored, jsonOf(`spec: {future: 2}`)))
	got, _ := mutate(t, "", beta, changed, stored)
	sameJSON(t, changed, got)
}

func TestPreDownloadFieldsInAlphaAreDroppedWithAWarning(t *testing.T) {
	want, _ := mutate(t, "", alpha, jsonOf(`spec: {updateStrategy: {inPlaceUpdateStrategy: {}}}`), nil)
	got, warnings := mutate(t, "", alpha, jsonOf(`spec: {updateStrategy: {inPlaceUpdateStrategy: {imagePreDownloadTimeoutSeconds: 5}}}`), nil)
	sameJSON(t, want, got)
	expectLines(t, "warnings", warnings, []string{"spec.updateStrategy.inPlaceUpdateStrategy.imagePreDownloadTimeoutSeconds: use annotation"})
}

func treeOf(text []byte) (tree review.Tree) {
	if err := json.Unmarshal(text, &tree); err != nil {
		panic(err)
	}
	return tree
}
