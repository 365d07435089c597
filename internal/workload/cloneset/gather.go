package cloneset

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

const (
	// watchPatience is how long the watch may owe a set one of its own writes
	// before the set is read from the API server instead.
	watchPatience       = 5 * time.Second
	defaultHistoryLimit = 10
)

var errNoRevision = errors.New("the set is being deleted, and its template has no revision")

func (r *round) gather(ctx context.Context) (*planner.Snapshot, error) {
	snapshot := &planner.Snapshot{
		Set:      r.set,
		Selector: r.spec.selector,
		Pods:     r.observePods(),
		Claims:   r.executor.Claims.List(r.set.UID),
		Retired:  r.retired,
		Unborn:   r.unborn,
	}
	history, err := r.revisions.Sync(ctx, r.revisionsOf(snapshot.Pods), &r.revisionMemo)
	if err != nil {
		return nil, err
	}
	if history.Update == nil {
		return nil, errNoRevision
	}
	snapshot.History = &history
	if snapshot.Foreign, err = r.foreignPods(ctx, snapshot); err != nil {
		return nil, err
	}
	snapshot.NodeLabels, err = r.nodeLabels(ctx, snapshot)
	return snapshot, err
}

// observePods works out the facts of the pods that have changed.
func (r *round) observePods() []*rollout.Facts {
	pods := r.executor.Pods.List(r.set.UID)
	if r.facts == nil {
		r.facts = make(map[types.UID]*rollout.Facts, len(pods))
	}
	all := make([]*rollout.Facts, len(pods))
	for i, pod := range pods {
		if all[i] = r.facts[pod.UID]; all[i] == nil || all[i].Pod != pod {
			all[i] = rollout.Observe(pod)
			r.facts[pod.UID] = all[i]
		}
	}
	if len(r.facts) > len(all) {
		r.facts = make(map[types.UID]*rollout.Facts, len(all))
		for _, facts := range all {
			r.facts[facts.Pod.UID] = facts
		}
	}
	return all
}

func (r *round) revisionsOf(pods []*rollout.Facts) *revision.Workload {
	set, status := r.set, &r.set.Status
	inUse := sets.New[string]()
	for _, facts := range pods {
		if facts.Active {
			inUse.Insert(facts.Hash)
		}
	}
	trusted := status.ObservedGeneration == set.Generation
	if status.InheritedTemplateHash != "" {
		trusted = status.InheritedTemplateHash == r.spec.template.Digest()
	}
	return &revision.Workload{
		Object:          set,
		Owner:           ownerReference(set),
		Selector:        r.spec.selector,
		Template:        r.spec.template,
		Stamp:           map[string]string{planner.ClaimsHashAnnotation: r.spec.claimsHash},
		UpdateName:      status.UpdateRevision,
		CurrentName:     status.CurrentRevision,
		CollisionCount:  ptr.Deref(status.CollisionCount, 0),
		TrustUpdateName: trusted,
		InUse:           inUse,
		Limit:           int(ptr.Deref(set.Spec.RevisionHistoryLimit, defaultHistoryLimit)),
	}
}

func ownerReference(set *v1beta1.CloneSet) metav1.OwnerReference {
	return *metav1.NewControllerRef(set, v1beta1.GroupVersion.WithKind(kind))
}

// foreignPods finds the claims' pods that the set has released.
func (r *round) foreignPods(ctx context.Context, snapshot *planner.Snapshot) (sets.Set[string], error) {
	if len(snapshot.Claims) == 0 {
		return nil, nil
	}
	seen, foreign := sets.New[string](), sets.New[string]()
	for _, facts := range snapshot.Pods {
		seen.Insert(planner.InstanceID(r.set, facts.Pod))
	}
	for _, claim := range snapshot.Claims {
		id := claim.Labels[pub.InstanceIDLabel]
		if seen.Has(id) {
			continue
		}
		seen.Insert(id)
		// A pod that the roster has lost while the cache still has it is looked at
		// again when its deletion arrives.
		if err := r.client.Get(ctx, client.ObjectKey{Namespace: r.set.Namespace, Name: planner.PodName(r.set, id)}, &corev1.Pod{}); err == nil {
			foreign.Insert(id)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("looking for the pod of claim %s: %w", claim.Name, err)
		}
	}
	return foreign, nil
}

// nodeLabels are read only when scaling in may need them.
func (r *round) nodeLabels(ctx context.Context, snapshot *planner.Snapshot) (map[string]map[string]string, error) {
	if len(snapshot.History.Update.Template.Spec.TopologySpreadConstraints) == 0 || len(snapshot.Pods) <= int(planner.Replicas(r.set)) {
		return nil, nil
	}
	byNode := map[string]map[string]string{}
	for _, facts := range snapshot.Pods {
		name := facts.Pod.Spec.NodeName
		if _, known := byNode[name]; known || name == "" {
			continue
		}
		node := nodeMetadata()
		if err := r.client.Get(ctx, client.ObjectKey{Name: name}, node); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading node %s: %w", name, err)
		}
		byNode[name] = node.Labels
	}
	return byNode, nil
}

func nodeMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
}

func (r *round) behindSince() time.Time {
	now := r.clock.Now()
	return rollout.Earlier(r.executor.Pods.BehindSince(r.set.UID, now), r.executor.Claims.BehindSince(r.set.UID, now))
}

// nextRefresh is when to stop waiting for the watch. It is zero if the watch
// owes nothing.
func (r *round) nextRefresh() time.Time {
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
func (r *round) refresh(ctx context.Context) error {
	now := r.clock.Now()
	if err := r.executor.Pods.Refresh(ctx, r.live, r.set, &corev1.PodList{}, r.spec.selector, now); err != nil {
		return fmt.Errorf("refreshing pods: %w", err)
	}
	if len(r.spec.claims) > 0 || r.executor.Claims.Count(r.set.UID) > 0 {
		selector := labels.SelectorFromSet(r.set.Spec.Selector.MatchLabels)
		if err := r.executor.Claims.Refresh(ctx, r.live, r.set, &corev1.PersistentVolumeClaimList{}, selector, now); err != nil {
			return fmt.Errorf("refreshing claims: %w", err)
		}
	}
	r.doubt, r.refreshedAt = false, r.clock.Now()
	if since := r.behindSince(); !since.IsZero() && now.Sub(since) > r.expectationTimeout && !since.Equal(r.leakedSince) {
		r.leakedSince = since
		r.leakage.WithLabelValues(r.set.Namespace, r.set.Name).Inc()
	}
	return nil
}
