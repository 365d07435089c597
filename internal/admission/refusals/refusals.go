// Package refusals counts and logs what the guards refuse.
package refusals

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"gopkg.in/natefinch/lumberjack.v2"
)

const (
	// maxSeries bounds each counter, whose labels are chosen by users.
	maxSeries = 1000
	overflow  = "other"
	// The log takes at most twice this on disk.
	logMegabytes = 10
)

// Subject is what a refusal protected.
type Subject struct{ Kind, Namespace, Name string }

type line struct {
	Event string
	Subject
	UserAgent string
}

// Book is safe for concurrent use.
type Book struct {
	mu                                    sync.Mutex
	file                                  io.WriteCloser
	budgets, workloads, namespaces, kinds counter
}

type counter struct {
	*prometheus.CounterVec
	seen map[[2]string]bool
}

// New logs to protection.log in the directory, or to standard error where that
// cannot be written.
func New(directory string, metrics prometheus.Registerer) (*Book, error) {
	var problems []error
	count := func(name, help, subject string) counter {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{subject, "username"})
		problems = append(problems, metrics.Register(vector))
		return counter{vector, map[[2]string]bool{}}
	}
	b := &Book{
		budgets:    count("pod_unavailable_budget", "Requests that a PodUnavailableBudget refused.", "kind_namespace_name"),
		workloads:  count("workload_deletion_protection", "Refused deletions of workloads.", "kind_namespace_name"),
		namespaces: count("namespace_deletion_protection", "Refused deletions of namespaces.", "name"),
		kinds:      count("crd_deletion_protection", "Refused deletions of CRDs.", "name"),
	}
	if _, err := os.Stat(directory); err == nil {
		b.file = &lumberjack.Logger{Filename: filepath.Join(directory, "protection.log"), MaxSize: logMegabytes, MaxBackups: 1}
	}
	return b, errors.Join(problems...)
}

// Close releases the log.
func (b *Book) Close() error {
	if b.file == nil {
		return nil
	}
	return b.file.Close()
}

// Budget notes that a budget kept a pod of the subject up.
func (b *Book) Budget(subject Subject, user string) {
	b.note(b.budgets, subject.joined(), line{"PodUnavailableBudget", subject, user})
}

// Deletion notes that the subject's label kept it from deletion.
func (b *Book) Deletion(subject Subject, user string) {
	entry := line{"DeletionProtection", subject, user}
	switch subject.Kind {
	case "Service", "Ingress":
	case "Namespace":
		b.note(b.namespaces, subject.Name, entry)
	case "CustomResourceDefinition":
		b.note(b.kinds, subject.Name, entry)
	default:
		b.note(b.workloads, subject.joined(), entry)
	}
}

func (s Subject) joined() string { return s.Kind + "_" + s.Namespace + "_" + s.Name }

func (b *Book) note(c counter, subject string, entry line) {
	b.mu.Lock()
	defer b.mu.Unlock()
	series := [2]string{subject, entry.UserAgent}
	if !c.seen[series] && len(c.seen) >= maxSeries {
		series = [2]string{overflow, overflow}
	}
	c.seen[series] = true
	c.WithLabelValues(series[:]...).Inc()
	if b.file == nil || json.NewEncoder(b.file).Encode(entry) != nil {
		_ = json.NewEncoder(os.Stderr).Encode(entry) // there is nowhere left to report a failure
	}
}
