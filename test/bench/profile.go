package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// storedWrites counts everyone's requests that can store something other than a lease, by verb, resource and outcome.
func (b *bench) storedWrites(ctx context.Context) (map[string]float64, error) {
	text, err := b.core.Discovery().RESTClient().Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	counts := map[string]float64{}
	for _, series := range families["apiserver_request_total"].GetMetric() {
		label := map[string]string{}
		for _, pair := range series.GetLabel() {
			label[pair.GetName()] = pair.GetValue()
		}
		if verb := label["verb"]; verb != "GET" && verb != "LIST" && verb != "WATCH" && label["dry_run"] == "" && label["resource"] != "leases" {
			counts[verb+" "+strings.TrimSuffix(label["resource"]+"/"+label["subresource"], "/")+" "+label["code"]] += series.GetCounter().GetValue()
		}
	}
	if err == nil && len(counts) == 0 {
		err = errors.New("the API server's metrics show no write at all")
	}
	return counts, err
}

// cpuByProgram reads the seconds of this process, which runs the kubelets and the floor, and of its children.
func cpuByProgram() map[string]float64 {
	const ticksPerSecond = 100
	seconds, self := map[string]float64{}, strconv.Itoa(os.Getpid())
	paths, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, path := range paths {
		text, _ := os.ReadFile(path) // the process may have ended
		if f := strings.Fields(string(text)); len(f) > 14 && (f[0] == self || f[3] == self) {
			user, _ := strconv.ParseFloat(f[13], 64)
			system, _ := strconv.ParseFloat(f[14], 64)
			seconds[strings.Trim(f[1], "()")] += (user + system) / ticksPerSecond
		}
	}
	return seconds
}

// profile returns a function that prints what has been spent since, if -profile asks for that.
func (b *bench) profile(ctx context.Context) func() error {
	if !b.profiling {
		return func() error { return nil }
	}
	writes, unread := b.storedWrites(ctx)
	cpu := cpuByProgram()
	return func() error {
		spent := growth(cpu, cpuByProgram(), 1)
		now, err := b.storedWrites(ctx)
		fmt.Printf("    CPU seconds: %s\n    writes a pod: %s\n", spent, growth(writes, now, float64(b.pods)))
		return errors.Join(unread, err)
	}
}

func growth(before, after map[string]float64, unit float64) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(after)) {
		if grown := (after[key] - before[key]) / unit; grown >= 0.01 {
			parts = append(parts, fmt.Sprintf("%s: %.2f", key, grown))
		}
	}
	return strings.Join(parts, ", ")
}
