package rollout

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/internal/podedit"
)

// Slot is one place in a workload (an instance ID, an ordinal or a node) and
// a pod in it, judged at one moment.
type Slot struct {
	*Facts
	Gist
	ID string
	// Marked says that the pod's deletion has been asked for.
	Marked    bool
	Available bool
	// Seasoned is Available, but holds for a terminating pod too.
	Seasoned bool
	minReady time.Duration
}

// NewSlot judges a pod.
func NewSlot(id string, facts *Facts, minReady time.Duration, now time.Time) Slot {
	slot := Slot{Facts: facts, Gist: facts.Gist, ID: id, Marked: facts.deletionRequested, minReady: minReady}
	if facts.Serving() {
		// Without minReadySeconds a node's clock that runs ahead must not matter.
		slot.Seasoned = minReady <= 0 || !now.Before(slot.availableAt())
		slot.Available = slot.Seasoned && facts.Active
	}
	return slot
}

func (s *Slot) availableAt() time.Time { return s.readySince.Add(s.minReady) }

// Wait is a step that leaves the pod alone, and says why.
func (s *Slot) Wait(reason Reason, detail string) Step { return s.step(Wait, reason, detail) }

// Edit is a step that writes to the pod.
func (s *Slot) Edit(reason Reason, edits ...podedit.Edit) Step {
	step := s.step(EditPod, reason, "")
	step.Edits = edits
	return step
}

// Label is a step that puts labels right.
func (s *Slot) Label(reason Reason, wanted map[string]string) Step {
	return s.Edit(reason, func(pod *corev1.Pod, _ time.Time) { pod.Labels = labels.Merge(pod.Labels, wanted) })
}

// Release is a step that makes a pod nobody's.
func (f *Facts) Release(owner types.UID) Step {
	slot := Slot{Facts: f}
	return slot.Edit(Deselected, func(pod *corev1.Pod, _ time.Time) {
		pod.OwnerReferences = slices.DeleteFunc(pod.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == owner })
	})
}

// WaitAll appends one wait that stands for all the slots, and keeps the slice.
func WaitAll(steps []Step, slots []*Slot, reason Reason) []Step {
	if len(slots) == 0 {
		return steps
	}
	wait := slots[0].Wait(reason, "")
	wait.Alike = slots[1:]
	return append(steps, wait)
}

func (s *Slot) step(action Action, reason Reason, detail string) Step {
	return Step{Action: action, Reason: reason, Detail: detail, ID: s.ID, Pod: s.Pod}
}
