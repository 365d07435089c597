package planner_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	sim "refit.dev/refit/internal/rollout/rollouttest"
)

func (w *world) scaleInTo(replicas int32) (deleted []string) {
	*w.set.Spec.Replicas, w.rolling().MaxUnavailable = replicas, sim.Amount("100%")
	w.CatchUp()
	for _, step := range w.Plan().Stages[0] {
		deleted = append(deleted, step.Pod.Name)
	}
	return deleted
}

func TestScalingInDeletesThePodsThatAreMissedLeast(t *testing.T) {
	w := settled(t, 10, strategy{})
	cost := func(value string) func(*corev1.Pod) {
		return func(pod *corev1.Pod) { pod.Annotations[corev1.PodDeletionCost] = value }
	}
	// Listed in the order of deletion, and given to the pods against the order of their names.
	flaws := []func(*corev1.Pod){
		func(pod *corev1.Pod) { pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{Phase: corev1.PodPending} },
		func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodPending },
		func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodUnknown },
		func(pod *corev1.Pod) { w.SetReady(pod, false) },
		func(pod *corev1.Pod) { pod.Labels[pub.LifecycleStateLabel] = string(pub.StateUpdated) },
		cost("-5"),
		func(pod *corev1.Pod) { w.Now = w.Now.Add(time.Minute); w.SetReady(pod, true) },
		func(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].RestartCount = 3; cost("+9")(pod) },
		func(pod *corev1.Pod) {
			pod.CreationTimestamp.Time = pod.CreationTimestamp.Add(time.Second)
			cost("09")(pod)
		},
		func(*corev1.Pod) {},
	}
	var want []string
	for i, names := 0, w.Names(); i < len(flaws); i++ {
		name := names[len(names)-1-i]
		w.Change(name, func(pod *corev1.Pod) { pod.Spec.NodeName = name; flaws[i](pod) })
		want = append(want, name)
	}
	sim.Expect(t, "order", w.scaleInTo(0), want)
}

func (w *world) place(nodes ...string) []string {
	names := w.Names()
	for i, name := range names {
		w.Change(name, func(pod *corev1.Pod) { pod.Spec.NodeName = nodes[i] })
	}
	return names
}

func TestScalingInThinsOutCrowdedNodes(t *testing.T) {
	w := settled(t, 6, strategy{})
	pods := w.place("a", "b", "b", "c", "c", "c")
	sim.Expect(t, "deleted", w.scaleInTo(3), []string{pods[3], pods[1], pods[4]})
}

func TestScalingInFollowsTheSpreadConstraints(t *testing.T) {
	w := newWorld(t, 5, strategy{})
	w.SetTemplate(sim.Template{Image: "v1", SpreadBy: "zone"})
	w.Waves()
	w.nodes = map[string]map[string]string{"a": {"zone": "1"}, "b": {"zone": "2"}, "c": {"zone": "2"}, "d": {"zone": "2"}}
	pods := w.place("a", "a", "b", "c", "d")
	sim.Expect(t, "deleted", w.scaleInTo(4), []string{pods[2]})
}
