package planner

import (
	"math"
	"slices"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/rollout"
)

// tend gives each eligible node a pod and takes away those that should not be
// there. It needs no budget, and goes on while the rollout is paused.
func (f *Fleet) tend() []rollout.Step {
	var steps []rollout.Step
	quota := f.creationQuota()
	for _, s := range slices.Backward(f.sites) {
		steps = append(steps, f.clear(s)...)
		switch {
		case s.class != nodefit.Eligible || len(s.new)+len(s.old) > 0 || f.backsOff(s):
		case len(s.pods) > 0 && f.maxSurge == 0:
			if last := s.pods[len(s.pods)-1]; last.Terminating {
				steps = append(steps, last.Wait(rollout.PodTerminating, ""))
			}
		case quota <= 0:
			steps = append(steps, rollout.Step{Action: rollout.Wait, Reason: rollout.HeldByPartition, ID: s.name, Detail: "partitionedScaling leaves nodes without a pod"})
		default:
			quota--
			steps = append(steps, f.create(s, rollout.Lacking))
		}
	}
	return steps
}

func (f *Fleet) create(s *site, reason rollout.Reason) rollout.Step {
	return rollout.Step{Action: rollout.CreatePod, Reason: reason, ID: s.name, Revision: f.History.Update, Independent: true}
}

// creationQuota limits creation only under partitionedScaling.
func (f *Fleet) creationQuota() int {
	if scale := f.Set.Spec.ScaleStrategy; scale == nil || !scale.PartitionedScaling || f.partition == 0 {
		return math.MaxInt
	}
	quota := f.eligible - f.partition
	for _, s := range f.sites {
		if s.class == nodefit.Eligible && len(s.new) > 0 {
			quota--
		}
	}
	return quota
}

func finished(slot *rollout.Slot) bool { return !slot.Active && !slot.Terminating }

// backsOff keeps a node that rejects every pod from being flooded with them.
func (f *Fleet) backsOff(s *site) bool {
	return slices.ContainsFunc(s.pods, finished) && f.now.Before(f.FailedUntil[s.name])
}

// clear deletes the pods that a node should not have.
func (f *Fleet) clear(s *site) []rollout.Step {
	var steps []rollout.Step
	for _, slot := range s.pods {
		switch {
		case slot.Terminating:
		case slot.State == pub.StatePreparingDelete:
			steps = append(steps, f.policy.Delete(slot, rollout.HookReleased))
		case s.class == nodefit.Gone && slot.Node != "": // Kubernetes collects it
		case s.class <= nodefit.Excluded:
			steps = append(steps, f.policy.Delete(slot, rollout.NodeExcluded))
		case finished(slot) && f.backsOff(s):
			wait := slot.Wait(rollout.FailedPodBackoff, "node "+s.name)
			wait.Until = f.FailedUntil[s.name]
			steps = append(steps, wait)
		case finished(slot):
			steps = append(steps, f.policy.Delete(slot, rollout.Finished))
		case f.redundant(s, slot):
			steps = append(steps, f.policy.Delete(slot, rollout.Surplus))
		}
	}
	return steps
}

// redundant reports whether a working pod is one too many on its node.
func (f *Fleet) redundant(s *site, slot *rollout.Slot) bool {
	switch {
	case len(s.new)+len(s.old) < 2:
		return false
	case f.maxSurge == 0:
		return slot != slices.MinFunc(slices.Concat(s.new, s.old), bestFirst)
	case f.isNew(slot):
		return slot != s.new[0]
	default:
		return slot != s.old[0] || len(s.new) > 0 && (!slot.Ready || s.new[0].Available)
	}
}
