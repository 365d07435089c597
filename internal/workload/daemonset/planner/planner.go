// Package planner decides what a DaemonSet does next. It is pure: a snapshot and
// a time go in, and steps come out, each with its reason.
package planner

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

// Manifests exported from a built-in DaemonSet carry a template generation, which
// pods get as a label. Nothing raises it, so it can vouch for pods only until the
// template first changes under Refit, which stamps every revision it writes.
const (
	TemplateGenerationAnnotation = appsv1.DeprecatedTemplateGeneration
	TemplateGenerationLabel      = "pod-template-generation"
	StampAnnotation              = "refit.dev/pods-by-hash"
)

const defaultBurst = 250

// Snapshot is all that a plan depends on.
type Snapshot struct {
	Set     *v1beta1.DaemonSet
	History *revision.History
	// Pods are all that the set controls, terminating ones included.
	Pods  []*rollout.Facts
	Nodes *Nodes
	// FailedUntil, by node, is how long a finished pod is left in place.
	FailedUntil map[string]time.Time
}

// Fleet is a snapshot judged at one moment.
type Fleet struct {
	*Snapshot

	gates   features.Gates
	now     time.Time
	rolling pub.DaemonSetRollingUpdate
	policy  *rollout.Policy
	// sites are in descending order of name, but for those whose node is gone, which come last.
	sites  []*site
	strays []*rollout.Facts

	newHashes  sets.Set[string]
	generation string

	eligible, maxUnavailable, maxSurge, partition, burst int
}

// Judge prepares a snapshot for planning and for counting.
func Judge(snapshot *Snapshot, gates features.Gates, now time.Time) *Fleet {
	spec, update := &snapshot.Set.Spec, snapshot.History.Update
	f := &Fleet{
		Snapshot: snapshot, gates: gates, now: now, newHashes: sets.New(update.Hash()),
		rolling: ptr.Deref(spec.UpdateStrategy.RollingUpdate, pub.DaemonSetRollingUpdate{}),
	}
	for _, twin := range snapshot.History.Twins() {
		f.newHashes.Insert(twin.Hash())
	}
	if update.Annotations[StampAnnotation] == "" || update.Revision == 1 {
		f.generation = snapshot.Set.Annotations[TemplateGenerationAnnotation]
	}
	f.policy = &rollout.Policy{
		Hooks:   pub.Lifecycle{PreDelete: ptr.Deref(spec.Lifecycle, pub.Lifecycle{}).PreDelete},
		Rules:   rollout.RulesOf(gates),
		History: snapshot.History,
		Labels:  RevisionLabels,

		NeedsGate: true, RecordsHash: true,
	}
	if f.rolling.Type == pub.RollInPlaceIfPossible {
		f.policy.Method = pub.InPlaceIfPossible
	}
	f.survey()
	f.setLimits()
	return f
}

// RevisionLabels tie a pod to a revision.
func RevisionLabels(r *revision.Revision) map[string]string {
	return map[string]string{appsv1.ControllerRevisionHashLabelKey: r.Hash()}
}

func (f *Fleet) isNew(slot *rollout.Slot) bool {
	return f.newHashes.Has(slot.Hash) || f.generation != "" && slot.Pod.Labels[TemplateGenerationLabel] == f.generation
}

// setLimits takes percentages of the nodes that are eligible now, and gives
// malformed values a harmless meaning.
func (f *Fleet) setLimits() {
	var ok bool
	if f.burst, ok = rollout.Amount(f.Set.Spec.BurstReplicas, f.eligible, rollout.RoundDown); !ok {
		f.burst = defaultBurst
	}
	f.burst = max(f.burst, 1)
	if f.onDelete() {
		return
	}
	f.maxSurge, _ = rollout.Amount(f.rolling.MaxSurge, f.eligible, rollout.RoundUp)
	if f.maxUnavailable, _ = rollout.Amount(f.rolling.MaxUnavailable, f.eligible, rollout.RoundUp); f.maxSurge == 0 {
		f.maxUnavailable = max(f.maxUnavailable, 1)
	}
	if f.partition, ok = rollout.Amount(f.rolling.Partition, f.eligible, rollout.RoundDown); !ok && f.rolling.Partition != nil {
		f.partition = len(f.sites) // someone meant to hold nodes back
	}
}

func (f *Fleet) onDelete() bool { return f.Set.Spec.UpdateStrategy.Type == pub.OnDelete }

// Plan decides the next steps. A set that is being deleted takes none.
func (f *Fleet) Plan() *rollout.Plan {
	plan := &rollout.Plan{Burst: f.burst}
	if f.Set.DeletionTimestamp != nil {
		return plan
	}
	plan.AddStage(f.tend())
	plan.AddStage(f.roll())

	for _, stray := range f.strays {
		if !stray.Terminating {
			plan.AddUpkeep(stray.Release(f.Set.UID))
		}
	}
	hash := f.History.Update.Hash()
	for _, s := range f.sites {
		for _, slot := range s.pods {
			if !slot.Active || s.class == nodefit.Gone {
				continue
			}
			step, ok := f.policy.Upkeep(slot, false, f.now)
			if ok {
				plan.AddUpkeep(step)
			}
			if slot.Hash != hash && f.newHashes.Has(slot.Hash) && step.Action != rollout.EditPod {
				plan.AddUpkeep(slot.Label(rollout.Repair, RevisionLabels(f.History.Update)))
			}
		}
	}
	return plan
}

// Count fills in the counts of a status.
func (f *Fleet) Count() pub.DaemonSetCounts {
	status := pub.DaemonSetCounts{DesiredNumberScheduled: int32(f.eligible)}
	count := func(counter *int32, applies bool) {
		if applies {
			*counter++
		}
	}
	for _, s := range f.sites {
		if len(s.pods) == 0 || s.class == nodefit.Gone {
			continue
		}
		oldest, wanted := s.pods[0], s.class == nodefit.Eligible
		count(&status.NumberMisscheduled, !wanted)
		count(&status.CurrentNumberScheduled, wanted)
		count(&status.NumberReady, wanted && oldest.Ready)
		count(&status.NumberAvailable, wanted && oldest.Seasoned)
		count(&status.UpdatedNumberScheduled, wanted && f.isNew(oldest))
	}
	status.NumberUnavailable = status.DesiredNumberScheduled - status.NumberAvailable
	return status
}

// WorthPreDownload reports whether the rollout has more than one wave.
func (f *Fleet) WorthPreDownload() bool {
	return !f.onDelete() && (f.partition > 0 || f.maxUnavailable < f.eligible)
}
