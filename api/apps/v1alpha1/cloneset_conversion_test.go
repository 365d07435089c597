package v1alpha1_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/api/validation"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

const remainder = "refit.dev/v1beta1-fields"

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

// sent passes an object through JSON, as every conversion does.
func sent[T any](t *testing.T, object *T) *T {
	t.Helper()
	encoded, err := json.Marshal(object)
	if err != nil {
		t.Fatal(err)
	}
	received := new(T)
	if err := json.Unmarshal(encoded, received); err != nil {
		t.Fatal(err)
	}
	return received
}

func up(t *testing.T, alpha *v1alpha1.CloneSet) *v1beta1.CloneSet {
	t.Helper()
	before, beta := alpha.DeepCopy(), &v1beta1.CloneSet{}
	if err := alpha.ConvertTo(beta); err != nil {
		t.Fatal(err)
	}
	same(t, "the source", before, alpha)
	return sent(t, beta)
}

func down(t *testing.T, beta *v1beta1.CloneSet) *v1alpha1.CloneSet {
	t.Helper()
	before, alpha := beta.DeepCopy(), &v1alpha1.CloneSet{}
	if err := alpha.ConvertFrom(beta); err != nil {
		t.Fatal(err)
	}
	same(t, "the source", before, beta)
	return sent(t, alpha)
}

func same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOrdinarySetsMapBothWays(t *testing.T) {
	for name, pair := range map[string]struct{ alpha, beta string }{
		"nothing set": {`{}`, `spec: {scaleStrategy: {enablePVCReuse: true}}`},
		"recreate": {
			`spec: {scaleStrategy: {disablePVCReuse: true}, updateStrategy: {type: ReCreate, partition: 50%, maxSurge: 1, maxUnavailable: 0, paused: true}}`,
			`spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {podUpdatePolicy: ReCreate, partition: 50%, maxSurge: 1, maxUnavailable: 0, paused: true}}}`,
		},
		"in place": {
			`spec: {scaleStrategy: {disablePVCReuse: true}, updateStrategy: {type: InPlaceOnly}}`,
			`spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {podUpdatePolicy: InPlaceOnly, inPlaceUpdateStrategy: {}}}}`,
		},
		"on delete": {
			`spec: {scaleStrategy: {disablePVCReuse: true}, updateStrategy: {type: OnDelete}}`,
			`spec: {updateStrategy: {type: OnDelete}}`,
		},
		"unknown type": {
			`spec: {scaleStrategy: {disablePVCReuse: true}, updateStrategy: {type: Sideways}}`,
			`spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {podUpdatePolicy: Sideways}}}`,
		},
		"label": {
			`metadata: {labels: {apps.kruise.io/cloneset-scaling-exclude-preparing-delete: "true"}}`,
			`{metadata: {labels: {apps.kruise.io/cloneset-scaling-exclude-preparing-delete: "true"}}, spec: {scaleStrategy: {enablePVCReuse: true, excludePreparingDelete: true}}}`,
		},
		"annotations": {`
metadata:
  annotations:
    apps.kruise.io/image-predownload-parallelism: "03"
    apps.kruise.io/image-predownload-timeout-seconds: "60"
    apps.kruise.io/image-predownload-min-updated-ready-pods: 50%
spec: {scaleStrategy: {disablePVCReuse: true}, updateStrategy: {type: InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 5}}}`, `
metadata:
  annotations:
    apps.kruise.io/image-predownload-parallelism: "03"
    apps.kruise.io/image-predownload-timeout-seconds: "60"
    apps.kruise.io/image-predownload-min-updated-ready-pods: 50%
spec:
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      podUpdatePolicy: InPlaceIfPossible
      inPlaceUpdateStrategy: {gracePeriodSeconds: 5, imagePreDownloadParallelism: 3, imagePreDownloadTimeoutSeconds: 60}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			alpha, beta := parse[v1alpha1.CloneSet](t, pair.alpha), parse[v1beta1.CloneSet](t, pair.beta)
			same(t, "going up", beta, up(t, alpha))
			same(t, "going down", alpha, down(t, beta))
		})
	}
}

const beyondAlpha = `
spec:
  scaleStrategy: {excludePreparingDelete: true}
  updateStrategy:
    type: OnDelete
    rollingUpdate:
      podUpdatePolicy: InPlaceOnly
      partition: 1
      inPlaceUpdateStrategy: {imagePreDownloadParallelism: 3, imagePreDownloadTimeoutSeconds: 60}`

func TestEditsThroughAlphaChangeWhatTheyNameAndNothingElse(t *testing.T) {
	for name, edit := range map[string]struct {
		alpha func(*v1alpha1.CloneSet)
		beta  func(*v1beta1.CloneSet)
	}{
		"replicas": {
			func(s *v1alpha1.CloneSet) { s.Spec.Replicas = new(int32(7)) },
			func(s *v1beta1.CloneSet) { s.Spec.Replicas = new(int32(7)) },
		},
		"status": {
			func(s *v1alpha1.CloneSet) { s.Status.Replicas = 2 },
			func(s *v1beta1.CloneSet) { s.Status.Replicas = 2 },
		},
		"type": {
			func(s *v1alpha1.CloneSet) { s.Spec.UpdateStrategy.Type = v1alpha1.Recreate },
			func(s *v1beta1.CloneSet) {
				s.Spec.UpdateStrategy.Type = pub.RollingUpdate
				s.Spec.UpdateStrategy.RollingUpdate.PodUpdatePolicy = pub.Recreate
			},
		},
		"label set to false": {
			func(s *v1alpha1.CloneSet) { s.Labels = map[string]string{pub.ExcludePreparingDeleteLabel: "false"} },
			func(s *v1beta1.CloneSet) {
				s.Labels = map[string]string{pub.ExcludePreparingDeleteLabel: "false"}
				s.Spec.ScaleStrategy.ExcludePreparingDelete = false
			},
		},
		"annotation removed": {
			func(s *v1alpha1.CloneSet) { delete(s.Annotations, pub.PreDownloadParallelismAnnotation) },
			func(s *v1beta1.CloneSet) {
				s.Spec.UpdateStrategy.RollingUpdate.InPlaceUpdateStrategy.ImagePreDownloadParallelism = nil
			},
		},
		"annotation changed": {
			func(s *v1alpha1.CloneSet) { s.Annotations[pub.PreDownloadTimeoutAnnotation] = "90" },
			func(s *v1beta1.CloneSet) {
				s.Annotations = map[string]string{pub.PreDownloadTimeoutAnnotation: "90"}
				s.Spec.UpdateStrategy.RollingUpdate.InPlaceUpdateStrategy.ImagePreDownloadTimeoutSeconds = new(int32(90))
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := parse[v1beta1.CloneSet](t, beyondAlpha)
			view := down(t, want)
			edit.alpha(view)
			edit.beta(want)
			same(t, "after the edit", want, up(t, view))
		})
	}
}

func TestRemovingTheLabelThroughAlphaClearsTheField(t *testing.T) {
	stored := up(t, parse[v1alpha1.CloneSet](t, `metadata: {labels: {`+pub.ExcludePreparingDeleteLabel+`: "true"}}`))
	view := down(t, stored)
	view.Labels = nil
	same(t, "before", true, stored.Spec.ScaleStrategy.ExcludePreparingDelete)
	same(t, "after", false, up(t, view).Spec.ScaleStrategy.ExcludePreparingDelete)
}

func TestPreDownloadFieldsOfAnAlphaBodyAreDropped(t *testing.T) {
	beta := up(t, parse[v1alpha1.CloneSet](t, `spec: {updateStrategy: {inPlaceUpdateStrategy: {gracePeriodSeconds: 1, imagePreDownloadTimeoutSeconds: 9}}}`))
	same(t, "strategy", &pub.InPlaceUpdateStrategy{GracePeriodSeconds: 1}, beta.Spec.UpdateStrategy.RollingUpdate.InPlaceUpdateStrategy)
}

func TestADamagedRemainderIsIgnoredAndNotStored(t *testing.T) {
	for _, text := range []string{"", "{", "null", "[]", `{"excludePreparingDelete":{"value":true},"updateStrategy":7}`} {
		alpha := &v1alpha1.CloneSet{}
		want := up(t, alpha)
		alpha.Annotations = map[string]string{remainder: text}
		same(t, text, want, up(t, alpha))
	}
}

func TestAnnotationsStayWithinTheServersLimit(t *testing.T) {
	beta := parse[v1beta1.CloneSet](t, beyondAlpha)
	beta.Annotations = map[string]string{"big": strings.Repeat("x", validation.TotalAnnotationSizeLimitB-10)}
	if err := validation.ValidateAnnotationsSize(down(t, beta).Annotations); err != nil {
		t.Fatal(err)
	}
}
