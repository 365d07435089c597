package placement

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

func byCost(pod *corev1.Pod) string {
	return subsetOf(pod) + " " + pod.Annotations[corev1.PodDeletionCost]
}

func byNode(pod *corev1.Pod) string { return subsetOf(pod) + " " + pod.Spec.NodeName }

func TestTheExampleSpreadFillsInOrderAndEmptiesInReverse(t *testing.T) {
	s := parallel(t)
	_, err := s.Kubectl("", "apply", "--warnings-as-errors", "--filename", "../../examples/spread.yaml")
	s.Must(err)
	for _, pod := range s.AwaitPods(5, scene.Ready) {
		if home := subsetOf(pod) == "home"; home != (pod.Spec.NodeName == "node-1") || home != (pod.Labels["tier"] == "") {
			t.Errorf("%s of %s is on %s with %v", pod.Name, subsetOf(pod), pod.Spec.NodeName, pod.Labels)
		}
	}
	s.awaitCounts("shop", "2/0", "3/-1")
	var older v1alpha1.WorkloadSpread
	s.Get("shop", &older)
	s.Must(suite.Differs("zones in v1alpha1", []string{"zone-a"}, older.Spec.Subsets[0].RequiredNodeSelectorTerm.MatchExpressions[0].Values))
	_, err = s.Kubectl("", "scale", "deployment/shop", "--replicas=2")
	s.Must(err)
	s.awaitTally(byCost, tally{"home 200": 2})
	table, err := s.Kubectl("", "get", "ws")
	s.Must(err)
	s.Must(suite.Lacks(table, "WORKLOADNAME", "Deployment"))
}

func TestPercentagesFollowThePresentReplicas(t *testing.T) {
	s := parallel(t)
	s.Add(spreadOf(cloneSet, `subsets: [`+in("a", `maxReplicas: 25%`)+`,`+in("b", `maxReplicas: 75%`)+`]`))
	set := s.workload(cloneSet, 10)
	s.awaitTally(byNode, tally{"a node-1": 3, "b node-2": 7})
	spread := s.awaitCounts("web", "3/0", "7/1")
	s.Must(suite.Differs("subsets of the only version", 2, len(spread.Status.VersionedSubsetStatuses[pub.SpreadVersionIgnored])))
	s.Patch(set, `spec: {replicas: 16}`)
	s.awaitTally(subsetOf, tally{"a": 4, "b": 12})
}

func TestEachVersionOfADeploymentHasTheFullLimits(t *testing.T) {
	s := parallel(t)
	spread := s.Add(spreadOf(deployment, `subsets: [`+in("a", `maxReplicas: 2`)+`, {name: b}]`))
	web := s.workload(deployment, 3)
	s.AwaitPods(3, scene.Ready)
	s.Patch(web, `spec: {minReadySeconds: 9999, progressDeadlineSeconds: 99999, strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 0}},
		template: {metadata: {labels: {new: "yes"}}}}`)
	s.awaitTally(func(pod *corev1.Pod) string { return pod.Labels["new"] + " " + byCost(pod) },
		tally{" a 100": 2, " b 200": 1, "yes a 200": 2, "yes b 100": 1})
	s.Must(suite.Differs("versions", 2, len(s.awaitCounts("web", "4/0", "2/-1").Status.VersionedSubsetStatuses)))
	s.awaitWaiting(spread, "")
}

func TestAStatefulSetIsSpreadByOrdinal(t *testing.T) {
	s := parallel(t)
	s.Add(spreadOf(native, `subsets: [{name: a, maxReplicas: 1}, {name: b, maxReplicas: 2}, {name: c}]`))
	s.workload(native, 4)
	s.awaitTally(func(pod *corev1.Pod) string { return pod.Name + " " + byCost(pod) }, tally{"web-0 a ": 1, "web-1 b ": 1, "web-2 b ": 1, "web-3 c ": 1})
	s.awaitCounts("web", "1/0", "2/0", "1/-1")
}

func TestRunningPodsJoinTheSubsetOfTheirNode(t *testing.T) {
	s := parallel(t)
	s.Add(workloadOf(deployment, "", "web", 3, `nodeSelector: {`+zone+`: zone-b}`))
	s.AwaitPods(3, scene.Ready)
	spread := s.Add(spreadOf(deployment, `subsets: [`+in("a", "")+`]`))
	s.awaitTally(byCost, tally{"none -200": 3})
	s.awaitWaiting(spread, "PodsUnassigned", s.Pods(living)[0].Name)

	s.Patch(spread, `spec: {subsets: [`+in("a", "")+`,`+
		in("b", `maxReplicas: 2, patch: {metadata: {labels: {tier: b}, finalizers: [example.test/hold]}}`)+`]}`)
	s.awaitTally(byCost, tally{"b 100": 2, "b -200": 1})
	s.awaitTally(func(pod *corev1.Pod) string { return fmt.Sprint(pod.Labels["tier"], pod.Finalizers) }, tally{"b[]": 3})
	s.awaitCounts("web", "0/-1", "3/0")
	s.awaitWaiting(spread, "")
}

func TestStuckPodsMoveOnOnlyUnderAdaptive(t *testing.T) {
	s := parallel(t)
	spread := s.Add(spreadOf(deployment, `subsets: [`+in("x", `maxReplicas: 2`)+`,`+in("b", "")+`]`))
	s.awaitWaiting(spread, "TargetMissing", "Deployment.apps web")
	web := s.workload(deployment, 3)
	s.awaitWaiting(spread, "PodsUnschedulable", `subset "x"`)
	s.awaitTally(subsetOf, tally{"x": 2, "b": 1})

	s.Patch(spread, `spec: {scheduleStrategy: {type: Adaptive, adaptive: {rescheduleCriticalSeconds: 1}}}`)
	s.awaitTally(byNode, tally{"b node-2": 3})
	s.awaitWaiting(spread, "SubsetUnschedulable", `"x"`)
	if status := s.awaitCounts("web", "0/2", "3/-1").Status; !meta.IsStatusConditionFalse(status.SubsetStatuses[0].Conditions, "Schedulable") {
		t.Errorf("got %+v", status)
	}

	s.Patch(web, `spec: {template: {metadata: {labels: {new: "yes"}}}}`)
	first := s.AwaitPods(3, func(pod *corev1.Pod) bool { return pod.Labels["new"] != "" })[0]
	s.Must(suite.Differs("the subset of a new version", "b", subsetOf(first)))
}

func TestAPodGetsItsSubsetsChangesOnce(t *testing.T) {
	s := parallel(t)
	s.Add(`apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: spare}, value: 7, preemptionPolicy: Never`)
	// A budget's entry calls the pipeline a second time.
	s.Add(`apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, maxUnavailable: 1}`)
	owner := s.idleJob(2)
	s.Add(spreadOf(job, `targetFilter: {}, subsets: [`+in("a", `maxReplicas: 1, tolerations: [{key: spot, operator: Exists}],
		preferredNodeSelector: [{weight: 5, preference: {matchExpressions: [{key: fast, operator: Exists}]}}],
		patch: {spec: {priorityClassName: spare, containers: [{name: app, env: [{name: ZONE, value: a}]}]}}`)+`]`))
	s.Must(suite.Differs("a dry run's subset", "none", subsetOf(s.create(podOf(owner, "dry"), client.DryRunAll))))

	pod := s.create(podOf(owner, "first"))
	affinity := pod.Spec.Affinity.NodeAffinity
	s.Must(suite.Differs("pod", `{"name":"web","subset":"a"} 7 a lab.test/app:1 spot 1 1`, fmt.Sprintf("%s %d %s %s %s %d %d",
		pod.Annotations[pub.MatchedSpreadAnnotation], *pod.Spec.Priority, pod.Spec.Containers[0].Env[0].Value, pod.Spec.Containers[0].Image,
		pod.Spec.Tolerations[len(pod.Spec.Tolerations)-1].Key, len(affinity.PreferredDuringSchedulingIgnoredDuringExecution),
		len(affinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions))))
	if extra := s.create(podOf(owner, "extra")); subsetOf(extra) != "none" || extra.Spec.Affinity != nil {
		t.Errorf("a pod for which there is no room was changed: %+v", extra)
	}
}
