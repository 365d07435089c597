package planner

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout"
)

// The set never deletes a claim. It gives the claim an owner whose end should be
// the claim's too, and leaves the rest to garbage collection.

func (f *Fleet) deletesClaims() (whenScaled, whenDeleted bool) {
	policy, on := ptr.Deref(f.Set.Spec.PersistentVolumeClaimRetentionPolicy, v1beta1.ClaimRetentionPolicy{}), f.gates.Enabled(features.StatefulSetAutoDeletePVC)
	return on && policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		on && policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
}

// Owners gives the owners that a claim of the pod should have, and whether they
// differ from those it has. Owners other than the set and the pod are kept.
func (f *Fleet) Owners(claim *corev1.PersistentVolumeClaim, pod *corev1.Pod) ([]metav1.OwnerReference, bool) {
	_, ordinal, _ := SplitOrdinal(pod.Name)
	_, wanted := f.ordinals.rank(ordinal)
	return f.owners(claim, pod, !wanted)
}

func (f *Fleet) owners(claim *corev1.PersistentVolumeClaim, pod *corev1.Pod, condemned bool) ([]metav1.OwnerReference, bool) {
	if !f.gates.Enabled(features.StatefulSetAutoDeletePVC) {
		return claim.OwnerReferences, false
	}
	var fateful metav1.OwnerReference
	switch whenScaled, whenDeleted := f.deletesClaims(); {
	case condemned && whenScaled:
		fateful = metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}
	case whenDeleted:
		fateful = metav1.OwnerReference{APIVersion: v1beta1.GroupVersion.String(), Kind: "StatefulSet", Name: f.Set.Name, UID: f.Set.UID}
	}
	owners := slices.DeleteFunc(slices.Clone(claim.OwnerReferences), func(o metav1.OwnerReference) bool {
		return o.UID != fateful.UID && (o.UID == f.Set.UID || ownsAsPod(o, pod.Name))
	})
	changed := len(owners) != len(claim.OwnerReferences)
	if fateful.UID != "" && !slices.ContainsFunc(owners, func(o metav1.OwnerReference) bool { return o.UID == fateful.UID }) {
		return append(owners, fateful), true
	}
	return owners, changed
}

func ownsAsPod(owner metav1.OwnerReference, name string) bool {
	return owner.Kind == "Pod" && owner.Name == name
}

func (f *Fleet) claimOwners(m *member, condemned bool) []rollout.Step {
	var steps []rollout.Step
	for _, claims := range f.Claims {
		claim := claims.ByOrdinal[m.ordinal]
		if claim == nil || claim.DeletionTimestamp != nil {
			continue
		}
		if owners, changed := f.owners(claim, m.Pod, condemned); changed {
			steps = append(steps, m.editClaim(rollout.Retention, claim, func(claim *corev1.PersistentVolumeClaim) { claim.OwnerReferences = owners }))
		}
	}
	return steps
}

// releaseIdleClaims lets a change to whenDeleted: Retain reach the ordinals that have no pod.
func (f *Fleet) releaseIdleClaims() (steps []rollout.Step) {
	if _, whenDeleted := f.deletesClaims(); whenDeleted || len(f.Claims) == 0 || !f.gates.Enabled(features.StatefulSetAutoDeletePVC) {
		return nil
	}
	occupied := sets.New[int]()
	for _, m := range slices.Concat(f.wanted, f.condemned) {
		occupied.Insert(m.ordinal)
	}
	ofSet := func(o metav1.OwnerReference) bool { return o.UID == f.Set.UID }
	release := func(claim *corev1.PersistentVolumeClaim) {
		claim.OwnerReferences = slices.DeleteFunc(claim.OwnerReferences, ofSet)
	}
	for _, claims := range f.Claims {
		for ordinal, claim := range claims.ByOrdinal {
			if !occupied.Has(ordinal) && claim.DeletionTimestamp == nil && slices.ContainsFunc(claim.OwnerReferences, ofSet) {
				steps = append(steps, rollout.Step{Action: rollout.EditClaim, Reason: rollout.Retention, ID: idOf(ordinal), Claim: claim, ClaimEdit: release})
			}
		}
	}
	slices.SortFunc(steps, func(a, b rollout.Step) int { return strings.Compare(a.Claim.Name, b.Claim.Name) })
	return steps
}

func (m *member) editClaim(reason rollout.Reason, claim *corev1.PersistentVolumeClaim, edit func(*corev1.PersistentVolumeClaim)) rollout.Step {
	return rollout.Step{Action: rollout.EditClaim, Reason: reason, ID: m.ID, Pod: m.Pod, Claim: claim, ClaimEdit: edit}
}

// dyingClaim finds a claim of a podless ordinal that is being deleted, or is
// about to be because its pod is gone.
func (f *Fleet) dyingClaim(ordinal int) *corev1.PersistentVolumeClaim {
	whenScaled, _ := f.deletesClaims()
	for _, claims := range f.Claims {
		claim := claims.ByOrdinal[ordinal]
		if claim != nil && (claim.DeletionTimestamp != nil || whenScaled && slices.ContainsFunc(claim.OwnerReferences, func(o metav1.OwnerReference) bool {
			return ownsAsPod(o, f.Set.Name+"-"+idOf(ordinal))
		})) {
			return claim
		}
	}
	return nil
}

// lacksClaim reports whether a pending pod names a claim that does not exist. A
// template that was added after the pod is no concern of that pod.
func (f *Fleet) lacksClaim(m *member) bool {
	return !m.Ready && m.Phase == corev1.PodPending && slices.ContainsFunc(f.Claims, func(claims TemplateClaims) bool {
		return claims.ByOrdinal[m.ordinal] == nil && slices.ContainsFunc(m.Pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claims.Template.Name+"-"+m.Pod.Name
		})
	})
}
