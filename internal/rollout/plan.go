// Package rollout is what the workloads' planners share: how a pod is judged,
// the order and budget of updates, lifecycle hooks, and the steps that a plan is
// made of. It has no client and no clock.
package rollout

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/revision"
)

// Action is what a step does.
type Action string

// The actions.
const (
	Wait          Action = "Wait"
	CreatePod     Action = "CreatePod"
	EditPod       Action = "EditPod"
	UpdateInPlace Action = "UpdateInPlace"
	DeletePod     Action = "DeletePod"
	// CreateClaims makes those that an existing pod lacks.
	CreateClaims Action = "CreateClaims"
	EditClaim    Action = "EditClaim"
	DeleteClaim  Action = "DeleteClaim"
)

// Step is one thing to do or to wait for, with its reason.
type Step struct {
	Action Action
	Reason Reason
	Detail string
	// ID names the slot. For a creation it is empty if any new one will do.
	ID    string
	Pod   *corev1.Pod
	Claim *corev1.PersistentVolumeClaim
	// Revision is what a pod is created from or updated to.
	Revision *revision.Revision
	// Edits are written to the pod one after another.
	Edits []podedit.Edit
	// ClaimEdit changes a copy of the claim.
	ClaimEdit func(*corev1.PersistentVolumeClaim)
	// Independent marks a creation whose failure says little about the others.
	Independent bool
	// Until is when a wait ends by itself, if it does.
	Until time.Time
	// Alike are further slots that wait in the same way, as most of a large rollout does.
	Alike []*Slot
}

// PodName is empty for a step that concerns no existing pod.
func (s *Step) PodName() string {
	if s.Pod == nil {
		return ""
	}
	return s.Pod.Name
}

// Plan is what to do about one snapshot of a workload.
type Plan struct {
	// Stages each spend the snapshot's budgets as if alone. So only the first
	// that changes something is carried out, and then a new plan is due. A stage
	// that the server refuses thus does not hold up the later ones.
	Stages [][]Step
	// Upkeep needs no budget, and is carried out whatever the stages do.
	Upkeep []Step
	Waits  []Step
	// Burst, unless 0, is the most steps of one action that a round may try; edits are free.
	// The executor picks them, so that one which always fails does not keep its place.
	Burst int
}

// Limit is how many steps of that action a round may try.
func (p *Plan) Limit(action Action) int {
	if p.Burst == 0 || action == EditPod {
		return math.MaxInt
	}
	return p.Burst
}

// Next is the part of the first stage that a round carries out if nothing has failed.
func (p *Plan) Next() []Step {
	if len(p.Stages) == 0 {
		return nil
	}
	counts := map[Action]int{}
	return slices.DeleteFunc(slices.Clone(p.Stages[0]), func(step Step) bool {
		counts[step.Action]++
		return counts[step.Action] > p.Limit(step.Action)
	})
}

// AddStage appends a stage, and files its waits.
func (p *Plan) AddStage(steps []Step) {
	if acts := p.fileWaits(steps); len(acts) > 0 {
		p.Stages = append(p.Stages, acts)
	}
}

// AddUpkeep appends steps that need no budget, and files the waits among them.
func (p *Plan) AddUpkeep(steps ...Step) { p.Upkeep = append(p.Upkeep, p.fileWaits(steps)...) }

func (p *Plan) fileWaits(steps []Step) []Step {
	return slices.DeleteFunc(steps, func(step Step) bool {
		if step.Action == Wait {
			p.Waits = append(p.Waits, step)
		}
		return step.Action == Wait
	})
}

// Idle reports whether the plan has nothing to do but wait.
func (p *Plan) Idle() bool { return len(p.Stages)+len(p.Upkeep) == 0 }

// RecheckAt is when the first wait ends by itself. It is zero if none does.
func (p *Plan) RecheckAt() time.Time {
	var first time.Time
	for i := range p.Waits {
		first = Earlier(first, p.Waits[i].Until)
	}
	return first
}

// Earlier picks the earlier of two times, of which zero means never.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
