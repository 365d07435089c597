package united

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/workload/united/planner"
)

// gather fills the snapshot from the caches, without copying: nothing in it may be changed.
func (r *round) gather(ctx context.Context) error {
	here := client.InNamespace(r.Set.Namespace)
	for _, claimable := range revision.Claimable(r.Set.UID) {
		var list appsv1.ControllerRevisionList
		if err := r.client.List(ctx, &list, here, claimable, client.UnsafeDisableDeepCopy); err != nil {
			return fmt.Errorf("listing revisions: %w", err)
		}
		r.Revisions = appendPointers(r.Revisions, list.Items)
	}
	for _, kind := range planner.Kinds() {
		for _, owner := range []string{string(r.Set.UID), noOwner} {
			if err := r.listWorkloads(ctx, r.subsets, kind, client.MatchingFields{ownerIndex: owner}, client.UnsafeDisableDeepCopy); err != nil {
				return err
			}
		}
	}
	return r.listPods(ctx)
}

func (r *round) listWorkloads(ctx context.Context, reader client.Reader, kind planner.Kind, options ...client.ListOption) error {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := reader.List(ctx, &list, append(options, client.InNamespace(r.Set.Namespace))...); err != nil {
		return fmt.Errorf("listing %s: %w", kind.GroupKind(), err)
	}
	r.Workloads = appendPointers(r.Workloads, list.Items)
	return nil
}

func (r *round) listPods(ctx context.Context) error {
	r.Pods = nil
	for _, workload := range r.Workloads {
		if owner := metav1.GetControllerOfNoCopy(workload); owner != nil && owner.UID != r.Set.UID {
			continue
		}
		var list corev1.PodList
		err := r.client.List(ctx, &list, client.InNamespace(r.Set.Namespace),
			client.MatchingFields{workloadIndex: planner.KeyOf(workload).String()}, client.UnsafeDisableDeepCopy)
		if err != nil {
			return fmt.Errorf("listing pods: %w", err)
		}
		r.Pods = appendPointers(r.Pods, list.Items)
	}
	return nil
}

// confirm asks the API server before anything is written. A lagging cache thus
// cannot make a second workload for a subset, undo a scaling, or adopt during an
// orphaning deletion.
func (r *round) confirm(ctx context.Context, plan *planner.Plan) error {
	var latest v1beta1.UnitedDeployment
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(r.Set), &latest); err != nil {
		return err
	}
	if latest.ResourceVersion != r.Set.ResourceVersion {
		return errStale
	}
	if plan.History.Changed && r.Set.Status.UpdatedRevision != "" {
		if err := r.readRevision(ctx, r.Set.Status.UpdatedRevision); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if !plan.ChangesWorkloads() {
		return nil
	}
	r.Workloads = slices.DeleteFunc(r.Workloads, func(w *unstructured.Unstructured) bool { return w.GroupVersionKind() == plan.Kind.GroupVersionKind })
	if err := r.listWorkloads(ctx, r.live, plan.Kind, client.HasLabels{pub.UnitedSubsetLabel}); err != nil {
		return err
	}
	r.confirmed = true
	return r.listPods(ctx)
}

func (r *round) readRevision(ctx context.Context, name string) error {
	var stored appsv1.ControllerRevision
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: r.Set.Namespace, Name: name}, &stored); err != nil {
		return fmt.Errorf("reading revision %s: %w", name, err)
	}
	r.Revisions = append(slices.DeleteFunc(r.Revisions, func(known *appsv1.ControllerRevision) bool { return known.Name == name }), &stored)
	return nil
}

func appendPointers[T any](to []*T, items []T) []*T {
	for i := range items {
		to = append(to, &items[i])
	}
	return to
}
