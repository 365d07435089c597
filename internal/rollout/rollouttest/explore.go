package rollouttest

import (
	"flag"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

// Main runs a package's tests with a fixed seed. Pass -rapid.seed=0
// -rapid.checks=100000 to search further.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.steps": "150", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Pick draws one of the choices.
func Pick[T any](t *rapid.T, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, "choice")]
}

// DrawHook draws a hook that AnswerHook answers.
func DrawHook(t *rapid.T) *pub.LifecycleHook {
	return &pub.LifecycleHook{LabelsHandler: map[string]string{HookLabel: "on"}, MarkPodNotReady: rapid.Bool().Draw(t, "drains")}
}

// DrawTemplate draws an edit that may go in place or not, and may be broken.
func (w *World) DrawTemplate(t *rapid.T) {
	w.BrokenImage = "broken"
	w.SetTemplate(Template{Image: Pick(t, "v2", "v1", "v3", "broken"), Note: Pick(t, "", "", "n"), Command: Pick(t, "", "", "", "c")})
}

// Limits are a kind's promises, each checked right after a write of the manager.
type Limits struct {
	// Created is called for a new pod.
	Created func(*corev1.Pod)
	// TookDown is called for a pod that was available. Nobody can answer for the
	// losses that the watch has not delivered, so their number comes with it.
	TookDown func(pod *corev1.Pod, unseenLosses int)
}

// UnseenRecoveries counts the pods that have turned Ready without the manager knowing.
func (w *World) UnseenRecoveries() int {
	return w.unseen(func(e watchEvent) bool { return e.recovery })
}

// UnseenEnds counts the unavailable pods that have ended without the manager knowing.
func (w *World) UnseenEnds() int { return w.unseen(func(e watchEvent) bool { return e.end }) }

func (w *World) unseen(fits func(watchEvent) bool) int {
	return len(w.undelivered) - len(slices.DeleteFunc(slices.Clone(w.undelivered), fits))
}

// Explore lets edits, pod failures, a lagging watch, refused writes and changes
// of leader happen in random order.
func (w *World) Explore(t *rapid.T, edit func(*rapid.T), limits Limits) {
	w.OnWrite = func(before, after *corev1.Pod) {
		if before == nil {
			limits.Created(after)
			return
		}
		if before.Spec.Containers[0].Image != after.Spec.Containers[0].Image && IsTrue(before, pub.InPlaceUpdateReady) {
			t.Fatalf("the image of %s changed behind an open gate", after.Name)
		}
		if w.Available(before) && !w.Available(after) {
			limits.TookDown(after, w.unseen(func(e watchEvent) bool { return e.loss }))
		}
	}
	anyPod := func(do func(string)) func(*rapid.T) {
		return func(t *rapid.T) {
			if names := w.Names(); len(names) > 0 {
				do(Pick(t, names...))
			}
		}
	}
	manager := func(t *rapid.T) { w.partialRound(t) }
	nodes := func(t *rapid.T) {
		for _, name := range w.Names() {
			if rapid.Bool().Draw(t, "moves") {
				w.Kubelet(name)
			}
		}
	}
	t.Repeat(map[string]func(*rapid.T){
		"manager": manager, "manager again": manager, "manager once more": manager,
		"nodes": nodes, "nodes again": nodes,
		"hook":   anyPod(func(name string) { w.AnswerHook(name) }),
		"watch":  func(t *rapid.T) { w.Deliver(rapid.IntRange(0, len(w.undelivered)).Draw(t, "events")) },
		"caught": func(*rapid.T) { w.CatchUp() },
		"time":   func(*rapid.T) { w.Now = w.Now.Add(2 * time.Second) },
		"edit":   edit,
		"fault": func(t *rapid.T) {
			Pick(t, anyPod(w.Sicken), anyPod(w.Evict), anyPod(w.Mark), func(*rapid.T) { w.FailOver() },
				anyPod(func(name string) { w.Change(name, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }) }))(t)
		},
	})
}

// partialRound plans from whatever the watch has delivered. Any stage may be the
// one that runs, any write may be refused, and the manager may die between two.
func (w *World) partialRound(t *rapid.T) {
	plan := w.Plan()
	var steps []rollout.Step
	if len(plan.Stages) > 0 {
		steps = Pick(t, plan.Stages...)
	}
	for _, step := range slices.Concat(steps, plan.Upkeep) {
		switch rapid.IntRange(0, 15).Draw(t, "luck") {
		case 14:
		case 15:
			w.CarryOut(step, 1)
			w.FailOver()
			return
		default:
			w.CarryOut(step, len(step.Edits))
		}
	}
}

// Converge ends the faults and lets all run until nothing moves. It checks that
// the wanted number of pods are then available and run what they are labelled
// with, and returns how many are outdated.
func (w *World) Converge(t *rapid.T, replicas int) (outdated int) {
	for _, name := range w.Where(func(pod *corev1.Pod) bool { return pod.Annotations["sick"] != "" }) {
		w.Change(name, func(pod *corev1.Pod) { delete(pod.Annotations, "sick") })
	}
	for quiet, rounds := 0, 0; quiet < 3; rounds++ {
		if rounds > 400 {
			t.Fatalf("still busy after %d rounds", rounds)
		}
		before := w.version
		w.Round()
		for _, name := range w.Names() {
			w.AnswerHook(name)
			w.Kubelet(name)
		}
		if w.Now, quiet = w.Now.Add(2*time.Second), quiet+1; w.version != before {
			quiet = 0
		}
	}

	if pods, available := len(w.Where(Active)), len(w.Where(w.Available)); pods != replicas || available != replicas {
		t.Fatalf("at rest with %d pods, %d available, of %d; waiting for %q", pods, available, replicas, w.WaitingFor())
	}
	for _, name := range w.Where(Active) {
		pod := w.Pods[name]
		labelled := w.History.Find(revision.HashOf(pod.Labels[appsv1.ControllerRevisionHashLabelKey]))
		if want := labelled.Template; pod.Status.ContainerStatuses[0].Image != want.Spec.Containers[0].Image ||
			pod.Spec.Containers[0].Command[0] != want.Spec.Containers[0].Command[0] || pod.Annotations["note"] != want.Annotations["note"] {
			t.Fatalf("%s is labelled %s but runs %v", name, labelled.Name, pod.Spec.Containers[0])
		}
		if labelled != w.History.Update {
			outdated++
		}
	}
	return outdated
}

// Share resolves a limit with integers alone.
func Share(value *intstr.IntOrString, total int, up bool) int {
	if value == nil || value.Type == intstr.Int {
		return int(orZero(value).IntVal)
	}
	percent, _ := strconv.Atoi(strings.TrimSuffix(value.StrVal, "%"))
	if up {
		return (percent*total + 99) / 100
	}
	return percent * total / 100
}

func orZero(value *intstr.IntOrString) intstr.IntOrString {
	if value == nil {
		return intstr.IntOrString{}
	}
	return *value
}

// Amount reads a number or a percentage.
func Amount(text string) *intstr.IntOrString { return new(intstr.Parse(text)) }

// Expect fails the test unless the values are equal.
func Expect[T any](t Failer, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// BenchmarkPlan measures one round's planning for a set in which every pod is
// available and outdated. One small set stays in the processor's caches, so ten
// of them are also planned in turn: they take as much memory as the large one.
func BenchmarkPlan(b *testing.B, populate func(size int) *World) {
	for _, c := range []struct{ size, sets int }{{1000, 1}, {1000, 10}, {10_000, 1}} {
		var plans []func() *rollout.Plan
		for range c.sets {
			w := populate(c.size)
			w.Waves()
			w.SetTemplate(Template{Image: "v2"})
			pods := rollout.NewCensus(Selector()).Take(w.known.List(w.owner.GetUID()))
			if len(pods) != c.size {
				b.Fatalf("the set has %d pods", len(pods))
			}
			plans = append(plans, func() *rollout.Plan { return w.kind.Decide(pods) })
		}
		b.Run("pods="+strconv.Itoa(c.size)+"/sets="+strconv.Itoa(c.sets), func(b *testing.B) {
			b.ReportAllocs()
			for turn := 0; b.Loop(); turn++ {
				if plans[turn%c.sets]().Idle() {
					b.Fatal("there is nothing to plan")
				}
			}
		})
	}
}
