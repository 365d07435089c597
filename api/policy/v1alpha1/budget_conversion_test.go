package v1alpha1_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	"refit.dev/refit/api/policy/v1alpha1"
	"refit.dev/refit/api/policy/v1beta1"
)

func random(seed int64, object any) {
	oneOf := func(c randfill.Continue, choices ...string) string { return choices[c.Intn(len(choices))] }
	randfill.NewWithSeed(seed).NilChance(0.4).NumElements(0, 3).Funcs(
		func(*metav1.TypeMeta, randfill.Continue) {},
		func(meta *metav1.ObjectMeta, c randfill.Continue) {
			for _, key := range []string{"other", v1beta1.OperationsAnnotation, v1beta1.TotalReplicasAnnotation} {
				if c.Bool() {
					metav1.SetMetaDataAnnotation(meta, key, oneOf(c, "", "0", "07", "-1", "99999999999", "EVICT", " UPDATE,,DELETE ", "DROP"))
				}
			}
		},
		func(operation *v1beta1.Operation, c randfill.Continue) {
			*operation = v1beta1.Operation(oneOf(c, "DELETE", "UPDATE", "EVICT", "RESIZE"))
		},
		func(number *int32, c randfill.Continue) { *number = 1 + c.Int31n(9) },
	).Fill(object)
}

func TestAnyBudgetSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(500) {
		var alpha, alphaBack, alphaBetween v1alpha1.PodUnavailableBudget
		var beta, betaBack, betaBetween v1beta1.PodUnavailableBudget
		random(seed, &alpha)
		random(seed, &beta)
		err := errors.Join(alpha.ConvertTo(&betaBetween), alphaBack.ConvertFrom(&betaBetween), alphaBetween.ConvertFrom(&beta), alphaBetween.ConvertTo(&betaBack))
		// A field and its annotation come back saying what was in force.
		beta.Spec.ProtectOperations, beta.Spec.ProtectTotalReplicas = beta.Operations(), beta.FixedTotal()
		if len(beta.Spec.ProtectOperations) > 0 {
			beta.AnnotateOperations()
		}
		if beta.Spec.ProtectTotalReplicas != nil {
			beta.AnnotateTotal()
		}
		if diff := cmp.Diff(alpha, alphaBack, cmpopts.EquateEmpty()) + cmp.Diff(beta, betaBack, cmpopts.EquateEmpty()); diff != "" || err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, diff)
		}
	}
}
