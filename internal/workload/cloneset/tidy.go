package cloneset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

// tidy drops the names in podsToDelete and the revisions that no pod needs.
func (r *round) tidy(ctx context.Context, fleet *planner.Fleet) error {
	if r.set.DeletionTimestamp != nil || r.set.Generation != fleet.Set.Generation {
		return nil
	}
	revisions := r.revisionsOf(fleet.Pods)
	listed := r.set.Spec.ScaleStrategy.PodsToDelete
	if len(listed) == 0 && !fleet.History.HasSurplus(revisions) {
		return nil
	}
	// The fleet may predate this round's creations, or a lagging watch.
	if r.refreshedAt.IsZero() {
		r.doubt = true
		r.wakeBy(r.clock.Now())
		return nil
	}
	if err := r.revisions.Trim(ctx, revisions, fleet.History); err != nil {
		return err
	}
	active := sets.New[string]()
	for _, slot := range fleet.Slots {
		active.Insert(slot.Pod.Name)
	}
	remaining := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return !active.Has(name) })
	if len(remaining) == len(listed) {
		return nil
	}
	patch, err := replaceAt(r.set, "/spec/scaleStrategy/podsToDelete", remaining)
	if len(remaining) == 0 {
		patch, err = guarded(r.set, patchOperation[struct{}]{Op: "remove", Path: "/spec/scaleStrategy/podsToDelete"})
	}
	if err != nil {
		return err
	}
	next := r.set.DeepCopy()
	return r.afterPatch(next, "trimming podsToDelete", r.client.Patch(ctx, next, client.RawPatch(types.JSONPatchType, patch)))
}

type patchOperation[T any] struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value *T     `json:"value,omitempty"`
}

// replaceAt is a JSON patch of one field, which applies only to this version of the set.
func replaceAt[T any](set *v1beta1.CloneSet, path string, value T) ([]byte, error) {
	return guarded(set, patchOperation[T]{Op: "add", Path: path, Value: &value})
}

func guarded[T any](set *v1beta1.CloneSet, operation patchOperation[T]) ([]byte, error) {
	return json.Marshal([]any{patchOperation[string]{Op: "replace", Path: "/metadata/resourceVersion", Value: &set.ResourceVersion}, operation})
}

// afterPatch takes a conflict for what it is: news that the watch will bring.
func (r *round) afterPatch(next *v1beta1.CloneSet, doing string, err error) error {
	switch {
	case err == nil:
		r.learn(next)
	case apierrors.IsConflict(err):
		r.wakeBy(r.clock.Now().Add(time.Second))
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
