package v1alpha1_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

// randomWithJSON is for kinds that embed whole objects.
func randomWithJSON[T any](t *testing.T, seed int64) *T {
	t.Helper()
	object := new(T)
	raw := func(c randfill.Continue) []byte { return fmt.Appendf(nil, `{"future":%d}`, c.Int63()) }
	randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 2).Funcs(
		func(*metav1.TypeMeta, randfill.Continue) {},
		func(meta *metav1.ObjectMeta, c randfill.Continue) { meta.Name = c.String(0) },
		func(value *runtime.RawExtension, c randfill.Continue) { value.Raw = raw(c) },
		func(value *pub.PodTemplate, c randfill.Continue) { value.JSON = raw(c) },
		func(value *pub.ClaimTemplates, c randfill.Continue) { value.JSON = raw(c) },
		func(value **intstr.IntOrString, c randfill.Continue) {
			*value = oneOf(c, nil, nil, new(intstr.FromInt32(1)), new(intstr.FromString("50%")))
		},
		func(kind *pub.UpdateStrategyType, c randfill.Continue) {
			*kind = oneOf(c, "", "Other", pub.RollingUpdate, pub.OnDelete)
		},
		func(kind *v1alpha1.CloneSetUpdateStrategyType, c randfill.Continue) {
			*kind = oneOf(c, "", "Other", v1alpha1.Recreate, v1alpha1.InPlaceIfPossible, v1alpha1.InPlaceOnly, v1alpha1.OnDelete)
		},
		func(policy *pub.PodUpdatePolicy, c randfill.Continue) {
			*policy = oneOf(c, "", "Other", pub.Recreate, pub.InPlaceOnly)
		},
	).Fill(object)
	return sent(t, object)
}

func TestAnyBetaUnitedDeploymentSurvivesAlpha(t *testing.T) {
	for seed := range int64(seeds / 2) {
		beta := randomWithJSON[v1beta1.UnitedDeployment](t, seed)
		if seed%2 == 0 {
			metav1.SetMetaDataAnnotation(&beta.ObjectMeta, pub.UnitedTemplateFormAnnotation, "v1alpha1")
		}
		same(t, fmt.Sprint("seed ", seed), beta, toBeta[v1beta1.UnitedDeployment](t, toAlpha[v1alpha1.UnitedDeployment](t, beta)))
	}
}

func TestAnyAlphaUnitedDeploymentReadsBackInItsOwnSpelling(t *testing.T) {
	for seed := range int64(seeds / 2) {
		alpha := randomWithJSON[v1alpha1.UnitedDeployment](t, seed)
		// The maps of the status repeat its list, so the first trip makes them agree.
		alpha.Status = toAlpha[v1alpha1.UnitedDeployment](t, toBeta[v1beta1.UnitedDeployment](t, alpha)).Status
		if clone := alpha.Spec.Template.CloneSetTemplate; clone != nil && seed%2 == 0 {
			scale := &clone.Spec.ScaleStrategy
			scale.EnablePVCReuse, scale.ExcludePreparingDelete, clone.Spec.UpdateStrategy.RollingUpdate = false, false, nil
		} else if clone != nil {
			clone.Spec.ScaleStrategy.DisablePVCReuse = false
			clone.Spec.UpdateStrategy = v1alpha1.UnitedCloneSetUpdateStrategy{Type: "RollingUpdate", RollingUpdate: clone.Spec.UpdateStrategy.RollingUpdate}
		}
		same(t, fmt.Sprint("seed ", seed), alpha, toAlpha[v1alpha1.UnitedDeployment](t, toBeta[v1beta1.UnitedDeployment](t, alpha)))
	}
}

func TestBothSpellingsOfACloneSetTemplateAreTranslated(t *testing.T) {
	for alpha, beta := range map[string]string{
		`{}`: `{scaleStrategy: {enablePVCReuse: true}}`,
		`{scaleStrategy: {disablePVCReuse: true}, updateStrategy: {type: InPlaceIfPossible, maxUnavailable: 2, inPlaceUpdateStrategy: {gracePeriodSeconds: 5}}}`: `{
			updateStrategy: {type: RollingUpdate, rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, maxUnavailable: 2, inPlaceUpdateStrategy: {gracePeriodSeconds: 5}}}}`,
		`{updateStrategy: {rollingUpdate: {maxSurge: 1}}}`:                            `{updateStrategy: {rollingUpdate: {maxSurge: 1}}}`,
		`{updateStrategy: {maxSurge: 2, rollingUpdate: {maxSurge: 1, paused: true}}}`: `{updateStrategy: {rollingUpdate: {maxSurge: 2, paused: true}}}`,
	} {
		got := toBeta[v1beta1.UnitedDeployment](t, parse[v1alpha1.UnitedDeployment](t, `spec: {template: {cloneSetTemplate: {spec: `+alpha+`}}}`))
		same(t, alpha, *parse[v1beta1.CloneSetSpec](t, beta), got.Spec.Template.CloneSetTemplate.Spec)
	}
}

func TestAlphasStatusMapsWinOverItsList(t *testing.T) {
	alpha := parse[v1alpha1.UnitedDeployment](t, `status: {subsetReplicas: {a: 2, b: 0}, subsetStatuses: [{name: a, replicas: 9, readyReplicas: 1}],
  updateStatus: {updatedRevision: r, currentPartitions: {a: 1}}}`)
	want := parse[v1beta1.UnitedDeployment](t, `status: {updatedRevision: r, subsetStatuses: [{name: a, replicas: 2, readyReplicas: 1, partition: 1}, {name: b}]}`)
	same(t, "going up", want, toBeta[v1beta1.UnitedDeployment](t, alpha))
	same(t, "zeros going down", map[string]int32{"a": 1, "b": 0}, toAlpha[v1alpha1.UnitedDeployment](t, want).Status.UpdateStatus.CurrentPartitions)
}

func TestAnyResourceDistributionSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(seeds / 5) {
		beta, alpha := randomWithJSON[v1beta1.ResourceDistribution](t, seed), randomWithJSON[v1alpha1.ResourceDistribution](t, seed)
		same(t, fmt.Sprint("v1beta1 of seed ", seed), beta, toBeta[v1beta1.ResourceDistribution](t, toAlpha[v1alpha1.ResourceDistribution](t, beta)))
		same(t, fmt.Sprint("v1alpha1 of seed ", seed), alpha, toAlpha[v1alpha1.ResourceDistribution](t, toBeta[v1beta1.ResourceDistribution](t, alpha)))
	}
}
