// Package otlp pushes Eraser's metrics to an OpenTelemetry collector.
package otlp

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"
)

const patience = 15 * time.Second

// Meter sums up one service's metrics, and sends them when it is told to.
type Meter struct {
	reader *sdk.ManualReader
	meter  metric.Meter
}

// maxSeries leaves one for each node, and bounds the memory where nodes come and go.
const maxSeries = 20_000

// NewMeter starts nothing in the background.
func NewMeter(service string) *Meter {
	reader := sdk.NewManualReader()
	provider := sdk.NewMeterProvider(sdk.WithReader(reader), sdk.WithCardinalityLimit(maxSeries),
		sdk.WithResource(resource.NewSchemaless(attribute.String("service.name", service))))
	return &Meter{reader, provider.Meter("eraser")}
}

// Count adds to a counter.
func (m *Meter) Count(name string, amount int64, attributes ...attribute.KeyValue) {
	counter, _ := m.meter.Int64Counter(name) // only a malformed name fails
	counter.Add(context.Background(), amount, metric.WithAttributes(attributes...))
}

// CountOn adds to a node's counter.
func (m *Meter) CountOn(node, name string, amount int64) {
	m.Count(name, amount, attribute.String("node name", node))
}

// Time adds to a histogram of seconds.
func (m *Meter) Time(name string, span time.Duration) {
	histogram, _ := m.meter.Float64Histogram(name, metric.WithUnit("s"), metric.WithExplicitBucketBoundaries(0, 10, 20, 30, 40, 50, 60))
	histogram.Record(context.Background(), span.Seconds())
}

// Push sends the sums so far over plain HTTP to host:port. Without an endpoint it does nothing.
func (m *Meter) Push(ctx context.Context, endpoint string) error {
	if endpoint == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var sums metricdata.ResourceMetrics
	if err := m.reader.Collect(ctx, &sums); err != nil || len(sums.ScopeMetrics) == 0 {
		return err
	}
	exporter, err := otlpmetrichttp.New(ctx, otlpmetrichttp.WithEndpoint(endpoint), otlpmetrichttp.WithURLPath("/v1/metrics"), otlpmetrichttp.WithInsecure())
	if err != nil {
		return err
	}
	return errors.Join(exporter.Export(ctx, &sums), exporter.Shutdown(ctx))
}
