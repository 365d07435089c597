package planner_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/workload/united/planner"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// world carries plans out in memory, for CloneSet subsets whose pods come at once.
type world struct {
	failer
	planner.Snapshot
	// full subsets leave their new pods pending.
	full   map[string]bool
	serial int
}

func cloneSet(image, more string) string {
	return `cloneSetTemplate: {spec: {template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: ` + image + `}]}}, ` + more + `}}`
}

func newWorld(t failer, spec string) *world {
	w := &world{failer: t, full: map[string]bool{}}
	w.Now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	w.Set = &v1beta1.UnitedDeployment{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "web"}}
	w.edit(`selector: {matchLabels: {app: web}}, template: {` + cloneSet("v1", "") + `}`)
	w.edit(spec)
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v", err)
	}
}

func (w *world) edit(spec string) {
	w.Helper()
	w.must(yaml.UnmarshalStrict([]byte("{"+spec+"}"), &w.Set.Spec))
	w.Set.Generation++
}

func same[T any](t failer, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (w *world) plan() *planner.Plan {
	w.Helper()
	plan, err := planner.Decide(w.Snapshot)
	w.must(err)
	return plan
}

func (w *world) identify(object metav1.Object) {
	if object.GetUID() == "" {
		w.serial++
		object.SetUID(types.UID(strconv.Itoa(w.serial)))
		object.SetCreationTimestamp(metav1.NewTime(w.Now))
	}
	if object.GetName() == "" {
		object.SetName(fmt.Sprintf("%s%03d", object.GetGenerateName(), w.serial))
	}
}

func (w *world) step() *planner.Plan {
	w.Helper()
	plan := w.plan()
	if updated := plan.History.Updated; plan.History.Changed {
		w.identify(updated)
		w.Revisions = append(slices.DeleteFunc(w.Revisions, func(r *appsv1.ControllerRevision) bool { return r.Name == updated.Name }), updated)
	}
	w.Revisions = slices.DeleteFunc(w.Revisions, func(r *appsv1.ControllerRevision) bool { return slices.Contains(plan.History.Surplus, r) })
	for _, mark := range plan.Marks {
		mark.Pod.Labels[pub.UnitedReservedLabel] = strconv.FormatBool(mark.Reserved)
	}
	w.Workloads, w.Set.Status = nil, plan.Status
	for _, subset := range plan.Subsets {
		w.must(subset.Fault)
		w.identify(subset.Wanted)
		w.Workloads = append(w.Workloads, subset.Wanted)
		w.scale(subset.Name, subset.Wanted)
	}
	return plan
}

func (w *world) podsOf(subset string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(w.Pods), func(pod *corev1.Pod) bool { return pod.Labels[pub.UnitedSubsetLabel] != subset })
}

func (w *world) scale(subset string, workload *unstructured.Unstructured) {
	replicas, _, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
	for range int(replicas) - len(w.podsOf(subset)) {
		marks, _, _ := unstructured.NestedStringMap(workload.Object, "spec", "template", "metadata", "labels")
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: subset + "-", Labels: marks,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(workload, workload.GroupVersionKind())}}}
		pod.Status = corev1.PodStatus{Phase: corev1.PodPending,
			Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}}
		w.identify(pod)
		w.Pods = append(w.Pods, pod)
	}
	// The newest pods are the pending ones, and go first.
	pods := w.podsOf(subset)
	w.Pods = slices.DeleteFunc(w.Pods, func(pod *corev1.Pod) bool { return slices.Contains(pods[replicas:], pod) })
	var ready int64
	for _, pod := range pods[:replicas] {
		if pod.Status.Phase == corev1.PodPending && !w.full[subset] {
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning,
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.Now)}}}
		}
		if pod.Status.Phase == corev1.PodRunning {
			ready++
		}
	}
	workload.Object["status"] = map[string]any{"replicas": replicas, "readyReplicas": ready}
}

func (w *world) allocation() (shares []int32) {
	for _, workload := range w.Workloads {
		replicas, _, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
		shares = append(shares, int32(replicas))
	}
	return shares
}

// settle returns the plan of a round that has nothing to write.
func (w *world) settle() *planner.Plan {
	w.Helper()
	for range 6 {
		w.step()
	}
	plan := w.plan()
	if plan.ChangesWorkloads() || plan.History.Changed || len(plan.Marks) > 0 {
		w.Fatalf("still writing, at %v", w.allocation())
	}
	same(w, "a settled status", w.Set.Status, plan.Status)
	return plan
}

func (w *world) gives(replicas int, want ...int32) *planner.Plan {
	w.Helper()
	w.edit(fmt.Sprint("replicas: ", replicas))
	plan := w.settle()
	same(w, fmt.Sprint("the division of ", replicas), want, w.allocation())
	return plan
}

func (w *world) pass(seconds int) { w.Now = w.Now.Add(time.Duration(seconds) * time.Second) }

func (w *world) waitsFor() string {
	for _, condition := range w.Set.Status.Conditions {
		if condition.Type == pub.WorkloadWaiting {
			return condition.Reason
		}
	}
	return ""
}

func (w *world) schedulable(subset int) string {
	for _, condition := range w.Set.Status.SubsetStatuses[subset].Conditions {
		return string(condition.Status) + " " + condition.Reason
	}
	return ""
}

func at(t *testing.T, workload *unstructured.Unstructured, path ...string) string {
	t.Helper()
	value, _, err := unstructured.NestedFieldNoCopy(workload.Object, path...)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(value)
}
