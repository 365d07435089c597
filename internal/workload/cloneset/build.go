package cloneset

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/inplace/report"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

const instanceIDLength = 5

func (d *decision) Build(step *rollout.Step) (executor.Birth, error) {
	id := step.ID
	for id == "" || step.ID == "" && d.claimIDs.Has(id) {
		id = rand.String(instanceIDLength)
	}
	pod := d.NewPod(step.Revision, planner.RevisionLabels(step.Revision, d.Gates), true)
	pod.Name, pod.Labels[pub.InstanceIDLabel] = planner.PodName(d.Set, id), id
	rollout.SetState(pod, pub.StatePreparingNormal, d.Clock.Now())
	return d.Birth(id, pod, step.Revision, func(claim *corev1.PersistentVolumeClaim) bool {
		claim.Labels[pub.InstanceIDLabel], claim.OwnerReferences = id, []metav1.OwnerReference{d.Owner()}
		return !d.claimNames.Has(claim.Name)
	})
}

// Confirm lets a claim go only if its pod is gone, or is going because the set
// deleted it.
func (d *decision) Confirm(ctx context.Context, step *rollout.Step) error {
	if step.Action != rollout.DeleteClaim {
		return nil
	}
	var pod corev1.Pod
	err := d.Live.Get(ctx, client.ObjectKey{Namespace: d.Set.Namespace, Name: planner.PodName(d.Set, step.ID)}, &pod)
	if err == nil && (pod.DeletionTimestamp == nil || step.Reason != rollout.PodDeleted) {
		return executor.ErrOutdated
	}
	return client.IgnoreNotFound(err)
}

// claimsHash is OpenKruise's hash of the claim templates' names and specs.
func claimsHash(claims []podtemplate.Claim) string {
	if len(claims) == 0 {
		return ""
	}
	type hashed struct {
		Metadata struct {
			Name              string       `json:"name,omitempty"`
			CreationTimestamp *metav1.Time `json:"creationTimestamp"`
		} `json:"metadata"`
		Spec   corev1.PersistentVolumeClaimSpec `json:"spec"`
		Status struct{}                         `json:"status"`
	}
	all := make([]hashed, len(claims))
	for i := range claims {
		all[i].Metadata.Name, all[i].Spec = claims[i].Name, claims[i].Spec
	}
	slices.SortStableFunc(all, func(a, b hashed) int { return cmp.Compare(a.Metadata.Name, b.Metadata.Name) })
	return strconv.FormatUint(uint64(report.Hash(all)), 10)
}
