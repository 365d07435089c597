package v1alpha1_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
)

func TestAnySpreadSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(seeds / 5) {
		beta, alpha := randomWithJSON[v1beta1.WorkloadSpread](t, seed), randomWithJSON[v1alpha1.WorkloadSpread](t, seed)
		betaBack := toBeta[v1beta1.WorkloadSpread](t, toAlpha[v1alpha1.WorkloadSpread](t, beta))
		alphaBack := toAlpha[v1alpha1.WorkloadSpread](t, toBeta[v1beta1.WorkloadSpread](t, alpha))
		// A subset's condition gains a reason if it has none.
		for _, subset := range slices.Concat(append(slices.Collect(maps.Values(beta.Status.VersionedSubsetStatuses)), beta.Status.SubsetStatuses)...) {
			for i, c := range subset.Conditions {
				subset.Conditions[i].Reason = cmp.Or(c.Reason, "Unknown")
			}
		}
		for _, subset := range slices.Concat(append(slices.Collect(maps.Values(alpha.Status.VersionedSubsetStatuses)), alpha.Status.SubsetStatuses)...) {
			for i, c := range subset.Conditions {
				subset.Conditions[i].Reason = cmp.Or(c.Reason, "Unknown")
			}
		}
		same(t, fmt.Sprint("v1beta1 of seed ", seed), beta, betaBack)
		same(t, fmt.Sprint("v1alpha1 of seed ", seed), alpha, alphaBack)
	}
}

func TestAnyPodStateSurvivesTheOtherVersion(t *testing.T) {
	for seed := range int64(seeds / 5) {
		beta, alpha := random[v1beta1.PersistentPodState](t, seed), random[v1alpha1.PersistentPodState](t, seed)
		same(t, fmt.Sprint("v1beta1 of seed ", seed), beta, toBeta[v1beta1.PersistentPodState](t, toAlpha[v1alpha1.PersistentPodState](t, beta)))
		same(t, fmt.Sprint("v1alpha1 of seed ", seed), alpha, toAlpha[v1alpha1.PersistentPodState](t, toBeta[v1beta1.PersistentPodState](t, alpha)))
	}
}

func TestTheAlphaSpellingsOfSpreadsAndPodStatesAreTranslated(t *testing.T) {
	const term = `{matchExpressions: [{key: zone, operator: Exists}]}`
	same(t, "a spread",
		parse[v1beta1.WorkloadSpread](t, `spec: {subsets: [{name: a, requiredNodeSelector: `+term+`, preferredNodeSelector: [{weight: 1, preference: `+term+`}]}]}`),
		toBeta[v1beta1.WorkloadSpread](t, parse[v1alpha1.WorkloadSpread](t,
			`spec: {subsets: [{name: a, requiredNodeSelectorTerm: `+term+`, preferredNodeSelectorTerms: [{weight: 1, preference: `+term+`}]}]}`)))
	same(t, "a state",
		parse[v1beta1.PersistentPodState](t, `spec: {requiredPersistentTopology: {keys: [a]}, preferredPersistentTopology: [{weight: 1, preference: {keys: [b]}}]}`),
		toBeta[v1beta1.PersistentPodState](t, parse[v1alpha1.PersistentPodState](t,
			`spec: {requiredPersistentTopology: {nodeTopologyKeys: [a]}, preferredPersistentTopology: [{weight: 1, preference: {nodeTopologyKeys: [b]}}]}`)))
}
