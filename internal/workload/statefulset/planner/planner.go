// Package planner decides what a StatefulSet does next. It is pure: a snapshot
// and a time go in, and steps come out, each with its reason.
package planner

import (
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
)

// Snapshot is all that a plan depends on.
type Snapshot struct {
	Set     *v1beta1.StatefulSet
	History *revision.History
	// Pods are all that the set controls, terminating ones included.
	Pods []*rollout.Facts
	// Claims has an entry for each claim template.
	Claims []TemplateClaims
}

// TemplateClaims is a claim template and the claims named after it.
type TemplateClaims struct {
	Template  *podtemplate.Claim
	ByOrdinal map[int]*corev1.PersistentVolumeClaim
}

// Fleet is a snapshot judged at one moment.
type Fleet struct {
	*Snapshot
	Policy *rollout.Policy

	gates    features.Gates
	now      time.Time
	rolling  pub.StatefulSetRollingUpdate
	replicas int
	ordinals ordinals
	// wanted and condemned are in descending order.
	wanted, condemned []*member
	strays            []*rollout.Facts
	updateHash        string
}

// Judge prepares a snapshot for planning and for counting.
func Judge(snapshot *Snapshot, gates features.Gates, now time.Time) *Fleet {
	spec := &snapshot.Set.Spec
	f := &Fleet{
		Snapshot: snapshot, gates: gates, now: now, replicas: int(Replicas(snapshot.Set)), updateHash: snapshot.History.Update.Hash(),
		rolling: ptr.Deref(spec.UpdateStrategy.RollingUpdate, pub.StatefulSetRollingUpdate{}),
	}
	start := 0
	if spec.Ordinals != nil && gates.Enabled(features.StatefulSetStartOrdinal) {
		start = max(int(spec.Ordinals.Start), 0)
	}
	f.ordinals = wantedOrdinals(start, f.replicas, spec.ReserveOrdinals)
	f.Policy = &rollout.Policy{
		Hooks:        ptr.Deref(spec.Lifecycle, pub.Lifecycle{}),
		Method:       f.rolling.PodUpdatePolicy,
		GraceSeconds: ptr.Deref(f.rolling.InPlaceUpdateStrategy, pub.InPlaceUpdateStrategy{}).GracePeriodSeconds,
		Rules:        rollout.RulesOf(gates),
		History:      snapshot.History,
		Labels:       RevisionLabels,
	}

	f.enlist()
	return f
}

// Plan decides the next steps. A set that is being deleted takes none.
func (f *Fleet) Plan() *rollout.Plan {
	plan := &rollout.Plan{}
	if f.Set.DeletionTimestamp != nil {
		return plan
	}
	due := f.dueForUpdate()
	for _, m := range due {
		m.due = true
	}
	held, preparing := f.finishHooks(due)
	plan.AddStage(held)

	creations, allAvailable := f.fill()
	plan.AddStage(creations)
	if ordered := f.ordered(); ordered && !allAvailable {
		plan.AddStage(f.awaitOrder(due, f.condemned))
	} else if plan.AddStage(f.removeCondemned()); ordered && len(f.condemned) > 0 {
		plan.AddStage(f.awaitOrder(due, nil))
	} else {
		plan.AddStage(f.update(due))
	}

	for _, stray := range f.strays {
		if !stray.Terminating {
			plan.AddUpkeep(stray.Release(f.Set.UID))
		}
	}
	for _, m := range f.wanted {
		f.upkeep(plan, m, false, preparing)
	}
	for _, m := range f.condemned {
		f.upkeep(plan, m, true, preparing)
	}
	plan.AddUpkeep(f.releaseIdleClaims()...)
	return plan
}

func (f *Fleet) upkeep(plan *rollout.Plan, m *member, condemned bool, preparing sets.Set[*member]) {
	plan.AddUpkeep(f.claimOwners(m, condemned)...)
	if m.Terminating {
		plan.AddUpkeep(m.Wait(rollout.PodTerminating, ""))
	}
	if !m.Active {
		return
	}
	step, ok := f.Policy.Upkeep(&m.Slot, preparing.Has(m), f.now)
	if ok {
		plan.AddUpkeep(step)
	}
	if !condemned && step.Action != rollout.EditPod && !m.HasNameLabel {
		plan.AddUpkeep(m.Label(rollout.Repair, f.IdentityLabels(m.ID)))
	}
	if !condemned && f.lacksClaim(m) {
		plan.AddUpkeep(rollout.Step{Action: rollout.CreateClaims, Reason: rollout.Repair, ID: m.ID, Pod: m.Pod, Revision: f.History.Update})
	}
}

// Count fills in the counts and the revisions of a status.
func (f *Fleet) Count() pub.StatefulSetStatus {
	status := pub.StatefulSetStatus{UpdateRevision: f.History.Update.Name, CurrentRevision: f.History.Current.Name, VolumeClaims: f.countClaims()}
	count := func(counter *int32, applies bool) {
		if applies {
			*counter++
		}
	}
	currentHash := f.History.Current.Hash()
	for _, m := range slices.Concat(f.wanted, f.condemned) {
		updated, staying := m.Hash == f.updateHash, !m.Terminating
		count(&status.Replicas, true)
		count(&status.ReadyReplicas, m.Ready)
		count(&status.AvailableReplicas, m.Seasoned)
		count(&status.CurrentReplicas, staying && m.Hash == currentHash)
		count(&status.UpdatedReplicas, staying && updated)
		count(&status.UpdatedReadyReplicas, updated && m.Ready)
		count(&status.UpdatedAvailableReplicas, updated && m.Seasoned)
	}
	// Without all wanted pods, losing every old one at once would end a canary.
	if !f.onDelete() && len(f.wanted) == f.replicas && status.UpdatedReplicas == status.Replicas && status.ReadyReplicas == status.Replicas {
		status.CurrentRevision, status.CurrentReplicas = status.UpdateRevision, status.UpdatedReplicas
	}
	return status
}

// Replicas is the number of pods that the set asks for.
func Replicas(set *v1beta1.StatefulSet) int32 { return max(ptr.Deref(set.Spec.Replicas, 1), 0) }

// RevisionLabels tie a pod to a revision.
func RevisionLabels(r *revision.Revision) map[string]string {
	return map[string]string{appsv1.ControllerRevisionHashLabelKey: r.LabelValue()}
}

// IdentityLabels name the pod of an ordinal.
func (f *Fleet) IdentityLabels(id string) map[string]string {
	identity := map[string]string{appsv1.StatefulSetPodNameLabel: f.Set.Name + "-" + id}
	if f.gates.Enabled(features.PodIndexLabel) {
		identity[appsv1.PodIndexLabel] = id
	}
	return identity
}

// WorthPreDownload reports whether pulling the new images ahead would gain anything.
func (f *Fleet) WorthPreDownload() bool {
	return !f.onDelete() && f.Policy.WorthPreDownload(f.replicas, f.partition(), f.maxUnavailable())
}

func (f *Fleet) ordered() bool  { return f.Set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement }
func (f *Fleet) onDelete() bool { return f.Set.Spec.UpdateStrategy.Type == pub.OnDelete }
func (f *Fleet) partition() int { return max(int(ptr.Deref(f.rolling.Partition, 0)), 0) }

func (f *Fleet) maxUnavailable() int {
	amount, _ := rollout.Amount(f.rolling.MaxUnavailable, f.replicas, rollout.RoundDown)
	return max(amount, 1)
}

func idOf(ordinal int) string { return strconv.Itoa(ordinal) }
