package placement

import (
	"context"
	"errors"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/manager"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/test/suite"
)

func (s stage) try(fields string) error {
	return s.API.Create(s.Context(), s.Parse(fields), client.DryRunAll)
}

func TestFaultsOfASpreadAreNamed(t *testing.T) {
	s := parallel(t)
	s.workload(deployment, 0)
	const adaptive = `scheduleStrategy: {type: Adaptive, adaptive: {rescheduleCriticalSeconds: `
	for spec, phrase := range map[string]string{
		`subsets: []`:                                    "at least one",
		`subsets: [{name: a}, {name: a}]`:                "subsets[1].name",
		`subsets: [{name: a, maxReplicas: "5"}]`:         "without quotes",
		`subsets: [{name: a, maxReplicas: -1}]`:          "negative",
		`subsets: [{name: a, maxReplicas: 50%}]`:         "add up to 50%",
		`subsets: [{name: a, maxReplicas: 101%}]`:        "more than 100%",
		`subsets: [{name: a, patch: [1]}]`:               "subsets[0].patch",
		`subsets: [{name: a, patch: {spec: {os: [1]}}}]`: "subsets[0].patch",

		`subsets: [{name: a, maxReplicas: 1}, {name: b, maxReplicas: 100%}]`:                       "percentages for all",
		`subsets: [{name: a, tolerations: [{operator: Equal}]}]`:                                   "spec.subsets[0].tolerations[0].operator",
		`subsets: [{name: a, requiredNodeSelector: {matchExpressions: [{key: k, operator: In}]}}]`: "spec.subsets[0].requiredNodeSelector.matchExpressions[0].values",
		`subsets: [{name: a, preferredNodeSelector: [{weight: 0, preference: {}}]}]`:               "spec.subsets[0].preferredNodeSelector[0].weight",
		`subsets: [{name: a, patch: {spec: {containers: [{name: typo}]}}}]`:                        "spec.subsets[0].patch.spec.containers[0].image",
		`subsets: [{name: a, patch: {spec: {containers: [{name: {}}, {name: {}}]}}}]`:              "subsets[0].patch",
		`subsets: [{name: a}], targetFilter: {selector: {matchLabels: {"a b": c}}}`:                "targetFilter.selector",
		`subsets: [{name: a}], scheduleStrategy: {adaptive: {}}`:                                   "must be Adaptive",
		`subsets: [{name: a}, {name: b, maxReplicas: 1}], ` + adaptive + `1}}`:                     "last subset",
		`subsets: [{name: a}, {name: b}, {name: c}], ` + adaptive + `148}}`:                        "at most 147",
	} {
		s.Refused(s.try(spreadOf(deployment, spec)), phrase)
	}
	s.Refused(s.try(spreadOf(native, `subsets: [{name: a, maxReplicas: 100%}]`)), "by ordinal")
	s.Refused(s.try(spreadOf(`apiVersion: apps/v1, kind: DaemonSet`, `subsets: [{name: a}]`)), "targetRef.kind", "DaemonSet")
	s.Refused(s.try(strings.Replace(spreadOf(deployment, `subsets: [{name: a, requiredNodeSelectorTerm: {matchExpressions: [{key: k, operator: In}]}}]`),
		"v1beta1", "v1alpha1", 1)), "subsets[0].requiredNodeSelectorTerm.matchExpressions")

	spread := s.Add(spreadOf(deployment, `subsets: [{name: ACK, maxReplicas: 20%}, {name: b}, {name: c}], `+adaptive+`147}}`))
	s.Must(suite.Differs("warnings", "", s.Warnings()))
	s.Refused(s.TryPatch(spread, `spec: {targetRef: {name: other}}`), "immutable")
	s.Patch(spread, `spec: {targetRef: {apiVersion: apps/v1beta2}}`)
	s.Refused(s.try(strings.Replace(spreadOf(deployment, `subsets: [{name: a}]`), "name: web", "name: second", 1)), "in conflict with other WorkloadSpread")
}

func TestFaultsOfAStateAreNamed(t *testing.T) {
	s := parallel(t)
	s.Refused(s.try(stateOf(deployment, `persistentPodAnnotations: [{key: a}]`)), "targetRef.kind", "requiredPersistentTopology")
	for _, weight := range []string{"0", "101"} {
		s.Refused(s.try(stateOf(native, `preferredPersistentTopology: [{weight: `+weight+`, preference: {keys: [a]}}]`)), "[0].weight", "1 to 100")
	}
	state := s.Add(stateOf(advanced, `requiredPersistentTopology: {keys: []}`))
	s.Refused(s.TryPatch(state, `spec: {targetRef: {apiVersion: apps.kruise.io/v1alpha1}}`), "targetRef is immutable")
	s.Refused(s.try(strings.Replace(stateOf(`apiVersion: apps.kruise.io/v1alpha1, kind: StatefulSet`, byHost), "name: web", "name: second", 1)),
		"in conflict with other PersistentPodState")
}

func TestAnAuthorMustBeAbleToUpdateTheTarget(t *testing.T) {
	s := parallel(t)
	author, err := client.New(operator.As(cluster.Config(), "author"), client.Options{})
	s.Must(errors.Join(err, grant(s.Context(), "author", "apps.kruise.io", "workloadspreads", "create"), grant(s.Context(), "author", "batch", "jobs", "update")))
	author = client.NewNamespacedClient(author, s.Namespace)
	s.Eventually(func() error {
		return author.Create(s.Context(), s.Parse(spreadOf(job, `subsets: [{name: a}]`)), client.DryRunAll)
	})
	s.Refused(author.Create(s.Context(), s.Parse(spreadOf(deployment, `subsets: [{name: a}]`))), "author may not update Deployment.apps web")
}

func TestWithoutTheGateNothingIsSpread(t *testing.T) {
	s := alone(t)
	owner, spread := s.idleJob(1), s.Add(spreadOf(job, `subsets: [{name: a}]`))
	gates, err := features.Parse("WorkloadSpread=false")
	s.Must(err)
	t.Cleanup(func() { s.Must(pair.Start(context.Background(), usual)) })
	s.Must(pair.Start(s.Context(), func(o *manager.Options) { o.Gates = gates }))
	s.Refused(s.TryPatch(spread, `spec: {subsets: [{name: b}]}`), "feature-gate WorkloadSpread is not enabled")
	s.Patch(spread, `metadata: {labels: {still: editable}}`)
	s.Must(suite.Differs("subset", "none", subsetOf(s.create(podOf(owner, "")))))
}
