// Package chaos injects faults while workloads, sidecars and budgets change, and checks what is promised of their pods.
// Its own test does so in the sandbox, to two manager processes. The lab's does so to nodes.
package chaos

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"refit.dev/refit/test/scene"
)

// Stage is a cluster that runs Refit with the gate PodUnavailableBudgetUpdateGate.
type Stage struct {
	*scene.Scene
	Config *rest.Config
	Nodes  int
	// Claims says that the cluster provisions volumes.
	Claims bool
	// Image names the one to use in an edit.
	Image func(version int) string
	// Pace is the longest pause between two edits.
	Pace  time.Duration
	Await func(check func() error)
}

// Fault is one kind of trouble.
type Fault struct {
	Name   string
	Weight int
	// Grave faults take turns, and leave time to recover, so that the workloads still move.
	Grave bool
	// Aim may wait for a target. The strike reports whether it hit anything, and only then counts.
	Aim func() (strike func(span time.Duration) bool)
}

// Settings shape a run.
type Settings struct {
	faults int
	seed   uint64
	only   string
}

// Flags adds the settings to the test's flags.
func Flags(faults int) *Settings {
	s := &Settings{}
	flag.IntVar(&s.faults, "faults", faults, "the faults to inject")
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of the faults and the edits; their timing is the machine's")
	flag.StringVar(&s.only, "only", "", "inject only the faults whose name has this text")
	return s
}

// None reports whether no fault is wanted.
func (s Settings) None() bool { return s.faults == 0 }

// Run returns once the workloads have come to rest after the last fault.
func (s Stage) Run(settings Settings, faults []Fault) {
	apps := deploy(s)
	awaitRest(s, apps)
	watcher := observe(s, apps)

	ctx, stopEdits := context.WithCancel(s.Context())
	var edits sync.WaitGroup
	s.Cleanup(edits.Wait)
	edits.Go(func() { keepEditing(ctx, s, apps, rand.New(rand.NewPCG(settings.seed, 1))) })
	injected := s.inject(settings, faults)
	stopEdits()
	edits.Wait()
	for _, name := range slices.Sorted(maps.Keys(injected)) {
		s.Logf("%5d × %s", injected[name], name)
	}

	began := time.Now()
	awaitRest(s, apps)
	s.Logf("at rest %s after the last fault", time.Since(began).Round(time.Second))
	watcher.conclude()
}

// idleTries is how often a fault may miss before it has hit once.
const idleTries = 12

// inject lets faults overlap, and returns how many of each hit.
func (s Stage) inject(settings Settings, faults []Fault) map[string]int {
	var deck []Fault
	for _, f := range faults {
		if strings.Contains(f.Name, settings.only) {
			deck = append(deck, slices.Repeat([]Fault{f}, f.Weight)...)
		}
	}
	if len(deck) == 0 {
		s.Fatalf("no fault's name has %q", settings.only)
	}
	var (
		random   = rand.New(rand.NewPCG(settings.seed, 2))
		mu       sync.Mutex
		hit      = map[string]int{}
		tried    = map[string]int{}
		total    int
		striking sync.WaitGroup
	)
	defer striking.Wait()
	enough := func() bool {
		mu.Lock()
		defer mu.Unlock()
		return total >= settings.faults || s.Failed()
	}
	for !enough() {
		f, span := deck[random.IntN(len(deck))], time.Duration(100+random.IntN(700))*time.Millisecond
		strike := f.Aim()
		striking.Go(func() {
			if strike(span) {
				mu.Lock()
				defer mu.Unlock()
				hit[f.Name]++
				total++
			}
		})
		if f.Grave {
			striking.Wait()
			Pause(s.Context(), time.Second)
		}
		Pause(s.Context(), time.Duration(random.IntN(1200))*time.Millisecond)
		if tried[f.Name]++; tried[f.Name] == idleTries {
			if striking.Wait(); hit[f.Name] == 0 {
				s.Errorf("%q never hits", f.Name)
			}
		}
	}
	return hit
}

// Pause is the passing of time that a fault or a user's pace consists of. It reports whether ctx lives on.
func Pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}
