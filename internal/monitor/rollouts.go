package monitor

import (
	"context"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// cachePatience bounds a scrape while a cache is still filling.
const cachePatience = 2 * time.Second

var (
	setsByPhase = prometheus.NewDesc("refit_rollout_sets", "Sets in each phase.", []string{"kind", "phase"}, nil)
	unfinished  = prometheus.NewDesc("refit_rollout_unfinished", "1 for each set whose phase is not Complete.",
		[]string{"kind", "namespace", "name", "phase", "reason"}, nil)
	podsByState = prometheus.NewDesc("refit_rollout_pods", "The desired, updated and available pods of each set whose phase is not Complete.",
		[]string{"kind", "namespace", "name", "state"}, nil)
)

// Rollouts reads the sets from the cache at each scrape. A complete set has no
// series of its own, so a scrape's size follows the work, not the cluster.
type Rollouts struct {
	cache   client.Reader
	leading func() bool

	mu    sync.Mutex
	kinds []client.ObjectList
}

// NewRollouts returns a collector to register. Only the leader reports, so that sums count each set once.
func NewRollouts(cache client.Reader, leading func() bool) *Rollouts {
	return &Rollouts{cache: cache, leading: leading}
}

// Include adds a kind, once its controller runs.
func (r *Rollouts) Include(empty client.ObjectList) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kinds = append(r.kinds, empty)
}

// Describe implements prometheus.Collector.
func (r *Rollouts) Describe(out chan<- *prometheus.Desc) {
	out <- setsByPhase
	out <- unfinished
	out <- podsByState
}

// Collect implements prometheus.Collector. A kind that cannot be read is left out, and the other metrics still arrive.
func (r *Rollouts) Collect(out chan<- prometheus.Metric) {
	if !r.leading() {
		return
	}
	r.mu.Lock()
	kinds := r.kinds
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), cachePatience)
	defer cancel()
	for _, empty := range kinds {
		list, _ := empty.DeepCopyObject().(client.ObjectList)
		kind := strings.TrimSuffix(reflect.TypeOf(list).Elem().Name(), "List")
		if err := r.collect(ctx, kind, list, out); err != nil {
			log.Log.V(1).Info("Leaving a kind out of the metrics", "kind", kind, "err", err)
		}
	}
}

func (r *Rollouts) collect(ctx context.Context, kind string, list client.ObjectList, out chan<- prometheus.Metric) error {
	if err := r.cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	gauge := func(desc *prometheus.Desc, value int32, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), append([]string{kind}, labels...)...)
	}
	counts := map[string]int32{}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		set, err := meta.Accessor(item)
		if err != nil {
			return err
		}
		s, namespace, name := summarize(item), set.GetNamespace(), set.GetName()
		phase, reason := s.phase(set.GetGeneration())
		if counts[phase]++; phase != complete {
			gauge(unfinished, 1, namespace, name, phase, reason)
			gauge(podsByState, s.desired, namespace, name, "desired")
			gauge(podsByState, s.updated, namespace, name, "updated")
			gauge(podsByState, s.available, namespace, name, "available")
		}
		return nil
	})
	for _, phase := range phases {
		gauge(setsByPhase, counts[phase], phase)
	}
	return err
}
