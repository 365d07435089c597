// Package statefulset is what the Advanced StatefulSet adds to the workload
// controller: its claims, its pods' identity, its events and its status.
package statefulset

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/internal/workload/statefulset/planner"
)

// claimBaseIndex finds claims by their name without the ordinal. They outlive
// their set and need have no owner, so the name is all that ties them to it.
const claimBaseIndex = "base"

type round = workload.Round[*v1beta1.StatefulSet]

// Add registers the controller.
func Add(mgr ctrl.Manager, options workload.Options) error {
	if err := indexClaims(context.Background(), mgr.GetFieldIndexer()); err != nil {
		return fmt.Errorf("indexing claims: %w", err)
	}
	return workload.Add(mgr, Kind(), options, source.Kind(mgr.GetCache(), &corev1.PersistentVolumeClaim{}, handler.TypedEnqueueRequestsFromMapFunc(possibleSets)))
}

func indexClaims(ctx context.Context, indexer client.FieldIndexer) error {
	return indexer.IndexField(ctx, &corev1.PersistentVolumeClaim{}, claimBaseIndex, func(claim client.Object) []string {
		if base, _, ok := planner.SplitOrdinal(claim.GetName()); ok {
			return []string{base}
		}
		return nil
	})
}

// Kind is the StatefulSet's part of the controller.
func Kind() workload.Kind[*v1beta1.StatefulSet] {
	return workload.Kind[*v1beta1.StatefulSet]{
		Name:       "StatefulSet",
		New:        func() *v1beta1.StatefulSet { return &v1beta1.StatefulSet{} },
		NewList:    func() client.ObjectList { return &v1beta1.StatefulSetList{} },
		View:       view,
		NewDecider: func() workload.Decider[*v1beta1.StatefulSet] { return decider{} },
		Adopts: func(set *v1beta1.StatefulSet, pod *corev1.Pod) bool {
			base, _, ok := planner.SplitOrdinal(pod.Name)
			return ok && base == set.Name
		},
		PreDownloadGate: features.PreDownloadImageForInPlaceUpdate,
		IndexClaims:     indexClaims,
	}
}

// possibleSets names each set that "<template>-<set>-<ordinal>" could stand for.
// A request for one that does not exist costs a look into the cache.
func possibleSets(_ context.Context, claim *corev1.PersistentVolumeClaim) (requests []reconcile.Request) {
	base, _, ok := planner.SplitOrdinal(claim.Name)
	for i := 0; ok && i < len(base); i++ {
		if base[i] == '-' {
			requests = append(requests, reconcile.Request{NamespacedName: types.NamespacedName{Namespace: claim.Namespace, Name: base[i+1:]}})
		}
	}
	return requests
}

func view(set *v1beta1.StatefulSet) workload.View {
	spec, status := &set.Spec, &set.Status
	return workload.View{
		Template: spec.Template, Claims: spec.VolumeClaimTemplates, Selector: spec.Selector, HistoryLimit: spec.RevisionHistoryLimit, Hooks: spec.Lifecycle,
		ObservedGeneration: status.ObservedGeneration, UpdateRevision: status.UpdateRevision, CurrentRevision: status.CurrentRevision,
		CollisionCount: status.CollisionCount, InheritedTemplateHash: status.InheritedTemplateHash, Conditions: &status.Conditions, Status: status,
	}
}

type decider struct{}

type decision struct {
	*round
	fleet *planner.Fleet
	plan  *rollout.Plan
}

func (d *decision) Plan() *rollout.Plan { return d.plan }

func (decider) Decide(ctx context.Context, r *round) (workload.Decision, error) {
	snapshot := &planner.Snapshot{Set: r.Set, History: r.History, Pods: r.Pods}
	for i := range r.Spec.Claims {
		template := &r.Spec.Claims[i]
		var list corev1.PersistentVolumeClaimList
		if err := r.Client.List(ctx, &list, client.InNamespace(r.Set.Namespace),
			client.MatchingFields{claimBaseIndex: template.Name + "-" + r.Set.Name}, client.UnsafeDisableDeepCopy); err != nil {
			return nil, fmt.Errorf("listing claims: %w", err)
		}
		claims := planner.TemplateClaims{Template: template, ByOrdinal: make(map[int]*corev1.PersistentVolumeClaim, len(list.Items))}
		for i := range list.Items {
			_, ordinal, _ := planner.SplitOrdinal(list.Items[i].Name)
			claims.ByOrdinal[ordinal] = &list.Items[i]
		}
		snapshot.Claims = append(snapshot.Claims, claims)
	}
	fleet := planner.Judge(snapshot, r.Gates, r.Clock.Now())
	return &decision{round: r, fleet: fleet, plan: fleet.Plan()}, nil
}

func (d *decision) Build(step *rollout.Step) (executor.Birth, error) {
	ordinal, err := strconv.Atoi(step.ID)
	if err != nil {
		return executor.Birth{}, err
	}
	pod := d.NewPod(step.Revision, labels.Merge(planner.RevisionLabels(step.Revision), d.fleet.IdentityLabels(step.ID)), false)
	pod.Name = d.Set.Name + "-" + step.ID
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, d.Set.Spec.ServiceName
	rollout.SetState(pod, d.fleet.Policy.BirthState(pod), d.Clock.Now())
	birth, err := d.Birth(step.ID, pod, step.Revision, func(claim *corev1.PersistentVolumeClaim) bool {
		claim.OwnerReferences, _ = d.fleet.Owners(claim, pod)
		return !slices.ContainsFunc(d.fleet.Claims, func(claims planner.TemplateClaims) bool {
			return claims.ByOrdinal[ordinal] != nil && claims.ByOrdinal[ordinal].Name == claim.Name
		})
	})
	birth.OpenGates = true
	return birth, err
}

// Confirm lets a pod go only if its claims, as the API server has them, will
// meet the fate that the retention policy means for them.
func (d *decision) Confirm(ctx context.Context, step *rollout.Step) error {
	for _, claims := range d.fleet.Claims {
		var claim corev1.PersistentVolumeClaim
		err := d.Live.Get(ctx, client.ObjectKey{Namespace: d.Set.Namespace, Name: claims.Template.Name + "-" + step.Pod.Name}, &claim)
		if client.IgnoreNotFound(err) != nil {
			return err
		}
		if _, wrong := d.fleet.Owners(&claim, step.Pod); err == nil && wrong && claim.DeletionTimestamp == nil {
			return executor.ErrOutdated
		}
	}
	return nil
}
