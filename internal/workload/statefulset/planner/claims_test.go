package planner_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout"
	sim "refit.dev/refit/internal/rollout/rollouttest"
	"refit.dev/refit/internal/workload/statefulset/planner"
)

func size(text string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(text)}
}

// giveClaims gives each pod a bound claim of 1Gi, and returns them.
func (w *world) giveClaims() map[int]*corev1.PersistentVolumeClaim {
	template := &podtemplate.Claim{}
	template.Name, template.Spec.Resources.Requests = "data", size("1Gi")
	claims := map[int]*corev1.PersistentVolumeClaim{}
	for ordinal, name := range w.Names() {
		claims[ordinal] = template.DeepCopy()
		claims[ordinal].Name, claims[ordinal].OwnerReferences = "data-"+name, []metav1.OwnerReference{{Kind: "Backup", UID: "theirs"}}
		claims[ordinal].Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: size("1Gi")}
	}
	w.claims = []planner.TemplateClaims{{Template: template, ByOrdinal: claims}}
	return claims
}

func ownersOf(claim *corev1.PersistentVolumeClaim) (kinds string) {
	for _, owner := range claim.OwnerReferences {
		kinds += owner.Kind + " "
	}
	return strings.TrimSpace(kinds)
}

func TestClaimsHaveTheirOwnersBeforeTheirPodGoes(t *testing.T) {
	for policy, want := range map[v1beta1.ClaimRetentionPolicy][]string{
		{WhenScaled: "Retain", WhenDeleted: "Retain"}: {"Backup", "Backup"},
		{WhenScaled: "Retain", WhenDeleted: "Delete"}: {"Backup StatefulSet", "Backup StatefulSet"},
		{WhenScaled: "Delete", WhenDeleted: "Retain"}: {"Backup", "Backup Pod"},
		{WhenScaled: "Delete", WhenDeleted: "Delete"}: {"Backup StatefulSet", "Backup Pod"},
	} {
		w := settled(t, 2, parallel, strategy{})
		claims := w.giveClaims()
		var got []string
		w.OnWrite = func(_, _ *corev1.Pod) { got = []string{ownersOf(claims[0]), ownersOf(claims[1])} }
		w.set.Spec.PersistentVolumeClaimRetentionPolicy, *w.set.Spec.Replicas = &policy, 1
		w.Waves()
		sim.Expect(t, "owners at the deletion", got, want)

		*w.set.Spec.Replicas = 2
		sim.Expect(t, "a doomed claim is awaited", w.WaitingFor() == rollout.ClaimTerminating, policy.WhenScaled == "Delete")
	}
}

func TestClaimsGrowAtThePaceOfARollout(t *testing.T) {
	w := settled(t, 3, parallel, strategy{Partition: new(int32(1)), PodUpdatePolicy: pub.InPlaceIfPossible})
	claims := w.giveClaims()
	w.claims[0].Template.Spec.Resources.Requests = size("2Gi")
	w.set.Spec.VolumeClaimUpdateStrategy.Type = v1beta1.ClaimsOnPodRollingUpdate
	sim.Expect(t, "without the gate", w.Waves(), nil)

	w.Enable("StatefulSetAutoResizePVCGate=true")
	sim.Expect(t, "first", w.Waves(), []string{"EditClaim v1 2"})
	sim.Expect(t, "reason", w.WaitingFor(), rollout.ClaimResizing)
	claims[2].Status.Conditions = []corev1.PersistentVolumeClaimCondition{{Type: corev1.PersistentVolumeClaimFileSystemResizePending, Status: "True"}}
	sim.Expect(t, "a remount holds no budget", w.Waves(), []string{"EditClaim v1 1"})
	w.SetTemplate(sim.Template{Image: "v2"})
	sim.Expect(t, "a growing claim does", w.Waves(), nil)
	claims[1].Status.Capacity = size("2Gi")
	sim.Expect(t, "once grown", w.Waves(), []string{"UpdateInPlace v2 2", "UpdateInPlace v2 1"})
	sim.Expect(t, "counts", w.judge(w.Known()).Count().VolumeClaims, []pub.VolumeClaimStatus{{VolumeClaimName: "data", CompatibleReplicas: 2, CompatibleReadyReplicas: 1}})
}

func TestAnUnboundClaimHoldsNoUpdateAndAMismatchStopsAll(t *testing.T) {
	w := settled(t, 3, parallel, strategy{PodUpdatePolicy: pub.InPlaceIfPossible, MaxUnavailable: sim.Amount("3")})
	w.Enable("StatefulSetAutoResizePVCGate=true")
	w.set.Spec.VolumeClaimUpdateStrategy.Type = v1beta1.ClaimsOnPodRollingUpdate
	claims := w.giveClaims()
	claims[2].Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending}
	claims[1].Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	w.SetTemplate(sim.Template{Image: "v2"})
	sim.Expect(t, "waves", w.Waves(), []string{"UpdateInPlace v2 2"})
	sim.Expect(t, "reason", w.WaitingFor(), rollout.ClaimMismatch)
}
