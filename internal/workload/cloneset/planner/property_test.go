package planner_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"refit.dev/refit/api/apps/pub"
	sim "refit.dev/refit/internal/rollout/rollouttest"
)

func TestRolloutsKeepTheirBudgetsAndConverge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.Int32Range(1, 8).Draw(t, "replicas"), strategy{})
		defer t.Log(w.World)
		w.Enable(sim.Pick(t, "", "CloneSetPartitionRollback=true", "PreparingUpdateAsUpdate=true", "CloneSetShortHash=true"))
		w.Waves()
		w.drawStrategy(t)
		hook := sim.DrawHook(t)
		w.set.Spec.Lifecycle = sim.Pick(t, nil, &pub.Lifecycle{PreDelete: hook}, &pub.Lifecycle{InPlaceUpdate: hook},
			&pub.Lifecycle{PreDelete: hook, InPlaceUpdate: hook, PreNormal: hook})

		replicas, r := func() int { return int(*w.set.Spec.Replicas) }, w.rolling()
		surge := func() int {
			if r.Paused {
				return 0
			}
			return sim.Share(r.MaxSurge, replicas(), true)
		}
		w.Explore(t, w.drawEdit, sim.Limits{
			Created: func(pod *corev1.Pod) {
				if pods := len(w.Where(sim.Active)); pods > replicas()+surge() {
					t.Fatalf("creating %s made %d pods, with surge %d", pod.Name, pods, surge())
				}
			},
			TookDown: func(pod *corev1.Pod, unseenLosses int) {
				available, floor := len(w.Where(w.Available))+unseenLosses, replicas()-sim.Share(r.MaxUnavailable, replicas(), surge() == 0)
				if available < floor {
					t.Fatalf("taking %s down left %d available, below %d", pod.Name, available, floor)
				}
			},
		})

		// Lift what blocks a rollout on purpose.
		if r.Paused = false; r.PodUpdatePolicy == pub.InPlaceOnly {
			r.PodUpdatePolicy = pub.InPlaceIfPossible
		}
		if rapid.Bool().Draw(t, "the broken image is mended") {
			w.BrokenImage = ""
		} else {
			r.Partition, w.set.Spec.ScaleStrategy.MaxUnavailable = nil, nil
			w.SetTemplate(sim.Template{Image: sim.Pick(t, "v4", "v1")})
		}
		if outdated := w.Converge(t, replicas()); outdated > sim.Share(r.Partition, replicas(), true) {
			t.Fatalf("at rest with %d outdated pods; waiting for %q", outdated, w.WaitingFor())
		}
		sim.Expect(t, "marked pods", w.CountMarked(), 0)
	})
}

func (w *world) drawStrategy(t *rapid.T) {
	r := w.rolling()
	r.PodUpdatePolicy = sim.Pick(t, pub.InPlaceIfPossible, pub.Recreate, pub.InPlaceOnly)
	r.MaxSurge, r.MaxUnavailable = sim.Amount("0"), sim.Amount(sim.Pick(t, "1", "2", "20%", "50%", "100%"))
	if r.PodUpdatePolicy != pub.InPlaceOnly && rapid.Bool().Draw(t, "surges") {
		r.MaxSurge, r.MaxUnavailable = sim.Amount(sim.Pick(t, "1", "3", "25%")), sim.Amount(sim.Pick(t, "0", "1", "30%"))
	}
	r.InPlaceUpdateStrategy = &pub.InPlaceUpdateStrategy{GracePeriodSeconds: sim.Pick[int32](t, 0, 3)}
	w.set.Spec.MinReadySeconds = sim.Pick[int32](t, 0, 0, 3)
	w.set.Spec.ScaleStrategy.MaxUnavailable = sim.Pick(t, nil, nil, sim.Amount("2"))
}

func (w *world) drawEdit(t *rapid.T) {
	switch sim.Pick(t, "template", "template", "template", "replicas", "partition", "pause", "strategy") {
	case "template":
		w.DrawTemplate(t)
	case "replicas":
		*w.set.Spec.Replicas = rapid.Int32Range(0, 10).Draw(t, "replicas")
	case "partition":
		w.rolling().Partition = sim.Amount(sim.Pick(t, "0", "1", "3", "50%", "100%"))
	case "pause":
		w.rolling().Paused = !w.rolling().Paused
	case "strategy":
		w.drawStrategy(t)
	}
}
