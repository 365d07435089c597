// Package workload is the controller that every kind of workload runs on. Each
// round gathers a set's pods and revisions, asks the kind for a plan, has the
// executor carry it out, and lets the kind report.
package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
)

// Kind is what a kind of workload brings to the controller.
type Kind[S client.Object] struct {
	// Name is the kind's name in group apps.kruise.io.
	Name    string
	New     func() S
	NewList func() client.ObjectList
	View    func(S) View
	// NewDecider makes the decider of one set, which may remember things between
	// rounds as long as forgetting them does no harm.
	NewDecider func() Decider[S]

	// Stamp, if set, gives annotations for a revision that is created or used again.
	Stamp func(claims []podtemplate.Claim) map[string]string
	// Adopts, if set, picks among the ownerless pods that match the selector. Such
	// a kind adopts ownerless revisions too.
	Adopts func(set S, pod *corev1.Pod) bool
	// IndexClaims, if set, adds the index by which the decider lists claims.
	IndexClaims func(context.Context, client.FieldIndexer) error
	// ControlsClaims says that the sets are the controllers of their claims.
	ControlsClaims bool
	// PerNode says that revisions follow a DaemonSet's ways.
	PerNode bool
	// PreDownloadGate switches pre-download on.
	PreDownloadGate features.Gate
}

// View is the fields that all kinds have, under one set of names.
type View struct {
	Template     pub.PodTemplate
	Claims       *pub.ClaimTemplates
	Selector     *metav1.LabelSelector
	HistoryLimit *int32
	Hooks        *pub.Lifecycle

	ObservedGeneration              int64
	UpdateRevision, CurrentRevision string
	CollisionCount                  *int32
	InheritedTemplateHash           string
	// Conditions points into the set.
	Conditions *[]pub.WorkloadCondition
	// Status is the whole status, to be compared and sent.
	Status any
}

// Decider plans for one set.
type Decider[S client.Object] interface {
	// Decide gathers what only this kind needs. It writes nothing.
	Decide(ctx context.Context, round *Round[S]) (Decision, error)
}

// Decision is one round's plan, and what is particular to the kind in carrying it out.
type Decision interface {
	executor.Workload
	Plan() *rollout.Plan
	// Conclude records events and the status.
	Conclude(ctx context.Context, result executor.Result) error
}
