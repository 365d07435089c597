package planner_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
	"refit.dev/refit/internal/workload/daemonset/planner"
)

func firstThree() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "name", Operator: "In", Values: []string{"n1", "n2", "n3"}}}}
}

func TestTheWindowOfARollout(t *testing.T) {
	for name, c := range map[string]struct {
		partition string
		selector  *metav1.LabelSelector
		newOnN1   bool
		want      string
		reason    rollout.Reason
	}{
		"a partition":                {partition: "4", want: "n6 n5", reason: rollout.HeldByPartition},
		"a new pod takes a place":    {partition: "4", newOnN1: true, want: "n6", reason: rollout.HeldByPartition},
		"a percentage rounds down":   {partition: "45%", want: "n6 n5 n4 n3", reason: rollout.HeldByPartition},
		"a selector":                 {partition: "0", selector: firstThree(), want: "n3 n2 n1", reason: rollout.HeldBySelector},
		"a selector and a partition": {partition: "5", selector: firstThree(), want: "n3", reason: rollout.HeldBySelector},
	} {
		w := settled(t, 6, strategy{
			Type: pub.RollInPlaceIfPossible, MaxUnavailable: sim.Amount("100%"), Partition: sim.Amount(c.partition), Selector: c.selector, Paused: new(true),
		})
		w.SetTemplate(sim.Template{Image: "v2"})
		if c.newOnN1 {
			w.Evict(w.on("n1")[0])
			sim.Expect(t, "a lost pod comes back new, even while paused", w.Waves(), []string{"CreatePod v2 n1"})
		}
		w.rolling().Paused = nil
		sim.Expect(t, name, w.Waves(), []string{"UpdateInPlace v2 " + c.want})
		sim.Expect(t, name+": reason", w.WaitingFor(), c.reason)
	}
}

func TestPartitionedScalingStartsOnTheFirstNodes(t *testing.T) {
	for _, partition := range []string{"7", "70%"} {
		w := newWorld(t, 10, strategy{Partition: sim.Amount(partition)})
		w.set.Spec.ScaleStrategy = &v1beta1.DaemonSetScaleStrategy{PartitionedScaling: true}
		sim.Expect(t, partition, w.Waves(), []string{"CreatePod v1 n1 n10 n2"})
	}
}

func TestABurstIsNeverLessThanOne(t *testing.T) {
	for burst, want := range map[string]string{"2": "CreatePod v1 n1 n2, CreatePod v1 n3", "1%": "CreatePod v1 n1, CreatePod v1 n2, CreatePod v1 n3", "-1": "CreatePod v1 n1 n2 n3"} {
		w := newWorld(t, 3, strategy{})
		w.set.Spec.BurstReplicas = sim.Amount(burst)
		sim.Expect(t, burst, w.Act(), want)
	}
}

func TestOldPodsThatAreDownAllGoAndAreCountedFirst(t *testing.T) {
	w := settled(t, 4, strategy{MaxUnavailable: sim.Amount("1")})
	w.Sicken(w.on("n1")[0])
	w.Sicken(w.on("n2")[0])
	w.SetTemplate(sim.Template{Image: "v2"})
	sim.Expect(t, "waves", w.Waves(), []string{"DeletePod v1 n2 n1", "CreatePod v2 n1 n2", "DeletePod v1 n4", "CreatePod v2 n4", "DeletePod v1 n3", "CreatePod v2 n3"})
}

func TestSurgeDeletesTheOldPodOnceTheNewIsAvailable(t *testing.T) {
	w := settled(t, 3, strategy{MaxSurge: sim.Amount("1")})
	w.Sicken(w.on("n1")[0])
	w.SetTemplate(sim.Template{Image: "v2"})
	sim.Expect(t, "waves", w.Waves(), []string{"CreatePod v2 n3 n1, DeletePod v1 n1", "DeletePod v1 n3, CreatePod v2 n2", "DeletePod v1 n2"})
}

func TestWhichNodesGetAndKeepAPod(t *testing.T) {
	taint := func(key string, effect corev1.TaintEffect) func(*corev1.Node, *corev1.PodSpec) {
		return func(node *corev1.Node, _ *corev1.PodSpec) {
			node.Spec.Taints = []corev1.Taint{{Key: key, Effect: effect}}
		}
	}
	for name, c := range map[string]struct {
		change      func(*corev1.Node, *corev1.PodSpec)
		gets, keeps bool
	}{
		"NoExecute":        {taint("x", corev1.TaintEffectNoExecute), false, false},
		"NoSchedule":       {taint("x", corev1.TaintEffectNoSchedule), false, true},
		"PreferNoSchedule": {taint("x", corev1.TaintEffectPreferNoSchedule), true, true},
		"cordoned":         {taint(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule), true, true},
		"unreachable":      {taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute), true, true},
		"no network":       {taint(corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule), false, true},
		"another nodeName": {func(_ *corev1.Node, spec *corev1.PodSpec) { spec.NodeName = "n2" }, false, false},
		"not selected":     {func(_ *corev1.Node, spec *corev1.PodSpec) { spec.NodeSelector = map[string]string{"name": "n2"} }, false, false},
		"the other system": {func(node *corev1.Node, spec *corev1.PodSpec) {
			node.Labels[corev1.LabelOSStable], spec.OS = "windows", &corev1.PodOS{Name: corev1.Linux}
		}, false, false},
	} {
		w := settled(t, 1, strategy{Paused: new(true)})
		c.change(&w.nodes[0], &w.History.Update.Template.Spec)
		w.Waves()
		sim.Expect(t, name+": keeps", len(w.on("n1")) == 1, c.keeps)
		for _, pod := range w.on("n1") {
			w.Evict(pod)
		}
		w.Waves()
		sim.Expect(t, name+": gets", len(w.on("n1")) == 1, c.gets)
	}
}

func TestANodeThatTakesNoNewPod(t *testing.T) {
	for name, c := range map[string]struct {
		rolling strategy
		gates   string
		want    []string
	}{
		"loses its old one":         {strategy{}, "", []string{"DeletePod v1 n1"}},
		"is left out with the gate": {strategy{}, "DaemonSetPruneIneligibleNodes=true", nil},
		"is never surged onto":      {strategy{MaxSurge: sim.Amount("1")}, "", nil},
	} {
		w := settled(t, 1, c.rolling)
		w.Enable(c.gates)
		w.nodes[0].Spec.Taints = []corev1.Taint{{Key: "x", Effect: corev1.TaintEffectNoSchedule}}
		w.SetTemplate(sim.Template{Image: "v2"})
		sim.Expect(t, name, w.Waves(), c.want)
		sim.Expect(t, name+": misscheduled", w.judge(w.Known()).Count().NumberMisscheduled == 1, c.want == nil)
	}
}

func TestAFinishedPodIsNotReplacedDuringItsDelayEvenWithSurge(t *testing.T) {
	w := settled(t, 1, strategy{MaxSurge: sim.Amount("1")})
	w.failedUntil = map[string]time.Time{"n1": w.Now.Add(time.Minute)}
	w.Change(w.on("n1")[0], func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded })
	sim.Expect(t, "meanwhile", w.Act(), "")
	w.Now = w.Plan().RecheckAt()
	sim.Expect(t, "afterwards", w.Act(), "DeletePod v1 n1, CreatePod v1 n1")
}

func TestATemplateGenerationVouchesForPodsOnlyUntilTheTemplateChanges(t *testing.T) {
	w := settled(t, 1, strategy{})
	w.set.Annotations = map[string]string{planner.TemplateGenerationAnnotation: "4"}
	w.Change(w.on("n1")[0], func(pod *corev1.Pod) { pod.Labels[planner.TemplateGenerationLabel] = "4" })
	w.SetTemplate(sim.Template{Image: "v2"})
	sim.Expect(t, "under an inherited revision", w.Waves(), nil)
	w.History.Update.Annotations, w.History.Update.Revision = map[string]string{planner.StampAnnotation: "true"}, 2
	sim.Expect(t, "under one of Refit's", w.Act(), "DeletePod v1 n1")
}
