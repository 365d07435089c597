// Package forecast plays a rollout through in memory. The controller's own
// planner decides; the nodes and hooks are imagined, and do all that is asked.
package forecast

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/internal/rollout"
)

// Verdict is what becomes of a pod.
type Verdict string

// The verdicts.
const (
	InPlace   Verdict = "InPlace"
	Recreate  Verdict = "Recreate"
	Add       Verdict = "Add"
	Remove    Verdict = "Remove"
	Unchanged Verdict = "Unchanged"
)

// Forecast is the course of one object's rollout.
type Forecast struct {
	Pods  []Fate `json:"pods"`
	Waves []Wave `json:"waves"`
	// AvailableBefore, LowestAvailable and AvailableAfter count pods.
	AvailableBefore int `json:"availableBefore"`
	LowestAvailable int `json:"lowestAvailable"`
	AvailableAfter  int `json:"availableAfter"`
	// Reason and Message are those of the condition Waiting at the end, if any.
	Reason  rollout.Reason `json:"reason,omitempty"`
	Message string         `json:"message,omitempty"`
	// Hooked says that the rollout waits for lifecycle hooks on the way.
	Hooked bool `json:"hooked,omitempty"`
	// CutShort says that the rollout is too long to be played to its end.
	CutShort bool `json:"cutShort,omitempty"`
}

// Fate is one pod's.
type Fate struct {
	Namespace string `json:"namespace"`
	// Name is empty for a new pod whose name is drawn at random.
	Name    string  `json:"name,omitempty"`
	Node    string  `json:"node,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Cause is what changes in place, what forces a recreation, or what holds the pod.
	Cause    string   `json:"cause,omitempty"`
	Restarts []string `json:"restarts,omitempty"`
	// Wave counts from 1.
	Wave int `json:"wave,omitempty"`
}

// Wave is what the manager does before it has to wait for the nodes.
type Wave struct {
	InPlace         int `json:"inPlace"`
	Created         int `json:"created"`
	Deleted         int `json:"deleted"`
	LowestAvailable int `json:"lowestAvailable"`
}

func (w Wave) empty() bool { return w.InPlace+w.Created+w.Deleted == 0 }

// fates pairs deletions with creations: a pod whose place a new one takes is
// recreated, whichever came first.
func (w *world) fates(last *rollout.Plan) []Fate {
	var born, gone []*life
	for _, l := range w.lives {
		if l.imagined && !l.deleted {
			born = append(born, l)
		} else if l.deleted && !l.imagined {
			gone = append(gone, l)
		}
	}
	// Where slots have no names, the pods that went last are those that were replaced.
	slices.SortStableFunc(gone, func(a, b *life) int {
		return cmp.Or(rollout.FalseFirst(a.reason != rollout.Recreating, b.reason != rollout.Recreating), cmp.Compare(b.Wave, a.Wave))
	})
	bySlot := map[string][]*life{}
	for _, l := range born {
		bySlot[l.slot] = append(bySlot[l.slot], l)
	}
	successors := sets.New[*life]()
	for _, l := range gone {
		l.Verdict, l.Restarts = Remove, nil
		slot := l.slot
		if len(bySlot[slot]) == 0 {
			slot = ""
		}
		if candidates := bySlot[slot]; len(candidates) > 0 {
			l.Verdict, bySlot[slot] = Recreate, candidates[:len(candidates)-1]
			successors.Insert(candidates[len(candidates)-1])
		}
		l.Cause = l.causeOfDeletion()
	}
	for _, queue := range slices.Backward(rollout.Queues(last.Waits)) {
		for _, wait := range queue.Steps {
			if wait.Pod != nil && w.byUID[wait.Pod.UID].Verdict == Unchanged {
				w.byUID[wait.Pod.UID].Cause = queue.Describe(wait)
			}
		}
	}
	fates := []Fate{}
	for _, l := range w.lives {
		if !successors.Has(l) && (!l.imagined || !l.deleted) && !l.ending {
			fates = append(fates, l.Fate)
		}
	}
	return fates
}

func (l *life) causeOfDeletion() string {
	switch {
	case l.reason == rollout.Recreating:
		return l.Cause
	case l.reason == rollout.DeletionRequested:
		return "its deletion is requested"
	case l.reason == rollout.Finished:
		return "it has ended"
	case l.reason == rollout.NodeExcluded:
		return "its node may no longer run it"
	case l.reason == rollout.HookReleased:
		return "it is already in PreparingDelete"
	case l.Verdict == Recreate:
		return "a surge pod takes its place"
	default:
		return "it is beyond the pods wanted"
	}
}
