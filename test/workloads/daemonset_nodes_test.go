package workloads

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/test/suite"
)

var allNodes = []string{"node-1", "node-2", "node-3"}

// nodeOf is where a DaemonSet's pod runs, or is meant to.
func nodeOf(pod *corev1.Pod) string {
	if pod.Spec.NodeName != "" {
		return pod.Spec.NodeName
	}
	return pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
}

func (p pods) nodes() []string { return slices.Sorted(slices.Values(p.each(nodeOf))) }

func (p pods) on(node string) *corev1.Pod { return p[slices.Index(p.each(nodeOf), node)] }

// occupies waits until the pods are those of these nodes, and the status counts them so.
func (s *scene) occupies(misscheduled int, nodes ...string) {
	s.Helper()
	s.Eventually(func() error {
		status := s.daemonSet().Status
		return errors.Join(suite.Differs("nodes", nodes, s.pods().nodes()),
			suite.Differs("desired, current and misscheduled", []int{len(nodes) - misscheduled, len(nodes) - misscheduled, misscheduled},
				[]int{int(status.DesiredNumberScheduled), int(status.CurrentNumberScheduled), int(status.NumberMisscheduled)}))
	})
}

// editNode is for tests that run alone. The second patch is applied when the test ends.
func (s *scene) editNode(name, fields, undo string) {
	s.Helper()
	patch := func(fields string) {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		s.Must(api.Patch(context.WithoutCancel(s.Context()), node, client.RawPatch(types.MergePatchType, s.json(fields))))
	}
	patch(fields)
	s.Cleanup(func() { patch(undo) })
}

func (s *scene) taint(node string, effect corev1.TaintEffect) {
	s.Helper()
	s.editNode(node, `spec: {taints: [{key: lab.test/busy, effect: `+string(effect)+`}]}`, `spec: {taints: null}`)
}

// addNode adds one without a kubelet or room, so that its pods stay unbound.
func (s *scene) addNode(name, system string) (remove func()) {
	s.Helper()
	node := s.add(`apiVersion: v1, kind: Node, metadata: {name: ` + name + `, labels: {kubernetes.io/os: ` + system + `}}`)
	remove = func() { s.Must(client.IgnoreNotFound(api.Delete(context.WithoutCancel(s.Context()), node))) }
	s.Cleanup(remove)
	return remove
}

func TestADaemonPodHasItsMarksTolerationsAndEvents(t *testing.T) {
	s := parallel(t).of(daemonSet)
	all := s.start(`spec: {updateStrategy: {rollingUpdate: {rollingUpdateType: InPlaceIfPossible}}, template: {spec: {hostNetwork: true, ` + inPlaceGate + `,
		affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: topology.kubernetes.io/zone, operator: NotIn, values: [zone-c]}]}]}}}}}}`)
	suite.Same(s, "nodes", allNodes[:2], all.nodes())
	pod, set := all.on("node-1"), s.daemonSet()
	hash := set.Status.UpdateRevision
	suite.Same(s, "labels", map[string]string{"app": "web", revisionLabel: hash}, ownLabels(pod))
	suite.Same(s, "generateName", "web-", pod.GenerateName)
	suite.Same(s, "owners", []metav1.OwnerReference{*metav1.NewControllerRef(set, v1beta1.GroupVersion.WithKind("DaemonSet"))}, pod.OwnerReferences)
	suite.Same(s, "gates", []corev1.PodReadinessGate{{ConditionType: pub.InPlaceUpdateReady}, {ConditionType: pub.KruisePodReady}}, pod.Spec.ReadinessGates)
	suite.Same(s, "terms", []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: "In", Values: []string{"node-1"}}}}},
		pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms)
	var tolerated []string
	for _, toleration := range pod.Spec.Tolerations {
		tolerated = append(tolerated, strings.TrimPrefix(toleration.Key, "node.kubernetes.io/")+" "+string(toleration.Effect))
		suite.Same(s, "time limit", nil, toleration.TolerationSeconds)
	}
	slices.Sort(tolerated)
	suite.Same(s, "tolerations", []string{
		"disk-pressure NoSchedule", "memory-pressure NoSchedule", "network-unavailable NoSchedule", "not-ready NoExecute",
		"pid-pressure NoSchedule", "unreachable NoExecute", "unschedulable NoSchedule",
	}, tolerated)

	var revision appsv1.ControllerRevision
	s.get("web-"+hash, &revision)
	suite.Same(s, "the revision's labels", ownLabels(pod), revision.Labels)
	s.cleared(pub.WorkloadWaiting)
	alpha := &v1alpha1.DaemonSet{}
	s.get(s.name, alpha)
	suite.Same(s, "status", v1alpha1.DaemonSetStatus{DaemonSetHash: hash, DaemonSetCounts: pub.DaemonSetCounts{
		ObservedGeneration: 1, DesiredNumberScheduled: 2, CurrentNumberScheduled: 2, NumberReady: 2, NumberAvailable: 2, UpdatedNumberScheduled: 2,
	}}, alpha.Status)
	suite.Same(s, "source", "daemonset-controller", s.event("Normal", "SuccessfulCreate", "Created pod: "+pod.Name).Source.Component)
	s.patch(`spec: {updateStrategy: {type: OnDelete}, template: {spec: {nodeName: node-2}}}`)
	s.event("Normal", "SuccessfulDelete", "Deleted pod: "+pod.Name)
}

func TestDaemonPodsFollowNodesAndTheirLabels(t *testing.T) {
	s := alone(t, setup{}).of(daemonSet)
	label := func(node, value string) {
		s.editNode(node, `metadata: {labels: {role: `+value+`}}`, `metadata: {labels: {role: null}}`)
	}
	label("node-1", "edge")
	s.create(`spec: {updateStrategy: {rollingUpdate: {paused: true}}, template: {spec: {nodeSelector: {role: edge}}}}`)
	s.occupies(0, "node-1")
	s.editNode("node-2", `spec: {unschedulable: true}`, `spec: {unschedulable: false}`)
	label("node-2", "edge")
	s.occupies(0, "node-1", "node-2")
	s.settled()
	label("node-1", "core")
	s.occupies(0, "node-2")
}

func TestADaemonSetSkipsNodesOfTheOtherSystemAndForgetsDeletedOnes(t *testing.T) {
	s := alone(t, setup{}).of(daemonSet)
	s.start(`spec: {template: {spec: {os: {name: linux}}}}`)
	film := s.film()
	s.addNode("windows-1", "windows")
	remove := s.addNode("node-4", "linux")
	s.occupies(0, "node-1", "node-2", "node-3", "node-4")
	remove()
	s.occupies(0, allNodes...)
	film.always("the Windows node has no pod", func(frame pods) bool { return !slices.Contains(frame.nodes(), "windows-1") })
	s.patch(`spec: {template: {spec: {os: {name: windows}}}}`)
	s.occupies(0, "windows-1")
}

func TestTaintsKeepNewDaemonPodsAwayOrRemoveThem(t *testing.T) {
	s := alone(t, setup{}).of(daemonSet)
	before := s.start(`spec: {updateStrategy: {rollingUpdate: {maxSurge: 1}}}`)
	s.taint("node-2", corev1.TaintEffectPreferNoSchedule)
	s.taint("node-3", corev1.TaintEffectNoSchedule)
	s.occupies(1, allNodes...)
	film := s.film()
	s.setImage(newImage)
	suite.Same(s, "the old pod", []string{before.on("node-3").Name}, s.split(1, 2).running(oldImage).names())
	suite.Same(s, "nodes that got a new pod", allNodes[:2], film.order(isUpdated).nodes())

	s.taint("node-3", corev1.TaintEffectNoExecute)
	s.occupies(0, allNodes[:2]...)
	s.patch(`spec: {template: {spec: {tolerations: [{key: lab.test/busy, operator: Exists}]}}}`)
	suite.Same(s, "nodes", allNodes, s.settled().nodes())
}

func TestDaemonPodsCanBeCreatedBound(t *testing.T) {
	s := alone(t, setup{bindsPods: true}).of(daemonSet)
	all := s.start(``)
	suite.Same(s, "nodes", allNodes, all.nodes())
	for _, pod := range all {
		suite.Same(s, "scheduler", "kubernetes.io/daemonset-controller", pod.Spec.SchedulerName)
		suite.Same(s, "affinity", nil, pod.Spec.Affinity)
	}
}

func TestFinishedDaemonPodsAreReplacedEverMoreSlowly(t *testing.T) {
	t.Parallel()
	for name, strategy := range map[string]string{"plain": ``, "surge": `maxSurge: 1`} {
		t.Run(name, func(t *testing.T) {
			s := parallel(t).of(daemonSet)
			pod := s.start(`spec: {updateStrategy: {rollingUpdate: {` + strategy + `}}, template: {spec: {nodeName: node-1}}}`)[0]
			started, film := time.Now(), s.film()
			for _, phase := range []corev1.PodPhase{corev1.PodFailed, corev1.PodSucceeded, corev1.PodFailed} {
				s.Must(cluster.Kubelets().Finish(s.Context(), s.namespace, pod.Name, phase))
				s.Says(s.event("Warning", "FailedDaemonPod", pod.Name).Message, "node-1")
				pod = s.replaced(pod)[0]
			}
			suite.Same(s, "waited 1 s and then 2 s", true, time.Since(started) >= 3*time.Second)
			film.always("no pod comes before the finished one is deleted", func(frame pods) bool { return len(frame)-len(frame.where(isTerminating)) <= 1 })
		})
	}
}

func TestADaemonSetAdoptsAnyOrphanAndKeepsTheOldestPodOfANode(t *testing.T) {
	s := parallel(t).of(daemonSet)
	before := s.start(`spec: {template: {spec: {nodeName: node-1}}}`)
	s.add(`apiVersion: v1, kind: Pod, metadata: {name: younger, labels: {app: web}}, spec: {nodeName: node-1, containers: [{name: app, image: "lab.test/app:1"}]}`)
	s.event("Normal", "SuccessfulDelete", "younger")
	suite.Same(s, "pods", before.identities(), s.settled().identities())
	s.patchPod(before[0], `labels: {app: debugging}`)
	s.podsWhere(2, isReady)
	suite.Same(s, "released", before.names(), s.pods().where(func(pod *corev1.Pod) bool { return len(pod.OwnerReferences) == 0 }).names())
}

func TestRefusedCreationsKeepNoDaemonPodFromTurningReady(t *testing.T) {
	for _, burst := range []string{"1", "250"} {
		t.Run("burst "+burst, func(t *testing.T) { refuseOneNode(parallel(t).of(daemonSet), burst) })
	}
}

func refuseOneNode(s *scene, burst string) {
	lift := s.forbid("pods", "CREATE", `!has(object.spec.affinity) ? object.metadata.name != 'probe' :
		object.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchFields[0].values[0] != 'node-1'`)
	s.refusesPod("probe")
	s.create(`spec: {burstReplicas: ` + burst + `, updateStrategy: {rollingUpdate: {rollingUpdateType: InPlaceIfPossible}}}`)
	s.reports(func(set *summary) bool { return set.ready() == 2 })
	s.event("Warning", "FailedCreate", "Error creating: ")
	s.Says(s.waitingFor("WriteRefused"), "not in this namespace")
	lift()
	suite.Same(s, "nodes", allNodes, s.settled().nodes())
}

func TestARefusedDeletionDoesNotUseUpTheBurst(t *testing.T) {
	s := parallel(t).of(daemonSet)
	first := s.start(`spec: {burstReplicas: 1}`).on("node-1")
	s.forbid("pods", "DELETE", `oldObject.spec.nodeName != 'node-1'`)
	s.Eventually(func() error {
		return suite.Differs("refused", true, api.Delete(s.Context(), first, client.DryRunAll) != nil)
	})
	s.patch(`spec: {template: {spec: {nodeSelector: {absent: label}}}}`)
	s.occupies(1, "node-1")
}

func TestWithTheGateARolloutLeavesOutNodesThatTakeNoPod(t *testing.T) {
	s := alone(t, setup{gates: "DaemonSetPruneIneligibleNodes=true"}).of(daemonSet)
	before := s.start(``)
	s.taint("node-3", corev1.TaintEffectNoSchedule)
	s.occupies(1, allNodes...)
	s.setImage(newImage)
	suite.Same(s, "nodes whose pod is kept", allNodes[2:], s.split(1, 2).kept(before).nodes())
}
