// Package planner decides a SidecarSet's next steps. It has no client and no clock.
package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/pod/sidecar/record"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/rollout"
)

const maxObstaclesNamed = 3

// Snapshot is what a plan rests on.
type Snapshot struct {
	// Set must have no Fault.
	Set     *spec.Set
	Members []*Member
	// Earlier finds a content by its hash without images, to name what changed
	// since. It returns nil if no revision has it.
	Earlier func(hashWithoutImage string) *spec.Content
}

// Plan is what to do, and the counts for the status.
type Plan struct {
	rollout.Plan
	Matched, Updated, Ready, UpdatedReady, NotUpgradable int32
	// InUse holds the revisions that matched pods name.
	InUse sets.Set[string]
}

type planning struct {
	Snapshot
	Plan
	strategy  *pub.SidecarSetUpdateStrategy
	obstacles map[string]string
	// matched and candidates are slots of members; skipped says which are not upgradable.
	matched, candidates []*rollout.Slot
	skipped             sets.Set[*Member]
	resets              []rollout.Step
}

// Decide plans one round. Resets are a stage ahead of the updates, and upkeep is
// the pods' SidecarSetUpgradable condition.
func Decide(snapshot Snapshot) Plan {
	p := planning{Snapshot: snapshot, strategy: &snapshot.Set.Spec.UpdateStrategy, obstacles: map[string]string{}, skipped: sets.New[*Member]()}
	p.InUse = sets.New[string]()
	for _, m := range p.Members {
		if m.Matched {
			p.count(m)
			p.sort(m)
		}
	}
	if p.strategy.Type == pub.SidecarNotUpdate || p.strategy.Paused {
		for _, reset := range p.resets {
			reset.Action, reset.Reason, reset.Edits = rollout.Wait, p.halt(), nil
			p.Waits = append(p.Waits, reset)
		}
		p.Waits = rollout.WaitAll(p.Waits, p.candidates, p.halt())
		return p.Plan
	}
	p.AddStage(p.resets)
	p.AddStage(p.updates())
	p.keepVerdicts()
	return p.Plan
}

func (p *planning) halt() rollout.Reason {
	if p.strategy.Type == pub.SidecarNotUpdate {
		return rollout.NotUpdate
	}
	return rollout.Paused
}

func (p *planning) count(m *Member) {
	p.matched = append(p.matched, &m.Slot)
	p.InUse.Insert(m.Revision)
	p.Matched++
	if m.Updated {
		p.Updated++
	}
	if m.Available {
		p.Ready++
	}
	if m.Updated && m.Available {
		p.UpdatedReady++
	}
}

// sort files a pod as due for a reset, as a candidate, or as waiting.
func (p *planning) sort(m *Member) {
	wait := func(step rollout.Step) { p.Waits = append(p.Waits, step) }
	if m.resetDue {
		p.resets = append(p.resets, m.Edit(rollout.HandedOver, reset(p.Set)))
	}
	switch {
	case m.Updated:
		if !m.Available && !m.resetDue {
			wait(m.unavailable())
		}
	case p.strategy.Type == pub.SidecarNotUpdate:
		wait(m.Wait(rollout.NotUpdate, ""))
	case !p.Set.Rolling.Matches(labels.Set(m.Pod.Labels)):
		wait(m.Wait(rollout.HeldByUpdateSelector, ""))
	case m.unreadable != nil || m.hashWithoutImage != p.Set.Latest.HashWithoutImage:
		p.NotUpgradable++
		p.skipped.Insert(m)
		wait(m.Wait(rollout.NotUpgradable, p.obstacle(m)))
	case m.resetDue:
	case m.stale != "":
		wait(m.Wait(rollout.AwaitingRestart, m.stale))
	default:
		p.candidates = append(p.candidates, &m.Slot)
	}
}

func (p *planning) obstacle(m *Member) string {
	if m.unreadable != nil {
		return m.unreadable.Error()
	}
	if known, ok := p.obstacles[m.hashWithoutImage]; ok {
		return known
	}
	text := "no revision tells which field changed"
	if earlier := p.Earlier(m.hashWithoutImage); earlier != nil {
		switch paths := spec.Obstacles(earlier, p.Set.Latest.Content); {
		case len(paths) > maxObstaclesNamed:
			text = fmt.Sprintf("%s and %d more fields changed", strings.Join(paths[:maxObstaclesNamed], ", "), len(paths)-maxObstaclesNamed)
		case len(paths) > 0:
			text = strings.Join(paths, ", ") + " changed"
		}
	}
	p.obstacles[m.hashWithoutImage] = text
	return text
}

func (p *planning) updates() []rollout.Step {
	rollout.SortCheapestFirst(p.candidates)
	rollout.SortByPriority(p.candidates, p.strategy.PriorityStrategy)
	order := rollout.Scatter(p.candidates, p.matched, p.scatterTerms())
	due := max(len(order)-p.partition(), 0)
	steps := rollout.WaitAll(nil, order[due:], rollout.HeldByPartition)

	allowed, given := rollout.Amount(p.strategy.MaxUnavailable, len(p.matched), rollout.RoundUp)
	if !given {
		allowed = 1
	}
	budget := rollout.Allow(allowed - int(p.Updated-p.UpdatedReady))
	for i, slot := range order[:due] {
		if len(p.Set.Latest.Patches) > 0 {
			if err := p.Set.Latest.Patch(&metav1.ObjectMeta{Annotations: maps.Clone(slot.Pod.Annotations)}); err != nil {
				steps = append(steps, slot.Wait(rollout.CannotPatchMetadata, err.Error()))
				continue
			}
		}
		if !budget.Take(slot) {
			return rollout.WaitAll(steps, order[i:due], rollout.MaxUnavailableReached)
		}
		step := slot.Edit(rollout.Outdated, upgrade(p.Set))
		step.Action = rollout.UpdateInPlace
		steps = append(steps, step)
	}
	return steps
}

// partition leaves at least one of several pods to update, below 100%.
func (p *planning) partition() int {
	written, total := p.strategy.Partition, len(p.matched)
	held, _ := rollout.Amount(written, total, rollout.RoundUp)
	if percent, _ := rollout.Amount(written, 100, rollout.RoundDown); held == total && total > 1 && written.Type == intstr.String && percent < 100 {
		return total - 1
	}
	return held
}

// scatterTerms spells "*" out as the values that the pods have.
func (p *planning) scatterTerms() []pub.UpdateScatterTerm {
	var terms []pub.UpdateScatterTerm
	for _, term := range p.strategy.ScatterStrategy {
		if term.Value != "*" {
			terms = append(terms, term)
			continue
		}
		counts := map[string]int{}
		for _, slot := range p.candidates {
			if value, ok := slot.Pod.Labels[term.Key]; ok {
				counts[value]++
			}
		}
		for _, value := range slices.Sorted(maps.Keys(counts)) {
			if counts[value] > 1 { // Each term costs a pass over all pods, and one pod cannot be spread.
				terms = append(terms, pub.UpdateScatterTerm{Key: term.Key, Value: value})
			}
		}
	}
	return terms
}

func (p *planning) keepVerdicts() {
	busy := sets.New[*corev1.Pod]()
	for _, step := range slices.Concat(p.Stages...) {
		busy.Insert(step.Pod)
	}
	name := p.Set.Name
	for _, m := range p.Members {
		upgradable, recorded := m.verdicts[name]
		switch refused := recorded && !upgradable; {
		case busy.Has(m.Pod) || !m.Active:
		case p.skipped.Has(m):
			if !refused {
				p.AddUpkeep(m.Edit(rollout.Outdated, setVerdict(name, false)))
			}
		case refused && !m.Matched:
			p.AddUpkeep(m.Edit(rollout.Deselected, dropVerdict(name)))
		// The kubelet writes the status while a container restarts, so this waits for it.
		case refused, !recorded && m.Matched && m.unsettled == "" && m.written(p.Set):
			p.AddUpkeep(m.Edit(rollout.Advancing, setVerdict(name, true)))
		}
	}
}

// Forget takes a deleted set's refusals off the pods' conditions.
func Forget(set string, pods []*corev1.Pod) []rollout.Step {
	var steps []rollout.Step
	for _, pod := range pods {
		if upgradable, recorded := record.Upgradable(pod)[set]; recorded && !upgradable && pod.DeletionTimestamp == nil {
			slot := rollout.Slot{Facts: &rollout.Facts{Pod: pod}}
			steps = append(steps, slot.Edit(rollout.Deselected, dropVerdict(set)))
		}
	}
	return steps
}
