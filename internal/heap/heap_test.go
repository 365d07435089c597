package heap

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"testing/synctest"
	"time"
)

var garbage []byte

func forcedCollections() uint64 {
	sample := []metrics.Sample{{Name: "/gc/cycles/forced:gc-cycles"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func TestMemoryIsReleasedOnceAfterABurst(t *testing.T) {
	live := make([]byte, 16<<20)
	runtime.GC()
	synctest.Test(t, func(t *testing.T) {
		go Release(t.Context(), AfterBurst)
		for i, step := range []struct{ busy, released bool }{{busy: true}, {busy: true}, {released: true}, {}, {}} {
			for i := 0; step.busy && i < 64; i++ {
				garbage = make([]byte, 1<<20)
			}
			before := forcedCollections()
			time.Sleep(period)
			synctest.Wait()
			if released := forcedCollections() > before; released != step.released {
				t.Errorf("period %d: released is %v", i, released)
			}
		}
	})
	runtime.KeepAlive(live)
}
