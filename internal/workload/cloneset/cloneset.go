// Package cloneset is what the CloneSet adds to the workload controller: the
// snapshot for its planner, its pods and claims, its events and its status.
package cloneset

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

type round = workload.Round[*v1beta1.CloneSet]

// Add registers the controller. With excludePreparingDelete, every set behaves
// as if it had that setting.
func Add(mgr ctrl.Manager, options workload.Options, excludePreparingDelete bool) error {
	return workload.Add(mgr, Kind(options.Gates, excludePreparingDelete), options)
}

// Kind is the CloneSet's part of the controller.
func Kind(gates features.Gates, excludePreparingDelete bool) workload.Kind[*v1beta1.CloneSet] {
	planning := planner.Options{Gates: gates, ExcludePreparingDelete: excludePreparingDelete}
	return workload.Kind[*v1beta1.CloneSet]{
		Name:       "CloneSet",
		New:        func() *v1beta1.CloneSet { return &v1beta1.CloneSet{} },
		NewList:    func() client.ObjectList { return &v1beta1.CloneSetList{} },
		View:       view,
		NewDecider: func() workload.Decider[*v1beta1.CloneSet] { return &decider{options: planning} },
		Stamp: func(claims []podtemplate.Claim) map[string]string {
			return map[string]string{planner.ClaimsHashAnnotation: claimsHash(claims)}
		},
		ControlsClaims:  true,
		PreDownloadGate: features.PreDownloadImageForInPlaceUpdate,
	}
}

func view(set *v1beta1.CloneSet) workload.View {
	spec, status := &set.Spec, &set.Status
	return workload.View{
		Template: spec.Template, Claims: spec.VolumeClaimTemplates, Selector: spec.Selector, HistoryLimit: spec.RevisionHistoryLimit, Hooks: spec.Lifecycle,
		ObservedGeneration: status.ObservedGeneration, UpdateRevision: status.UpdateRevision, CurrentRevision: status.CurrentRevision,
		CollisionCount: status.CollisionCount, InheritedTemplateHash: status.InheritedTemplateHash, Conditions: &status.Conditions, Status: status,
	}
}

type decider struct {
	options         planner.Options
	retired, unborn sets.Set[string]
}

type decision struct {
	*round
	*decider
	fleet *planner.Fleet
	plan  *rollout.Plan
	// claimNames and claimIDs index the fleet's claims.
	claimNames, claimIDs sets.Set[string]
}

func (d *decision) Plan() *rollout.Plan { return d.plan }

func (d *decider) Decide(ctx context.Context, r *round) (workload.Decision, error) {
	snapshot := &planner.Snapshot{
		Set: r.Set, History: r.History, Pods: r.Pods, Claims: r.Claims(), Retired: d.retired, Unborn: d.unborn,
	}
	made := &decision{round: r, decider: d, claimNames: sets.New[string](), claimIDs: sets.New[string]()}
	for _, claim := range snapshot.Claims {
		made.claimNames.Insert(claim.Name)
		made.claimIDs.Insert(claim.Labels[pub.InstanceIDLabel])
	}
	var err error
	if snapshot.Foreign, err = foreignPods(ctx, r, made.claimIDs); err != nil {
		return nil, err
	}
	if snapshot.NodeLabels, err = nodeLabels(ctx, r); err != nil {
		return nil, err
	}
	made.fleet = planner.Judge(snapshot, d.options, r.Clock.Now())
	made.plan = made.fleet.Plan()
	return made, nil
}

// foreignPods finds the claims' pods that the set has released.
func foreignPods(ctx context.Context, r *round, claimIDs sets.Set[string]) (sets.Set[string], error) {
	foreign := claimIDs.Clone()
	for i := 0; i < len(r.Pods) && len(foreign) > 0; i++ {
		foreign.Delete(planner.InstanceID(r.Set, r.Pods[i]))
	}
	for id := range foreign {
		name := planner.PodName(r.Set, id)
		if err := r.Client.Get(ctx, client.ObjectKey{Namespace: r.Set.Namespace, Name: name}, &corev1.Pod{}); apierrors.IsNotFound(err) {
			foreign.Delete(id)
		} else if err != nil {
			return nil, fmt.Errorf("looking for pod %s: %w", name, err)
		}
	}
	return foreign, nil
}

// nodeLabels are read only when scaling in may need them.
func nodeLabels(ctx context.Context, r *round) (map[string]map[string]string, error) {
	byNode := map[string]map[string]string{}
	if len(r.History.Update.Template.Spec.TopologySpreadConstraints) == 0 || len(r.Pods) <= int(planner.Replicas(r.Set)) {
		return byNode, nil
	}
	for _, facts := range r.Pods {
		name := facts.Pod.Spec.NodeName
		if _, known := byNode[name]; known || name == "" {
			continue
		}
		var node corev1.Node
		if err := r.Client.Get(ctx, client.ObjectKey{Name: name}, &node); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading node %s: %w", name, err)
		}
		byNode[name] = node.Labels
	}
	return byNode, nil
}
