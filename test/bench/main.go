// Command bench measures refit-manager against a floor: the same pods brought up
// and updated by plain goroutines that make only the writes that are needed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

type options struct {
	manager           string
	pods, sets, pairs int
	profiling         bool
}

func main() {
	var o options
	flag.StringVar(&o.manager, "manager", "bin/refit-manager", "The manager's binary.")
	flag.IntVar(&o.pods, "pods", 1000, "Pods in each run.")
	flag.IntVar(&o.sets, "sets", 1, "CloneSets or StatefulSets among which the pods are divided.")
	flag.IntVar(&o.pairs, "pairs", 5, "Pairs of runs, one of the floor and one of Refit.")
	flag.BoolVar(&o.profiling, "profile", false, "Print each phase's CPU time by program, and its writes by everyone. Linux only.")
	only := flag.String("run", "", "Measure only what matches this expression: a kind, Neighbours or Bystanders.")
	flag.Parse()
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	if err := run(o, *only); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(o options, only string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	chosen, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	if o.pods < 1 || o.pairs < 1 || o.sets < 1 || o.pods%o.sets != 0 {
		return errors.New("-pods, -sets and -pairs must be at least 1, and -sets must divide -pods")
	}
	if o.sets > 1 && chosen.MatchString("DaemonSet") {
		return errors.New("-sets does not apply to a DaemonSet: give -run CloneSet")
	}
	var misses []error
	for _, w := range workloads() {
		if !chosen.MatchString(w.kind) {
			continue
		}
		pairs, err := measure(ctx, w, o)
		if err != nil {
			return fmt.Errorf("%s: %w", w.kind, err)
		}
		misses = append(misses, summarize(w, o, pairs))
	}
	if chosen.MatchString(broadcastKind) {
		misses = append(misses, measureBroadcast(ctx, o))
	}
	if chosen.MatchString(neighboursName) {
		misses = append(misses, measureNeighbours(ctx, o))
	}
	if chosen.MatchString(bystandersName) {
		misses = append(misses, measureBystanders(ctx, o))
	}
	return errors.Join(misses...)
}
