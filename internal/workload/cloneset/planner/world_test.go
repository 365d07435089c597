package planner_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/roster"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a cluster in memory: versioned pods, a watch that may lag, kubelets
// that move when told to, and a manager that is the planner and a roster.
type world struct {
	t       failer
	now     time.Time
	set     *v1beta1.CloneSet
	options planner.Options
	history revision.History
	nodes   map[string]map[string]string

	pods    map[string]*corev1.Pod
	version int
	// undelivered are the watch events that the manager has yet to get.
	undelivered []watchEvent
	delivered   map[string]*corev1.Pod
	known       *roster.Roster[*corev1.Pod]
	brokenImage string

	// onWrite sees each of the manager's writes. A deleted pod is terminating after it.
	onWrite func(before, after *corev1.Pod)
}

type watchEvent struct {
	pod     *corev1.Pod
	deleted bool
	// loss says that something other than the manager took an available pod down.
	loss bool
}

const hookLabel = "example.com/hook"

func newWorld(t failer, replicas int32, rolling v1beta1.CloneSetRollingUpdate) *world {
	w := &world{
		t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		pods: map[string]*corev1.Pod{}, delivered: map[string]*corev1.Pod{}, known: roster.New[*corev1.Pod]("CloneSet"),
		onWrite: func(_, _ *corev1.Pod) {},
		set: &v1beta1.CloneSet{
			ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web"},
			Spec: v1beta1.CloneSetSpec{
				Replicas:       &replicas,
				UpdateStrategy: v1beta1.CloneSetUpdateStrategy{Type: pub.RollingUpdate, RollingUpdate: &rolling},
			},
		},
	}
	w.setTemplate(template{image: "v1"})
	w.history.Current = w.history.Update
	return w
}

// template has one field of each sort: in place, metadata only, and neither.
type template struct {
	image, note, command string
	spreadBy             string
}

func (w *world) setTemplate(t template) {
	name := "web-" + t.image + t.note + t.command + t.spreadBy
	if w.history.Update = w.history.Find(revision.HashOf(name)); w.history.Update != nil {
		return
	}
	spec := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web", hookLabel: "on"}, Annotations: map[string]string{"note": t.note}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: t.image, Command: []string{t.command}}}},
	}
	if t.spreadBy != "" {
		spec.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: t.spreadBy}}
	}
	raw, err := pub.NewPodTemplate(spec)
	if err != nil {
		w.t.Fatalf("encoding: %v", err)
	}
	parsed, err := podtemplate.Parse(raw)
	if err != nil {
		w.t.Fatalf("parsing: %v", err)
	}
	w.history.Update = &revision.Revision{ControllerRevision: &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: name}}, Template: parsed}
	w.history.All = append(w.history.All, w.history.Update)
}

func (w *world) rolling() *v1beta1.CloneSetRollingUpdate {
	return w.set.Spec.UpdateStrategy.RollingUpdate
}

func (w *world) names() []string { return slices.Sorted(maps.Keys(w.pods)) }

func (w *world) store(pod *corev1.Pod, event watchEvent) *corev1.Pod {
	w.version++
	pod.ResourceVersion, event.pod = strconv.Itoa(w.version), pod
	if w.pods[pod.Name] = pod; event.deleted {
		delete(w.pods, pod.Name)
	}
	w.undelivered = append(w.undelivered, event)
	return pod
}

// change is a write by someone other than the manager.
func (w *world) change(name string, edit func(*corev1.Pod)) {
	before := w.pods[name]
	after := before.DeepCopy()
	edit(after)
	w.store(after, watchEvent{loss: w.available(before) && !w.available(after)})
}

func (w *world) deliver(count int) {
	for _, event := range w.undelivered[:count] {
		if w.delivered[event.pod.Name] = event.pod; event.deleted {
			delete(w.delivered, event.pod.Name)
			w.known.WatchedDeletion(event.pod)
		} else {
			w.known.Watched(event.pod)
		}
	}
	w.undelivered = w.undelivered[count:]
}

// failOver hands the set to a manager that has only what the watch delivered.
func (w *world) failOver() {
	w.known = roster.New[*corev1.Pod]("CloneSet")
	for _, pod := range w.delivered {
		w.known.Watched(pod)
	}
	if err := w.known.Refresh(context.Background(), w, w.set, &corev1.PodList{}, labels.Everything(), w.now); err != nil {
		w.t.Fatalf("refreshing: %v", err)
	}
}

func (w *world) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	if pods, ok := list.(*corev1.PodList); ok {
		for _, pod := range w.pods {
			pods.Items = append(pods.Items, *pod.DeepCopy())
		}
	}
	return nil
}

// Get is asked only for what List lacked.
func (w *world) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewNotFound(corev1.Resource("pods"), key.Name)
}

func (w *world) snapshot() *planner.Snapshot {
	snapshot := &planner.Snapshot{Set: w.set, Selector: labels.SelectorFromSet(labels.Set{"app": "web"}), History: &w.history, NodeLabels: w.nodes}
	pods := w.known.List(w.set.UID)
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	for _, pod := range pods {
		snapshot.Pods = append(snapshot.Pods, rollout.Observe(pod))
	}
	return snapshot
}

func (w *world) plan() *rollout.Plan {
	fleet := planner.Judge(w.snapshot(), w.options, w.now)
	plan := fleet.Plan()
	if status := fleet.Count(); status.Replicas == *w.set.Spec.Replicas && status.UpdatedReplicas == status.Replicas {
		w.history.Current = w.history.Update
	}
	return plan
}

// carryOut makes a step's first writes, as many as allowed, and reports whether
// the server took any.
func (w *world) carryOut(step rollout.Step, writes int) bool {
	if step.Action == rollout.CreatePod {
		pod := w.newPod(step.Revision)
		w.known.Created(w.store(pod, watchEvent{}).DeepCopy(), w.now)
		w.onWrite(nil, pod)
		return true
	}
	pod := w.pods[step.Pod.Name]
	if pod == nil || pod.ResourceVersion != step.Pod.ResourceVersion {
		return false
	}
	if step.Action == rollout.DeletePod {
		terminating := pod.DeepCopy()
		terminating.DeletionTimestamp = &metav1.Time{Time: w.now}
		w.onWrite(pod, w.store(terminating, watchEvent{}))
		w.known.Deleted(pod, w.now)
		return true
	}
	for _, edit := range step.Edits[:min(writes, len(step.Edits))] {
		if patch, err := edit.Patch(pod, w.now); err != nil || patch == nil {
			continue
		}
		after := pod.DeepCopy()
		edit(after, w.now)
		w.onWrite(pod, w.store(after, watchEvent{}))
		w.known.Changed(after.DeepCopy(), w.now)
		pod = after
	}
	return true
}

func (w *world) newPod(from *revision.Revision) *corev1.Pod {
	template := from.Template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
	pod.Name = fmt.Sprintf("web-%05d", w.version)
	pod.UID, pod.CreationTimestamp = types.UID(pod.Name), metav1.NewTime(w.now)
	pod.Labels = labels.Merge(pod.Labels, planner.RevisionLabels(from, w.options.Gates))
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(w.set, v1beta1.GroupVersion.WithKind("CloneSet"))}
	pod.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: pub.InPlaceUpdateReady}, {ConditionType: pub.KruisePodReady}}
	rollout.SetState(pod, pub.StatePreparingNormal, w.now)
	return pod
}

// round is one whole round of the manager. It returns the stage it carried out.
func (w *world) round() (stage []rollout.Step, idle bool) {
	w.deliver(len(w.undelivered))
	plan := w.plan()
	if len(plan.Stages) > 0 {
		stage = plan.Stages[0]
	}
	for _, step := range slices.Concat(stage, plan.Upkeep) {
		w.carryOut(step, len(step.Edits))
	}
	return stage, plan.Idle()
}

// act lets the manager do all it can while the nodes stand still, and sums up
// the stages, as in "CreatePod v2 x3, UpdateInPlace v2 x2".
func (w *world) act() string {
	w.t.Helper()
	var summary []string
	for rounds := 0; ; rounds++ {
		stage, idle := w.round()
		if idle {
			return strings.Join(summary, ", ")
		}
		if rounds > 100 {
			w.t.Fatalf("the manager never rests: %v", summary)
		}
		var kinds []string
		counts := map[string]int{}
		for _, step := range stage {
			kind := string(step.Action) + " "
			if step.Action == rollout.CreatePod || step.Action == rollout.UpdateInPlace {
				kind += step.Revision.Hash()
			} else {
				kind += step.Pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
			}
			if counts[kind]++; counts[kind] == 1 {
				kinds = append(kinds, kind)
			}
		}
		for _, kind := range kinds {
			summary = append(summary, fmt.Sprintf("%s x%d", kind, counts[kind]))
		}
	}
}

// kubelet moves a pod one step on, and reports whether it had one to make.
func (w *world) kubelet(name string) bool {
	pod := w.pods[name].DeepCopy()
	image, started := pod.Spec.Containers[0].Image, len(pod.Status.ContainerStatuses) > 0
	switch {
	case pod.DeletionTimestamp != nil:
		w.store(pod, watchEvent{deleted: true})
	case pod.Status.Phase == corev1.PodFailed:
		return false
	case pod.Spec.NodeName == "":
		w.change(name, func(pod *corev1.Pod) { pod.Spec.NodeName = "node" })
	case !started || pod.Status.ContainerStatuses[0].Image != image:
		w.change(name, func(pod *corev1.Pod) {
			pod.Status.Phase = corev1.PodRunning
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
				Name: "app", Image: image, ImageID: "id-" + image, ContainerID: "container-" + strconv.Itoa(w.version),
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
			}}
			w.setReady(pod, false)
		})
	case w.shouldBeReady(pod) != isTrue(pod, corev1.PodReady):
		w.change(name, func(pod *corev1.Pod) { w.setReady(pod, w.shouldBeReady(pod)) })
	default:
		return false
	}
	return true
}

func (w *world) shouldBeReady(pod *corev1.Pod) bool {
	return pod.Spec.Containers[0].Image != w.brokenImage && pod.Annotations["sick"] == "" &&
		isTrue(pod, pub.InPlaceUpdateReady) && isTrue(pod, pub.KruisePodReady)
}

func (w *world) setReady(pod *corev1.Pod, ready bool) {
	status := map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[ready]
	pod.Status.Conditions = append(slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady }),
		corev1.PodCondition{Type: corev1.PodReady, Status: status, LastTransitionTime: metav1.NewTime(w.now)})
}

func isTrue(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	return podedit.Condition(pod, kind).Status == corev1.ConditionTrue
}

// bringUp takes pods, by default all, as far as they go without a new stage.
func (w *world) bringUp(names ...string) {
	if len(names) == 0 {
		names = w.names()
	}
	for moved := true; moved; {
		moved = false
		for _, name := range names {
			moved = w.pods[name] != nil && w.kubelet(name) || moved
		}
		w.deliver(len(w.undelivered))
		for _, step := range w.plan().Upkeep {
			moved = slices.Contains(names, step.Pod.Name) && w.carryOut(step, len(step.Edits)) || moved
		}
	}
}

// waves alternates manager and nodes until neither moves, and lists what the
// manager did each time.
func (w *world) waves() []string {
	var waves []string
	for range 100 {
		wave := w.act()
		if wave != "" {
			waves = append(waves, wave)
		}
		before := w.version
		if w.bringUp(); wave == "" && w.version == before {
			return waves
		}
	}
	w.t.Fatalf("the set never settles: %v", waves)
	return nil
}

func active(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodFailed
}

// available is worked out here anew, so that it does not share the planner's mistakes.
func (w *world) available(pod *corev1.Pod) bool {
	if !active(pod) || !isTrue(pod, corev1.PodReady) || !isTrue(pod, pub.InPlaceUpdateReady) || pod.Labels[pub.LifecycleStateLabel] != "Normal" {
		return false
	}
	return w.now.Sub(podedit.Condition(pod, corev1.PodReady).LastTransitionTime.Time) >= time.Duration(w.set.Spec.MinReadySeconds)*time.Second
}

// where names the pods that fit, in order of creation.
func (w *world) where(fits func(*corev1.Pod) bool) []string {
	return slices.DeleteFunc(w.names(), func(name string) bool { return !fits(w.pods[name]) })
}

func (w *world) running(image string) []string {
	return w.where(func(pod *corev1.Pod) bool { return active(pod) && pod.Spec.Containers[0].Image == image })
}

func (w *world) inState(state pub.LifecycleState) []string {
	return w.where(func(pod *corev1.Pod) bool { return active(pod) && pod.Labels[pub.LifecycleStateLabel] == string(state) })
}

func (w *world) mark(name string) {
	w.change(name, func(pod *corev1.Pod) { pod.Labels[pub.SpecifiedDeleteLabel] = "false" })
}

func (w *world) sicken(name string) {
	w.change(name, func(pod *corev1.Pod) { pod.Annotations["sick"] = "yes"; w.setReady(pod, false) })
}

func (w *world) evict(name string) {
	w.change(name, func(pod *corev1.Pod) { pod.DeletionTimestamp = &metav1.Time{Time: w.now} })
}

func (w *world) waitingFor() rollout.Reason {
	w.deliver(len(w.undelivered))
	reason, _ := rollout.Explain(w.plan().Waits)
	return reason
}

func amount(text string) *intstr.IntOrString { return new(intstr.Parse(text)) }

func (w *world) String() string {
	spec, _ := json.Marshal(w.set.Spec)
	text := fmt.Sprintf("%s\ngates %v, current %s, update %s", spec, w.options.Gates.Changes(), w.history.Current.Name, w.history.Update.Name)
	for _, name := range w.names() {
		text += fmt.Sprintf("\n%s active=%t available=%t %v", name, active(w.pods[name]), w.available(w.pods[name]), w.pods[name].Labels)
	}
	return text
}
