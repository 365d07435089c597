package planner_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
)

func TestRolloutsKeepTheirBudgetsAndConverge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := settled(t, rapid.IntRange(1, 7).Draw(t, "nodes"), strategy{})
		defer t.Log(w.World)
		w.drawStrategy(t)
		w.set.Spec.Lifecycle = sim.Pick(t, nil, &pub.Lifecycle{PreDelete: sim.DrawHook(t)})

		r := w.rolling()
		limit := func(value *intstr.IntOrString) int { return sim.Share(value, len(w.nodes), true) }
		w.Explore(t, w.drawEdit, sim.Limits{
			Created: func(pod *corev1.Pod) {
				if working := w.working(pod.Spec.NodeName); len(working) > 2 || len(working) > 1 && r.MaxSurge == nil {
					t.Fatalf("creating %s made %v", pod.Name, working)
				}
				// Only a surge beside a pod that serves needs room, as far as the manager can know.
				if w.serves(pod.Spec.NodeName) && w.countNodes(w.surges)-w.UnseenRecoveries() > limit(r.MaxSurge) {
					t.Fatalf("creating %s made %d nodes surge", pod.Name, w.countNodes(w.surges))
				}
			},
			TookDown: func(pod *corev1.Pod, unseenLosses int) {
				// Old pods behind a partition are not the rollout's concern.
				down := w.countNodes(func(node string) bool { return !w.serves(node) && (r.Partition == nil || !w.hasOld(node)) })
				if handedOver := slices.ContainsFunc(w.Known(), func(other *rollout.Facts) bool {
					return other.Pod.Name != pod.Name && other.Pod.Spec.NodeName == pod.Spec.NodeName && w.Available(other.Pod)
				}); handedOver || r.MaxSurge != nil {
					down = 1
				} else if r.Partition != nil {
					down -= w.UnseenEnds()
				}
				if !w.serves(pod.Spec.NodeName) && down-unseenLosses > limit(r.MaxUnavailable) {
					t.Fatalf("taking %s down left %d nodes without an available pod", pod.Name, down)
				}
			},
		})

		if r.Paused = nil; rapid.Bool().Draw(t, "the broken image is mended") {
			w.BrokenImage = ""
		} else {
			r.Partition = nil
			w.SetTemplate(sim.Template{Image: sim.Pick(t, "v4", "v1")})
		}
		if outdated := w.Converge(t, len(w.nodes)); outdated > sim.Share(r.Partition, len(w.nodes), false) {
			t.Fatalf("at rest with %d outdated pods; waiting for %q", outdated, w.WaitingFor())
		}
	})
}

func (w *world) countNodes(fits func(string) bool) int {
	return len(slices.DeleteFunc(slices.Clone(w.nodes), func(node corev1.Node) bool { return !fits(node.Name) }))
}

func (w *world) working(node string) []string {
	return slices.DeleteFunc(w.on(node), func(name string) bool { return w.Pods[name].Labels[pub.LifecycleStateLabel] != "" })
}

func (w *world) serves(node string) bool {
	return slices.ContainsFunc(w.on(node), func(name string) bool { return w.Available(w.Pods[name]) })
}

func (w *world) isOld(name string) bool {
	return w.Pods[name].Labels[appsv1.ControllerRevisionHashLabelKey] != w.History.Update.Hash()
}

func (w *world) hasOld(node string) bool { return slices.ContainsFunc(w.working(node), w.isOld) }

// surges reports whether an old pod serves beside a new one that does not yet.
func (w *world) surges(node string) bool {
	pods := w.working(node)
	return len(pods) == 2 && w.isOld(pods[0]) && w.Available(w.Pods[pods[0]]) && !w.isOld(pods[1]) && !sim.IsTrue(w.Pods[pods[1]], corev1.PodReady)
}

func (w *world) drawStrategy(t *rapid.T) {
	r := w.rolling()
	r.Type, r.MaxUnavailable, r.MaxSurge = sim.Pick(t, pub.RollInPlaceIfPossible, pub.RollStandard), sim.Amount(sim.Pick(t, "1", "2", "50%")), nil
	if r.Type == pub.RollStandard && rapid.Bool().Draw(t, "surges") {
		r.MaxUnavailable, r.MaxSurge = nil, r.MaxUnavailable
	}
	w.set.Spec.MinReadySeconds, w.set.Spec.BurstReplicas = sim.Pick[int32](t, 0, 0, 3), sim.Pick(t, nil, sim.Amount("1"))
}

func (w *world) drawEdit(t *rapid.T) {
	switch sim.Pick(t, "template", "template", "template", "node", "partition", "pause", "strategy") {
	case "template":
		w.DrawTemplate(t)
	case "node":
		w.addNode()
	case "partition":
		w.rolling().Partition = sim.Pick(t, nil, sim.Amount("1"), sim.Amount("50%"))
	case "pause":
		w.rolling().Paused = sim.Pick(t, nil, new(true))
	case "strategy":
		w.drawStrategy(t)
	}
}
