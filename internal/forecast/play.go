package forecast

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/rollout"
)

// maxEffort bounds the pods judged, summed over all plans, and so the time. It
// covers 2,000 pods taken one at a time.
const (
	maxEffort = 50_000_000
	// MaxLives bounds the pods of a forecast, and so the memory.
	MaxLives = 100_000
	// planEffort is what a plan costs beside its pods, so that one for few pods is bounded too.
	planEffort = 100
)

var errTooLong = errors.New("the rollout is too long")

// life is one pod through the forecast.
type life struct {
	Fate
	pod *corev1.Pod
	// slot and reason are those of the pod's creation or deletion.
	slot   string
	reason rollout.Reason

	imagined, deleted bool
	// ending pods were terminating from the start.
	ending bool
	// healthy pods turn ready. One that was not does so only after a restart.
	healthy bool
	// owed says that the pod's node has yet to react to something.
	owed bool
}

type world struct {
	rollout.Rehearsal
	Forecast
	now    time.Time
	lives  []*life
	byUID  map[types.UID]*life
	wave   Wave
	effort int
	last   *rollout.Plan
}

// Play takes a rehearsal to the end of its rollout.
func Play(ctx context.Context, rehearsal rollout.Rehearsal, now time.Time) (*Forecast, error) {
	w := &world{Rehearsal: rehearsal, now: now, byUID: map[types.UID]*life{}, last: &rollout.Plan{}}
	for _, pod := range rehearsal.Pods() {
		l := &life{pod: pod, healthy: isHealthy(pod), ending: pod.DeletionTimestamp != nil}
		l.Fate = Fate{Namespace: pod.Namespace, Name: pod.Name, Node: pod.Spec.NodeName, Verdict: Unchanged}
		w.add(l)
	}
	w.Waves, w.AvailableBefore = []Wave{}, w.available()
	w.LowestAvailable, w.wave.LowestAvailable = w.AvailableBefore, w.AvailableBefore
	err := w.play(ctx)
	if w.CutShort = errors.Is(err, errTooLong); err != nil && !w.CutShort {
		return nil, err
	}
	w.Forecast.Pods, w.AvailableAfter = w.fates(w.last), w.available()
	if !w.CutShort {
		w.Reason, w.Message = rollout.Explain(w.last.Waits)
	}
	return &w.Forecast, nil
}

func (w *world) play(ctx context.Context) error {
	for moved := true; moved; {
		acted, err := w.repeat(ctx, w.act)
		if err != nil {
			return err
		}
		w.wave.LowestAvailable = min(w.wave.LowestAvailable, w.available())
		w.LowestAvailable = min(w.LowestAvailable, w.wave.LowestAvailable)
		over := !w.wave.empty()
		if over {
			w.Waves = append(w.Waves, w.wave)
		}
		settled, err := w.repeat(ctx, w.settle)
		if err != nil {
			return err
		}
		if moved = acted || settled; over {
			w.wave = Wave{LowestAvailable: w.available()}
		}
	}
	return nil
}

// repeat plans and takes a turn, until a turn changes nothing.
func (w *world) repeat(ctx context.Context, turn func(*rollout.Plan) (bool, error)) (moved bool, err error) {
	for again := true; again; moved = moved || again {
		pods := make([]*corev1.Pod, 0, len(w.byUID))
		for _, l := range w.lives {
			if l.pod != nil {
				pods = append(pods, l.pod)
			}
		}
		if w.effort += len(w.lives) + planEffort; w.effort > maxEffort || len(w.lives) > MaxLives {
			return moved, errTooLong
		}
		if w.last, err = w.Plan(ctx, pods, w.now); err != nil {
			return moved, err
		}
		if again, err = turn(w.last); err != nil || ctx.Err() != nil {
			return moved, errors.Join(err, context.Cause(ctx))
		}
	}
	return moved, nil
}

// act is the manager's turn while the nodes stand still.
func (w *world) act(plan *rollout.Plan) (bool, error) {
	if len(plan.Stages) == 0 {
		return w.take(plan.Upkeep)
	}
	return w.take(plan.Next())
}

// settle is the turn of the nodes, the hooks and the clock, with only upkeep by the manager.
func (w *world) settle(plan *rollout.Plan) (bool, error) {
	moved, err := w.take(plan.Upkeep)
	for i := range plan.Waits {
		moved = w.answer(&plan.Waits[i]) || moved
	}
	for _, l := range w.lives {
		moved = w.runNode(l) || moved
	}
	if due := plan.RecheckAt(); !moved && due.After(w.now) {
		w.now, moved = due, true
	}
	return moved, err
}

func (w *world) take(steps []rollout.Step) (moved bool, err error) {
	for i := range steps {
		switch step := &steps[i]; step.Action {
		case rollout.EditPod, rollout.UpdateInPlace:
			moved = w.edit(step) || moved
		case rollout.DeletePod:
			w.remove(step)
			moved = true
		default:
			pod, err := w.Imagine(step)
			if err != nil {
				return moved, err
			}
			if moved = true; pod != nil {
				w.create(step, pod)
			}
		}
	}
	return moved, nil
}

func (w *world) add(l *life) { w.lives, w.byUID[l.pod.UID] = append(w.lives, l), l }

func (w *world) create(step *rollout.Step, pod *corev1.Pod) {
	pod.UID, pod.CreationTimestamp = types.UID("imagined-"+strconv.Itoa(len(w.lives))), metav1.NewTime(w.now)
	pod.Status.Phase = corev1.PodPending
	l := &life{pod: pod, slot: step.ID, imagined: true, healthy: true, owed: true}
	l.Fate = Fate{Namespace: pod.Namespace, Node: pod.Spec.NodeName, Verdict: Add, Wave: len(w.Waves) + 1}
	if step.ID != "" {
		l.Name = pod.Name
	}
	if pod.Name == "" {
		pod.Name = pod.GenerateName + string(pod.UID)
	}
	w.add(l)
	w.wave.Created++
}

func (w *world) remove(step *rollout.Step) {
	l := w.byUID[step.Pod.UID]
	l.noteDeletion(step)
	l.pod = l.pod.DeepCopy()
	l.pod.DeletionTimestamp = new(metav1.NewTime(w.now))
	l.deleted, l.Wave = true, len(w.Waves)+1
	w.wave.Deleted++
}

// noteDeletion keeps the first reason, which a hook's later steps do not repeat.
func (l *life) noteDeletion(step *rollout.Step) {
	if l.reason == "" && !l.imagined {
		l.slot, l.reason, l.Cause = step.ID, step.Reason, step.Detail
	}
}

func (w *world) edit(step *rollout.Step) bool {
	l := w.byUID[step.Pod.UID]
	before, after := l.pod, l.pod.DeepCopy()
	if before != step.Pod { // as for the manager, the write conflicts
		return true
	}
	changed := false
	for _, edit := range step.Edits {
		if patch, _ := edit.Patch(after, w.now); patch != nil {
			edit(after, w.now)
			changed = true
		}
	}
	if !changed {
		return false
	}
	l.pod, l.owed = after, true
	for _, name := range inplace.Restarted(before, after) {
		if l.healthy = true; !l.imagined && !slices.Contains(l.Restarts, name) {
			l.Restarts = append(l.Restarts, name)
		}
	}
	switch step.Reason {
	case rollout.Recreating, rollout.Surplus, rollout.DeletionRequested, rollout.NodeExcluded, rollout.Finished:
		l.noteDeletion(step)
	}
	if step.Action == rollout.UpdateInPlace {
		if w.wave.InPlace++; !l.imagined {
			l.Verdict, l.Cause, l.Wave = InPlace, step.Detail, len(w.Waves)+1
		}
	}
	return true
}

func (w *world) available() (count int) {
	for _, l := range w.lives {
		if l.pod != nil && w.Standing(l.pod).Available {
			count++
		}
	}
	return count
}
