package v1alpha1_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/randfill"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

const seeds = 500

func oneOf[T any](c randfill.Continue, choices ...T) T { return choices[c.Intn(len(choices))] }

// random draws from few values wherever conversion compares two of them.
func random[T any](t *testing.T, seed int64) *T {
	t.Helper()
	object := new(T)
	randfill.NewWithSeed(seed).NilChance(0.4).NumElements(0, 2).Funcs(
		func(*metav1.TypeMeta, randfill.Continue) {},
		func(meta *metav1.ObjectMeta, c randfill.Continue) {
			meta.Name = c.String(0)
			if c.Bool() {
				metav1.SetMetaDataLabel(meta, pub.ExcludePreparingDeleteLabel, oneOf(c, "true", "false", ""))
			}
			for _, key := range []string{"other", pub.PreDownloadParallelismAnnotation, pub.PreDownloadTimeoutAnnotation, pub.PreDownloadMinReadyAnnotation} {
				if c.Bool() {
					metav1.SetMetaDataAnnotation(meta, key, oneOf(c, "", "0", "1", "01", "-1", "50%", "many", "99999999999"))
				}
			}
		},
		func(number *int32, c randfill.Continue) { *number = oneOf[int32](c, 0, 0, 1, -1) },
		func(value **intstr.IntOrString, c randfill.Continue) {
			*value = oneOf(c, nil, nil, nil, new(intstr.FromInt32(0)), new(intstr.FromInt32(1)), new(intstr.FromString("1")), new(intstr.FromString("50%")))
		},
		func(template *pub.PodTemplate, c randfill.Continue) {
			template.JSON = fmt.Appendf(nil, `{"spec":{"future":%d}}`, c.Int63())
		},
		func(template *pub.BatchJobTemplate, c randfill.Continue) {
			template.JSON = fmt.Appendf(nil, `{"spec":{"future":%d}}`, c.Int63())
		},
		func(claims *pub.ClaimTemplates, c randfill.Continue) {
			claims.JSON = fmt.Appendf(nil, `[{"future":%d}]`, c.Int63())
		},
		func(kind *v1alpha1.CloneSetUpdateStrategyType, c randfill.Continue) {
			*kind = oneOf(c, "", "Other", v1alpha1.Recreate, v1alpha1.InPlaceIfPossible, v1alpha1.InPlaceOnly, v1alpha1.OnDelete)
		},
		func(kind *pub.UpdateStrategyType, c randfill.Continue) {
			*kind = oneOf(c, "", "Other", pub.RollingUpdate, pub.OnDelete)
		},
		func(policy *pub.PodUpdatePolicy, c randfill.Continue) {
			*policy = oneOf(c, "", "OnDelete", pub.Recreate, pub.InPlaceIfPossible, pub.InPlaceOnly)
		},
	).Fill(object)
	return sent(t, object)
}

func TestAnyBetaSetSurvivesAnEditThroughAlpha(t *testing.T) {
	for seed := range int64(seeds) {
		beta := random[v1beta1.CloneSet](t, seed)
		rolling := beta.Spec.UpdateStrategy.RollingUpdate
		if rolling != nil && rolling.InPlaceUpdateStrategy == nil &&
			(rolling.PodUpdatePolicy == pub.InPlaceIfPossible || rolling.PodUpdatePolicy == pub.InPlaceOnly) {
			rolling.InPlaceUpdateStrategy = &pub.InPlaceUpdateStrategy{} // As admission does.
		}
		view := down(t, beta)
		view.Spec.MinReadySeconds, beta.Spec.MinReadySeconds = 42, 42
		same(t, fmt.Sprint("seed ", seed), beta, up(t, view))
	}
}

func TestAnyAlphaSetReadsBackAsWritten(t *testing.T) {
	for seed := range int64(seeds) {
		alpha := random[v1alpha1.CloneSet](t, seed)
		got := down(t, up(t, alpha))
		for _, set := range []*v1alpha1.CloneSet{alpha, got} {
			// Of inPlaceUpdateStrategy, v1alpha1 has only the grace period.
			strategy := &set.Spec.UpdateStrategy
			if inPlace := strategy.InPlaceUpdateStrategy; inPlace != nil && inPlace.GracePeriodSeconds == 0 {
				strategy.InPlaceUpdateStrategy = nil
			} else if inPlace != nil && set == alpha {
				*inPlace = pub.InPlaceUpdateStrategy{GracePeriodSeconds: inPlace.GracePeriodSeconds}
			}
		}
		same(t, fmt.Sprint("seed ", seed), alpha, got)
	}
}
