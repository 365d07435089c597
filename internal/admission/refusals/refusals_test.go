package refusals

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func TestAFloodOfRefusalsIsCountedInBoundedSeriesAndFiles(t *testing.T) {
	directory, registry := t.TempDir(), prometheus.NewRegistry()
	book, err := New(directory, registry)
	if err != nil {
		t.Fatal(err)
	}
	const refusals = 3 * maxSeries
	user := strings.Repeat("u", 5000)
	for i := range refusals {
		book.Budget(Subject{"CloneSet", "shop", strconv.Itoa(i)}, user)
	}
	families, err := registry.Gather()
	files, listErr := os.ReadDir(directory)
	if err := errors.Join(err, listErr, book.Close()); err != nil {
		t.Fatal(err)
	}
	sum := 0.0
	for _, series := range families[0].GetMetric() {
		sum += series.GetCounter().GetValue()
	}
	if count := len(families[0].GetMetric()); count != maxSeries+1 || sum != refusals || len(files) != 2 {
		t.Errorf("%d series that add up to %v, and %d files", count, sum, len(files))
	}
}
