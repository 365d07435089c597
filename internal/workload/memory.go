package workload

import (
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/roster"
)

// memory is what one set's rounds pass on to each other. It saves work and
// repeated events; a manager that starts without it does the same things.
type memory[S client.Object] struct {
	// Spec belongs to the round's Set.
	Spec Spec

	// latest is the newest version seen, from the cache or from the API server.
	latest       S
	decider      Decider[S]
	census       *rollout.Census
	revisionMemo revision.Memo
	retries      executor.Retries

	doubt       bool
	refreshedAt time.Time
	leakedSince time.Time
	reportedAt  time.Time
	announced   warnings
}

// Spec is worked out once per generation.
type Spec struct {
	Selector labels.Selector
	Template *podtemplate.Template
	Claims   []podtemplate.Claim

	generation int64
	stamp      map[string]string
}

type memories[S client.Object] struct {
	mu     sync.Mutex
	byName map[types.NamespacedName]*memory[S]
}

// recall is safe without further locks because a set's rounds never overlap.
func (c *controller[S]) recall(set S) *memory[S] {
	name := client.ObjectKeyFromObject(set)
	c.memories.mu.Lock()
	m := c.memories.byName[name]
	c.memories.mu.Unlock()
	if m != nil && m.latest.GetUID() == set.GetUID() {
		m.learn(set)
		return m
	}
	c.forget(name)
	m = &memory[S]{latest: set, decider: c.kind.NewDecider()}
	c.memories.mu.Lock()
	defer c.memories.mu.Unlock()
	c.memories.byName[name] = m
	return m
}

func (c *controller[S]) remembers(name types.NamespacedName) bool {
	c.memories.mu.Lock()
	defer c.memories.mu.Unlock()
	return c.memories.byName[name] != nil
}

func (c *controller[S]) forget(name types.NamespacedName) {
	c.memories.mu.Lock()
	defer c.memories.mu.Unlock()
	if m := c.memories.byName[name]; m != nil {
		c.executor.Pods.Forget(m.latest.GetUID())
		c.executor.Claims.Forget(m.latest.GetUID())
		if c.Leakage != nil {
			c.Leakage.DeleteLabelValues(name.Namespace, name.Name)
		}
		delete(c.memories.byName, name)
	}
}

func (m *memory[S]) learn(set S) {
	if set.GetUID() == m.latest.GetUID() && roster.Newer(set, m.latest) {
		m.latest = set
	}
}

var errEmptySelector = errors.New("spec.selector is empty, and would select all pods")

// parseSpec refuses what admission would have refused, had it been asked, and
// what would make the set create pods without end.
func (r *Round[S]) parseSpec() error {
	if r.Spec.Template != nil && r.Spec.generation == r.Set.GetGeneration() {
		return nil
	}
	view, spec := r.kind.View(r.Set), Spec{generation: r.Set.GetGeneration()}
	var err error
	if spec.Template, err = podtemplate.Parse(view.Template); err != nil {
		return fmt.Errorf("spec.template: %w", err)
	}
	if spec.Claims, err = podtemplate.ParseClaims(view.Claims); err != nil {
		return fmt.Errorf("spec.volumeClaimTemplates: %w", err)
	}
	switch spec.Selector, err = metav1.LabelSelectorAsSelector(view.Selector); {
	case err != nil:
		return fmt.Errorf("spec.selector: %w", err)
	case spec.Selector.Empty():
		return errEmptySelector
	case !spec.Selector.Matches(labels.Set(spec.Template.Labels)):
		return errors.New("spec.selector does not match the labels of spec.template")
	}
	if r.kind.Stamp != nil {
		spec.stamp = r.kind.Stamp(spec.Claims)
	}
	if r.census == nil || r.Spec.Selector.String() != spec.Selector.String() {
		r.census = rollout.NewCensus(spec.Selector)
	}
	r.Spec = spec
	r.retries.Reset()
	return nil
}
