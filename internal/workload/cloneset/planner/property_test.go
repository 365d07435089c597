package planner_test

import (
	"flag"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout"
)

// TestMain fixes the seed. Pass -rapid.seed=0 -rapid.checks=100000 to search further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.steps": "150", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestRolloutsKeepTheirBudgetsAndConverge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.Int32Range(1, 8).Draw(t, "replicas"), v1beta1.CloneSetRollingUpdate{})
		gates, err := features.Parse(pick(t, "", "CloneSetPartitionRollback=true", "PreparingUpdateAsUpdate=true", "CloneSetShortHash=true"))
		if err != nil {
			t.Fatal(err)
		}
		w.options.Gates, w.brokenImage = gates, "broken"
		w.waves()
		drawStrategy(t, w)
		drawHooks(t, w)
		defer func() { t.Log(w) }()
		w.onWrite = func(before, after *corev1.Pod) { checkLimits(t, w, before, after) }

		anyPod := func(do func(string)) func(*rapid.T) {
			return func(t *rapid.T) {
				if names := w.names(); len(names) > 0 {
					do(pick(t, names...))
				}
			}
		}
		manager := func(t *rapid.T) { partialRound(t, w) }
		nodes := func(t *rapid.T) {
			for _, name := range w.names() {
				if rapid.Bool().Draw(t, "moves") {
					w.kubelet(name)
				}
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"manager": manager, "manager again": manager, "manager once more": manager,
			"nodes": nodes, "nodes again": nodes,
			"hook":   anyPod(func(name string) { answerHook(w, name) }),
			"watch":  func(t *rapid.T) { w.deliver(rapid.IntRange(0, len(w.undelivered)).Draw(t, "events")) },
			"caught": func(*rapid.T) { w.deliver(len(w.undelivered)) },
			"time":   func(*rapid.T) { w.now = w.now.Add(2 * time.Second) },
			"edit":   func(t *rapid.T) { drawEdit(t, w) },
			"fault": func(t *rapid.T) {
				pick(t, anyPod(w.sicken), anyPod(w.evict), anyPod(w.mark), func(*rapid.T) { w.failOver() },
					anyPod(func(name string) { w.change(name, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }) }))(t)
			},
		})
		checkConvergence(t, w)
	})
}

func pick[T any](t *rapid.T, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, "choice")]
}

func drawStrategy(t *rapid.T, w *world) {
	r := w.rolling()
	r.PodUpdatePolicy = pick(t, pub.InPlaceIfPossible, pub.Recreate, pub.InPlaceOnly)
	r.MaxSurge, r.MaxUnavailable = amount("0"), amount(pick(t, "1", "2", "20%", "50%", "100%"))
	if r.PodUpdatePolicy != pub.InPlaceOnly && rapid.Bool().Draw(t, "surges") {
		r.MaxSurge, r.MaxUnavailable = amount(pick(t, "1", "3", "25%")), amount(pick(t, "0", "1", "30%"))
	}
	r.InPlaceUpdateStrategy = &pub.InPlaceUpdateStrategy{GracePeriodSeconds: pick[int32](t, 0, 3)}
	w.set.Spec.MinReadySeconds = pick[int32](t, 0, 0, 3)
	w.set.Spec.ScaleStrategy.MaxUnavailable = pick(t, nil, nil, amount("2"))
}

func drawHooks(t *rapid.T, w *world) {
	hook := &pub.LifecycleHook{LabelsHandler: map[string]string{hookLabel: "on"}, MarkPodNotReady: rapid.Bool().Draw(t, "drains")}
	w.set.Spec.Lifecycle = pick(t, nil, &pub.Lifecycle{PreDelete: hook}, &pub.Lifecycle{InPlaceUpdate: hook}, &pub.Lifecycle{PreDelete: hook, InPlaceUpdate: hook, PreNormal: hook})
}

func drawEdit(t *rapid.T, w *world) {
	switch pick(t, "template", "template", "template", "replicas", "partition", "pause", "strategy") {
	case "template":
		w.setTemplate(template{image: pick(t, "v2", "v1", "v3", "broken"), note: pick(t, "", "", "n"), command: pick(t, "", "", "", "c")})
	case "replicas":
		*w.set.Spec.Replicas = rapid.Int32Range(0, 10).Draw(t, "replicas")
	case "partition":
		w.rolling().Partition = amount(pick(t, "0", "1", "3", "50%", "100%"))
	case "pause":
		w.rolling().Paused = !w.rolling().Paused
	case "strategy":
		drawStrategy(t, w)
	}
}

// partialRound plans from whatever the watch has delivered. Any stage may be the
// one that runs, any write may be refused, and the manager may die between two.
func partialRound(t *rapid.T, w *world) {
	plan := w.plan()
	var steps []rollout.Step
	if len(plan.Stages) > 0 {
		steps = pick(t, plan.Stages...)
	}
	for _, step := range slices.Concat(steps, plan.Upkeep) {
		switch rapid.IntRange(0, 15).Draw(t, "luck") {
		case 14:
		case 15:
			w.carryOut(step, 1)
			w.failOver()
			return
		default:
			w.carryOut(step, len(step.Edits))
		}
	}
}

func answerHook(w *world, name string) bool {
	pod := w.pods[name]
	state := pub.LifecycleState(pod.Labels[pub.LifecycleStateLabel])
	release := state == pub.StatePreparingDelete || state == pub.StatePreparingUpdate
	if _, present := pod.Labels[hookLabel]; present != release || state == pub.StateUpdating {
		return false
	}
	w.change(name, func(pod *corev1.Pod) {
		if pod.Labels[hookLabel] = "on"; release {
			delete(pod.Labels, hookLabel)
		}
	})
	return true
}

// share resolves a limit with integers alone.
func share(value *intstr.IntOrString, total int, up bool) int {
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

func checkLimits(t *rapid.T, w *world, before, after *corev1.Pod) {
	replicas, r := int(*w.set.Spec.Replicas), w.rolling()
	surge := share(r.MaxSurge, replicas, true)
	if r.Paused {
		surge = 0
	}
	if pods := len(w.where(active)); before == nil && pods > replicas+surge {
		t.Fatalf("creating %s made %d pods, with replicas %d and surge %d", after.Name, pods, replicas, surge)
	}
	if before != nil && before.Spec.Containers[0].Image != after.Spec.Containers[0].Image && isTrue(before, pub.InPlaceUpdateReady) {
		t.Fatalf("the image of %s changed behind an open gate", after.Name)
	}
	if !w.available(before) || w.available(after) {
		return
	}
	// Nobody can answer for a failure that the watch has not delivered.
	available := len(w.where(w.available))
	for _, event := range w.undelivered {
		if event.loss {
			available++
		}
	}
	if floor := replicas - share(r.MaxUnavailable, replicas, surge == 0); available < floor {
		t.Fatalf("taking %s down left %d available, below %d", after.Name, available, floor)
	}
}

// checkConvergence ends the faults and lifts what blocks a rollout on purpose.
func checkConvergence(t *rapid.T, w *world) {
	r := w.rolling()
	if r.Paused = false; r.PodUpdatePolicy == pub.InPlaceOnly {
		r.PodUpdatePolicy = pub.InPlaceIfPossible
	}
	if rapid.Bool().Draw(t, "the broken image is mended") {
		w.brokenImage = ""
	} else {
		r.Partition, w.set.Spec.ScaleStrategy.MaxUnavailable = nil, nil
		w.setTemplate(template{image: pick(t, "v4", "v1")})
	}
	for _, name := range w.where(func(pod *corev1.Pod) bool { return pod.Annotations["sick"] != "" }) {
		w.change(name, func(pod *corev1.Pod) { delete(pod.Annotations, "sick") })
	}
	for quiet, rounds := 0, 0; quiet < 3; rounds++ {
		if rounds > 400 {
			t.Fatalf("still busy after %d rounds", rounds)
		}
		before := w.version
		w.round()
		for _, name := range w.names() {
			answerHook(w, name)
			w.kubelet(name)
		}
		if w.now, quiet = w.now.Add(2*time.Second), quiet+1; w.version != before {
			quiet = 0
		}
	}

	replicas, outdated := int(*w.set.Spec.Replicas), 0
	if pods, available := len(w.where(active)), len(w.where(w.available)); pods != replicas || available != replicas {
		t.Fatalf("at rest with %d pods, %d available, of %d; waiting for %q", pods, available, replicas, w.waitingFor())
	}
	for _, name := range w.where(active) {
		pod := w.pods[name]
		labelled := w.history.Find(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		if want := labelled.Template; pod.Status.ContainerStatuses[0].Image != want.Spec.Containers[0].Image ||
			pod.Spec.Containers[0].Command[0] != want.Spec.Containers[0].Command[0] || pod.Annotations["note"] != want.Annotations["note"] {
			t.Fatalf("%s is labelled %s but runs %v", name, labelled.Name, pod.Spec.Containers[0])
		}
		if _, marked := pod.Labels[pub.SpecifiedDeleteLabel]; marked {
			t.Fatalf("%s is still marked", name)
		}
		if labelled != w.history.Update {
			outdated++
		}
	}
	if partition := share(r.Partition, replicas, true); outdated > partition {
		t.Fatalf("at rest with %d outdated pods and partition %d; waiting for %q", outdated, partition, w.waitingFor())
	}
}
