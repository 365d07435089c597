package agent

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"

	"refit.dev/refit/internal/heap"
)

const (
	// The default of 100 lets the heap reach 4 MiB before the first collection.
	gcPercent = 50
	// Each processor has its own caches of memory, and nodes may have hundreds.
	maxProcessors = 2
	// releaseAfter is how much must have been allocated to make a collection worth its CPU.
	releaseAfter = 256 << 10
)

// KeepSmall trades a little CPU for memory, which is paid for on every node. It
// sets up the whole process, so it is main's and not Run's. GOGC and GOMAXPROCS
// overrule it.
func KeepSmall(ctx context.Context) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), maxProcessors))
	}
	go heap.Release(ctx, func(use heap.Use) bool { return use.SinceRelease >= releaseAfter })
}
