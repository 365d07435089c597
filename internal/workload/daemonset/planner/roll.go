package planner

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/rollout"
)

// roll replaces the old pods of the nodes in the window.
func (f *Fleet) roll() []rollout.Step {
	window, steps := f.window()
	due := make([]*site, 0, len(window))
	for _, s := range window {
		if len(s.old) == 1 && len(s.new) == 0 && s.class >= nodefit.KeepOnly {
			due = append(due, s)
		}
	}
	switch {
	case f.onDelete():
		return waitAll(nil, window, rollout.OnDelete)
	case ptr.Deref(f.rolling.Paused, false):
		return waitAll(steps, due, rollout.Paused)
	case f.maxSurge > 0:
		return append(steps, f.surge(window, due)...)
	default:
		return f.replace(steps, window, due)
	}
}

// window lists the nodes that the rollout covers: first those it has reached,
// then those without a pod, then the others, each by descending name. It also
// returns the waits of the nodes left out.
func (f *Fleet) window() ([]*site, []rollout.Step) {
	selector, err := metav1.LabelSelectorAsSelector(f.rolling.Selector)
	if f.rolling.Selector == nil || f.onDelete() {
		selector = labels.Everything()
	} else if err != nil {
		selector = labels.Nothing()
	}
	prune := f.gates.Enabled(features.DaemonSetPruneIneligibleNodes)
	var reached, vacant, unselected []*site
	others := make([]*site, 0, len(f.sites))
	for _, s := range f.sites {
		switch {
		case s.class != nodefit.Eligible && (prune || s.class == nodefit.Gone || len(s.pods) == 0):
		case len(s.new) > 0 || len(s.old) > 1:
			reached = append(reached, s)
		case len(s.old) == 0:
			vacant = append(vacant, s)
		case selector.Matches(s.labels):
			others = append(others, s)
		default:
			unselected = append(unselected, s)
		}
	}
	all := slices.Concat(reached, vacant, others)
	size := min(max(len(all)+len(unselected)-f.partition, 0), len(all))
	return all[:size], waitAll(waitAll(nil, all[size:], rollout.HeldByPartition), unselected, rollout.HeldBySelector)
}

// replace updates or deletes old pods. Those that are down already all go, but
// they are counted first, so that no healthy pod goes down on top of them.
func (f *Fleet) replace(steps []rollout.Step, window, due []*site) []rollout.Step {
	single := make([]*rollout.Slot, 0, len(window))
	for _, s := range window {
		if len(s.new) == 1 && len(s.old) == 0 {
			single = append(single, s.new[0])
		} else if len(s.new) == 0 && len(s.old) == 1 {
			single = append(single, s.old[0])
		}
	}
	budget := rollout.NewBudget(single, len(window)-f.maxUnavailable)
	steps = slices.Grow(steps, min(len(due), budget.Spare())+1)
	blocked := single[:0]
	for _, s := range due {
		if budget.Take(s.old[0]) {
			steps = append(steps, f.policy.Update(s.old[0], f.History.Update))
		} else {
			blocked = append(blocked, s.old[0])
		}
	}
	return rollout.WaitAll(steps, blocked, rollout.MaxUnavailableReached)
}

// surge starts new pods beside old ones; tend takes the old ones away.
func (f *Fleet) surge(window, due []*site) []rollout.Step {
	spare := f.maxSurge
	for _, s := range window {
		if len(s.new) > 1 || len(s.old) > 1 || len(s.old) == 1 && len(s.new) == 1 && !s.new[0].Available {
			spare--
		}
	}
	var steps []rollout.Step
	var blocked []*rollout.Slot
	for _, s := range due {
		switch old := s.old[0]; {
		case s.class != nodefit.Eligible:
			steps = append(steps, old.Wait(rollout.NodeTakesNoPod, "node "+s.name))
		case f.backsOff(s):
			spare--
		case !old.Available:
			steps = append(steps, f.create(s, rollout.Surge))
		case spare > 0:
			spare--
			steps = append(steps, f.create(s, rollout.Surge))
		default:
			blocked = append(blocked, old)
		}
	}
	return rollout.WaitAll(steps, blocked, rollout.MaxSurgeReached)
}

func waitAll(steps []rollout.Step, sites []*site, reason rollout.Reason) []rollout.Step {
	old := make([]*rollout.Slot, 0, len(sites))
	for _, s := range sites {
		old = append(old, s.old...)
	}
	return rollout.WaitAll(steps, old, reason)
}
