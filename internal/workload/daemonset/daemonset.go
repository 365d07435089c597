// Package daemonset is what the Advanced DaemonSet adds to the workload
// controller: its nodes, its pods' placement, its events and its status.
package daemonset

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/nodefit"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload"
	"refit.dev/refit/internal/workload/daemonset/planner"
)

type round = workload.Round[*v1beta1.DaemonSet]

// Add registers the controller. Without viaScheduler, pods are created bound.
func Add(mgr ctrl.Manager, options workload.Options, viaScheduler bool) error {
	nodes := &knownNodes{}
	kind := kindOn(nodes, viaScheduler)
	return workload.Add(mgr, kind, options, nodefit.Watch(mgr.GetCache(), kind.NewList, nodes.forget))
}

// Kind is the DaemonSet's part of a rehearsal, which reads the nodes once.
func Kind() workload.Kind[*v1beta1.DaemonSet] { return kindOn(&knownNodes{}, false) }

func kindOn(nodes *knownNodes, viaScheduler bool) workload.Kind[*v1beta1.DaemonSet] {
	return workload.Kind[*v1beta1.DaemonSet]{
		Name:            "DaemonSet",
		New:             func() *v1beta1.DaemonSet { return &v1beta1.DaemonSet{} },
		NewList:         func() client.ObjectList { return &v1beta1.DaemonSetList{} },
		View:            view,
		NewDecider:      func() workload.Decider[*v1beta1.DaemonSet] { return &decider{nodes: nodes, viaScheduler: viaScheduler} },
		Stamp:           func([]podtemplate.Claim) map[string]string { return map[string]string{planner.StampAnnotation: "true"} },
		Adopts:          func(*v1beta1.DaemonSet, *corev1.Pod) bool { return true },
		PerNode:         true,
		PreDownloadGate: features.PreDownloadImageForDaemonSetUpdate,
	}
}

func view(set *v1beta1.DaemonSet) workload.View {
	spec, status := &set.Spec, &set.Status
	v := workload.View{
		Template: spec.Template, Selector: spec.Selector, HistoryLimit: spec.RevisionHistoryLimit, ObservedGeneration: status.ObservedGeneration,
		CollisionCount: status.CollisionCount, InheritedTemplateHash: status.InheritedTemplateHash, Conditions: &status.Conditions, Status: status,
		Hooks: spec.Lifecycle,
	}
	if status.UpdateRevision != "" {
		v.UpdateRevision = set.Name + "-" + status.UpdateRevision
	}
	return v
}

type decider struct {
	nodes        *knownNodes
	viaScheduler bool
	failures     failures
}

type decision struct {
	*round
	*decider
	fleet *planner.Fleet
	plan  *rollout.Plan
}

func (d *decision) Plan() *rollout.Plan { return d.plan }

func (d *decider) Decide(ctx context.Context, r *round) (workload.Decision, error) {
	nodes, err := d.nodes.read(ctx, r.Client)
	if err != nil {
		return nil, err
	}
	now := r.Clock.Now()
	fleet := planner.Judge(&planner.Snapshot{
		Set: r.Set, History: r.History, Pods: r.Pods, Nodes: nodes, FailedUntil: d.failures.until(r.Set.Generation, now),
	}, r.Gates, now)
	return &decision{round: r, decider: d, fleet: fleet, plan: fleet.Plan()}, nil
}

func (d *decision) Build(step *rollout.Step) (executor.Birth, error) {
	rolling := d.Set.Spec.UpdateStrategy.RollingUpdate
	pod := d.NewPod(step.Revision, planner.RevisionLabels(step.Revision), rolling != nil && rolling.Type == pub.RollInPlaceIfPossible)
	if generation, err := strconv.ParseUint(d.Set.Annotations[planner.TemplateGenerationAnnotation], 10, 63); err == nil {
		pod.Labels[planner.TemplateGenerationLabel] = strconv.FormatUint(generation, 10)
	}
	pod.Spec.Tolerations = planner.Tolerations(&pod.Spec)
	if d.viaScheduler {
		nodefit.Pin(&pod.Spec, step.ID)
	} else {
		pod.Spec.NodeName, pod.Spec.SchedulerName = step.ID, "kubernetes.io/daemonset-controller"
	}
	birth, err := d.Birth(step.ID, pod, step.Revision, nil)
	birth.OpenGates = true
	return birth, err
}

// Confirm asks the API server about the node of a pod that is to go because of
// that node. No budget stands between a lagging cache and these deletions.
func (d *decision) Confirm(ctx context.Context, step *rollout.Step) error {
	if step.Reason != rollout.NodeExcluded {
		return nil
	}
	var node corev1.Node
	err := d.Live.Get(ctx, client.ObjectKey{Name: step.ID}, &node)
	if err == nil && !d.fleet.Excludes(&node) {
		return executor.ErrOutdated
	}
	return client.IgnoreNotFound(err)
}
