package revision

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"refit.dev/refit/internal/podtemplate"
)

// Workload is what its revisions depend on.
type Workload struct {
	Object   metav1.Object
	Owner    metav1.OwnerReference
	Selector labels.Selector
	Template *podtemplate.Template
	// Stamp is annotations that a revision gets when it is created or used again.
	Stamp map[string]string

	// UpdateName, CurrentName and CollisionCount come from the status.
	UpdateName, CurrentName string
	CollisionCount          int32
	// TrustUpdateName says that UpdateName was recorded for this very template.
	// It then stands even if whoever recorded it left out fields.
	TrustUpdateName bool

	// InUse holds the hashes of the active pods.
	InUse sets.Set[string]
	// Limit is the number of unused revisions to keep.
	Limit int
	// PerNode follows a DaemonSet's ways: revisions bear the pods' hash label,
	// those in use count toward the limit, and twins of the newest go.
	PerNode bool
}

// choose finds the update and current revisions. Update is nil if the template
// has no revision yet.
func choose(w *Workload, all []*Revision) History {
	slices.SortFunc(all, func(a, b *Revision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	h := History{All: all, CollisionCount: w.CollisionCount}
	var recorded *Revision
	for _, r := range all {
		if w.matches(r) {
			h.Update = r
		}
		if r.Template != nil && r.Name == w.UpdateName {
			recorded = r
		}
		if r.Template != nil && r.Name == w.CurrentName {
			h.Current = r
		}
	}
	if recorded != nil && (w.TrustUpdateName || w.matches(recorded)) {
		h.Update, h.Inherited = recorded, !w.matches(recorded)
	}
	h.Current = cmp.Or(h.Current, h.Update)
	return h
}

func (w *Workload) matches(r *Revision) bool {
	return r.Template != nil && r.Template.Digest() == w.Template.Digest()
}

// upToDate reports whether the template's revision exists and is the newest.
func (h *History) upToDate(w *Workload) bool {
	return h.Update != nil && (h.Inherited || w.matches(h.All[len(h.All)-1]))
}

// lacking lists the hashes that pods or the status refer to in vain.
func (h *History) lacking(w *Workload) sets.Set[string] {
	lacking := w.InUse.Clone()
	if w.CurrentName != "" {
		lacking.Insert(HashOf(w.CurrentName))
	}
	for _, r := range h.All {
		lacking.Delete(r.Hash())
	}
	return lacking
}

// surplus lists the oldest unused revisions beyond the limit. Those that the
// workload does not own are never among them.
func (h *History) surplus(w *Workload) []*Revision {
	var twins, unused []*Revision
	limit := w.Limit
	for _, r := range h.All {
		switch removable := r != h.Current && !w.InUse.Has(r.Hash()) && metav1.IsControlledBy(r, w.Object); {
		case r == h.Update:
		case removable && w.PerNode && w.matches(r) && !h.Inherited:
			twins = append(twins, r)
		case removable:
			unused = append(unused, r)
		case w.PerNode:
			limit--
		}
	}
	return append(twins, unused[:max(len(unused)-max(limit, 0), 0)]...)
}

func (h *History) nextNumber() int64 {
	if len(h.All) == 0 {
		return 1
	}
	return h.All[len(h.All)-1].Revision + 1
}
