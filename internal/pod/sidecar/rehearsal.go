package sidecar

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/sidecar/history"
	"refit.dev/refit/internal/pod/sidecar/planner"
	"refit.dev/refit/internal/pod/sidecar/spec"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload"
)

type rehearsal struct {
	set        *spec.Set
	revisions  history.History
	pods       []*corev1.Pod
	namespaces map[string]labels.Set
	members    map[types.UID]*planner.Member
}

// Rehearse reads what a round would of a set, which may be one that is not
// stored. Its pods include the selected ones that lack the sidecars.
func Rehearse(ctx context.Context, object *v1beta1.SidecarSet, api client.Reader, managerNamespace string) (rollout.Rehearsal, error) {
	h := &rehearsal{set: spec.Compile(object), namespaces: map[string]labels.Set{}, members: map[types.UID]*planner.Member{}}
	if h.set.Fault != nil {
		return nil, &workload.SpecError{Cause: h.set.Fault}
	}
	var err error
	if h.revisions, err = (&history.Store{Namespace: managerNamespace, Live: api}).Read(ctx, object); err != nil {
		return nil, err
	}
	if object.Spec.Selector == nil {
		return h, nil
	}
	var namespaces corev1.NamespaceList
	if err := api.List(ctx, &namespaces, client.MatchingLabelsSelector{Selector: h.set.Namespaces}); err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	for _, namespace := range namespaces.Items {
		h.namespaces[namespace.Name] = namespace.Labels
	}
	var pods corev1.PodList
	if err := api.List(ctx, &pods, client.MatchingLabelsSelector{Selector: h.set.Pods}); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	for i := range pods.Items {
		if _, selected := h.namespaces[pods.Items[i].Namespace]; selected {
			h.pods = append(h.pods, &pods.Items[i])
		}
	}
	return h, nil
}

func (h *rehearsal) Pods() []*corev1.Pod { return h.pods }
func (*rehearsal) Hooks() pub.Lifecycle  { return pub.Lifecycle{} }

func (h *rehearsal) member(pod *corev1.Pod) *planner.Member {
	if m := h.members[pod.UID]; m == nil || m.Pod != pod {
		h.members[pod.UID] = planner.Judge(h.set, pod, h.namespaces[pod.Namespace])
	}
	return h.members[pod.UID]
}

func (h *rehearsal) Standing(pod *corev1.Pod) rollout.Standing {
	m := h.member(pod)
	return rollout.Standing{Revision: m.Revision, Counted: m.Matched, Updated: m.Updated, Available: m.Matched && m.Available}
}

func (h *rehearsal) Plan(_ context.Context, pods []*corev1.Pod, _ time.Time) (*rollout.Plan, error) {
	snapshot := planner.Snapshot{Set: h.set, Earlier: h.revisions.Earlier}
	for _, pod := range pods {
		snapshot.Members = append(snapshot.Members, h.member(pod))
	}
	return new(planner.Decide(snapshot).Plan), nil
}

func (*rehearsal) Imagine(step *rollout.Step) (*corev1.Pod, error) {
	return nil, fmt.Errorf("a SidecarSet takes no step %s", step.Action)
}
