package v1alpha1_test

import (
	"encoding/json"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

func randomSidecarSet[T any](t *testing.T, seed int64) *T {
	t.Helper()
	object := new(T)
	randfill.NewWithSeed(seed).NilChance(0.4).NumElements(0, 2).Funcs(
		func(*metav1.TypeMeta, randfill.Continue) {},
		func(meta *metav1.ObjectMeta, c randfill.Continue) { meta.Name = c.String(0) },
		func(value **intstr.IntOrString, c randfill.Continue) {
			*value = oneOf(c, nil, new(intstr.FromInt32(1)), new(intstr.FromString("50%")))
		},
		func(container *pub.SidecarContainer, c randfill.Continue) {
			c.Fill(&container.SidecarSettings)
			container.JSON = fmt.Appendf(nil, `{"future":%d,"name":["malformed"]}`, c.Int63())
		},
		func(volumes *pub.SidecarVolumes, c randfill.Continue) {
			volumes.JSON = fmt.Appendf(nil, `[{"future":%d}]`, c.Int63())
		},
	).Fill(object)
	return sent(t, object)
}

func TestAnySidecarSetSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(seeds / 2) {
		beta := randomSidecarSet[v1beta1.SidecarSet](t, seed)
		beta.Spec.CustomVersion = []string{"", "v1", beta.Spec.CustomVersion}[seed%3]
		same(t, fmt.Sprint("v1beta1 of seed ", seed), beta, toBeta[v1beta1.SidecarSet](t, toAlpha[v1alpha1.SidecarSet](t, beta)))

		alpha := randomSidecarSet[v1alpha1.SidecarSet](t, seed)
		if seed%3 > 0 {
			metav1.SetMetaDataLabel(&alpha.ObjectMeta, pub.SidecarSetCustomVersionLabel, []string{"", "v1"}[seed%2])
		}
		same(t, fmt.Sprint("v1alpha1 of seed ", seed), alpha, toAlpha[v1alpha1.SidecarSet](t, toBeta[v1beta1.SidecarSet](t, alpha)))
	}
}

func TestASidecarSetsAlphaSpellingsAreTranslated(t *testing.T) {
	beta := toBeta[v1beta1.SidecarSet](t, parse[v1alpha1.SidecarSet](t, `
metadata: {labels: {apps.kruise.io/sidecarset-custom-version: v7}}
spec: {namespace: shop, namespaceSelector: {matchLabels: {team: a}}}`))
	same(t, "labels", nil, beta.Labels)
	same(t, "spec", parse[v1beta1.SidecarSet](t, `spec: {customVersion: v7, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}}`).Spec, beta.Spec)

	beta.Spec.CustomVersion, beta.Spec.NamespaceSelector.MatchLabels = "", map[string]string{"team": "b"}
	same(t, "after a v1beta1 edit", parse[v1alpha1.SidecarSet](t, `spec: {namespaceSelector: {matchLabels: {team: b}}}`), toAlpha[v1alpha1.SidecarSet](t, beta))

	beta.Spec.CustomVersion = "no label value"
	same(t, "labels for a version that fits none", nil, toAlpha[v1alpha1.SidecarSet](t, beta).Labels)
}

func TestASidecarKeepsFieldsThatAreUnknownOrMalformed(t *testing.T) {
	const written = `{"future":9007199254740993,"name":["x"],"podInjectPolicy":"AfterAppContainer"}`
	var container pub.SidecarContainer
	if err := json.Unmarshal([]byte(written), &container); err != nil {
		t.Fatal(err)
	}
	same(t, "the policy", pub.AfterAppContainer, container.PodInjectPolicy)
	encoded, err := json.Marshal(container)
	same(t, "the error", nil, err)
	same(t, "the JSON", written, string(encoded))
}
