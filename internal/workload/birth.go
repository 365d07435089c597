package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout/executor"
)

// NewPod makes a pod of the revision, still without a name. It has its gates from
// the start, so that it needs no webhook.
func (r *Round[S]) NewPod(from *revision.Revision, moreLabels map[string]string, inPlaceGate bool) *corev1.Pod {
	template := from.Template.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       r.Set.GetNamespace(),
			GenerateName:    r.Set.GetName() + "-",
			Labels:          labels.Merge(template.Labels, moreLabels),
			Annotations:     template.Annotations,
			Finalizers:      template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{r.Owner()},
		},
		Spec: template.Spec,
	}
	addGate := func(gate corev1.PodConditionType, wanted bool) {
		if wanted && !podedit.HasGate(pod, gate) {
			pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
		}
	}
	addGate(pub.InPlaceUpdateReady, inPlaceGate)
	addGate(pub.KruisePodReady, r.Gates.Enabled(features.PodWebhook))
	return pod
}

// Birth completes a named pod with a volume for each of the present claim
// templates. Each claim is offered to the kind, which adds its owners and labels,
// or returns false if it exists already.
func (r *Round[S]) Birth(id string, pod *corev1.Pod, from *revision.Revision, lacks func(*corev1.PersistentVolumeClaim) bool) (executor.Birth, error) {
	birth := executor.Birth{ID: id}
	var volumes []corev1.Volume
	for i := range r.Spec.Claims {
		template := &r.Spec.Claims[i]
		claim := &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{
				Namespace:   pod.Namespace,
				Name:        template.Name + "-" + pod.Name,
				Labels:      labels.Merge(template.Labels, r.kind.View(r.Set).Selector.MatchLabels),
				Annotations: maps.Clone(template.Annotations),
				Finalizers:  slices.Clone(template.Finalizers),
			},
			Spec: *template.Spec.DeepCopy(),
		}
		volumes = append(volumes, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}})
		if !lacks(claim) {
			continue
		}
		object, err := template.Document().Complete(claim, "PersistentVolumeClaim")
		if err != nil {
			return birth, err
		}
		birth.Claims = append(birth.Claims, object)
	}
	var err error
	if birth.Pod, err = from.Template.Document().Complete(pod, "Pod"); err != nil {
		return birth, err
	}
	return birth, prependVolumes(birth.Pod, volumes)
}

// prependVolumes comes last, because unknown fields find their volumes by
// position. A claim displaces the template's volume of the same name.
func prependVolumes(object client.Object, volumes []corev1.Volume) error {
	if len(volumes) == 0 {
		return nil
	}
	displaced := func(name string) bool {
		return slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.Name == name })
	}
	switch pod := object.(type) {
	case *corev1.Pod:
		pod.Spec.Volumes = slices.Concat(volumes, slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return displaced(v.Name) }))
	case *unstructured.Unstructured:
		own, _, _ := unstructured.NestedSlice(pod.Object, "spec", "volumes")
		var all []any
		for _, volume := range volumes {
			all = append(all, podtemplate.Tree{"name": volume.Name, "persistentVolumeClaim": podtemplate.Tree{"claimName": volume.PersistentVolumeClaim.ClaimName}})
		}
		return unstructured.SetNestedSlice(pod.Object, append(all, slices.DeleteFunc(own, func(item any) bool {
			volume, _ := item.(podtemplate.Tree)
			name, _ := volume["name"].(string)
			return displaced(name)
		})...), "spec", "volumes")
	}
	return nil
}
