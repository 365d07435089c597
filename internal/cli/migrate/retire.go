package migrate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

const orphaning = client.PropagationPolicy(metav1.DeletePropagationOrphan)

// commit stores the plan and deletes the old set, provided that its spec is still the one that was judged.
func (m *migration) commit(ctx context.Context) error {
	stored, err := json.Marshal(m.plan)
	if err != nil {
		return err
	}
	return until(ctx, func(ctx context.Context) error {
		live, err := m.fetch(ctx, m.from, m.name)
		if err != nil {
			return err
		}
		if live == nil || live.GetUID() != m.source.GetUID() || live.GetDeletionTimestamp() != nil || !equality.Semantic.DeepEqual(specOf(live), specOf(m.source)) {
			return errors.New("it changed while it was being checked; try again")
		}
		if err := edit(ctx, m.Client, live, func(set *object) {
			controllerutil.AddFinalizer(set, finalizer)
			set.SetAnnotations(labels.Merge(set.GetAnnotations(), map[string]string{planAnnotation: string(stored)}))
		}); err != nil {
			return err
		}
		return m.orphan(ctx, live)
	})
}

// withdraw takes the plan and the finalizer off a set whose deletion did not follow, where they would be in its owner's way.
// It reports whether the set is as it was.
func (m *migration) withdraw(ctx context.Context) (intact bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	// The first failure is the one to report, and the next run comes here again.
	return until(ctx, func(ctx context.Context) error {
		live, err := m.fetch(ctx, m.from, m.name)
		if intact = live != nil && live.GetDeletionTimestamp() == nil; !intact {
			return err
		}
		return edit(ctx, m.Client, live, func(set *object) {
			controllerutil.RemoveFinalizer(set, finalizer)
			unstructured.RemoveNestedField(set.Object, "metadata", "annotations", planAnnotation)
		})
	}) == nil && intact
}

func (m *migration) orphan(ctx context.Context, set *object) error {
	return m.Delete(ctx, set, orphaning, client.Preconditions{ResourceVersion: new(set.GetResourceVersion())})
}

// retirees are those of the old set and its ReplicaSets that still exist, in that order.
func (m *migration) retirees(ctx context.Context) ([]*object, error) {
	source, err := m.fetch(ctx, m.from, m.name)
	found := []*object{source}
	for _, name := range slices.Sorted(maps.Keys(m.ReplicaSets)) {
		if err == nil {
			var set *object
			set, err = m.fetch(ctx, replicaSet, name)
			found = append(found, set)
		}
	}
	return slices.DeleteFunc(found, func(set *object) bool { return set == nil || !m.retires(set.GetUID()) }), err
}

func (m *migration) retires(uid types.UID) bool {
	return uid == m.source.GetUID() || slices.Contains(slices.Collect(maps.Values(m.ReplicaSets)), uid)
}

// retire leaves the pods without an owner. The garbage collector shares its cache with the built-in controllers, so
// once it has taken its finalizer off a set, they too know that the set is going, and replace nothing.
func (m *migration) retire(ctx context.Context) error {
	return until(ctx, func(ctx context.Context) error {
		old, err := m.retirees(ctx)
		if err != nil {
			return err
		}
		var awaited error
		for _, set := range old {
			if set.GetDeletionTimestamp() == nil {
				if number(set, "spec", "replicas") > 0 {
					err = edit(ctx, m.Client, set, func(set *object) { controllerutil.AddFinalizer(set, finalizer) })
				}
				if err == nil {
					err = m.orphan(ctx, set)
				}
			} else if !slices.Contains(set.GetFinalizers(), metav1.FinalizerOrphanDependents) {
				continue
			}
			if awaited = pending("the garbage collector to release the dependents of " + m.Name(set)); client.IgnoreNotFound(err) != nil {
				return err
			}
			// A Deployment that does not know of its own deletion would make its ReplicaSet again.
			if set.GetUID() == m.source.GetUID() {
				break
			}
		}
		return awaited
	}, m.disown)
}

// disown does what the garbage collector may have missed: it orphans only the dependents that its cache has, and
// deletes the others once their owner is gone.
func (m *migration) disown(ctx context.Context) error {
	var dependents []client.Object
	pods, err := m.pods(ctx)
	for _, pod := range pods {
		dependents = append(dependents, pod)
	}
	if err == nil && m.from.Kind == statefulSet.Kind {
		var claims corev1.PersistentVolumeClaimList
		err = m.List(ctx, &claims, client.InNamespace(m.Namespace))
		for i := range claims.Items {
			dependents = append(dependents, &claims.Items[i])
		}
	}
	if err != nil {
		return err
	}
	return editAll(ctx, m.Client, dependents, func(dependent client.Object) {
		dependent.SetOwnerReferences(slices.DeleteFunc(dependent.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return m.retires(owner.UID) }))
	})
}

// tidy lets the old set go, last of all. A controller whose cache lagged may have claimed something for it again.
func (m *migration) tidy(ctx context.Context) error {
	return until(ctx, m.deleteRevisions, m.disown, func(ctx context.Context) error {
		old, err := m.retirees(ctx)
		if err != nil {
			return err
		}
		for _, set := range slices.Backward(old) {
			if err := edit(ctx, m.Client, set, func(set *object) { controllerutil.RemoveFinalizer(set, finalizer) }); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return nil
	})
}

// deleteRevisions removes those that nothing would ever collect, and that of the held template, which an undo would reach.
func (m *migration) deleteRevisions(ctx context.Context) error {
	revisions, err := m.revisions(ctx)
	if err != nil {
		return err
	}
	for _, r := range revisions {
		owner := metav1.GetControllerOfNoCopy(&r)
		if owner == nil && m.Revisions[r.Name] == r.UID || owner != nil && owner.Name == m.name && owner.Kind == m.to.Kind && isBarren(r) {
			// Kubernetes' roles edit and admin may only read revisions, and one left over harms no pod.
			if err := m.Delete(ctx, &r, client.Preconditions{UID: &r.UID}); apierrors.IsForbidden(err) {
				m.Tell("controllerrevision/%s is of no use, but you may not delete it. Have that done.", r.Name)
			} else if client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting revision %s: %w", r.Name, err)
			}
		}
	}
	return nil
}

func (m *migration) revisions(ctx context.Context) ([]appsv1.ControllerRevision, error) {
	var list appsv1.ControllerRevisionList
	err := m.List(ctx, &list, client.InNamespace(m.Namespace), client.MatchingLabelsSelector{Selector: m.selector})
	return list.Items, err
}

func isBarren(r appsv1.ControllerRevision) bool {
	return bytes.Contains(r.Data.Raw, []byte(absentAccount))
}
