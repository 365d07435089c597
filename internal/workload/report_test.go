package workload

import (
	"testing"
	"time"
)

func TestProgressWaitsLongerBehindABacklogButNotForever(t *testing.T) {
	for _, c := range []struct {
		pods, waitingSets int
		want              time.Duration
	}{
		{10, 0, 10 * time.Millisecond},
		{10_000, 0, time.Second},
		{10, 200, 20*time.Second + 10*time.Millisecond},
		{10_000, 50_000, time.Minute + time.Second},
	} {
		if got := reportPause(c.pods, c.waitingSets); got != c.want {
			t.Errorf("%d pods and %d waiting sets: %s, want %s", c.pods, c.waitingSets, got, c.want)
		}
	}
}
