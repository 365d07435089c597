package planner_test

import (
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	sim "refit.dev/refit/internal/rollout/rollouttest"
)

func TestRolloutsKeepTheirBudgetsAndConverge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := settled(t, rapid.Int32Range(1, 8).Draw(t, "replicas"), sim.Pick(t, parallel, parallel, ordered), strategy{})
		defer t.Log(w.World)
		w.Enable(sim.Pick(t, "", "PreparingUpdateAsUpdate=true"))
		w.drawStrategy(t)
		hook := sim.DrawHook(t)
		w.set.Spec.Lifecycle = sim.Pick(t, nil, &pub.Lifecycle{PreDelete: hook}, &pub.Lifecycle{InPlaceUpdate: hook},
			&pub.Lifecycle{PreDelete: hook, InPlaceUpdate: hook, PreNormal: hook})

		replicas, r := func() int { return int(*w.set.Spec.Replicas) }, w.rolling()
		w.Explore(t, w.drawEdit, sim.Limits{
			Created: func(pod *corev1.Pod) {
				if !w.wants(pod) {
					t.Fatalf("%s was created, but its ordinal is not wanted", pod.Name)
				}
			},
			TookDown: func(pod *corev1.Pod, unseenLosses int) {
				available := unseenLosses + len(w.Where(func(pod *corev1.Pod) bool { return w.Available(pod) && w.wants(pod) }))
				if floor := replicas() - max(sim.Share(r.MaxUnavailable, replicas(), false), 1); w.wants(pod) && available < floor {
					t.Fatalf("taking %s down left %d available, below %d", pod.Name, available, floor)
				}
			},
		})

		// A broken pod halts a rollout by design, so the image is mended.
		w.BrokenImage = ""
		if r.Paused = false; r.PodUpdatePolicy == pub.InPlaceOnly {
			r.PodUpdatePolicy = pub.InPlaceIfPossible
		}
		if outdated := w.Converge(t, replicas()); outdated > int(*r.Partition) {
			t.Fatalf("at rest with %d outdated pods; waiting for %q", outdated, w.WaitingFor())
		}
		sim.Expect(t, "marked pods", w.CountMarked(), 0)
	})
}

// wants counts the ordinals one by one, unlike the planner.
func (w *world) wants(pod *corev1.Pod) bool {
	for ordinal, left := 0, *w.set.Spec.Replicas; left > 0; ordinal++ {
		if slices.Contains(w.set.Spec.ReserveOrdinals, intstr.FromInt(ordinal)) {
			continue
		}
		if left--; pod.Name == "web-"+strconv.Itoa(ordinal) {
			return true
		}
	}
	return false
}

func (w *world) drawStrategy(t *rapid.T) {
	*w.rolling() = strategy{
		Partition:             new(sim.Pick[int32](t, 0, 0, 1, 3)),
		PodUpdatePolicy:       sim.Pick(t, pub.InPlaceIfPossible, pub.Recreate, pub.InPlaceOnly),
		InPlaceUpdateStrategy: &pub.InPlaceUpdateStrategy{GracePeriodSeconds: sim.Pick[int32](t, 0, 3)},
		MinReadySeconds:       new(sim.Pick[int32](t, 0, 0, 3)),
	}
	if r := w.rolling(); w.set.Spec.PodManagementPolicy == parallel {
		r.MaxUnavailable, r.UnorderedUpdate = sim.Amount(sim.Pick(t, "1", "2", "10%", "50%")), sim.Pick(t, nil, &pub.UnorderedUpdate{})
		w.set.Spec.ScaleStrategy = sim.Pick(t, nil, &v1beta1.StatefulSetScaleStrategy{MaxUnavailable: sim.Amount("1")})
	}
}

func (w *world) drawEdit(t *rapid.T) {
	switch sim.Pick(t, "template", "template", "template", "replicas", "reserve", "pause", "strategy") {
	case "template":
		w.DrawTemplate(t)
	case "replicas":
		*w.set.Spec.Replicas = rapid.Int32Range(0, 10).Draw(t, "replicas")
	case "reserve":
		w.reserve(sim.Pick(t, nil, []string{"0"}, []string{"1", "3"})...)
	case "pause":
		w.rolling().Paused = !w.rolling().Paused
	case "strategy":
		w.drawStrategy(t)
	}
}
