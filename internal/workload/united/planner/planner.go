// Package planner decides what a UnitedDeployment's workloads, revisions and status
// should be. It is pure: it reads no cluster and no clock, and changes no input.
package planner

import (
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
)

// Snapshot is a UnitedDeployment and objects of its namespace. Those that have
// nothing to do with it are ignored.
type Snapshot struct {
	Set *v1beta1.UnitedDeployment
	// Workloads are in the versions that Kinds names.
	Workloads []*unstructured.Unstructured
	Revisions []*appsv1.ControllerRevision
	// Pods matter to the status, the Adaptive strategy and the repair of StatefulSets.
	Pods []*corev1.Pod
	Now  time.Time
}

// Plan is what should be.
type Plan struct {
	Kind    Kind
	History History
	// Subsets are in the order of the spec.
	Subsets []Subset
	Surplus []Surplus
	// Marks are the pods whose pub.UnitedReservedLabel must change.
	Marks []Mark
	// Broken are outdated, unready pods that a built-in StatefulSet would wait for without end.
	Broken []*corev1.Pod
	// Frozen says why the replicas cannot be divided. Each subset then keeps its count.
	Frozen error
	// Status is the one to store if all of the plan is carried out.
	Status v1beta1.UnitedDeploymentStatus
	// RecheckAt is when time alone next changes the plan, or zero.
	RecheckAt time.Time
}

// Subset is the plan for one subset's workload.
type Subset struct {
	Name string
	// Present is nil if the workload is to be created.
	Present *unstructured.Unstructured
	// Wanted is the whole object to write, or Present itself if nothing differs.
	// It is nil if there is a Fault.
	Wanted *unstructured.Unstructured
	// Fault says why no workload can be made of the subset.
	Fault error
}

// Changed reports whether Wanted must be written.
func (s Subset) Changed() bool { return s.Wanted != nil && s.Wanted != s.Present }

// Surplus is a workload to delete.
type Surplus struct {
	Workload *unstructured.Unstructured
	// Duplicate is true if its subset stays, with an older workload.
	Duplicate bool
}

// Mark sets whether a pod is reserved.
type Mark struct {
	Pod      *corev1.Pod
	Reserved bool
}

// ChangesWorkloads reports whether any is to be created, rewritten or deleted.
func (p *Plan) ChangesWorkloads() bool {
	return len(p.Surplus) > 0 || slices.ContainsFunc(p.Subsets, Subset.Changed)
}

type planner struct {
	Snapshot
	plan     Plan
	template *Template
	// revision is the label of the updated pods.
	revision string
	subsets  []*subset
	total    int32
}

// Decide plans one round. It fails if the template or the selector cannot be used.
func Decide(snapshot Snapshot) (*Plan, error) {
	spec := &snapshot.Set.Spec
	template, faults := ParseTemplate(spec.Template)
	if template == nil {
		return nil, faults.ToAggregate()
	}
	selector, err := metav1.LabelSelectorAsSelector(spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("spec.selector: %w", err)
	}
	if spec.Selector == nil || selector.Empty() {
		return nil, errors.New("spec.selector is empty, and would match every pod")
	}
	p := &planner{Snapshot: snapshot, template: template, total: max(ptr.Deref(spec.Replicas, 1), 0)}
	p.plan.Kind, p.plan.Status = template.Kind, *snapshot.Set.Status.DeepCopy()
	p.plan.Surplus = p.match(selector)
	if p.plan.History, err = p.history(); err != nil {
		return nil, err
	}
	p.revision = p.plan.History.label()
	p.allocate()
	for _, s := range p.subsets {
		wanted, err := p.wanted(s)
		p.plan.Subsets = append(p.plan.Subsets, Subset{Name: s.Name, Present: s.workload, Wanted: wanted, Fault: err})
		if wanted == s.workload {
			p.plan.Broken = append(p.plan.Broken, p.broken(s)...)
		}
	}
	p.report(selector.String())
	return &p.plan, nil
}

func (p *planner) owner() metav1.OwnerReference {
	return *metav1.NewControllerRef(p.Set, v1beta1.GroupVersion.WithKind("UnitedDeployment"))
}

func (p *planner) allocate() {
	shares := make([]*share, len(p.subsets))
	var faults []error
	for i, s := range p.subsets {
		var err error
		s.share, err = newShare(s.UnitedSubset, p.total)
		s.running, s.ready = s.number("spec", "replicas"), s.number("status", "readyReplicas")
		shares[i], faults = &s.share, append(faults, err)
	}
	bounded := slices.ContainsFunc(p.subsets, func(s *subset) bool { return s.MinReplicas != nil || s.MaxReplicas != nil })
	switch {
	case p.reserving():
		p.reserve()
		fill(shares, p.total, minimum, room)
	case p.adaptive():
		p.judgeRoom()
		fill(shares, p.total, minimum, alreadyReady, room)
	case bounded:
		fill(shares, p.total, minimum, room)
	case errors.Join(faults...) == nil:
		faults = append(faults, divideEvenly(shares, p.total))
	}
	if i := slices.IndexFunc(faults, func(err error) bool { return err != nil }); i >= 0 {
		p.plan.Frozen = faults[i]
		for _, s := range shares {
			s.given = s.running
		}
	}
	if p.reserving() {
		p.judgeReserved()
	}
}

// asked is the partition that the spec gives a subset.
func (p *planner) asked(s *subset) int32 {
	return max(ptr.Deref(p.Set.Spec.UpdateStrategy.ManualUpdate, pub.UnitedManualUpdate{}).Partitions[s.Name], 0)
}

func (p *planner) partition(s *subset) int32 { return min(p.asked(s), s.given) }

// passed reports whether a time is past, and otherwise has the plan made again then.
func (p *planner) passed(deadline time.Time) bool {
	if p.Now.After(deadline) {
		return true
	}
	if p.plan.RecheckAt.IsZero() || deadline.Before(p.plan.RecheckAt) {
		p.plan.RecheckAt = deadline
	}
	return false
}
