package rollout

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/podtemplate"
)

// schedulerPatience is how long a new pod's gates wait for the scheduler's
// verdict. An unscheduled pod cannot be ready anyway, and waiting lets its gates
// and its state share one write that the binding does not cross.
const schedulerPatience = 15 * time.Second

// Upkeep takes a pod on through its gates, states and in-place update, whatever
// the rollout does. Chosen says that the rollout still wants to update the pod
// in place. Without a step it returns false: the pod is available, or its wait
// is for Update or Delete to report.
func (p *Policy) Upkeep(slot *Slot, chosen bool, now time.Time) (Step, bool) {
	if slot.Available && slot.tidy {
		return Step{}, false
	}
	if edit := p.updateDue(slot, now); edit != nil {
		return slot.Edit(Advancing, edit, inplace.Resize), true
	}
	if slot.unborn && slot.Node == "" && slot.obstacle != Unschedulable && now.Sub(slot.created) < schedulerPatience {
		wait := slot.Wait(AwaitingScheduler, "")
		wait.Until = slot.created.Add(schedulerPatience)
		return wait, true
	}
	next := p.nextState(slot, chosen)
	release := slot.heldForUpdate && next != pub.StatePreparingUpdate && next != pub.StateUpdating && next != pub.StatePreparingDelete
	if next == slot.State && !slot.gatesOwed && !slot.Update.Untidy && !release {
		return p.wait(slot)
	}
	return slot.Edit(Advancing, func(pod *corev1.Pod, now time.Time) {
		if slot.Update.Stage == inplace.Idle {
			inplace.Finish(pod, now)
		}
		podedit.SettleHoldersGate(pod, now)
		if release {
			podedit.Release(pod, updateHolder, now)
		}
		if next != slot.State {
			SetState(pod, next, now)
		}
	}), true
}

// updateDue gives the write that the pod's in-place update calls for, if any.
func (p *Policy) updateDue(slot *Slot, now time.Time) podedit.Edit {
	switch stage := slot.Update.Stage; {
	case stage == inplace.InGrace && !now.Before(slot.Update.GraceEnds):
		var templates []*podtemplate.Template
		for _, r := range p.History.All {
			if r.Template != nil {
				templates = append(templates, r.Template)
			}
		}
		return inplace.EndGrace(templates)
	case stage == inplace.ResizeDue:
		return inplace.Resize
	case stage == inplace.BatchDue:
		return inplace.NextBatch
	case stage == inplace.RestoreDue:
		var template *podtemplate.Template
		name := slot.Pod.Labels[appsv1.ControllerRevisionHashLabelKey]
		if labelled := p.History.Find(slot.Hash); labelled != nil {
			template, name = labelled.Template, p.recordedName(labelled)
		}
		return func(pod *corev1.Pod, now time.Time) { inplace.Restore(pod, template, p.Rules).Begin(pod, name, 0, now) }
	}
	return nil
}

func (p *Policy) nextState(slot *Slot, chosen bool) pub.LifecycleState {
	if slot.Update.Stage != inplace.Idle {
		return slot.State
	}
	switch slot.State {
	case pub.StateNormal, pub.StatePreparingDelete:
		return slot.State
	case pub.StatePreparingUpdate, pub.StateUpdating, pub.StateUpdated:
		switch {
		case slot.State == pub.StatePreparingUpdate && chosen:
			return slot.State
		case met(p.Hooks.InPlaceUpdate, slot.Pod):
			return pub.StateNormal
		default:
			return pub.StateUpdated
		}
	default: // PreparingNormal, or a label that someone has garbled
		if hook := p.Hooks.PreNormal; hook != nil && met(hook, slot.Pod) || hook == nil && (slot.Node != "" || !p.NormalOnceScheduled) {
			return pub.StateNormal
		}
		return pub.StatePreparingNormal
	}
}

var updateWaits = map[inplace.Stage]Reason{
	inplace.InGrace:            GracePeriod,
	inplace.AwaitingEnvRestart: AwaitingEnvRestart,
	inplace.AwaitingResize:     AwaitingResize,
	inplace.ResizeInfeasible:   ResizeInfeasible,
	inplace.AwaitingRestart:    AwaitingRestart,
	inplace.AwaitingBatchReady: PodNotReady,
}

// wait says why a pod that needs no write is not available.
func (p *Policy) wait(slot *Slot) (Step, bool) {
	stage := slot.Update.Stage
	switch {
	case slot.Available:
		return Step{}, false
	case stage == inplace.InGrace || stage == inplace.ResizeInfeasible || stage != inplace.Idle && slot.obstacle == "":
		wait := slot.Wait(updateWaits[stage], slot.Update.Detail)
		wait.Until = slot.Update.GraceEnds
		return wait, true
	case slot.obstacle != "":
		return slot.Wait(slot.obstacle, slot.obstacleDetail), true
	case slot.State == pub.StatePreparingDelete || slot.State == pub.StatePreparingUpdate:
		return Step{}, false
	case slot.State == pub.StateUpdated:
		_, missing := hookMarks(p.Hooks.InPlaceUpdate, slot.Pod)
		return slot.Wait(AwaitingHookAfterUpdate, "add "+missing), true
	case slot.State == pub.StatePreparingNormal && p.Hooks.PreNormal != nil:
		_, missing := hookMarks(p.Hooks.PreNormal, slot.Pod)
		return slot.Wait(HeldByPreNormalHook, "add "+missing), true
	case slot.Node == "":
		return slot.Wait(AwaitingScheduler, ""), true
	case !slot.Ready:
		return slot.Wait(PodNotReady, ""), true
	default:
		wait := slot.Wait(MinReadySeconds, "")
		wait.Until = slot.availableAt()
		return wait, true
	}
}
