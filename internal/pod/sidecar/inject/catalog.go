package inject

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/spec"
)

const (
	selectorIndex = "selectors"
	// namespacePrefix tells a namespace's label from a pod's. No label key has a space.
	namespacePrefix = "namespace "
	// maxKeysPerSet bounds the combinations of In values under which one set is filed.
	maxKeysPerSet = 64
	// compiledSets is how many decoded sets and revisions are kept.
	compiledSets = 2048
)

// Catalog finds the sets that select a pod without looking at the others.
//
// A selector's shape is the label keys that it requires. A set is filed under
// the values that it allows for those keys, and a pod is looked up once for each
// shape whose keys it has. Clusters have few shapes, however many sets.
type Catalog struct {
	cached   client.Reader
	compiled *lru.Cache
	filled   atomic.Bool

	mu sync.RWMutex
	// shapes is by first key. It only grows, and does so before the cache shows the set.
	shapes map[string][]shape
}

type shape []requiredKey

type requiredKey struct {
	name string
	// valued is false if the index leaves the value to the selector.
	valued bool
}

// NewCatalog reads from a cache, to which Index must be applied first.
func NewCatalog(cached client.Reader) *Catalog {
	return &Catalog{cached: cached, compiled: lru.New(compiledSets), shapes: map[string][]shape{}}
}

// Index files the cache's sets.
func (c *Catalog) Index(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &v1beta1.SidecarSet{}, selectorIndex, func(object client.Object) []string {
		if set, ok := object.(*v1beta1.SidecarSet); ok && !set.Spec.InjectionStrategy.Paused {
			return c.file(set)
		}
		return nil
	})
}

func (c *Catalog) file(set *v1beta1.SidecarSet) []string {
	var form shape
	keys := []string{""}
	for i, written := range []*metav1.LabelSelector{set.Spec.Selector, set.Spec.NamespaceSelector} {
		for _, requirement := range requirements(written) {
			values := requirement.Values().UnsortedList()
			required := requiredKey{name: []string{"", namespacePrefix}[i] + requirement.Key()}
			if required.valued = len(values) > 0 && len(keys)*len(values) <= maxKeysPerSet; !required.valued {
				values = []string{""}
			}
			var longer []string
			for _, key := range keys {
				for _, value := range values {
					longer = append(longer, key+required.part(value))
				}
			}
			form, keys = append(form, required), longer
		}
	}
	first := ""
	if len(form) > 0 {
		first = form[0].name
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.ContainsFunc(c.shapes[first], func(known shape) bool { return slices.Equal(known, form) }) {
		c.shapes[first] = append(c.shapes[first], form)
	}
	return keys
}

func (k requiredKey) part(value string) string {
	if !k.valued {
		return k.name + ","
	}
	return k.name + "=" + value + ","
}

// requirements lists, in a fixed order, those that only an object with the key can meet.
func requirements(written *metav1.LabelSelector) labels.Requirements {
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return nil
	}
	all, _ := selector.Requirements()
	all = slices.DeleteFunc(slices.Clone(all), func(r labels.Requirement) bool {
		return r.Operator() == selection.NotIn || r.Operator() == selection.DoesNotExist
	})
	slices.SortFunc(all, func(a, b labels.Requirement) int { return strings.Compare(a.String(), b.String()) })
	return all
}

// lookups gives the index keys under which a set for this pod would be filed.
func (c *Catalog) lookups(pod, namespace labels.Set) []string {
	facts := labels.Merge(pod, nil)
	for key, value := range namespace {
		facts[namespacePrefix+key] = value
	}
	c.mu.RLock()
	defer c.mu.RUnlock()
	shapes := slices.Clone(c.shapes[""])
	for key := range facts {
		if key != "" {
			shapes = append(shapes, c.shapes[key]...)
		}
	}
	var keys []string
	for _, form := range shapes {
		if slices.ContainsFunc(form, func(k requiredKey) bool { return !facts.Has(k.name) }) {
			continue
		}
		var key strings.Builder
		for _, required := range form {
			key.WriteString(required.part(facts[required.name]))
		}
		keys = append(keys, key.String())
	}
	return keys
}

// Selecting lists, in no order, the unpaused sets that select a pod in a namespace with these labels.
func (c *Catalog) Selecting(ctx context.Context, pod *corev1.Pod, namespace labels.Set) ([]*spec.Set, error) {
	// Until the cache is filled the shapes are missing, and no lookup would be made that waits for it.
	if !c.filled.Load() {
		if err := c.cached.List(ctx, &v1beta1.SidecarSetList{}, client.Limit(1), client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("the manager has not read the SidecarSets yet; try again: %w", err)
		}
		c.filled.Store(true)
	}
	found := map[string]*spec.Set{}
	for _, key := range c.lookups(pod.Labels, namespace) {
		var list v1beta1.SidecarSetList
		if err := c.cached.List(ctx, &list, client.MatchingFields{selectorIndex: key}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing SidecarSets: %w", err)
		}
		for i := range list.Items {
			if set := c.compile(&list.Items[i]); set.Pods.Matches(labels.Set(pod.Labels)) && set.Namespaces.Matches(namespace) {
				found[set.Name] = set // An edit between two lookups may show a set twice.
			}
		}
	}
	return slices.Collect(maps.Values(found)), nil
}

func (c *Catalog) compile(object *v1beta1.SidecarSet) *spec.Set {
	known, _ := c.compiled.Get(object.UID)
	if set, ok := known.(*spec.Set); ok && set.ResourceVersion == object.ResourceVersion {
		return set
	}
	set := spec.Compile(new(*object)) // The copy lets the list be freed.
	c.compiled.Add(object.UID, set)
	return set
}
