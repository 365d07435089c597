package planner

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/rollout"
)

// grownByAnnotation names the set on a claim that it has resized.
const grownByAnnotation = "apps.kruise.io/owned-by-asts"

// fit is how a claim stands to its template.
type fit int

const (
	fits fit = iota
	mismatched
	tooSmall
	growing
	// needsRemount has grown, but its file system does so only at the pod's next start.
	needsRemount
)

func fitOf(claim, template *corev1.PersistentVolumeClaim) fit {
	have, want := claim.Spec.StorageClassName, template.Spec.StorageClassName
	request := claim.Spec.Resources.Requests.Storage()
	switch {
	case have != nil && want != nil && *have != *want, !slices.Equal(claim.Spec.AccessModes, template.Spec.AccessModes):
		return mismatched
	case request.Cmp(*template.Spec.Resources.Requests.Storage()) < 0:
		return tooSmall
	case claim.Status.Capacity.Storage().Cmp(*request) >= 0:
		return fits
	case slices.ContainsFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
		return c.Type == corev1.PersistentVolumeClaimFileSystemResizePending && c.Status == corev1.ConditionTrue
	}):
		return needsRemount
	default:
		return growing
	}
}

type claimOfPod struct{ claim, template *corev1.PersistentVolumeClaim }

// fitsOf yields the pod's claims that are to follow their templates. An unbound
// claim is left out: it cannot be resized, and its pod must not wait for that.
func (f *Fleet) fitsOf(m *member) iter.Seq2[claimOfPod, fit] {
	return func(yield func(claimOfPod, fit) bool) {
		if f.Set.Spec.VolumeClaimUpdateStrategy.Type != v1beta1.ClaimsOnPodRollingUpdate || !f.gates.Enabled(features.StatefulSetAutoResizePVCGate) {
			return
		}
		for _, claims := range f.Claims {
			c := claimOfPod{claims.ByOrdinal[m.ordinal], &claims.Template.PersistentVolumeClaim}
			if c.claim != nil && c.claim.DeletionTimestamp == nil && c.claim.Status.Phase == corev1.ClaimBound && !yield(c, fitOf(c.claim, c.template)) {
				return
			}
		}
	}
}

func (f *Fleet) anyClaim(m *member, among ...fit) bool {
	for _, state := range f.fitsOf(m) {
		if slices.Contains(among, state) {
			return true
		}
	}
	return false
}

func (f *Fleet) claimsLag(m *member) bool    { return f.anyClaim(m, mismatched, tooSmall, growing) }
func (f *Fleet) claimsInFlux(m *member) bool { return f.anyClaim(m, mismatched, growing) }

// growClaims lists what must happen to a pod's claims before its own update. A
// mismatch comes alone.
func (f *Fleet) growClaims(m *member) []rollout.Step {
	var steps []rollout.Step
	for c, state := range f.fitsOf(m) {
		switch state {
		case mismatched:
			return []rollout.Step{m.Wait(rollout.ClaimMismatch, c.claim.Name)}
		case growing:
			steps = append(steps, m.Wait(rollout.ClaimResizing, c.claim.Name))
		case tooSmall:
			steps = append(steps, m.editClaim(rollout.ClaimTooSmall, c.claim, func(claim *corev1.PersistentVolumeClaim) {
				claim.Spec.Resources = *c.template.Spec.Resources.DeepCopy()
				metav1.SetMetaDataAnnotation(&claim.ObjectMeta, grownByAnnotation, f.Set.Name)
			}))
		case fits, needsRemount:
		}
	}
	return steps
}

func (f *Fleet) awaitRemount(m *member) []rollout.Step {
	var steps []rollout.Step
	for c, state := range f.fitsOf(m) {
		if state == needsRemount && m.Active && m.Hash == f.updateHash {
			steps = append(steps, m.Wait(rollout.ClaimNeedsRemount, c.claim.Name))
		}
	}
	return steps
}

func (f *Fleet) countClaims() []pub.VolumeClaimStatus {
	var counts []pub.VolumeClaimStatus
	for _, claims := range f.Claims {
		count := pub.VolumeClaimStatus{VolumeClaimName: claims.Template.Name}
		for ordinal, claim := range claims.ByOrdinal {
			if _, wanted := f.ordinals.rank(ordinal); !wanted || claim.DeletionTimestamp != nil {
				continue
			}
			state := fitOf(claim, &claims.Template.PersistentVolumeClaim)
			if state != mismatched && state != tooSmall {
				count.CompatibleReplicas++
			}
			if state == fits {
				count.CompatibleReadyReplicas++
			}
		}
		counts = append(counts, count)
	}
	return counts
}
