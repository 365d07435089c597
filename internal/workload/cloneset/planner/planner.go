// Package planner decides what a CloneSet does next. It is pure: a snapshot and
// a time go in, and steps come out, each with its reason.
package planner

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

// Options are the manager's settings that bear on every set.
type Options struct {
	Gates                  features.Gates
	ExcludePreparingDelete bool
}

// Snapshot is all that a plan depends on.
type Snapshot struct {
	Set     *v1beta1.CloneSet
	History *revision.History
	// Pods and Claims are all that the set controls, terminating ones included.
	Pods   []*rollout.Facts
	Claims []*corev1.PersistentVolumeClaim
	// NodeLabels, by node name, are needed only with topology spread constraints.
	NodeLabels map[string]map[string]string

	// Foreign holds the instance IDs whose pod exists but is not the set's.
	Foreign sets.Set[string]
	// Retired holds the IDs whose pod the set deleted, and Unborn those whose
	// pod it failed to create. Both may be forgotten: claims then stay, or are
	// made anew.
	Retired, Unborn sets.Set[string]
}

// Fleet is a snapshot judged at one moment.
type Fleet struct {
	*Snapshot
	// Slots are the active pods that match the selector.
	Slots []*rollout.Slot

	options    Options
	now        time.Time
	limits     limits
	policy     *rollout.Policy
	updateHash string
}

// Judge prepares a snapshot for planning and for counting.
func Judge(snapshot *Snapshot, options Options, now time.Time) *Fleet {
	set := snapshot.Set
	f := &Fleet{Snapshot: snapshot, options: options, now: now, limits: limitsOf(set), updateHash: snapshot.History.Update.Hash()}
	f.policy = f.newPolicy()
	listed := sets.New(set.Spec.ScaleStrategy.PodsToDelete...)
	slots := make([]rollout.Slot, 0, len(snapshot.Pods))
	f.Slots = make([]*rollout.Slot, 0, len(snapshot.Pods))
	for _, facts := range snapshot.Pods {
		if !facts.Active || facts.Deselected {
			continue
		}
		slots = append(slots, rollout.NewSlot(InstanceID(set, facts), facts, time.Duration(set.Spec.MinReadySeconds)*time.Second, now))
		slot := &slots[len(slots)-1]
		slot.Marked = slot.Marked || listed.Has(facts.Name)
		f.Slots = append(f.Slots, slot)
	}
	return f
}

// Plan decides the next steps. A set that is being deleted takes none.
func (f *Fleet) Plan() *rollout.Plan {
	plan := &rollout.Plan{}
	if f.Set.DeletionTimestamp != nil {
		return plan
	}
	size := f.size()
	storage := f.storage()
	updates, chosen := f.update()

	plan.AddStage(f.revive())
	plan.AddStage(f.scaleOut(size, storage))
	plan.AddStage(f.scaleIn(size))
	plan.AddStage(updates)

	plan.AddUpkeep(f.release()...)
	plan.AddUpkeep(f.disposeOfClaims(storage, size.lacking > 0)...)
	for _, slot := range f.Slots {
		step, ok := f.policy.Upkeep(slot, chosen.Has(slot), f.now)
		if ok {
			plan.AddUpkeep(step)
		}
		if !slot.HasHashLabel && slot.Hash != "" && step.Action != rollout.EditPod {
			plan.AddUpkeep(slot.Label(rollout.Repair, map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: slot.Hash}))
		}
	}
	return plan
}

// release disowns the pods that no longer match the selector.
func (f *Fleet) release() []rollout.Step {
	if len(f.Slots) == len(f.Pods) {
		return nil
	}
	var steps []rollout.Step
	for _, facts := range f.Pods {
		if !facts.Terminating && facts.Deselected {
			steps = append(steps, facts.Release(f.Set.UID))
		}
	}
	return steps
}

// Count fills in the counts of a status.
func (f *Fleet) Count() pub.CloneSetStatus {
	status := pub.CloneSetStatus{ExpectedUpdatedReplicas: int32(f.limits.replicas - f.limits.partition)}
	add := func(applies, updated bool, all, ofUpdated *int32) {
		if applies {
			*all++
		}
		if applies && updated {
			*ofUpdated++
		}
	}
	for _, slot := range f.Slots {
		updated := f.isNew(slot)
		add(true, updated, &status.Replicas, &status.UpdatedReplicas)
		add(slot.Ready, updated, &status.ReadyReplicas, &status.UpdatedReadyReplicas)
		add(slot.Available, updated, &status.AvailableReplicas, &status.UpdatedAvailableReplicas)
	}
	return status
}

func (f *Fleet) isNew(slot *rollout.Slot) bool { return slot.Hash == f.updateHash }
