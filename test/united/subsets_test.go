package united

import (
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	policy "refit.dev/refit/api/policy/v1beta1"
	"refit.dev/refit/internal/workload/united/planner"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

func TestEveryKindOfSubsetIsPlacedScaledAndRolled(t *testing.T) {
	t.Parallel()
	for _, kind := range planner.Kinds() {
		t.Run(kind.Field, func(t *testing.T) {
			s := parallel(t)
			set := s.Add(manifest("v1beta1", `replicas: 2, `+templateOf(kind, "app:1", "")+
				`, topology: {subsets: [{name: a, `+inZone("zone-a")+`}, {name: b, `+inZone("zone-b")+`}]}`))
			first := s.rests("", 1, 1).Status.UpdatedRevision
			s.Must(suite.Differs("node", "node-2", s.AwaitPods(1, readyWith(pub.UnitedSubsetLabel, "b"))[0].Spec.NodeName))
			s.AwaitEvent("SuccessfulUpdateSubset", "Created "+kind.Kind, "subset a")

			_, err := s.Kubectl("", "scale", "uniteddeployment/web", "--replicas=3")
			s.Must(err)
			s.rests("", 1, 2)
			s.Patch(set, `spec: {`+templateOf(kind, "app:2", "")+`, updateStrategy: {manualUpdate: {partitions: {b: 1}}}}`)
			if kind != planner.Deployment {
				held := s.rests("HeldByPartition", 1, 2)
				s.Must(errors.Join(suite.Differs("current revision", first, held.Status.CurrentRevision),
					suite.Differs("updated", "UnitedDeploymentRevisionUpdating", condition(held, pub.UnitedUpdated).Reason)))
				s.AwaitPods(1, readyWith(pub.UnitedRevisionLabel, first))
			}
			s.Patch(set, `spec: {updateStrategy: {manualUpdate: {partitions: null}}, topology: {subsets: [{name: b, `+inZone("zone-b")+`}]}}`)
			s.rests("", 3)
			s.await(func(set *v1beta1.UnitedDeployment) error {
				return errors.Join(suite.Differs("updated pods", 3, set.Status.UpdatedReadyReplicas),
					suite.Differs("current revision", set.Status.UpdatedRevision, set.Status.CurrentRevision))
			})
			s.Must(suite.Differs("workloads", 1, len(s.workloads(kind))))
		})
	}
}

func TestTheExampleRunsAndABudgetCountsItsPods(t *testing.T) {
	s := parallel(t)
	_, err := s.Kubectl("", "apply", "--warnings-as-errors", "--filename", "../../examples/uniteddeployment.yaml")
	s.Must(err)
	set := s.rests("", 3, 2)
	s.Must(suite.Differs("patched env", "REMOTE", s.AwaitPods(2, readyWith(pub.UnitedSubsetLabel, "far"))[0].Spec.Containers[0].Env[0].Name))

	s.Add(`apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget, metadata: {name: web},
		spec: {maxUnavailable: 0, targetRef: {apiVersion: apps.kruise.io/v1alpha1, kind: UnitedDeployment, name: web}}`)
	linked := s.AwaitPods(5, func(pod *corev1.Pod) bool { return pod.Annotations[policy.LinkAnnotation] == "web" })
	s.Eventually(func() error {
		var budget policy.PodUnavailableBudget
		s.Get("web", &budget)
		if s.API.Delete(s.Context(), linked[0], client.DryRunAll) == nil {
			return errors.New("a pod can be deleted")
		}
		return suite.Differs("total", 5, budget.Status.TotalReplicas)
	})

	s.Patch(set, `metadata: {labels: {policy.kruise.io/delete-protection: Cascading}}`)
	s.Refused(s.API.Delete(s.Context(), set), "forbidden by ResourcesProtectionDeletion", "replicas 5>0")
}

func TestReplicasLeaveASubsetWithoutNodes(t *testing.T) {
	s := parallel(t)
	s.Add(manifest("v1beta1", `replicas: 2, `+templateOf(planner.Deployment, "app:1", "")+`, topology: {
		scheduleStrategy: {type: Adaptive, adaptive: {rescheduleCriticalSeconds: 1}}, subsets: [{name: a, `+inZone("nowhere")+`}, {name: b}]}`))
	closed := s.rests("", 0, 2).Status.SubsetStatuses[0].Conditions[0]
	s.Must(suite.Lacks(string(closed.Status)+" "+closed.Reason+" "+closed.Message, "False reschedule no node takes web-a-"))
}

func TestAReservedPodsSubstituteGoesOnceItRuns(t *testing.T) {
	s := parallel(t)
	s.Add(manifest("v1beta1", `replicas: 1, `+templateOf(planner.Deployment, "app:1", "strategy: {type: Recreate}")+`, topology: {
		scheduleStrategy: {type: Adaptive, adaptive: {reserveUnschedulablePods: true, rescheduleCriticalSeconds: 1, unschedulableDuration: 1}},
		subsets: [{name: a, nodeSelectorTerm: {matchExpressions: [{key: `+s.Namespace+`, operator: Exists}]}}, {name: b}]}`))
	set := s.rests("Unschedulable", 1, 1)
	s.Must(suite.Differs("reserved pods", 1, set.Status.ReservedPods))
	reserved := s.AwaitPods(1, func(pod *corev1.Pod) bool { return pod.Labels[pub.UnitedReservedLabel] == "true" })[0]

	s.Patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "node-3"}}, `metadata: {labels: {`+s.Namespace+`: room}}`)
	s.rests("", 1, 0)
	s.Must(suite.Differs("the pod left", reserved.UID, s.AwaitPods(1, readyWith(pub.UnitedReservedLabel, "false"))[0].UID))
}

func TestAScaleThatCannotBeDividedIsReported(t *testing.T) {
	s := parallel(t)
	s.Add(manifest("v1alpha1", `replicas: 2, `+templateOf(planner.CloneSet, "app:1", "")+`, topology: {subsets: [{name: a, replicas: 50%}, {name: b, replicas: 50%}]}`))
	s.rests("", 1, 1)
	_, err := s.Kubectl("", "scale", "uniteddeployment.v1alpha1.apps.kruise.io/web", "--replicas=3")
	s.Must(err)
	s.AwaitEvent("Failed SpecifySubsetReplicas", "add up to 4, but spec.replicas is 3")
	s.await(func(set *v1beta1.UnitedDeployment) error {
		return errors.Join(suite.Differs("replicas", 2, set.Status.Replicas), suite.Differs("wait", "InvalidSpec", condition(set, pub.WorkloadWaiting).Reason),
			suite.Differs("updated", "Error", condition(set, pub.UnitedSubsetUpdated).Reason))
	})
}

func TestARefusedWorkloadIsReportedAndTriedAgain(t *testing.T) {
	s := parallel(t)
	quota := s.Add(`apiVersion: v1, kind: ResourceQuota, metadata: {name: one}, spec: {hard: {count/deployments.apps: "1"}}`)
	s.Eventually(func() error {
		var counted corev1.ResourceQuota
		s.Get("one", &counted)
		return suite.Differs("counted resources", 1, len(counted.Status.Used))
	})
	s.Add(manifest("v1beta1", `replicas: 2, `+templateOf(planner.Deployment, "app:1", "")+`, topology: {subsets: [{name: a}, {name: b}]}`))
	s.await(func(set *v1beta1.UnitedDeployment) error {
		return errors.Join(suite.Differs("ready pods", 1, set.Status.ReadyReplicas), suite.Differs("provisioned", "Error", condition(set, pub.UnitedSubsetProvisioned).Reason),
			suite.Lacks(condition(set, pub.WorkloadWaiting).Message, "exceeded quota", `-*"`))
	})
	s.Must(s.API.Delete(s.Context(), quota))
	s.Must(suite.Differs("provisioned", corev1.ConditionTrue, condition(s.rests("", 1, 1), pub.UnitedSubsetProvisioned).Status))
}

func TestABrokenStatefulSetRolloutCanBeRepaired(t *testing.T) {
	s := parallel(t)
	cluster.Kubelets().FailImage("lab.test/broken:1")
	set := s.Add(manifest("v1beta1", templateOf(planner.StatefulSet, "broken:1", "")+`, topology: {subsets: [{name: a}]}`))
	s.await(func(set *v1beta1.UnitedDeployment) error {
		return suite.Differs("wait", "PodNotReady", condition(set, pub.WorkloadWaiting).Reason)
	})
	s.Patch(set, `spec: {`+templateOf(planner.StatefulSet, "app:1", "")+`}`)
	s.rests("", 1)
}

func TestOrphansAreAdoptedAndAnotherKindReplacesThem(t *testing.T) {
	s := parallel(t)
	spec := templateOf(planner.Deployment, "app:1", "") + `, topology: {subsets: [{name: a}]}`
	set := s.Add(manifest("v1beta1", spec))
	s.rests("", 1)
	pod := s.AwaitPods(1, scene.Ready)[0]
	s.Must(s.API.Delete(s.Context(), set, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	s.Eventually(func() error { set = s.Parse(manifest("v1beta1", spec)); return s.API.Create(s.Context(), set) })
	s.rests("", 1)
	s.Must(errors.Join(suite.Differs("pod", pod.UID, s.AwaitPods(1, scene.Ready)[0].UID),
		suite.Differs("owned", true, metav1.IsControlledBy(&s.workloads(planner.Deployment)[0], set))))

	s.Patch(set, `spec: {template: {deploymentTemplate: null, cloneSetTemplate: {spec: {`+selector+`, `+podOf("app:1")+`}}}}`)
	s.Must(suite.Lacks(s.Warnings(), "every workload made from deploymentTemplate will be deleted"))
	s.rests("", 1)
	s.Must(suite.Differs("Deployments and CloneSets", []int{0, 1}, []int{len(s.workloads(planner.Deployment)), len(s.workloads(planner.CloneSet))}))
}
