package cloneset

import (
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/roster"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

// memory is what one set's rounds pass on to each other. It saves work and
// repeated events; a manager that starts without it does the same things.
type memory struct {
	// set is the newest version seen, from the cache or from the API server.
	set   *v1beta1.CloneSet
	spec  parsedSpec
	facts map[types.UID]*rollout.Facts

	revisionMemo    revision.Memo
	retries         executor.Retries
	retired, unborn sets.Set[string]

	doubt       bool
	refreshedAt time.Time
	leakedSince time.Time
	reportedAt  time.Time
	// announced holds the standing warnings that have had their event.
	announced sets.Set[warning]
}

// parsedSpec is worked out once per generation.
type parsedSpec struct {
	generation int64
	selector   labels.Selector
	template   *podtemplate.Template
	claims     []podtemplate.Claim
	claimsHash string
}

type memories struct {
	mu     sync.Mutex
	byName map[types.NamespacedName]*memory
}

// recall is safe without further locks because a set's rounds never overlap.
func (c *controller) recall(set *v1beta1.CloneSet) *memory {
	name := types.NamespacedName{Namespace: set.Namespace, Name: set.Name}
	c.memories.mu.Lock()
	m := c.memories.byName[name]
	c.memories.mu.Unlock()
	if m != nil && m.set.UID == set.UID {
		m.learn(set)
		return m
	}
	c.forget(name)
	m = &memory{set: set, retired: sets.New[string](), unborn: sets.New[string]()}
	c.memories.mu.Lock()
	defer c.memories.mu.Unlock()
	c.memories.byName[name] = m
	return m
}

func (c *controller) forget(name types.NamespacedName) {
	c.memories.mu.Lock()
	defer c.memories.mu.Unlock()
	if m := c.memories.byName[name]; m != nil {
		c.executor.Pods.Forget(m.set.UID)
		c.executor.Claims.Forget(m.set.UID)
		c.leakage.DeleteLabelValues(name.Namespace, name.Name)
		delete(c.memories.byName, name)
	}
}

func (m *memory) learn(set *v1beta1.CloneSet) {
	if set.UID == m.set.UID && roster.Newer(set, m.set) {
		m.set = set
	}
}

// parseSpec refuses what admission would have refused, had it been asked, and
// what would make the set create pods without end.
func (m *memory) parseSpec() error {
	if m.spec.template != nil && m.spec.generation == m.set.Generation {
		return nil
	}
	spec := parsedSpec{generation: m.set.Generation}
	var err error
	if spec.template, err = podtemplate.Parse(m.set.Spec.Template); err != nil {
		return fmt.Errorf("spec.template: %w", err)
	}
	if spec.claims, err = podtemplate.ParseClaims(m.set.Spec.VolumeClaimTemplates); err != nil {
		return fmt.Errorf("spec.volumeClaimTemplates: %w", err)
	}
	if spec.selector, err = metav1.LabelSelectorAsSelector(m.set.Spec.Selector); err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	if spec.selector.Empty() || !spec.selector.Matches(labels.Set(spec.template.Labels)) {
		return errors.New("spec.selector must not be empty, and must match the labels of spec.template")
	}
	spec.claimsHash = claimsHash(spec.claims)
	m.spec = spec
	m.retries.Reset()
	return nil
}

// remember notes whose claims the round has orphaned, and on what terms.
func (m *memory) remember(fleet *planner.Fleet, result executor.Result) {
	m.doubt = result.Doubt
	hasClaims := sets.New[string]()
	for _, claim := range fleet.Claims {
		hasClaims.Insert(claim.Labels[pub.InstanceIDLabel])
	}
	m.retired, m.unborn = m.retired.Intersection(hasClaims), m.unborn.Intersection(hasClaims)
	for _, outcome := range result.Outcomes {
		switch {
		case outcome.Action == rollout.DeletePod && outcome.Err == nil && outcome.Reason != rollout.Finished:
			m.retired.Insert(outcome.SlotID)
		case outcome.Action == rollout.CreatePod && outcome.Err == nil:
			m.unborn.Delete(outcome.SlotID)
		case outcome.Action == rollout.CreatePod:
			m.unborn.Insert(outcome.SlotID)
		}
	}
}
