package workload

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

const (
	// watchPatience is how long the watch may owe a set one of its own writes
	// before the set is read from the API server instead.
	watchPatience       = 5 * time.Second
	defaultHistoryLimit = 10
)

func (r *Round[S]) gather(ctx context.Context) error {
	adopts := r.kind.Adopts != nil && r.Set.GetDeletionTimestamp() == nil
	if adopts {
		if err := r.adoptPods(ctx); err != nil {
			return err
		}
	}
	r.Pods = r.census.Take(r.executor.Pods.List(r.Set.GetUID()))
	revisions := r.revisionsOfSet()
	history, err := r.revisions.Sync(ctx, revisions, &r.revisionMemo)
	if err != nil {
		return err
	}
	if history.Update == nil { // a set that is being deleted gets no new revision
		return errMoved
	}
	r.History = &history
	if !adopts || len(history.Orphans()) == 0 {
		return nil
	}
	if err := r.confirmSet(ctx); err != nil {
		return err
	}
	return r.revisions.Adopt(ctx, revisions, r.History)
}

// Claims lists those that the set controls.
func (r *Round[S]) Claims() []*corev1.PersistentVolumeClaim {
	return r.executor.Claims.List(r.Set.GetUID())
}

func (r *Round[S]) revisionsOfSet() *revision.Workload {
	view, inUse := r.kind.View(r.Set), sets.New[string]()
	for _, facts := range r.Pods {
		if facts.Active {
			inUse.Insert(facts.Hash)
		}
	}
	trusted := view.ObservedGeneration == r.Set.GetGeneration()
	if view.InheritedTemplateHash != "" {
		trusted = view.InheritedTemplateHash == r.Spec.Template.Digest()
	}
	return &revision.Workload{
		Object:          r.Set,
		Owner:           r.Owner(),
		Selector:        r.Spec.Selector,
		Template:        r.Spec.Template,
		Stamp:           r.Spec.stamp,
		UpdateName:      view.UpdateRevision,
		CurrentName:     view.CurrentRevision,
		CollisionCount:  ptr.Deref(view.CollisionCount, 0),
		TrustUpdateName: trusted,
		InUse:           inUse,
		Limit:           int(ptr.Deref(view.HistoryLimit, defaultHistoryLimit)),
		PerNode:         r.kind.PerNode,
	}
}

// InheritedTemplateHash is for the status field of that name.
func (r *Round[S]) InheritedTemplateHash() string {
	if r.History.Inherited {
		return r.Spec.Template.Digest()
	}
	return ""
}

func (r *Round[S]) trimRevisions(ctx context.Context) error {
	revisions := r.revisionsOfSet()
	if r.Set.GetDeletionTimestamp() != nil || !r.History.HasSurplus(revisions) || !r.PodsConfirmed() {
		return nil
	}
	return r.revisions.Trim(ctx, revisions, r.History)
}

// PodsConfirmed reports whether this manager has ever checked the set's pods
// with the API server. If not, the next round does so, at once.
func (r *Round[S]) PodsConfirmed() bool {
	if r.refreshedAt.IsZero() {
		r.doubt = true
		r.WakeBy(r.Clock.Now())
	}
	return !r.refreshedAt.IsZero()
}

func (r *Round[S]) behindSince() time.Time {
	now, uid := r.Clock.Now(), r.Set.GetUID()
	return rollout.Earlier(r.executor.Pods.BehindSince(uid, now), r.executor.Claims.BehindSince(uid, now))
}

// nextRefresh is when to stop waiting for the watch. It is zero if the watch
// owes nothing.
func (r *Round[S]) nextRefresh() time.Time {
	since := r.behindSince()
	if since.IsZero() {
		return since
	}
	if r.refreshedAt.After(since) {
		since = r.refreshedAt
	}
	return since.Add(watchPatience)
}

// refresh reads the set's pods and claims from the API server.
func (r *Round[S]) refresh(ctx context.Context) error {
	now := r.Clock.Now()
	if err := r.executor.Pods.Refresh(ctx, r.Live, r.Set, &corev1.PodList{}, r.Spec.Selector, now); err != nil {
		return fmt.Errorf("refreshing pods: %w", err)
	}
	if r.kind.ControlsClaims && len(r.Spec.Claims)+r.executor.Claims.Count(r.Set.GetUID()) > 0 {
		selector := labels.SelectorFromSet(r.kind.View(r.Set).Selector.MatchLabels)
		if err := r.executor.Claims.Refresh(ctx, r.Live, r.Set, &corev1.PersistentVolumeClaimList{}, selector, now); err != nil {
			return fmt.Errorf("refreshing claims: %w", err)
		}
	}
	r.doubt, r.refreshedAt = false, r.Clock.Now()
	if since := r.behindSince(); r.Leakage != nil && !since.IsZero() && now.Sub(since) > r.ExpectationTimeout && !since.Equal(r.leakedSince) {
		r.leakedSince = since
		r.Leakage.WithLabelValues(r.Set.GetNamespace(), r.Set.GetName()).Inc()
	}
	return nil
}
