package duty_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/utils/clock"

	"refit.dev/refit/internal/agent/duty"
)

func TestTheBackOffGrowsWithTimeAndNotWithEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		passes := make(chan int, 32)
		queue := duty.NewQueue(&duty.Kit{Clock: clock.RealClock{}}, 3*time.Second, 10*time.Second, func(context.Context, string) (time.Duration, error) {
			second := int(time.Since(began).Seconds())
			if passes <- second; second > 20 {
				return 0, nil
			}
			return 0, errors.New("not yet")
		})
		go queue.Run(t.Context())
		for range 3 {
			queue.Add("pod")
			synctest.Wait()
		}
		<-time.After(time.Hour)
		var got []int
		for len(passes) > 0 {
			got = append(got, <-passes)
		}
		if want := []int{0, 0, 0, 3, 9, 19, 29}; !slices.Equal(got, want) {
			t.Errorf("passes at seconds %v, want %v", got, want)
		}
	})
}

func TestAKeyHasOnePassAtATimeAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		passes, release := map[string]int{}, make(chan struct{})
		queue := duty.NewQueue(&duty.Kit{Clock: clock.RealClock{}}, time.Second, time.Second, func(_ context.Context, key string) (time.Duration, error) {
			mu.Lock()
			passes[key]++
			mu.Unlock()
			<-release
			return 0, nil
		})
		go queue.Run(t.Context())
		for _, key := range []string{"a", "a", "a", "b"} {
			queue.Add(key)
			synctest.Wait()
		}
		if passes["a"] != 1 || passes["b"] != 1 {
			t.Errorf("while blocked, the passes are %v", passes)
		}
		close(release)
		synctest.Wait()
		if passes["a"] != 2 || passes["b"] != 1 {
			t.Errorf("in the end, the passes are %v", passes)
		}
	})
}
