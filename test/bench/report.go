package main

import (
	"errors"
	"fmt"
	"slices"
)

// What Refit promises. A run that misses one of these fails.
const (
	maxRatio        = 1.5
	maxScaleWrites  = 2.2
	maxUpdateWrites = 3.2
)

func (p phase) ratio() float64 { return p.refit.elapsed.Seconds() / p.floor.elapsed.Seconds() }

func printPair(number int, p pair, pods int) {
	for i, phase := range []phase{p.scale, p.update} {
		fmt.Printf("  pair %d %-6s  floor %5.2f s  Refit %5.2f s  ratio %.2f  writes/pod %.2f  CPU %.2f s  memory %3.0f MiB  fewest ready %d\n",
			number, []string{"scale", "update"}[i], phase.floor.elapsed.Seconds(), phase.refit.elapsed.Seconds(), phase.ratio(),
			phase.usage.writes/float64(pods), phase.usage.cpuSeconds, phase.usage.residentMB, phase.refit.fewestReady)
	}
}

// summarize prints the medians, and returns the promises that were missed.
func summarize(w workload, o options, pairs []pair) error {
	var misses []error
	for _, part := range []struct {
		name      string
		of        func(pair) phase
		maxWrites float64
		minReady  int
	}{
		{"scale", func(p pair) phase { return p.scale }, maxScaleWrites, 0},
		{"update", func(p pair) phase { return p.update }, maxUpdateWrites, o.pods - (o.pods*maxUnavailablePercent+99)/100},
	} {
		sorted := func(value func(phase) float64) []float64 {
			var values []float64
			for _, p := range pairs {
				values = append(values, value(part.of(p)))
			}
			slices.Sort(values)
			return values
		}
		median := func(value func(phase) float64) float64 { return medianOf(sorted(value)) }
		ratio := median(phase.ratio)
		writes := median(func(p phase) float64 { return p.usage.writes }) / float64(o.pods)
		fewest := int(sorted(func(p phase) float64 { return float64(p.refit.fewestReady) })[0])
		fmt.Printf("  median %-6s  floor %5.2f s  Refit %5.2f s  ratio %.2f  writes/pod %.2f  CPU %.2f s  memory %3.0f MiB  fewest ready %d\n", part.name,
			median(func(p phase) float64 { return p.floor.elapsed.Seconds() }), median(func(p phase) float64 { return p.refit.elapsed.Seconds() }),
			ratio, writes, median(func(p phase) float64 { return p.usage.cpuSeconds }), median(func(p phase) float64 { return p.usage.residentMB }), fewest)
		if ratio > maxRatio || writes > part.maxWrites || fewest < part.minReady {
			misses = append(misses, fmt.Errorf("%s, %s: wanted at most %.1f times the floor, at most %.1f writes a pod and at least %d pods ready",
				w.kind, part.name, maxRatio, part.maxWrites, part.minReady))
		}
	}
	return errors.Join(misses...)
}
