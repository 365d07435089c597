package rollout

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/revision"
)

// Policy is how one workload treats a pod, once its planner has chosen the pod
// and found the budget for it. It serves one plan.
type Policy struct {
	Hooks        pub.Lifecycle
	Method       pub.PodUpdatePolicy
	GraceSeconds int32
	Rules        inplace.Rules
	History      *revision.History
	// Labels gives the labels that tie a pod to a revision.
	Labels func(*revision.Revision) map[string]string
	// Veto, if set, gives a kind's own cause to rule out an update in place.
	Veto func(from, to *revision.Revision) string

	// NeedsGate rules out an update in place for a pod without InPlaceUpdateReady.
	NeedsGate bool
	// NormalOnceScheduled keeps a new pod PreparingNormal until it has a node.
	NormalOnceScheduled bool
	// AlwaysStates gives a lifecycle state also to a pod that has none.
	AlwaysStates bool
	// MarksRecreation labels a pod that waits for its hook to be recreated, so
	// that it is not taken for one that is needed again.
	MarksRecreation bool
	// RecordsHash puts the bare hash in a pod's record, in place of the name.
	RecordsHash bool

	routes map[[2]string]*route
}

// route leads from one revision to another, and serves all pods that go that way.
type route struct {
	*inplace.Change
	summary string
	edits   []podedit.Edit
}

// Update decides how a slot gets to the target revision. It returns a wait if
// the pod is held, or if neither way is open.
func (p *Policy) Update(slot *Slot, target *revision.Revision) Step {
	var step Step
	switch obstacle := p.Obstacle(slot, target); {
	case obstacle == "":
		step = p.updateInPlace(slot, target)
	case p.Method == pub.InPlaceOnly:
		step = slot.Wait(CannotUpdateInPlace, obstacle)
	default:
		step = p.recreate(slot, target)
		step.Detail = obstacle
	}
	step.Revision = target
	return step
}

// Obstacle says why the slot cannot reach the target in place, if it cannot.
func (p *Policy) Obstacle(slot *Slot, target *revision.Revision) string {
	if p.Method != pub.InPlaceIfPossible && p.Method != pub.InPlaceOnly {
		return "the policy is to recreate"
	}
	if p.NeedsGate && !slot.gated {
		return "the pod lacks the InPlaceUpdateReady gate"
	}
	return p.route(slot, target).Obstacle(slot.Pod)
}

func (p *Policy) route(slot *Slot, target *revision.Revision) *route {
	pair := [2]string{slot.Hash, target.Name}
	if known := p.routes[pair]; known != nil {
		return known
	}
	var change *inplace.Change
	if from := p.History.Find(slot.Hash); from == nil {
		change = inplace.Impossible("the pod's revision is gone")
	} else if p.Veto != nil && p.Veto(from, target) != "" {
		change = inplace.Impossible(p.Veto(from, target))
	} else {
		change = inplace.Compare(from.Template, target.Template, p.Rules)
	}
	begin := func(pod *corev1.Pod, now time.Time) {
		change.Begin(pod, p.recordedName(target), p.GraceSeconds, now)
		pod.Labels = labels.Merge(pod.Labels, p.Labels(target))
		if _, labelled := pod.Labels[pub.LifecycleStateLabel]; labelled || p.AlwaysStates {
			SetState(pod, pub.StateUpdating, now)
		}
	}
	if p.routes == nil {
		p.routes = map[[2]string]*route{}
	}
	p.routes[pair] = &route{change, change.Summary(), []podedit.Edit{change.Withdraw, begin, inplace.Resize}}
	return p.routes[pair]
}

func (p *Policy) updateInPlace(slot *Slot, target *revision.Revision) Step {
	hook := p.Hooks.InPlaceUpdate
	switch held, _ := hookMarks(hook, slot.Pod); {
	case slot.State == pub.StateUpdating: // the hook has had its turn, and the pod is still out of service
	case slot.State == pub.StatePreparingUpdate && held != "":
		return slot.Wait(HeldByInPlaceUpdateHook, "remove "+held)
	case held != "", slot.State == pub.StateUpdated && hasMarks(hook):
		return slot.Edit(Outdated, func(pod *corev1.Pod, now time.Time) {
			if slot.State == pub.StateUpdated {
				PutMarks(hook, pod)
			}
			enterHook(pod, pub.StatePreparingUpdate, hook, updateHolder, now)
		})
	}
	route := p.route(slot, target)
	step := slot.step(UpdateInPlace, Outdated, route.summary)
	step.Edits = route.edits
	return step
}

func (p *Policy) recordedName(r *revision.Revision) string {
	if p.RecordsHash {
		return r.Hash()
	}
	return r.Name
}

func (p *Policy) recreate(slot *Slot, target *revision.Revision) Step {
	step := p.Delete(slot, Recreating)
	if step.Action == EditPod && p.MarksRecreation {
		hold := step.Edits[0]
		step.Edits[0] = func(pod *corev1.Pod, now time.Time) {
			hold(pod, now)
			metav1.SetMetaDataLabel(&pod.ObjectMeta, pub.SpecifiedDeleteLabel, "true")
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pub.RecreateAnnotation, target.Name)
		}
	}
	return step
}

// Delete removes a slot's pod, by way of the preDelete hook.
func (p *Policy) Delete(slot *Slot, reason Reason) Step {
	switch held, _ := hookMarks(p.Hooks.PreDelete, slot.Pod); {
	case held == "":
		return slot.step(DeletePod, reason, "")
	case slot.State == pub.StatePreparingDelete:
		return slot.Wait(HeldByPreDeleteHook, "remove "+held)
	default:
		return slot.Edit(reason, func(pod *corev1.Pod, now time.Time) {
			enterHook(pod, pub.StatePreparingDelete, p.Hooks.PreDelete, deleteHolder, now)
		})
	}
}

// MayRevive reports whether pods in PreparingDelete can return to service. They
// cannot if a hook may have drained them.
func (p *Policy) MayRevive() bool {
	return !marksNotReady(p.Hooks.PreDelete) && !marksNotReady(p.Hooks.InPlaceUpdate)
}

// Drained reports whether the preDelete hook takes pods out of service.
func (p *Policy) Drained() bool { return marksNotReady(p.Hooks.PreDelete) }

// BirthState is the state of a new pod that is Normal without being scheduled.
func (p *Policy) BirthState(pod *corev1.Pod) pub.LifecycleState {
	if met(p.Hooks.PreNormal, pod) {
		return pub.StateNormal
	}
	return pub.StatePreparingNormal
}

// Prepares reports whether a chosen pod is in PreparingUpdate and should stay there.
func (p *Policy) Prepares(slot *Slot, target *revision.Revision) bool {
	return slot.State == pub.StatePreparingUpdate && (p.Method != pub.InPlaceOnly || p.Obstacle(slot, target) == "")
}

// WorthPreDownload reports whether pulling ahead can speed a rollout up: it must
// go in place, over several pods and in more than one wave.
func (p *Policy) WorthPreDownload(replicas, partition, maxUnavailable int) bool {
	const fewPods = 3
	return replicas > fewPods && (partition > 0 || maxUnavailable < replicas) && (p.Method == pub.InPlaceIfPossible || p.Method == pub.InPlaceOnly) &&
		inplace.Compare(p.History.Current.Template, p.History.Update.Template, p.Rules).Possible()
}

// RulesOf reads the gates that bear on updates in place.
func RulesOf(gates features.Gates) inplace.Rules {
	return inplace.Rules{
		Resize:        gates.Enabled(features.InPlaceWorkloadVerticalScaling),
		RestartForEnv: gates.Enabled(features.InPlaceUpdateEnvFromMetadata),
	}
}

// Revive takes a pod back from PreparingDelete.
func (p *Policy) Revive(slot *Slot) Step {
	return slot.Edit(NeededAgain, func(pod *corev1.Pod, now time.Time) {
		podedit.Release(pod, deleteHolder, now)
		SetState(pod, pub.StatePreparingNormal, now)
	})
}

// CancelRecreation withdraws a rollout's own request to delete a pod, once the
// template has gone back to the pod's revision.
func (p *Policy) CancelRecreation(slot *Slot) (Step, bool) {
	target, ours := slot.Pod.Annotations[pub.RecreateAnnotation]
	// A pod on its way back to the current revision is at the update revision too.
	if !ours || slot.Hash != p.History.Update.Hash() || target == p.History.Current.Name {
		return Step{}, false
	}
	return slot.Edit(NeededAgain, func(pod *corev1.Pod, _ time.Time) {
		delete(pod.Labels, pub.SpecifiedDeleteLabel)
		delete(pod.Annotations, pub.RecreateAnnotation)
	}), true
}
