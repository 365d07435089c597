package planner

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/is"
	"refit.dev/refit/internal/podedit"
)

// subset is one of the spec's, with what runs for it.
type subset struct {
	pub.UnitedSubset
	share
	// workload is nil if there is none yet.
	workload *unstructured.Unstructured
	// pods are the active ones, by name.
	pods []*corev1.Pod
	// status starts as the stored one. It is new if none is stored.
	status pub.UnitedSubsetStatus
	isNew  bool
	// replaceable counts the reserved pods that are ready at an old revision.
	replaceable int32
}

// number reads the workload; without one it is 0.
func (s *subset) number(path ...string) int32 {
	if s.workload == nil {
		return 0
	}
	return numberAt(s.workload.Object, path...)
}

func (s *subset) revision() string {
	if s.workload == nil {
		return ""
	}
	return s.workload.GetLabels()[pub.UnitedRevisionLabel]
}

// WorkloadKey names a workload within its namespace.
type WorkloadKey struct {
	schema.GroupKind
	Name string
}

func (k WorkloadKey) String() string { return k.GroupKind.String() + "/" + k.Name }

// KeyOf names a workload.
func KeyOf(workload *unstructured.Unstructured) WorkloadKey {
	return WorkloadKey{workload.GroupVersionKind().GroupKind(), workload.GetName()}
}

// WorkloadOf names the workload of a pod that is in some subset. A Deployment names
// its ReplicaSets after itself and the pods' hash, so those need not be read.
func WorkloadOf(pod metav1.Object) (WorkloadKey, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || pod.GetLabels()[pub.UnitedSubsetLabel] == "" {
		return WorkloadKey{}, false
	}
	key := WorkloadKey{schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), owner.Name}
	if key.GroupKind == (schema.GroupKind{Group: appsv1.GroupName, Kind: "ReplicaSet"}) {
		name, ok := strings.CutSuffix(owner.Name, "-"+pod.GetLabels()[appsv1.DefaultDeploymentUniqueLabelKey])
		return WorkloadKey{Deployment.GroupKind(), name}, ok
	}
	return key, true
}

// match gives each subset its workload, and lists the owned ones that are left over.
// Of several the oldest stays. An orphan is taken only where there is no other,
// so adopting never leads to a deletion.
func (p *planner) match(selector labels.Selector) (surplus []Surplus) {
	byName := map[string]*subset{}
	for _, given := range p.Set.Spec.Topology.Subsets {
		if byName[given.Name] != nil {
			continue
		}
		s := &subset{UnitedSubset: given, status: pub.UnitedSubsetStatus{Name: given.Name}, isNew: true}
		if i := slices.IndexFunc(p.Set.Status.SubsetStatuses, named(given.Name)); i >= 0 {
			s.status, s.isNew = *p.Set.Status.SubsetStatuses[i].DeepCopy(), false
		}
		byName[given.Name], p.subsets = s, append(p.subsets, s)
	}
	var orphans []*unstructured.Unstructured
	for _, workload := range slices.SortedFunc(slices.Values(p.Workloads), older) {
		name, marked := workload.GetLabels()[pub.UnitedSubsetLabel]
		s := byName[name]
		fits := s != nil && KeyOf(workload).GroupKind == p.template.Kind.GroupKind()
		switch {
		case !marked || workload.GetDeletionTimestamp() != nil:
		case !metav1.IsControlledBy(workload, p.Set):
			if fits && metav1.GetControllerOf(workload) == nil && selector.Matches(labels.Set(workload.GetLabels())) {
				orphans = append(orphans, workload)
			}
		case fits && s.workload == nil:
			s.workload = workload
		default:
			surplus = append(surplus, Surplus{Workload: workload, Duplicate: fits})
		}
	}
	for _, orphan := range orphans {
		s := byName[orphan.GetLabels()[pub.UnitedSubsetLabel]]
		s.workload = cmp.Or(s.workload, orphan)
	}
	p.matchPods()
	return surplus
}

func (p *planner) matchPods() {
	byWorkload := map[WorkloadKey]*subset{}
	for _, s := range p.subsets {
		if s.workload != nil {
			byWorkload[KeyOf(s.workload)] = s
		}
	}
	for _, pod := range slices.SortedFunc(slices.Values(p.Pods), func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) }) {
		key, ok := WorkloadOf(pod)
		if s := byWorkload[key]; ok && s != nil && is.Active(pod) && (p.template.Kind == Deployment || metav1.IsControlledBy(pod, s.workload)) {
			s.pods = append(s.pods, pod)
		}
	}
}

func named(name string) func(pub.UnitedSubsetStatus) bool {
	return func(status pub.UnitedSubsetStatus) bool { return status.Name == name }
}

// unplaced is a pod that the scheduler has found no node for.
func unplaced(pod *corev1.Pod) bool {
	scheduled := podedit.Condition(pod, corev1.PodScheduled)
	return pod.Status.Phase == corev1.PodPending && pod.Spec.NodeName == "" &&
		scheduled.Status == corev1.ConditionFalse && scheduled.Reason == corev1.PodReasonUnschedulable
}

func (p *planner) outdated(pod *corev1.Pod) bool {
	return pod.Labels[pub.UnitedRevisionLabel] != p.revision
}

func those(pods []*corev1.Pod, test func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !test(pod) })
}
