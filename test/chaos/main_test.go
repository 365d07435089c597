//go:build unix

// Package chaos_test injects faults into two real manager processes while their workloads change.
package chaos_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"refit.dev/refit/internal/sandbox"
	"refit.dev/refit/internal/sandbox/operator"
	"refit.dev/refit/internal/sandbox/sandboxtest"
	"refit.dev/refit/test/scene"
)

const nodes = 5

var (
	wanted  = flag.Int("faults", 12, "the faults to inject")
	seed    = flag.Uint64("seed", 1, "the seed of the faults and the edits; their timing is the machine's")
	only    = flag.String("only", "", "inject only the faults whose name has this text")
	cluster *sandbox.Cluster
)

func TestMain(m *testing.M) {
	if settings := os.Getenv(replicaVariable); settings != "" {
		fmt.Fprintln(os.Stderr, "the manager ends:", runReplica(settings))
		os.Exit(1)
	}
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	sandboxtest.Main(m, sandbox.Options{Nodes: nodes, StartDelay: 200 * time.Millisecond}, func(c *sandbox.Cluster) (func(), error) {
		cluster = c
		return nil, operator.Install(context.Background(), c.Config())
	})
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	s := scene.New(t, cluster, clientgoscheme.Scheme)
	managers := startManagers(s)
	apps := deploy(s)
	awaitRest(s, apps)
	watcher := observe(s, apps)

	ctx, stopEdits := context.WithCancel(s.Context())
	var edits sync.WaitGroup
	edits.Go(func() { keepEditing(ctx, s, apps, rand.New(rand.NewPCG(*seed, 1))) })
	injected := inject(s, managers, rand.New(rand.NewPCG(*seed, 2)))
	stopEdits()
	edits.Wait()

	began := time.Now()
	awaitRest(s, apps)
	for _, name := range slices.Sorted(maps.Keys(injected)) {
		t.Logf("%5d × %s", injected[name], name)
	}
	t.Logf("at rest %s after the last fault", time.Since(began).Round(time.Second))
	watcher.conclude()
}

// pause is the passing of time that a fault or a user's pace consists of. It reports whether ctx lives on.
func pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}
