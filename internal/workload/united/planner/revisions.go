package planner

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/v1alpha1"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/revision"
)

const defaultHistoryLimit = 10

// History is the plan for a UnitedDeployment's revisions.
type History struct {
	// Updated holds the present template. It has no UID if it is yet to be created.
	Updated *appsv1.ControllerRevision
	// Changed says that Updated must be written.
	Changed bool
	// Surplus is beyond the limit.
	Surplus []*appsv1.ControllerRevision
}

// label is the revision's name or, if that is too long for a label, its hash.
func (h History) label() string {
	if len(h.Updated.Name) > content.LabelValueMaxLength {
		return revision.HashOf(h.Updated.Name)
	}
	return h.Updated.Name
}

func (p *planner) history() (History, error) {
	var own []*appsv1.ControllerRevision
	for _, r := range p.Revisions {
		if metav1.IsControlledBy(r, p.Set) {
			own = append(own, r)
		}
	}
	slices.SortFunc(own, func(a, b *appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), older(a, b))
	})
	var highest int64
	if len(own) > 0 {
		highest = own[len(own)-1].Revision
	}
	found, err := p.findRevision()
	if err != nil {
		return History{}, err
	}
	h := History{Updated: found}
	switch owner := metav1.GetControllerOfNoCopy(found); {
	case owner == nil:
		h.Updated, h.Changed = found.DeepCopy(), true
		h.Updated.OwnerReferences, h.Updated.Revision = append(h.Updated.OwnerReferences, p.owner()), highest+1
	case owner.UID == p.Set.UID && found.Revision < highest:
		h.Updated, h.Changed = found.DeepCopy(), true
		h.Updated.Revision = highest + 1
	}
	limit := int(max(ptr.Deref(p.Set.Spec.RevisionHistoryLimit, defaultHistoryLimit), 0))
	for _, r := range own[:max(len(own)-limit, 0)] {
		if r != found && r.Name != p.Set.Status.CurrentRevision && r.Name != p.Set.Status.UpdatedRevision {
			h.Surplus = append(h.Surplus, r)
		}
	}
	return h, nil
}

// findRevision prefers the name that the pods carry already, since another would roll them.
func (p *planner) findRevision() (*appsv1.ControllerRevision, error) {
	rank := func(r *appsv1.ControllerRevision) int {
		switch {
		case r.Name == p.Set.Status.UpdatedRevision:
			return 0
		case slices.ContainsFunc(p.subsets, func(s *subset) bool { return s.revision() == r.Name }):
			return 1
		default:
			return 2
		}
	}
	candidates := slices.Clone(p.Revisions)
	slices.SortFunc(candidates, func(a, b *appsv1.ControllerRevision) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.Revision, a.Revision), older(b, a))
	})
	for _, r := range candidates {
		orphan := metav1.GetControllerOfNoCopy(r) == nil && strings.HasPrefix(r.Name, p.Set.Name+"-")
		if (orphan || metav1.IsControlledBy(r, p.Set)) && p.template.isIn(r) {
			return r, nil
		}
	}
	data, err := p.template.encode()
	if err != nil {
		return nil, err
	}
	for collisions := ptr.Deref(p.Set.Status.CollisionCount, 0); ; collisions++ {
		name := revision.NameFor(p.Set.Name, data, collisions)
		if i := slices.IndexFunc(p.Revisions, func(r *appsv1.ControllerRevision) bool { return r.Name == name }); i < 0 {
			marks := labels.Merge(p.template.Metadata.Labels, labels.Set{revision.HashLabel: revision.HashOf(name)})
			maps.Copy(marks, p.Set.Spec.Selector.MatchLabels)
			return &appsv1.ControllerRevision{
				ObjectMeta: metav1.ObjectMeta{Namespace: p.Set.Namespace, Name: name, Labels: marks}, Data: runtime.RawExtension{Raw: data},
			}, nil
		} else if p.template.isIn(p.Revisions[i]) {
			return p.Revisions[i], nil
		}
	}
}

// encode writes the patch that rolls a UnitedDeployment back to the template.
func (t *Template) encode() ([]byte, error) {
	whole := runtime.DeepCopyJSON(t.whole)
	revision.AddNullTimestamps(whole)
	revision.AddNullTimestamps(section(whole, "spec", "template"))
	claims, _ := valueAt(whole, "spec", "volumeClaimTemplates").([]any)
	for _, claim := range claims {
		if claim, ok := claim.(tree); ok {
			revision.AddNullTimestamps(claim)
		}
	}
	return json.Marshal(tree{"spec": tree{"template": tree{"$patch": "replace", t.Kind.Field: whole}}})
}

// isIn reports whether a revision holds the template. The data is read as
// v1alpha1, which takes a CloneSet in the spelling of either version.
func (t *Template) isIn(r *appsv1.ControllerRevision) bool {
	var written v1alpha1.UnitedDeployment
	var stored v1beta1.UnitedDeployment
	if json.Unmarshal(r.Data.Raw, &written) != nil || written.ConvertTo(&stored) != nil {
		return false
	}
	// Such data does not tell which version's default for claims was meant.
	if clone := written.Spec.Template.CloneSetTemplate; clone != nil && !clone.Spec.IsBeta() && !clone.Spec.ScaleStrategy.DisablePVCReuse {
		stored.Spec.Template.CloneSetTemplate.Spec.ScaleStrategy.EnablePVCReuse = reusesClaims(t.Spec)
	}
	other, _ := ParseTemplate(stored.Spec.Template)
	return t.Equal(other)
}

func reusesClaims(spec tree) bool { return valueAt(spec, "scaleStrategy", "enablePVCReuse") == true }

func older[T metav1.Object](a, b T) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
}
