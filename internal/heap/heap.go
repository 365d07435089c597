// Package heap hands back the memory that a burst of work left, which Go keeps up to twice the live heap.
package heap

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const period = 5 * time.Second

// Use is in bytes.
type Use struct {
	// Live is what the last collection kept.
	Live uint64
	// SinceRelease and Lately were allocated since the last release, and in the last period.
	SinceRelease, Lately uint64
}

// AfterBurst waits for calm, as a busy process would fill the heap again at once.
// It adds no more collections than twice those that the burst caused anyway.
func AfterBurst(use Use) bool {
	return use.SinceRelease >= use.Live && use.Lately < use.Live/8
}

// Release collects whenever it is due, until ctx ends.
func Release(ctx context.Context, due func(Use) bool) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var atRelease, atTick uint64
	for ticks := time.Tick(period); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		metrics.Read(samples)
		allocated := samples[1].Value.Uint64()
		if due(Use{Live: samples[0].Value.Uint64(), SinceRelease: allocated - atRelease, Lately: allocated - atTick}) {
			// Pooled buffers outlive one collection.
			runtime.GC()
			debug.FreeOSMemory()
			atRelease = allocated
		}
		atTick = allocated
	}
}
