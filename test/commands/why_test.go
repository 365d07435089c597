package commands_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"refit.dev/refit/internal/why"
	"refit.dev/refit/test/scene"
	"refit.dev/refit/test/suite"
)

// awaitChain waits until the first finding, its first cause and so on have these
// reasons, and no further cause follows. It returns the last link.
func (s stage) awaitChain(target string, reasons ...string) (last why.Finding) {
	s.Helper()
	s.Eventually(func() error {
		report, err := decoded[why.Report](s, "", "why", target)
		var got []string
		for links := report.Findings; len(links) > 0; links = links[0].Causes {
			got, last = append(got, links[0].Reason), links[0]
		}
		if err != nil || !slices.Equal(got, reasons) {
			return errors.Join(fmt.Errorf("want %v, got %v in %+v", reasons, got, report), err)
		}
		return nil
	})
	return last
}

// obey runs a finding's command, whose quoted words have no spaces.
func (s stage) obey(finding why.Finding) {
	s.Helper()
	for command := range strings.SplitSeq(finding.Command, " && ") {
		words := strings.Fields(strings.ReplaceAll(command, "'", ""))
		if words[0] == "refit" {
			s.refit(words[1:]...)
			continue
		}
		_, err := s.Kubectl("", words[1:]...)
		s.Must(err)
	}
}

func (s stage) cloneSet(replicas int, strategy, more string) *unstructured.Unstructured {
	s.Helper()
	set := s.Add(object("CloneSet", "web", fmt.Sprintf(`replicas: %d, %s, updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceIfPossible, %s}}, %s`,
		replicas, s.pods("web", ""), strategy, more)))
	s.settle("cloneset/web")
	return set
}

func TestWhyNamesWhatAPersonHolds(t *testing.T) {
	t.Parallel()
	for reason, strategy := range map[string]string{"HeldByPartition": "partition: 1", "Paused": "paused: true"} {
		t.Run(reason, func(t *testing.T) {
			s := parallel(t)
			set := s.cloneSet(2, strategy, "")
			s.Must(suite.Lacks(s.refit("why", "cloneset/web"), "cloneset/web waits for nothing"))
			s.Patch(set, "spec: {"+s.withImage("2")+"}")
			finding := s.awaitChain("cloneset/web", reason)
			s.awaitChain("pod/"+finding.Pods[0], reason)
			s.obey(finding)
			s.awaitChain("cloneset/web")
			s.AwaitPods(2, func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == s.image("2") })
		})
	}
}

func TestWhyFollowsARolloutToItsImage(t *testing.T) {
	s := parallel(t)
	set := s.cloneSet(3, "maxUnavailable: 1", "")
	cluster.Kubelets().FailImage(s.image("2"))
	s.Patch(set, "spec: {"+s.withImage("2")+"}")
	pull := s.awaitChain("cloneset/web", "ContainerFailing", "ImagePullBackOff")
	broken := s.AwaitPods(1, func(pod *corev1.Pod) bool { return !scene.Ready(pod) })[0]
	s.Must(suite.Lacks(pull.Message, s.image("2")))
	s.Must(suite.Differs("where", []string{"pod/" + broken.Name, broken.Spec.NodeName}, append([]string{pull.Object}, pull.Nodes...)))
	if pull.Since == nil || pull.Since.Before(&broken.CreationTimestamp) {
		t.Errorf("it fails since %v", pull.Since)
	}
	text := s.refit("why", "cloneset", "web")
	s.Must(suite.Lacks(text, "because pod/"+broken.Name+": ImagePullBackOff for ", "MaxUnavailableReached", "$ refit rollout undo cloneset/web"))
	t.Log("\n" + text)
}

func TestWhyFollowsAPendingPodToTheSchedulerAndItsClaim(t *testing.T) {
	s := parallel(t)
	s.Add(object("CloneSet", "picky", s.pods("picky", "nodeSelector: {disk: none}")))
	s.Add(object("StatefulSet", "db", s.pods("db", "")+`, volumeClaimTemplates: [{metadata: {name: data},
		spec: {storageClassName: absent, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`))
	s.Must(suite.Lacks(s.awaitChain("cloneset/picky", "Unschedulable", "Unschedulable").Message, "node affinity/selector"))
	claim := s.awaitChain("asts/db", "Unschedulable", "Unschedulable", "ClaimUnbound")
	s.Must(suite.Lacks(claim.Object+claim.Message, "data-db-0", `"absent"`))
}

func TestWhyFollowsARefusedPodToTheQuota(t *testing.T) {
	s := parallel(t)
	s.Add(`apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: "1"}}`)
	s.Eventually(func() error {
		var quota corev1.ResourceQuota
		s.Get("small", &quota)
		return suite.Differs("limits", 1, len(quota.Status.Hard))
	})
	s.Add(object("CloneSet", "web", "replicas: 2, "+s.pods("web", "")))
	s.AwaitPods(1, scene.Ready)
	quota := s.awaitChain("cloneset/web", "WriteRefused", "QuotaExceeded")
	s.Must(suite.Lacks(quota.Message+quota.Command, "pods 1 of 1", "kubectl edit resourcequota/small"))
}

func TestWhyFollowsABudgetToThePodThatSpendsIt(t *testing.T) {
	s := parallel(t)
	set := s.cloneSet(2, "maxUnavailable: 2", "")
	s.Add(`apiVersion: policy.kruise.io/v1beta1, kind: PodUnavailableBudget, metadata: {name: tight}, spec: {selector: {matchLabels: {app: web}}, maxUnavailable: 1}`)
	cluster.Kubelets().SetUnready(s.Namespace, "other-0", true)
	s.Add(object("StatefulSet", "other",
		`selector: {matchLabels: {role: other}}, template: {metadata: {labels: {app: web, role: other}}, spec: {containers: [{name: app, image: x}]}}`))
	s.awaitChain("pub/tight", "BudgetSpent", "ContainerNotReady")
	s.Patch(set, "spec: {"+s.withImage("2")+"}")
	s.Must(suite.Differs("culprit", "pod/other-0", s.awaitChain("cloneset/web", "HeldByBudget", "BudgetSpent", "ContainerNotReady").Object))
}

func TestWhysCommandsAnswerEachHook(t *testing.T) {
	s := parallel(t)
	set := s.cloneSet(1, "", `lifecycle: {inPlaceUpdate: {labelsHandler: {hook: "on"}}, preDelete: {finalizersHandler: [example.com/drain]}}`)
	s.Patch(set, "spec: {"+s.withImage("2")+"}")
	s.obey(s.awaitChain("cloneset/web", "HeldByInPlaceUpdateHook"))
	s.obey(s.awaitChain("cloneset/web", "AwaitingHookAfterUpdate"))
	s.awaitChain("cloneset/web")
	s.Patch(s.Pods(all)[0], "metadata: {finalizers: [example.com/drain]}")
	s.Patch(set, "spec: {replicas: 0}")
	s.obey(s.awaitChain("cloneset/web", "HeldByPreDeleteHook"))
	s.AwaitPods(0, all)
}

func TestWhyFindsWhatHoldsAnOrderedSet(t *testing.T) {
	s := parallel(t)
	cluster.Kubelets().SetUnready(s.Namespace, "db-0", true)
	s.Add(object("StatefulSet", "db", "replicas: 2, "+s.pods("db", "")))
	s.Must(suite.Differs("culprit", "pod/db-0", s.awaitChain("statefulset/db", "PodNotReady", "ContainerNotReady").Object))
	cluster.Kubelets().SetUnready(s.Namespace, "db-0", false)
	held := s.AwaitPods(2, scene.Ready)[1]
	s.Patch(held, "metadata: {finalizers: [example.com/forgotten]}")
	s.Must(s.API.Delete(s.Context(), held))
	s.obey(s.awaitChain("statefulset/db", "PodTerminating", "HeldByFinalizer"))
	s.settle("sts/db")
}

func TestWhyNamesAForeignReadinessGate(t *testing.T) {
	s := parallel(t)
	s.Add(object("DaemonSet", "web", strings.Replace(s.pods("web", ""), "InPlaceUpdateReady", "example.com/balancer", 1)))
	s.Must(suite.Lacks(s.awaitChain("daemonset/web", "PodNotReady", "ReadinessGateClosed").Message, "example.com/balancer"))
}

func TestWhyFollowsAUnitedDeploymentIntoItsSubsets(t *testing.T) {
	t.Parallel()
	for field, chain := range map[string][]string{
		"cloneSetTemplate":   {"SubsetWaiting", "ContainerFailing", "ImagePullBackOff"},
		"deploymentTemplate": {"SubsetWaiting", "ImagePullBackOff"},
	} {
		t.Run(field, func(t *testing.T) {
			s := parallel(t)
			cluster.Kubelets().FailImage(s.image("1"))
			s.Add(s.united(field, s.pods("web", "")))
			s.Must(suite.Lacks(s.awaitChain("ud/web", chain...).Object, "pod/web-a-"))
		})
	}
}

func TestWhyNamesTheFieldThatKeepsASidecarBack(t *testing.T) {
	s := parallel(t)
	set := s.Add(s.sidecars("1", ""))
	s.settle("sidecarset/" + s.Namespace)
	s.cloneSet(1, "", "")
	s.Patch(set, s.sidecars("1", "args: [--new]"))
	finding := s.awaitChain("sidecarset/"+s.Namespace, "NotUpgradable")
	s.Must(suite.Lacks(finding.Message, "args"))
	s.obey(finding)
	s.awaitChain("sidecarset/" + s.Namespace)
}

func TestWhyFollowsJobsToTheirPods(t *testing.T) {
	s := parallel(t)
	cluster.Kubelets().FailImage(s.image("1"))
	s.Add(object("BroadcastJob", "once", fmt.Sprintf(`template: {spec: {restartPolicy: Never, containers: [{name: app, image: %q}]}}`, s.image("1"))))
	s.awaitChain("bcj/once", "ContainerFailing", "ImagePullBackOff")
}

func TestWhyFollowsASpreadToItsPendingPodAndBack(t *testing.T) {
	s := parallel(t)
	s.Add(object("WorkloadSpread", "zones", `targetRef: {apiVersion: apps.kruise.io/v1beta1, kind: CloneSet, name: web},
		subsets: [{name: moon, requiredNodeSelector: {matchExpressions: [{key: moon, operator: Exists}]}}]`))
	s.awaitChain("ws/zones", "TargetMissing")
	s.Add(object("CloneSet", "web", s.pods("web", "")))
	s.Must(suite.Lacks(s.awaitChain("ws/zones", "PodsUnschedulable", "Unschedulable").Message, "node affinity/selector"))
	held := s.awaitChain("cloneset/web", "Unschedulable", "Unschedulable", "HeldToSubset")
	s.Must(suite.Lacks(held.Message+held.Command, `"moon"`, "kubectl edit workloadspread", "/zones"))
}

func TestWhyFollowsAPodThatCannotReturnToItsRecord(t *testing.T) {
	s := parallel(t)
	state := s.Add(object("PersistentPodState", "homes", `targetRef: {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db},
		requiredPersistentTopology: {keys: [kubernetes.io/hostname]}`))
	set := s.Add(object("StatefulSet", "db", s.pods("db", "")))
	home := s.AwaitPods(1, scene.Ready)[0].Spec.NodeName
	s.Eventually(func() error {
		s.Get("homes", state)
		return suite.Lacks(fmt.Sprint(state.Object["status"]), home)
	})
	s.awaitChain("persistentpodstate/homes")
	s.Patch(set, `spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [`+home+`]}]}]}}}}}}`)
	s.awaitChain("persistentpodstate/homes", "PodsCannotReturn", "Unschedulable")
	s.Must(suite.Lacks(s.awaitChain("pod/db-0", "Unschedulable", "HeldToRecord").Message, "kubernetes.io/hostname="+home))
}

// The sandbox's nodes have no agent.
func TestWhyFindsTheAgentMissing(t *testing.T) {
	t.Parallel()
	const onNode = "selector: {names: [node-1]}"
	for target, c := range map[string]struct {
		object string
		chain  []string
	}{
		"imagepulljob/x":     {object("ImagePullJob", "x", "image: example.com/a:1, "+onNode), []string{"PullsOutstanding", "AwaitingAgent"}},
		"imagelistpulljob/x": {object("ImageListPullJob", "x", `images: ["example.com/b:1"], `+onNode), []string{"PullsOutstanding", "AwaitingAgent"}},
		"crr/x":              {object("ContainerRecreateRequest", "x", "podName: solo, containers: [{name: app}]"), []string{"AwaitingAgent"}},
		"podprobemarker/x": {`apiVersion: apps.kruise.io/v1alpha1, kind: PodProbeMarker, metadata: {name: x}, spec: {selector: {matchLabels: {app: solo}},
			probes: [{name: p, containerName: app, podConditionType: example.com/p, probe: {exec: {command: ["true"]}}}]}`, []string{"AwaitingAgent"}},
		"imagelist/imagelist": {`apiVersion: eraser.sh/v1, kind: ImageList, metadata: {name: imagelist}, spec: {images: [x]}`, []string{"Running", "Pending"}},
		"imagepolicy/x": {`apiVersion: refit.dev/v1alpha1, kind: ImagePolicy, metadata: {name: x}, spec: {keep: ["example.com/c:1"]}`,
			[]string{"WaitingForAgent", "WaitingForAgent"}},
		"affinitypolicy/x": {`apiVersion: refit.dev/v1alpha1, kind: AffinityPolicy, metadata: {name: x}, spec: {os: linux, cpu: {policy: static, reservedCount: 1}}`,
			[]string{"NotApplied", "AwaitingAgent"}},
	} {
		t.Run(target, func(t *testing.T) {
			s := parallel(t)
			s.Add(`apiVersion: v1, kind: Pod, metadata: {name: solo, labels: {app: solo}}, spec: {nodeName: node-1, containers: [{name: app, image: x}]}`)
			s.AwaitPods(1, scene.Ready)
			s.Add(c.object)
			s.Must(suite.Differs("node", "node/node-1", s.awaitChain(target, append(c.chain, "AgentMissing")...).Object))
		})
	}
}

func TestWhySaysThatTheManagerIsDown(t *testing.T) {
	s := stage{scene.New(t, cluster, scheme)}
	s.cloneSet(1, "", "")
	s.Must(running.Stop())
	t.Cleanup(func() { s.Must(startManager()) })
	s.Must(s.API.Delete(s.Context(), s.Pods(all)[0]))
	s.awaitChain("cloneset/web", "AwaitingManager", "ManagerDown")
}
