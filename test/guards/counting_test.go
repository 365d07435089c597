package guards

import (
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

func TestABudgetFollowsItsTarget(t *testing.T) {
	t.Parallel()
	for _, target := range [][2]string{
		{"apps/v1", "Deployment"}, {"apps/v1", "ReplicaSet"}, {"apps/v1", "StatefulSet"},
		{"apps.kruise.io/v1alpha1", "CloneSet"}, {"apps.kruise.io/v1beta1", "StatefulSet"},
	} {
		t.Run(target[0]+" "+target[1], func(t *testing.T) {
			s := parallel(t)
			s.budget(fmt.Sprintf(`targetRef: {apiVersion: %s, kind: %s, name: web}, minAvailable: 2`, target[0], target[1]))
			s.counts(account{0, 0, 2, 0})
			s.AwaitEvent("NoPods")
			workload := s.workload(target[0], target[1], 2, ``)
			s.pod(`name: stranger, labels: {other: web}`)
			s.counts(account{0, 2, 2, 2})
			s.Refused(s.remove(s.AwaitPods(2, linkedTo("web"))[0]), spentPhrase)
			// A budget must not keep the pods of a target that wants none.
			s.Patch(workload, `spec: {replicas: 0}`)
			s.AwaitPods(1, func(*corev1.Pod) bool { return true })
		})
	}
}

func TestASelectorAddsUpTheWorkloadsOfItsPods(t *testing.T) {
	s := parallel(t)
	deployment := s.workload("apps/v1", "Deployment", 3, ``)
	s.Add(`apiVersion: apps.kruise.io/v1beta1, kind: CloneSet, metadata: {name: more}, spec: {replicas: 2, ` + template + `}`)
	budget := s.budget(byLabel + `, maxUnavailable: 30%`)
	s.counts(account{2, 5, 3, 5})
	s.Patch(budget, `spec: {maxUnavailable: null, minAvailable: 30%}`)
	s.counts(account{3, 5, 2, 5})
	s.Patch(deployment, `spec: {replicas: 5}`)
	s.counts(account{4, 7, 3, 7})
	s.Patch(budget, `spec: {protectTotalReplicas: 20}`)
	s.counts(account{1, 7, 6, 20})
}

// customKind defines a workload that no controller serves, and makes one with two pods.
func (s stage) customKind(subresources string) (apiVersion string) {
	s.Helper()
	group := s.Namespace + ".lab.test"
	s.Add(`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: trainings.` + group + `}, spec: {group: ` + group + `,
		scope: Namespaced, names: {kind: Training, plural: trainings}, versions: [{name: v1, served: true, storage: true, subresources: {` + subresources + `},
		schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`)
	owner := s.Parse(`apiVersion: ` + group + `/v1, kind: Training, metadata: {name: web}, spec: {replicas: 4}`)
	s.Eventually(func() error { return s.API.Create(s.Context(), owner) })
	s.Add(fmt.Sprintf(`apiVersion: apps/v1, kind: ReplicaSet, spec: {replicas: 2, %s},
		metadata: {name: web-1, ownerReferences: [{apiVersion: %s/v1, kind: Training, name: web, uid: %q, controller: true}]}`, template, group, owner.GetUID()))
	return group + "/v1"
}

func TestACustomWorkloadIsCountedThroughItsScale(t *testing.T) {
	s := parallel(t)
	version := s.customKind(`scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}`)
	s.budget(`targetRef: {apiVersion: ` + version + `, kind: Training, name: web}, maxUnavailable: 3`)
	s.counts(account{1, 2, 1, 4})
	s.AwaitPods(2, linkedTo("web"))
	s.Patch(s.Parse(`apiVersion: `+version+`, kind: Training, metadata: {name: web}`), `spec: {replicas: 5}`)
	s.counts(account{0, 2, 2, 5})
}

func TestAWorkloadWithoutAScaleAddsNothingUntilTheSettingsListIt(t *testing.T) {
	s := parallel(t)
	version := s.customKind(``)
	budget := s.budget(`targetRef: {apiVersion: ` + version + `, kind: Training, name: web}, minAvailable: 1`)
	s.counts(account{1, 2, 1, 0})
	s.AwaitEvent("UnknownReplicas", "Training web", "protectTotalReplicas")
	_, err := s.Kubectl("", "--namespace=kruise-system", "create", "configmap", "kruise-configuration",
		`--from-literal=PPS_Watch_Custom_Workload_WhiteList={"workloads":[{"Group":"`+s.Namespace+`.lab.test","Version":"v1","Kind":"Training"}]}`)
	s.Must(err)
	s.Patch(budget, `spec: {minAvailable: 50%}`)
	s.counts(account{0, 2, 2, 4})
}

func TestAPodWhoseOwnerCannotBeResolvedIsAdmittedAndCounted(t *testing.T) {
	s := parallel(t)
	s.Add(budgetNamed("first", `targetRef: {apiVersion: unknown.lab.test/v1, kind: TFJob, name: trai}, maxUnavailable: 1`))
	s.budget(byLabel + `, minAvailable: 1`)
	pod := s.pod(`name: worker, labels: {app: web}, annotations: {pub.kruise.io/related-pub: forged},
		ownerReferences: [{apiVersion: unknown.lab.test/v1, kind: TFJob, name: train, uid: "1", controller: true}]`)
	s.Must(suite.Differs("linked at creation", true, linkedTo("web")(pod)))
	s.counts(account{0, 1, 1, 0})
	s.AwaitEvent("UnknownReplicas", "TFJob train")
}

func TestLinksFollowLabelsAndBudgets(t *testing.T) {
	s := parallel(t)
	pods := s.barePods(3)
	budget := s.budget(byLabel + `, minAvailable: 3`)
	s.AwaitPods(3, linkedTo("web"))
	s.Patch(pods[0], `metadata: {labels: {app: other}}`)
	s.Patch(pods[1], `metadata: {annotations: {pub.kruise.io/related-pub: "../no/name"}}`)
	s.AwaitPods(1, linkedTo(""))
	s.AwaitPods(2, linkedTo("web"))

	s.Warnings()
	successor := s.Add(budgetNamed("a-successor", `selector: {matchExpressions: [{key: app, operator: In, values: [web]}, {key: x, operator: DoesNotExist}]}, minAvailable: 3`))
	s.Must(suite.Lacks(s.Warnings(), "budget web may select the same pods"))
	s.Must(s.remove(budget))
	s.AwaitPods(2, linkedTo("a-successor"))
	s.Refused(s.remove(pods[2]), "a-successor")
	s.Must(s.remove(successor))
	s.AwaitPods(3, linkedTo(""))
}

func TestABudgetOfOpenKruiseIsTakenOverWithoutAWrite(t *testing.T) {
	s := alone(t)
	s.Add(`apiVersion: apps.kruise.io/v1beta1, kind: CloneSet, metadata: {name: web}, spec: {replicas: 3, ` + byLabel + `,
		template: {metadata: {labels: {app: web}, annotations: {kruise.io/related-pub: web}}, ` + podSpec + `}}`)
	s.AwaitPods(3, scene.Ready)
	text, err := os.ReadFile("testdata/budget-inherited.json")
	s.Must(err)
	var stored unstructured.Unstructured
	s.Must(stored.UnmarshalJSON(text))
	status := stored.Object["status"]
	stored.SetNamespace("")
	stored.SetResourceVersion("")

	s.Must(s.API.Create(s.Context(), &stored))
	s.counts(account{1, 3, 2, 3})
	s.Must(restart("PodUnavailableBudgetDeleteGate=false"))
	s.Refused(s.API.Create(s.Context(), s.Parse(budgetNamed("new", byLabel+`, maxUnavailable: 1`))), "feature-gate PodUnavailableBudgetDeleteGate is not enabled")
	s.Get("web", &stored)
	stored.Object["status"] = status
	s.Must(s.API.Status().Update(s.Context(), &stored))
	for _, pod := range s.Pods(scene.Ready) {
		s.Patch(pod, `metadata: {annotations: {`+policy.LinkAnnotation+`: null}}`)
	}
	before := s.Pods(scene.Ready)

	s.Must(restart(usualGates))
	// Counting a second budget shows that the first count is over.
	s.Add(budgetNamed("later", `selector: {matchLabels: {app: none}}, maxUnavailable: 1`))
	s.AwaitEvent("NoPods")
	s.Must(suite.Differs("version", stored.GetResourceVersion(), s.counts(account{1, 3, 2, 3}).ResourceVersion))
	s.Must(suite.Differs("pods", before, s.Pods(scene.Ready)))
	s.Patch(&stored, `spec: {maxUnavailable: 0}`)
	s.Eventually(func() error { return suite.Lacks(fmt.Sprint(s.remove(before[0], client.DryRunAll)), spentPhrase) })
}

func TestTheExampleGuardsTheExampleSet(t *testing.T) {
	s := parallel(t)
	_, err := s.Kubectl("", "apply", "--warnings-as-errors", "--filename", "../../examples/cloneset.yaml", "--filename", "../../examples/budget.yaml")
	s.Must(err)
	s.counts(account{1, 6, 5, 6})
	table, err := s.Kubectl("", "get", "pub")
	s.Must(err)
	s.Must(suite.Lacks(table, "ALLOWED", "CURRENT", "DESIRED", "TOTAL"))
}
