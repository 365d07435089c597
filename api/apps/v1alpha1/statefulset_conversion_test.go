package v1alpha1_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/conversion"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

// toBeta and toAlpha convert a set of any kind, and check that the source stays as it was.
func toBeta[B any](t *testing.T, alpha conversion.Convertible) *B {
	t.Helper()
	before, beta := alpha.DeepCopyObject(), new(B)
	if err := alpha.ConvertTo(any(beta).(conversion.Hub)); err != nil {
		t.Fatal(err)
	}
	same(t, "the source", before, alpha.DeepCopyObject())
	return sent(t, beta)
}

func toAlpha[A any](t *testing.T, beta conversion.Hub) *A {
	t.Helper()
	before, alpha := beta.DeepCopyObject(), new(A)
	if err := any(alpha).(conversion.Convertible).ConvertFrom(beta); err != nil {
		t.Fatal(err)
	}
	same(t, "the source", before, beta.DeepCopyObject())
	return sent(t, alpha)
}

func TestAnyStatefulSetSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(seeds / 5) {
		beta := random[v1beta1.StatefulSet](t, seed)
		view := toAlpha[v1alpha1.StatefulSet](t, beta)
		view.Spec.ServiceName, beta.Spec.ServiceName = "edited", "edited"
		same(t, fmt.Sprint("v1beta1 of seed ", seed), beta, toBeta[v1beta1.StatefulSet](t, view))

		alpha := random[v1alpha1.StatefulSet](t, seed)
		same(t, fmt.Sprint("v1alpha1 of seed ", seed), alpha, toAlpha[v1alpha1.StatefulSet](t, toBeta[v1beta1.StatefulSet](t, alpha)))
	}
}

func TestAStatefulSetsBetaFieldsTravelInAnAnnotation(t *testing.T) {
	beta := parse[v1beta1.StatefulSet](t, `spec: {replicas: 2, reserveOrdinals: [1, "3-5"], ordinals: {start: 1}}`)
	alpha := parse[v1alpha1.StatefulSet](t, `{spec: {replicas: 2},
  metadata: {annotations: {refit.dev/v1beta1-fields: '{"reserveOrdinals":[1,"3-5"],"ordinals":{"start":1}}'}}}`)
	same(t, "v1alpha1", alpha, toAlpha[v1alpha1.StatefulSet](t, beta))
	same(t, "v1beta1", beta, toBeta[v1beta1.StatefulSet](t, alpha))

	// Admission must get to see a garbled one, and none of it may take effect.
	alpha.Annotations[pub.BetaFieldsAnnotation] = `{"reserveOrdinals":[1],"ordinals":3}`
	garbled := toBeta[v1beta1.StatefulSet](t, alpha)
	same(t, "annotations", alpha.Annotations, garbled.Annotations)
	same(t, "fields", v1beta1.StatefulSetExtensions{}, garbled.Spec.StatefulSetExtensions)
}
