package planner_test

import (
	"encoding/json"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/workload/united/planner"
)

const one = `replicas: 2, topology: {subsets: [{name: a}]}`

func TestAWorkloadIsTheTemplatePlusItsSubset(t *testing.T) {
	w := newWorld(t, "")
	w.Set.Spec.Template = v1beta1.UnitedTemplate{}
	w.edit(`replicas: 2, updateStrategy: {manualUpdate: {partitions: {a: 5}}},
		template: {statefulSetTemplate: {metadata: {labels: {tier: x}, annotations: {note: z}}, spec: {future: 1, template: {spec: {
			containers: [{name: app, image: v1, future: 2}], tolerations: [{key: own}],
			affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{}, {matchExpressions: [{key: k, operator: Exists}]}]}}}}}}}},
		topology: {subsets: [{name: a, tolerations: [{key: t}], patch: {spec: {containers: [{name: app, image: v2}]}},
			nodeSelectorTerm: {matchExpressions: [{key: z, operator: Exists}], matchFields: [{key: metadata.name, operator: In, values: [x]}]}}]}`)
	plan := w.plan()
	var want unstructured.Unstructured
	w.must(yaml.Unmarshal([]byte(strings.ReplaceAll(`{apiVersion: apps/v1, kind: StatefulSet,
		metadata: {generateName: web-a-, labels: {tier: x, app: web, apps.kruise.io/subset-name: a, apps.kruise.io/controller-revision-hash: REV},
			annotations: {note: z, apps.kruise.io/subset-patch: '{"spec":{"containers":[{"image":"v2","name":"app"}]}}'},
			ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, name: web, uid: web, controller: true, blockOwnerDeletion: true}]},
		spec: {future: 1, replicas: 2, serviceName: "", selector: {matchLabels: {app: web, apps.kruise.io/subset-name: a}},
			updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}},
			template: {metadata: {labels: {apps.kruise.io/subset-name: a, apps.kruise.io/controller-revision-hash: REV}}, spec: {
				containers: [{name: app, image: v2, future: 2, resources: {}}], tolerations: [{key: own}, {key: t}],
				affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
					{matchExpressions: [{key: z, operator: Exists}]}, {matchExpressions: [{key: k, operator: Exists}, {key: z, operator: Exists}]}]}}}}}}}`,
		"REV", plan.Status.UpdatedRevision)), &want))
	same(t, "the workload", want.Object, plan.Subsets[0].Wanted.Object)
	same(t, "the revision's name", revision.NameFor("web", plan.History.Updated.Data.Raw, 0), plan.Status.UpdatedRevision)
}

func TestOnlyTheOldestWorkloadOfASubsetStays(t *testing.T) {
	w := newWorld(t, one)
	w.settle()
	w.pass(1)
	another := func(change func(*unstructured.Unstructured)) {
		twin := w.Workloads[0].DeepCopy()
		twin.SetName("")
		twin.SetUID("")
		w.identify(twin)
		change(twin)
		w.Workloads = append(w.Workloads, twin)
	}
	another(func(*unstructured.Unstructured) {})
	another(func(u *unstructured.Unstructured) { u.SetKind("StatefulSet") })
	another(func(u *unstructured.Unstructured) { u.SetOwnerReferences(nil) })
	another(func(u *unstructured.Unstructured) { u.SetLabels(map[string]string{"app": "web"}) })
	plan := w.plan()
	same(t, "the one that stays", w.Workloads[0], plan.Subsets[0].Wanted)
	same(t, "those that go", []planner.Surplus{{Workload: w.Workloads[1], Duplicate: true}, {Workload: w.Workloads[2]}}, plan.Surplus)
}

func TestARevisionIsFoundByMeaningAndUsedAgain(t *testing.T) {
	w := newWorld(t, one+`, revisionHistoryLimit: 3`)
	w.settle()
	first := w.Set.Status.UpdatedRevision
	for _, image := range []string{"v2", "v1"} {
		w.edit(`template: {` + cloneSet(image, "") + `}`)
		w.settle()
	}
	numbers := map[bool]int64{}
	for _, r := range w.Revisions {
		numbers[r.Name == first] = r.Revision
	}
	same(t, "the numbers", map[bool]int64{true: 3, false: 2}, numbers)

	w.edit(`revisionHistoryLimit: -1, template: {` + cloneSet("v3", "") + `}`)
	w.settle()
	same(t, "the revisions left", []string{first, w.Set.Status.UpdatedRevision}, []string{w.Revisions[0].Name, w.Revisions[len(w.Revisions)-1].Name})
	same(t, "their number", 2, len(w.Revisions))
}

func TestANameThatHoldsOtherDataIsPassedOver(t *testing.T) {
	w := newWorld(t, one)
	wanted := w.plan().History.Updated
	w.Revisions = []*appsv1.ControllerRevision{{ObjectMeta: metav1.ObjectMeta{Name: wanted.Name}}}
	same(t, "the name", revision.NameFor("web", wanted.Data.Raw, 1), w.plan().History.Updated.Name)
}

func TestAPatchIsComparedAsJSONAndMakesNoRevision(t *testing.T) {
	w := newWorld(t, `topology: {subsets: [{name: a, patch: {metadata: {labels: {b: "1", a: "<"}}}}]}`)
	w.settle()
	w.Workloads[0].SetAnnotations(map[string]string{pub.UnitedPatchAnnotation: `{"metadata": {"labels": {"b": "1", "a": "<"}}}`})
	same(t, "a rewrite", false, w.plan().ChangesWorkloads())
	w.Set.Spec.Topology.Subsets[0].Patch.Raw = json.RawMessage(`{"metadata":{"labels":{"b":"2"}}}`)
	plan := w.plan()
	same(t, "a rewrite and a revision", []bool{true, false}, []bool{plan.ChangesWorkloads(), plan.History.Changed})
}

func TestOneBadPatchLeavesTheOtherSubsetsAlone(t *testing.T) {
	plan := newWorld(t, `topology: {subsets: [{name: a, patch: {spec: {containers: [{image: nameless}]}}}, {name: b}]}`).plan()
	same(t, "a fault and a workload", []bool{true, true}, []bool{plan.Subsets[0].Fault != nil, plan.Subsets[1].Changed()})
}

func TestTurningClaimReuseOnReachesTheCloneSets(t *testing.T) {
	w := newWorld(t, one)
	w.settle()
	w.edit(`template: {` + cloneSet("v1", "scaleStrategy: {enablePVCReuse: true}") + `}`)
	w.settle()
	same(t, "reuse", "true", at(t, w.Workloads[0], "spec", "scaleStrategy", "enablePVCReuse"))
}

func TestALaggingCountDoesNotEndARolloutEarly(t *testing.T) {
	w := newWorld(t, one)
	w.settle()
	first := w.Set.Status.CurrentRevision
	w.edit(`template: {` + cloneSet("v2", "") + `}`)
	w.settle()
	w.Pods[0].Labels[pub.UnitedRevisionLabel] = w.Set.Status.UpdatedRevision
	w.Workloads[0].Object["status"] = map[string]any{"replicas": int64(1)}
	same(t, "the current revision", first, w.plan().Status.CurrentRevision)
}
