package main

import (
	"context"
	"errors"
	"net/http"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// usage is what the manager says it has spent.
type usage struct {
	// writes counts every request but GETs: events, status, the lease and conflicts too.
	writes     float64
	cpuSeconds float64
	residentMB float64
}

func readUsage(ctx context.Context, metricsURL string) (usage, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, metricsURL, nil)
	if err != nil {
		return usage{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return usage{}, err
	}
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return usage{}, err
	}
	requests := families["rest_client_requests_total"].GetMetric()
	cpu, memory := families["process_cpu_seconds_total"].GetMetric(), families["process_resident_memory_bytes"].GetMetric()
	if len(requests) == 0 || len(cpu) == 0 || len(memory) == 0 {
		return usage{}, errors.New("the manager's metrics lack its requests, CPU or memory")
	}
	u := usage{cpuSeconds: cpu[0].GetCounter().GetValue(), residentMB: memory[0].GetGauge().GetValue() / (1 << 20)}
	for _, series := range requests {
		for _, label := range series.GetLabel() {
			if label.GetName() == "method" && label.GetValue() != http.MethodGet {
				u.writes += series.GetCounter().GetValue()
			}
		}
	}
	return u, nil
}

func (u usage) since(earlier usage) usage {
	return usage{u.writes - earlier.writes, u.cpuSeconds - earlier.cpuSeconds, u.residentMB}
}
