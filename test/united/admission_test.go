package united

import (
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/internal/workload/united/planner"
	"refit.dev/refit/test/suite"
)

func TestFaultsAreRefusedByTheirField(t *testing.T) {
	s := parallel(t)
	clone := templateOf(planner.CloneSet, "app:1", "") + ", "
	with := func(subsets string) string { return clone + `replicas: 5, topology: {subsets: [` + subsets + `]}` }
	for spec, phrases := range map[string][]string{
		`replicas: -1, revisionHistoryLimit: -1`:                                                   {"spec.replicas", "spec.revisionHistoryLimit", "should provide one of"},
		`template: {deploymentTemplate: {spec: {}}, statefulSetTemplate: {spec: {}}}`:              {"only one of"},
		`template: {deploymentTemplate: {spec: {paused: 3}}}`:                                      {"spec.template.deploymentTemplate.spec.paused: Invalid value: must be true or false"},
		`template: {deploymentTemplate: {spec: {replicas: 1, ` + podOf("app:1") + `}}}`:            {"deploymentTemplate.metadata.labels", "deploymentTemplate.spec.replicas"},
		templateOf(planner.StatefulSet, "app:1", `podManagementPolicy: Sideways`):                  {"statefulSetTemplate.spec.podManagementPolicy"},
		templateOf(planner.CloneSet, "app:1", `updateStrategy: {rollingUpdate: {maxSurge: many}}`): {"cloneSetTemplate.spec.updateStrategy.rollingUpdate.maxSurge"},
		templateOf(planner.AdvancedStatefulSet, "app:1", `updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 1}}`) +
			`, topology: {scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true}}}`: {"rollingUpdate.partition", "reserveUnschedulablePods"},
		with(`{name: a}, {name: a}, {name: B}`):                                                     {"subsets[1].name", "subsets[2].name"},
		with(`{name: a, replicas: 50%}, {name: b, replicas: 50%}`):                                  {"(6) should not be greater"},
		with(`{name: a, replicas: 1}`):                                                              {"should equal"},
		with(`{name: a, replicas: 1}, {name: b, minReplicas: 1}`):                                   {"mutually exclusive"},
		with(`{name: a, minReplicas: 3, maxReplicas: 40%}`):                                         {"subsets[0].minReplicas", "must have no maxReplicas"},
		with(`{name: a, maxReplicas: "5"}, {name: b}`):                                              {"subsets[0].maxReplicas"},
		with(`{name: a, tolerations: [{key: k, operator: Maybe}]}`):                                 {"subsets[0].tolerations[0].operator"},
		with(`{name: a, nodeSelectorTerm: {matchExpressions: [{key: k, operator: In}]}}`):           {"subsets[0].nodeSelectorTerm.matchExpressions[0].values"},
		with(`{name: a, patch: {spec: {containers: [{name: typo}]}}}`):                              {"subsets[0].patch.spec.containers[0].image"},
		with(`{name: a, patch: {spec: {containers: [{name: {}}, {name: {}}]}}}`):                    {"subsets[0].patch", "give each list item its key"},
		with(`{name: a, patch: [1]}`):                                                               {"subsets[0].patch", "must be an object"},
		with(`{name: a, patch: {metadata: {labels: {apps.kruise.io/subset-name: b}}}}`):             {"subsets[0].patch.metadata.labels[apps.kruise.io/subset-name]"},
		with(`{name: a}`) + `, updateStrategy: {manualUpdate: {partitions: {a: -1, b: 1}}}`:         {"partitions[a]", "subset b does not exist"},
		clone + `topology: {scheduleStrategy: {type: Adaptive}, subsets: [{name: a, replicas: 1}]}`: {"cannot be used with the Adaptive"},
	} {
		for _, version := range []string{"v1alpha1", "v1beta1"} {
			err := s.API.Create(s.Context(), s.Parse(manifest(version, spec)), client.DryRunAll)
			if !apierrors.IsInvalid(err) || suite.Lacks(err.Error(), phrases...) != nil {
				t.Errorf("%s {%s}: want %q, got %v", version, spec, phrases, err)
			}
		}
	}
	long := s.Parse(manifest("v1beta1", clone))
	long.SetName(strings.Repeat("x", 53))
	s.Refused(s.API.Create(s.Context(), long), "no more than 52 characters")
}

func TestDefaultsAreWrittenAndSomeFieldsAreFixed(t *testing.T) {
	s := parallel(t)
	spec := `replicas: 0, ` + templateOf(planner.StatefulSet, "app:1", "serviceName: web") + `, topology: {subsets: [
		{name: a, maxReplicas: 1, nodeSelectorTerm: {matchFields: [{key: metadata.name, operator: In, values: [node-1]}]}}, {name: b}]}`
	set := s.Add(manifest("v1beta1", spec))
	stored := s.rests("", 0, 0)
	s.Must(errors.Join(suite.Lacks(s.Warnings(), "matchFields: has no effect"), suite.Differs("limit", 10, *stored.Spec.RevisionHistoryLimit),
		suite.Differs("type", "Manual", stored.Spec.UpdateStrategy.Type), suite.Differs("minimum", "0", stored.Spec.Topology.Subsets[1].MinReplicas.String()),
		suite.Lacks(string(stored.Spec.Template.StatefulSetTemplate.Spec.Raw), `"dnsPolicy":"ClusterFirst"`)))
	s.Patch(set, `spec: {`+spec+`}`)
	s.Must(suite.Differs("generation after the same manifest", 1, set.GetGeneration()))

	s.Refused(s.TryPatch(set, `spec: {selector: {matchLabels: {tier: x}}}`), "selector cannot change")
	s.Refused(s.TryPatch(set, `spec: {topology: {subsets: [{name: a, tolerations: [{key: k}]}]}}`), "nodeSelectorTerm: Forbidden: may not be changed in an update", "tolerations: Forbidden")
	s.Refused(s.TryPatch(set, `spec: {template: {statefulSetTemplate: {spec: {serviceName: other}}}}`), "restore serviceName")
}

func TestASelectorMayHaveOnlyExpressions(t *testing.T) {
	s := parallel(t)
	s.Add(strings.Replace(manifest("v1beta1", templateOf(planner.Deployment, "app:1", "")+`, topology: {subsets: [{name: a}]}`),
		selector, `selector: {matchExpressions: [{key: app, operator: Exists}]}`, 1))
	s.Must(suite.Differs("selector", "app", s.rests("", 1).Status.LabelSelector))
}

func TestTheOlderCloneSetSpellingIsAppliedWithoutDrift(t *testing.T) {
	s := parallel(t)
	apply := func(strategy string) (*v1alpha1.UnitedDeployment, *unstructured.Unstructured) {
		text := "# YAML\n{" + manifest("v1alpha1", templateOf(planner.CloneSet, "app:1", "updateStrategy: {"+strategy+"}")+`, topology: {subsets: [{name: a}]}`) + "}"
		_, err := s.Kubectl(text, "apply", "--server-side", "--warnings-as-errors", "--filename", "-")
		s.Must(err)
		s.rests("", 1)
		var read v1alpha1.UnitedDeployment
		s.Get("web", &read)
		return &read, &s.workloads(planner.CloneSet)[0]
	}
	apply("type: InPlaceIfPossible, maxUnavailable: 2")
	read, clone := apply("type: InPlaceIfPossible, maxUnavailable: 2")
	policy, _, _ := unstructured.NestedString(clone.Object, "spec", "updateStrategy", "rollingUpdate", "podUpdatePolicy")
	reuse, _, _ := unstructured.NestedBool(clone.Object, "spec", "scaleStrategy", "enablePVCReuse")
	s.Must(errors.Join(suite.Differs("policy", "InPlaceIfPossible", policy), suite.Differs("claim reuse", true, reuse),
		suite.Differs("generation", 1, read.Generation), suite.Differs("annotations", nil, read.Annotations),
		suite.Differs("as read", "2", read.Spec.Template.CloneSetTemplate.Spec.UpdateStrategy.MaxUnavailable.String()),
		suite.Differs("status", map[string]int32{"a": 1}, read.Status.SubsetReplicas)))

	read, _ = apply("type: RollingUpdate, rollingUpdate: {maxSurge: 1}")
	strategy := read.Spec.Template.CloneSetTemplate.Spec.UpdateStrategy
	s.Must(errors.Join(suite.Differs("as read", "1", strategy.RollingUpdate.MaxSurge.String()), suite.Differs("the field left out", nil, strategy.RollingUpdate.MaxUnavailable)))
}
