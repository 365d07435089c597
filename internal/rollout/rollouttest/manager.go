package rollouttest

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

// Known is what the manager knows of the pods.
func (w *World) Known() []*rollout.Facts {
	pods := w.known.List(w.owner.GetUID())
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name+string(a.UID), b.Name+string(b.UID)) })
	facts := make([]*rollout.Facts, len(pods))
	for i, pod := range pods {
		facts[i] = rollout.ObserveMember(pod, Selector())
	}
	return facts
}

// Plan is what the manager would do now.
func (w *World) Plan() *rollout.Plan { return w.kind.Decide(w.Known()) }

// CarryOut makes a step's first writes, as many as allowed, and reports whether
// the server took any.
func (w *World) CarryOut(step rollout.Step, writes int) bool {
	if step.Action == rollout.CreatePod {
		pod := w.newPod(step)
		if w.Pods[pod.Name] != nil {
			return false
		}
		w.known.Created(w.store(pod, watchEvent{}).DeepCopy(), w.Now)
		w.OnWrite(nil, pod)
		return true
	}
	if step.Claim != nil {
		w.OnClaim(step)
		w.version++
		return true
	}
	pod := w.Pods[step.Pod.Name]
	if pod == nil || pod.ResourceVersion != step.Pod.ResourceVersion {
		return false
	}
	if step.Action == rollout.DeletePod {
		terminating := pod.DeepCopy()
		terminating.DeletionTimestamp = &metav1.Time{Time: w.Now}
		w.OnWrite(pod, w.store(terminating, watchEvent{}))
		w.known.Deleted(pod, w.Now)
		return true
	}
	for _, edit := range step.Edits[:min(writes, len(step.Edits))] {
		if patch, err := edit.Patch(pod, w.Now); err != nil || patch == nil {
			continue
		}
		after := pod.DeepCopy()
		edit(after, w.Now)
		w.OnWrite(pod, w.store(after, watchEvent{}))
		w.known.Changed(after.DeepCopy(), w.Now)
		pod = after
	}
	return true
}

func (w *World) newPod(step rollout.Step) *corev1.Pod {
	template := step.Revision.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
	pod.Name = fmt.Sprintf("web-%05d", w.version)
	pod.UID, pod.CreationTimestamp = types.UID(pod.Name), metav1.NewTime(w.Now)
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(w.owner, v1beta1.GroupVersion.WithKind(ownerKind))}
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: pub.InPlaceUpdateReady}, {ConditionType: pub.KruisePodReady}}
	w.kind.Complete(pod, step)
	return pod
}

// Round is one whole round of the manager. It returns the stage it carried out.
func (w *World) Round() (stage []rollout.Step, idle bool) {
	w.CatchUp()
	plan := w.Plan()
	stage = plan.Next()
	for _, step := range slices.Concat(stage, plan.Upkeep) {
		w.CarryOut(step, len(step.Edits))
	}
	return stage, plan.Idle()
}

// Act lets the manager do all it can while the nodes stand still, and sums up
// the stages, as in "CreatePod v2 x3, UpdateInPlace v2 x2". Where slots have
// names they are listed instead, as in "DeletePod v1 5 3".
func (w *World) Act() string {
	w.t.Helper()
	var summary []string
	for rounds := 0; ; rounds++ {
		stage, idle := w.Round()
		if idle {
			return strings.Join(summary, ", ")
		}
		if rounds > 100 {
			w.t.Fatalf("the manager never rests: %v", summary)
		}
		var kinds []string
		ids := map[string][]string{}
		for _, step := range stage {
			kind := string(step.Action) + " "
			if step.Action == rollout.CreatePod || step.Action == rollout.UpdateInPlace {
				kind += step.Revision.Hash()
			} else {
				kind += revision.HashOf(step.Pod.Labels[appsv1.ControllerRevisionHashLabelKey])
			}
			if ids[kind] = append(ids[kind], step.ID); len(ids[kind]) == 1 {
				kinds = append(kinds, kind)
			}
		}
		for _, kind := range kinds {
			if w.NamedSlots {
				summary = append(summary, kind+" "+strings.Join(ids[kind], " "))
			} else {
				summary = append(summary, fmt.Sprintf("%s x%d", kind, len(ids[kind])))
			}
		}
	}
}

// BringUp takes pods, by default all, as far as they go without a new stage.
func (w *World) BringUp(names ...string) {
	if len(names) == 0 {
		names = w.Names()
	}
	chosen := map[string]bool{}
	for _, name := range names {
		chosen[name] = true
	}
	for moved := true; moved; {
		moved = false
		for _, name := range names {
			moved = w.Pods[name] != nil && w.Kubelet(name) || moved
		}
		w.CatchUp()
		for _, step := range w.Plan().Upkeep {
			moved = chosen[step.Pod.Name] && w.CarryOut(step, len(step.Edits)) || moved
		}
	}
}

// Waves alternates manager and nodes until neither moves, and lists what the
// manager did each time.
func (w *World) Waves() []string {
	var waves []string
	for range 100 {
		wave := w.Act()
		if wave != "" {
			waves = append(waves, wave)
		}
		before := w.version
		if w.BringUp(); wave == "" && w.version == before {
			return waves
		}
	}
	w.t.Fatalf("the set never settles: %v", waves)
	return nil
}
