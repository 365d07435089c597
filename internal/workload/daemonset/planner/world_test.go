package planner_test

import (
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
	"refit.dev/refit/internal/workload/daemonset/planner"
)

func TestMain(m *testing.M) { sim.Main(m) }

type strategy = pub.DaemonSetRollingUpdate

type world struct {
	*sim.World
	set         *v1beta1.DaemonSet
	nodes       []corev1.Node
	failedUntil map[string]time.Time
	// settledNodes is set where the nodes do not change, as the controller then sorts them once.
	settledNodes *planner.Nodes
}

// newWorld has nodes n1, n2, ...
func newWorld(t sim.Failer, nodes int, rolling strategy) *world {
	w := &world{set: &v1beta1.DaemonSet{Spec: v1beta1.DaemonSetSpec{
		UpdateStrategy: pub.DaemonSetUpdateStrategy{Type: pub.RollingUpdate, RollingUpdate: &rolling},
	}}}
	w.World = sim.New(t, w, w.set)
	w.NamedSlots = true
	for range nodes {
		w.addNode()
	}
	return w
}

// settled is a set whose pods are all available at image v1.
func settled(t sim.Failer, nodes int, rolling strategy) *world {
	w := newWorld(t, nodes, rolling)
	w.Waves()
	return w
}

func (w *world) addNode() {
	name := "n" + strconv.Itoa(len(w.nodes)+1)
	w.nodes = append(w.nodes, corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"name": name}}})
}

func (w *world) rolling() *strategy { return w.set.Spec.UpdateStrategy.RollingUpdate }

func (w *world) judge(pods []*rollout.Facts) *planner.Fleet {
	nodes := w.settledNodes
	if nodes == nil {
		nodes = planner.SortNodes(w.nodes)
	}
	return planner.Judge(&planner.Snapshot{
		Set: w.set, History: &w.History, Pods: pods, Nodes: nodes, FailedUntil: w.failedUntil,
	}, w.Gates, w.Now)
}

func (w *world) Decide(pods []*rollout.Facts) *rollout.Plan { return w.judge(pods).Plan() }

func (w *world) Complete(pod *corev1.Pod, step rollout.Step) {
	pod.Labels, pod.Spec.NodeName = labels.Merge(pod.Labels, planner.RevisionLabels(step.Revision)), step.ID
}

func (w *world) MinReady() time.Duration {
	return time.Duration(w.set.Spec.MinReadySeconds) * time.Second
}

// on names the active pods of a node, oldest first.
func (w *world) on(node string) []string {
	return w.Where(func(pod *corev1.Pod) bool { return sim.Active(pod) && pod.Spec.NodeName == node })
}

func BenchmarkPlan(b *testing.B) {
	sim.BenchmarkPlan(b, func(size int) *sim.World {
		w := newWorld(b, size, strategy{Type: pub.RollInPlaceIfPossible, MaxUnavailable: sim.Amount("20%")})
		w.set.Spec.BurstReplicas, w.settledNodes = sim.Amount("100%"), planner.SortNodes(w.nodes)
		return w.World
	})
}
