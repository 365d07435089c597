package planner_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

func TestMain(m *testing.M) { sim.Main(m) }

type strategy = v1beta1.CloneSetRollingUpdate

type world struct {
	*sim.World
	set     *v1beta1.CloneSet
	options planner.Options
	nodes   map[string]map[string]string
}

func newWorld(t sim.Failer, replicas int32, rolling strategy) *world {
	w := &world{set: &v1beta1.CloneSet{Spec: v1beta1.CloneSetSpec{
		Replicas: &replicas, UpdateStrategy: v1beta1.CloneSetUpdateStrategy{Type: pub.RollingUpdate, RollingUpdate: &rolling},
	}}}
	w.World = sim.New(t, w, w.set)
	return w
}

// settled is a set whose pods are all available at image v1.
func settled(t sim.Failer, replicas int32, s strategy) *world {
	w := newWorld(t, replicas, s)
	w.Waves()
	return w
}

func (w *world) rolling() *strategy { return w.set.Spec.UpdateStrategy.RollingUpdate }

func (w *world) judge(pods []*rollout.Facts) *planner.Fleet {
	w.options.Gates = w.Gates
	return planner.Judge(&planner.Snapshot{Set: w.set, History: &w.History, Pods: pods, NodeLabels: w.nodes}, w.options, w.Now)
}

func (w *world) count() pub.CloneSetStatus { return w.judge(w.Known()).Count() }

func (w *world) Decide(pods []*rollout.Facts) *rollout.Plan {
	fleet := w.judge(pods)
	plan := fleet.Plan()
	if status := fleet.Count(); status.Replicas == *w.set.Spec.Replicas && status.UpdatedReplicas == status.Replicas {
		w.History.Current = w.History.Update
	}
	return plan
}

func (w *world) Complete(pod *corev1.Pod, step rollout.Step) {
	pod.Labels = labels.Merge(pod.Labels, planner.RevisionLabels(step.Revision, w.Gates))
	rollout.SetState(pod, pub.StatePreparingNormal, w.Now)
}

func (w *world) MinReady() time.Duration {
	return time.Duration(w.set.Spec.MinReadySeconds) * time.Second
}
