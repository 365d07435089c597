package united

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/brief"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload/united/planner"
)

const (
	parallelWrites = 16
	// maxCollisions bounds the revision names tried in one round.
	maxCollisions = 16
	// maxGeneratedPrefix is what the API server keeps of a generateName.
	maxGeneratedPrefix = 58
)

// keepRevision plans again, and stores the revision that the plan names.
func (r *round) keepRevision(ctx context.Context) (*planner.Plan, error) {
	for range maxCollisions {
		plan, err := planner.Decide(r.Snapshot)
		if err != nil || !plan.History.Changed {
			return plan, err
		}
		wanted := plan.History.Updated
		if wanted.UID != "" {
			err = r.client.Update(ctx, wanted)
		} else if err = r.client.Create(ctx, wanted); apierrors.IsAlreadyExists(err) {
			if err = r.readRevision(ctx, wanted.Name); err == nil {
				continue
			}
		}
		if err != nil {
			err = fmt.Errorf("storing revision %s: %w", wanted.Name, err)
		}
		return plan, err
	}
	return nil, fmt.Errorf("%d revision names in a row are taken by other data", maxCollisions)
}

// act notes the writes that fail. It returns an error only for a stale snapshot.
func (r *round) act(ctx context.Context, plan *planner.Plan) error {
	if plan.ChangesWorkloads() && !r.confirmed {
		return errStale
	}
	// Substitutes come and go only for labels that are stored.
	if err := r.mark(ctx, plan.Marks); err != nil {
		return err
	}
	stale := r.writeWorkloads(ctx, plan)
	for _, surplus := range plan.Surplus {
		workload, event := surplus.Workload, eventUpdateFailed
		if surplus.Duplicate {
			event = eventDuplicateFailed
		}
		if err := r.remove(ctx, workload.DeepCopy()); err == nil {
			r.Recorder.Eventf(r.Set, corev1.EventTypeNormal, eventProvisioned, "Deleted %s %s of subset %s",
				workload.GetKind(), workload.GetName(), workload.GetLabels()[pub.UnitedSubsetLabel])
		} else {
			stale = cmp.Or(r.note(pub.UnitedSubsetProvisioned, event, "deleting "+workload.GetKind()+" "+workload.GetName(), err), stale)
		}
	}
	for _, pod := range plan.Broken {
		stale = cmp.Or(r.note(pub.UnitedSubsetUpdated, eventUpdateFailed, "deleting the outdated, unready pod "+pod.Name, r.remove(ctx, pod)), stale)
	}
	for _, old := range plan.History.Surplus {
		stale = cmp.Or(r.note(pub.UnitedSubsetUpdated, eventRevisionFailed, "deleting revision "+old.Name, client.IgnoreNotFound(r.remove(ctx, old))), stale)
	}
	return stale
}

// note records a failed write, or hands back the error of one that came too late.
func (r *round) note(condition pub.WorkloadConditionType, event, doing string, err error) error {
	if err == nil || isStale(err) {
		return err
	}
	r.fail(condition, rollout.WriteRefused, event, fmt.Errorf("%s: %s", doing, brief.Cause(err)))
	return nil
}

// remove deletes only the very version that was judged.
func (r *round) remove(ctx context.Context, object client.Object) error {
	return r.client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground),
		client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
}

func (r *round) mark(ctx context.Context, marks []planner.Mark) (stale error) {
	for i, err := range inParallel(marks, func(mark planner.Mark) error {
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q,"labels":{%q:"%t"}}}`, mark.Pod.ResourceVersion, pub.UnitedReservedLabel, mark.Reserved)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: mark.Pod.Namespace, Name: mark.Pod.Name}}
		return r.client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, patch))
	}) {
		pod := marks[i].Pod
		err = r.note(pub.UnitedSubsetUpdated, eventUpdateFailed, "labelling pod "+pod.Name, err)
		// A first "false" changes no count, and new pods change too often to wait for.
		if !marks[i].Reserved && pod.Labels[pub.UnitedReservedLabel] != "true" {
			r.again = r.again || err != nil
			continue
		}
		stale = cmp.Or(err, stale)
	}
	return stale
}

func (r *round) writeWorkloads(ctx context.Context, plan *planner.Plan) (stale error) {
	for i, err := range inParallel(plan.Subsets, func(subset planner.Subset) error {
		switch {
		case !subset.Changed():
			return nil
		case subset.Present == nil:
			return r.client.Create(ctx, subset.Wanted)
		default:
			return r.client.Update(ctx, subset.Wanted)
		}
	}) {
		subset := plan.Subsets[i]
		if err == nil && subset.Changed() && subset.Present == nil {
			r.Recorder.Eventf(r.Set, corev1.EventTypeNormal, eventProvisioned, "Created %s %s for subset %s", plan.Kind.Kind, subset.Wanted.GetName(), subset.Name)
		}
		if subset.Present == nil {
			err = withoutGeneratedName(err, subset)
		}
		stale = cmp.Or(r.note(conditionFor(subset), eventUpdateFailed, "writing the "+plan.Kind.Kind+" of subset "+subset.Name, err), stale)
	}
	return stale
}

// withoutGeneratedName makes every refusal of a creation read the same. Otherwise
// each would change the status, and that would start the next attempt at once.
func withoutGeneratedName(err error, subset planner.Subset) error {
	if err == nil {
		return nil
	}
	prefix := subset.Wanted.GetGenerateName()
	prefix = prefix[:min(len(prefix), maxGeneratedPrefix)]
	return errors.New(regexp.MustCompile(regexp.QuoteMeta(prefix)+`[a-z0-9]{5}\b`).ReplaceAllLiteralString(err.Error(), prefix+"*"))
}

func inParallel[T any](items []T, write func(T) error) []error {
	results := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for i, item := range items {
		group.Go(func() error { results[i] = write(item); return nil })
	}
	_ = group.Wait() // each error is in results
	return results
}
