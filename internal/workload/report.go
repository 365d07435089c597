package workload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/rollout"
)

// reportPause separates two writes of a busy set's progress. Such a write costs the API server
// as much as several to pods, so it gives way while other sets wait for their round.
func reportPause(pods, waitingSets int) time.Duration {
	return min(time.Duration(pods)*time.Millisecond, time.Second) + min(time.Duration(waitingSets)*100*time.Millisecond, time.Minute)
}

// Stored is the newest version of the set that is known. Its spec is the round's.
func (r *Round[S]) Stored() S { return r.latest }

// Report writes the status of next, a shallow copy of Stored, if it differs. A
// set at rest is reported at once.
func (r *Round[S]) Report(ctx context.Context, next S, atRest bool) error {
	was, is := r.kind.View(r.latest), r.kind.View(next)
	if equality.Semantic.DeepEqual(was.Status, is.Status) {
		return nil
	}
	due := r.reportedAt.Add(reportPause(len(r.Pods), r.backlog()))
	if now := r.Clock.Now(); now.Before(due) && !atRest && !differsBeyondProgress(was, is) {
		r.WakeBy(rollout.Earlier(due, now.Add(time.Second))) // The backlog may clear sooner.
		return nil
	}
	r.reportedAt = r.Clock.Now()
	return r.patch(ctx, "writing the status", jsonpatch.NewOperation("add", "/status", is.Status), func(set S, patch client.Patch) error {
		return r.Client.Status().Patch(ctx, set, patch)
	})
}

func differsBeyondProgress(a, b View) bool {
	lasting := func(v View) Conditions {
		return Conditions(*v.Conditions).Without(pub.WorkloadWaiting).Without(pub.WorkloadReconciling)
	}
	return a.ObservedGeneration != b.ObservedGeneration || a.UpdateRevision != b.UpdateRevision || a.CurrentRevision != b.CurrentRevision ||
		!slices.EqualFunc(lasting(a), lasting(b), func(a, b pub.WorkloadCondition) bool {
			return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason
		})
}

// reportStall says why no plan could be made. The rest of the status, with its
// observedGeneration, still describes the last spec that could be used.
func (r *Round[S]) reportStall(ctx context.Context, reason rollout.Reason, cause error) error {
	next, _ := r.latest.DeepCopyObject().(S)
	conditions := r.kind.View(next).Conditions
	_, message := rollout.Explain([]rollout.Step{{Reason: reason, Detail: cause.Error()}})
	if errors.Is(cause, errMoved) || apierrors.IsConflict(cause) || ctx.Err() != nil || Conditions(*conditions).Find(pub.WorkloadWaiting).Message == message {
		return nil
	}
	if errors.Is(cause, errEmptySelector) {
		r.Warning("SelectingAll", message)
	} else {
		r.Warning(string(reason), message)
	}
	*conditions = Conditions(*conditions).With(pub.WorkloadCondition{
		Type: pub.WorkloadWaiting, Status: corev1.ConditionTrue, Reason: string(reason), Message: message,
	}, r.Clock.Now()).WithVerdict(true, r.Clock.Now())
	return r.Report(ctx, next, true)
}

// SetList replaces one list in the set's spec, or removes it if it is empty.
func (r *Round[S]) SetList(ctx context.Context, path string, items []string) error {
	change := jsonpatch.NewOperation("add", path, items)
	if len(items) == 0 {
		change = jsonpatch.NewOperation("remove", path, nil)
	}
	return r.patch(ctx, "writing "+path, change, func(set S, patch client.Patch) error { return r.Client.Patch(ctx, set, patch) })
}

// patch applies only to the newest known version of the set. A conflict is news
// that the watch will bring.
func (r *Round[S]) patch(ctx context.Context, doing string, change jsonpatch.Operation, send func(S, client.Patch) error) error {
	body, err := json.Marshal([]jsonpatch.Operation{jsonpatch.NewOperation("replace", "/metadata/resourceVersion", r.latest.GetResourceVersion()), change})
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	written := r.kind.New()
	written.SetNamespace(r.Set.GetNamespace())
	written.SetName(r.Set.GetName())
	switch err := send(written, client.RawPatch(types.JSONPatchType, body)); {
	case err == nil:
		r.learn(written)
	case apierrors.IsConflict(err):
		r.WakeBy(r.Clock.Now().Add(time.Second))
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
