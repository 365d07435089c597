//go:build unix

package chaos_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/internal/manager"
	"refit.dev/refit/test/scene"
)

// fault reports whether it hit anything. Only then does it count.
type fault struct {
	name   string
	weight int
	// grave faults take turns, and leave time to recover, so that the workloads still move.
	grave  bool
	strike func(leader *replica, span time.Duration) bool
}

func faults(s *scene.Scene) []fault {
	ctx := s.Context()
	return slices.DeleteFunc([]fault{
		{"refuse writes", 50, false, func(r *replica, span time.Duration) bool { return r.line.refuse.last(ctx, span) }},
		{"lose the answers to writes", 60, false, func(r *replica, span time.Duration) bool { return r.line.loseAnswers.last(ctx, span) }},
		{"delay watches", 40, false, func(r *replica, span time.Duration) bool { return r.line.delayWatches.last(ctx, 3*span) }},
		{"drop watches", 8, false, func(r *replica, _ time.Duration) bool { return r.line.dropWatches() }},
		{"cut the nodes off", 10, false, func(_ *replica, span time.Duration) bool {
			cluster.Kubelets().Pause(s.Namespace)
			defer cluster.Kubelets().Resume(s.Namespace)
			return pause(ctx, 2*span)
		}},
		{"rotate the certificate", 3, true, func(*replica, time.Duration) bool {
			webhook := manager.DefaultOptions().Webhook
			return s.API.Delete(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: webhook.Namespace, Name: webhook.SecretName}}) == nil
		}},
		{"kill the leader", 8, true, func(r *replica, _ time.Duration) bool { return r.process.Load().Kill() == nil }},
		{"freeze the leader past its lease", 8, true, func(r *replica, span time.Duration) bool { return r.freeze(ctx, leaseDuration+time.Second+span) }},
		{"restart the API server", 1, true, func(*replica, time.Duration) bool {
			err := cluster.RestartAPIServer(ctx)
			if err != nil {
				s.Error(err)
			}
			return err == nil
		}},
	}, func(f fault) bool { return !strings.Contains(f.name, *only) })
}

// inject lets faults overlap, and returns how many of each hit.
func inject(s *scene.Scene, pair *managers, random *rand.Rand) map[string]int {
	var deck []fault
	for _, f := range faults(s) {
		deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
	}
	if len(deck) == 0 {
		s.Fatalf("no fault's name has %q", *only)
	}
	var (
		mu       sync.Mutex
		hit      = map[string]int{}
		total    int
		striking sync.WaitGroup
		leader   *replica
	)
	enough := func() bool {
		mu.Lock()
		defer mu.Unlock()
		return total >= *wanted || s.Failed()
	}
	for !enough() {
		f, span := deck[random.IntN(len(deck))], time.Duration(100+random.IntN(700))*time.Millisecond
		s.Eventually(func() error {
			leader = pair.leader()
			return scene.Differs("a manager leads", true, leader != nil)
		})
		target := leader
		striking.Go(func() {
			if f.strike(target, span) {
				mu.Lock()
				defer mu.Unlock()
				hit[f.name]++
				total++
			}
		})
		if f.grave {
			striking.Wait()
			pause(s.Context(), time.Second)
		}
		pause(s.Context(), time.Duration(random.IntN(1200))*time.Millisecond)
	}
	striking.Wait()
	return hit
}
