package planner_test

import (
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
	"refit.dev/refit/internal/workload/statefulset/planner"
)

func TestMain(m *testing.M) { sim.Main(m) }

type strategy = pub.StatefulSetRollingUpdate

type world struct {
	*sim.World
	set    *v1beta1.StatefulSet
	claims []planner.TemplateClaims
}

func newWorld(t sim.Failer, replicas int32, policy appsv1.PodManagementPolicyType, rolling strategy) *world {
	w := &world{set: &v1beta1.StatefulSet{Spec: v1beta1.StatefulSetSpec{
		Replicas: &replicas, PodManagementPolicy: policy, UpdateStrategy: pub.StatefulSetUpdateStrategy{Type: pub.RollingUpdate, RollingUpdate: &rolling},
	}}}
	w.World = sim.New(t, w, w.set)
	w.NamedSlots, w.OnClaim = true, func(step rollout.Step) { step.ClaimEdit(step.Claim) }
	return w
}

const (
	ordered  = appsv1.OrderedReadyPodManagement
	parallel = appsv1.ParallelPodManagement
)

// settled is a set whose pods are all available at image v1.
func settled(t sim.Failer, replicas int32, policy appsv1.PodManagementPolicyType, rolling strategy) *world {
	w := newWorld(t, replicas, policy, rolling)
	w.Waves()
	return w
}

func (w *world) rolling() *strategy { return w.set.Spec.UpdateStrategy.RollingUpdate }

func (w *world) judge(pods []*rollout.Facts) *planner.Fleet {
	return planner.Judge(&planner.Snapshot{Set: w.set, History: &w.History, Pods: pods, Claims: w.claims}, w.Gates, w.Now)
}

func (w *world) Decide(pods []*rollout.Facts) *rollout.Plan {
	fleet := w.judge(pods)
	plan := fleet.Plan()
	if fleet.Count().CurrentRevision == w.History.Update.Name {
		w.History.Current = w.History.Update
	}
	return plan
}

func (w *world) Complete(pod *corev1.Pod, step rollout.Step) {
	fleet := w.judge(nil)
	pod.Name = "web-" + step.ID
	pod.Labels = labels.Merge(pod.Labels, labels.Merge(planner.RevisionLabels(step.Revision), fleet.IdentityLabels(step.ID)))
	rollout.SetState(pod, fleet.Policy.BirthState(pod), w.Now)
}

func (w *world) MinReady() time.Duration {
	if rolling := w.rolling(); rolling != nil && rolling.MinReadySeconds != nil {
		return time.Duration(*rolling.MinReadySeconds) * time.Second
	}
	return 0
}

func (w *world) reserve(items ...string) {
	w.set.Spec.ReserveOrdinals = nil
	for _, item := range items {
		w.set.Spec.ReserveOrdinals = append(w.set.Spec.ReserveOrdinals, intstr.Parse(item))
	}
}

func (w *world) each(do func(string), ordinals ...int) {
	for _, ordinal := range ordinals {
		do("web-" + strconv.Itoa(ordinal))
	}
}

func (w *world) holdForDeletion() {
	w.set.Spec.Lifecycle = &pub.Lifecycle{PreDelete: &pub.LifecycleHook{LabelsHandler: map[string]string{sim.HookLabel: "on"}}}
}

func BenchmarkPlan(b *testing.B) {
	sim.BenchmarkPlan(b, func(size int) *sim.World {
		return newWorld(b, int32(size), parallel, strategy{PodUpdatePolicy: pub.InPlaceIfPossible, MaxUnavailable: sim.Amount("20%")}).World
	})
}
