// Package rollouttest is a cluster in memory for the tests of planners. It stands
// in for nothing that a controller talks to: those tests use a real API server.
package rollouttest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/roster"
)

// Failer is what testing.T, testing.B and rapid.T share.
type Failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Kind is a workload's part in a World.
type Kind interface {
	// Decide plans from the pods that the manager knows of.
	Decide(pods []*rollout.Facts) *rollout.Plan
	// Complete gives a new pod what the kind adds to the template.
	Complete(pod *corev1.Pod, step rollout.Step)
	MinReady() time.Duration
}

// World holds versioned pods, a watch that may lag, kubelets that move when told
// to, and a manager that is a planner and a roster.
type World struct {
	Now         time.Time
	History     revision.History
	Gates       features.Gates
	Pods        map[string]*corev1.Pod
	BrokenImage string
	// NamedSlots makes transcripts list the slots' IDs.
	NamedSlots bool
	// OnWrite sees each of the manager's writes. A deleted pod is terminating after it.
	OnWrite func(before, after *corev1.Pod)
	// OnClaim carries out a step that concerns a claim.
	OnClaim func(rollout.Step)

	t       Failer
	kind    Kind
	owner   client.Object
	version int
	// undelivered are the watch events that the manager has yet to get.
	undelivered []watchEvent
	delivered   map[types.UID]*corev1.Pod
	known       *roster.Roster[*corev1.Pod]
}

type watchEvent struct {
	pod     *corev1.Pod
	deleted bool
	// loss says that something other than the manager took an available pod down.
	loss bool
	// recovery says that a pod turned Ready.
	recovery bool
	// end says that a pod that was down already stopped being active.
	end bool
}

// HookLabel is on every template, with the value "on".
const HookLabel = "example.com/hook"

const ownerKind = "Workload"

// Selector matches every template.
func Selector() labels.Selector { return labels.SelectorFromSet(labels.Set{"app": "web"}) }

// New makes a world with no pods, whose template has image v1.
func New(t Failer, kind Kind, owner client.Object) *World {
	owner.SetName("web")
	owner.SetUID("web")
	w := &World{
		t: t, kind: kind, owner: owner, Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), OnWrite: func(_, _ *corev1.Pod) {},
		Pods: map[string]*corev1.Pod{}, delivered: map[types.UID]*corev1.Pod{}, known: roster.New[*corev1.Pod](ownerKind),
	}
	w.SetTemplate(Template{Image: "v1"})
	w.History.Current = w.History.Update
	return w
}

// Enable switches gates, given as A=true,B=false.
func (w *World) Enable(gates string) {
	var err error
	if w.Gates, err = features.Parse(gates); err != nil {
		w.t.Fatalf("parsing: %v", err)
	}
}

// Template has one field of each sort: in place, metadata only, and neither.
type Template struct{ Image, Note, Command, SpreadBy string }

// SetTemplate makes it the update revision, whose hash is its fields in a row.
func (w *World) SetTemplate(t Template) {
	name := "web-" + t.Image + t.Note + t.Command + t.SpreadBy
	if w.History.Update = w.History.Find(revision.HashOf(name)); w.History.Update != nil {
		return
	}
	spec := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web", HookLabel: "on"}, Annotations: map[string]string{"note": t.Note}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: t.Image, Command: []string{t.Command}}}},
	}
	if t.SpreadBy != "" {
		spec.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: t.SpreadBy}}
	}
	raw, err := pub.NewPodTemplate(spec)
	if err != nil {
		w.t.Fatalf("encoding: %v", err)
	}
	parsed, err := podtemplate.Parse(raw)
	if err != nil {
		w.t.Fatalf("parsing: %v", err)
	}
	w.History.Update = &revision.Revision{ControllerRevision: &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name}}, Template: parsed}
	w.History.All = append(w.History.All, w.History.Update)
}

// Names lists the pods.
func (w *World) Names() []string { return slices.Sorted(maps.Keys(w.Pods)) }

func (w *World) store(pod *corev1.Pod, event watchEvent) *corev1.Pod {
	w.version++
	pod.ResourceVersion, event.pod = strconv.Itoa(w.version), pod
	if w.Pods[pod.Name] = pod; event.deleted {
		delete(w.Pods, pod.Name)
	}
	w.undelivered = append(w.undelivered, event)
	return pod
}

// Change is a write by someone other than the manager.
func (w *World) Change(name string, edit func(*corev1.Pod)) {
	before := w.Pods[name]
	after := before.DeepCopy()
	edit(after)
	w.store(after, watchEvent{
		loss: serving(before) && !serving(after), recovery: !IsTrue(before, corev1.PodReady) && IsTrue(after, corev1.PodReady),
		end: !serving(before) && Active(before) && !Active(after),
	})
}

// CatchUp delivers all watch events.
func (w *World) CatchUp() { w.Deliver(len(w.undelivered)) }

// Deliver delivers some.
func (w *World) Deliver(count int) {
	for _, event := range w.undelivered[:count] {
		if w.delivered[event.pod.UID] = event.pod; event.deleted {
			delete(w.delivered, event.pod.UID)
			w.known.WatchedDeletion(event.pod)
		} else {
			w.known.Watched(event.pod)
		}
	}
	w.undelivered = w.undelivered[count:]
}

// FailOver hands the set to a manager that has only what the watch delivered.
func (w *World) FailOver() {
	w.known = roster.New[*corev1.Pod](ownerKind)
	for _, pod := range w.delivered {
		w.known.Watched(pod)
	}
	if err := w.known.Refresh(context.Background(), w, w.owner, &corev1.PodList{}, labels.Everything(), w.Now); err != nil {
		w.t.Fatalf("refreshing: %v", err)
	}
}

// List serves a roster's refresh.
func (w *World) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if pods, ok := list.(*corev1.PodList); ok {
		for _, pod := range w.Pods {
			pods.Items = append(pods.Items, *pod.DeepCopy())
		}
	}
	return nil
}

// Get is asked only for what List lacked.
func (w *World) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewNotFound(corev1.Resource("pods"), key.Name)
}

// Where names the pods that fit, in order of creation.
func (w *World) Where(fits func(*corev1.Pod) bool) []string {
	return slices.DeleteFunc(w.Names(), func(name string) bool { return !fits(w.Pods[name]) })
}

// Running names the active pods whose spec has the image.
func (w *World) Running(image string) []string {
	return w.Where(func(pod *corev1.Pod) bool { return Active(pod) && pod.Spec.Containers[0].Image == image })
}

// InState names the active pods in a lifecycle state.
func (w *World) InState(state pub.LifecycleState) []string {
	return w.Where(func(pod *corev1.Pod) bool { return Active(pod) && pod.Labels[pub.LifecycleStateLabel] == string(state) })
}

// Mark asks for a pod's deletion.
func (w *World) Mark(name string) {
	w.Change(name, func(pod *corev1.Pod) { pod.Labels[pub.SpecifiedDeleteLabel] = "false" })
}

// Sicken keeps a pod unready, whatever its image.
func (w *World) Sicken(name string) {
	w.Change(name, func(pod *corev1.Pod) { pod.Annotations["sick"] = "yes"; w.SetReady(pod, false) })
}

// Evict starts a pod's termination.
func (w *World) Evict(name string) {
	w.Change(name, func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{Time: w.Now} })
}

// WaitingFor is the reason that the set would report.
func (w *World) WaitingFor() rollout.Reason {
	w.CatchUp()
	reason, _ := rollout.Explain(w.Plan().Waits)
	return reason
}

func (w *World) String() string {
	spec, _ := json.Marshal(w.owner)
	text := fmt.Sprintf("%s\ngates %v, current %s, update %s", spec, w.Gates.Changes(), w.History.Current.Name, w.History.Update.Name)
	for _, name := range w.Names() {
		text += fmt.Sprintf("\n%s active=%t available=%t %v", name, Active(w.Pods[name]), w.Available(w.Pods[name]), w.Pods[name].Labels)
	}
	return text
}

// CountMarked counts the active pods whose deletion is asked for.
func (w *World) CountMarked() int {
	return len(w.Where(func(pod *corev1.Pod) bool { return Active(pod) && pod.Labels[pub.SpecifiedDeleteLabel] != "" }))
}
