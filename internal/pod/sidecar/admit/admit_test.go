package admit

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	. "refit.dev/refit/internal/pod/sidecar/sidecartest"
)

func TestSelectorsOverlapUnlessAKeySeparatesThem(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want overlap
	}{
		{"a=1", "a=1", overlapping},
		{"a=1", "b=1", overlapping},
		{"a=1,b=1", "a=1,b=2", apart},
		{"a in (1,2)", "a in (2,3)", overlapping},
		{"a in (1,2)", "a notin (1,2,3)", apart},
		{"a in (1,2)", "a notin (1)", overlapping},
		{"a notin (1)", "a notin (2)", overlapping},
		{"a notin (1)", "!a", overlapping},
		{"!a", "a=1", apart},
		{"!a", "a", apart},
		{"a", "a=1", overlapping},
		{"a", "b=1", tolerated},
		{"a,b=1", "b=2", apart},
	} {
		a, errA := metav1.ParseToLabelSelector(c.a)
		b, errB := metav1.ParseToLabelSelector(c.b)
		Equal(t, "errors", []error{nil, nil}, []error{errA, errB})
		Equal(t, c.a+" against "+c.b, []overlap{c.want, c.want}, []overlap{overlapOf(a, b), overlapOf(b, a)})
	}
}

func TestRecordedHashesStayWhileTheirContentDoes(t *testing.T) {
	hashesAfter := func(container string) []bool {
		var request admission.Request
		request.OldObject.Raw = *Parse[json.RawMessage](t, `{spec: {containers: [{name: c, image: "c:1"}]},
			metadata: {annotations: {kruise.io/sidecarset-hash: recorded, kruise.io/sidecarset-hash-without-image: recorded}}}`)
		request.Object.Raw = *Parse[json.RawMessage](t, `{metadata: {annotations: {kruise.io/sidecarset-hash: forged}}, spec: {containers: [`+container+`]}}`)
		operations, _ := json.Marshal(Mutate(t.Context(), request).Patches)
		patch, _ := jsonpatch.DecodePatch(operations)
		mutated, err := patch.Apply(request.Object.Raw)
		Equal(t, "error", nil, err)
		annotations := Parse[v1beta1.SidecarSet](t, string(mutated)).Annotations
		Equal(t, "a forged hash stays", false, annotations[pub.SidecarSetHashAnnotation] == "forged")
		return []bool{annotations[pub.SidecarSetHashAnnotation] == "recorded", annotations[pub.SidecarSetHashWithoutImageAnnotation] == "recorded"}
	}
	Equal(t, "kept if nothing changes", []bool{true, true}, hashesAfter(`{name: c, image: "c:1", imagePullPolicy: IfNotPresent}`))
	Equal(t, "kept for a new image", []bool{false, true}, hashesAfter(`{name: c, image: "c:2"}`))
	Equal(t, "kept for new arguments", []bool{false, false}, hashesAfter(`{name: c, image: "c:1", args: [x]}`))
}
