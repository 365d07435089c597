package cloneset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/features"
	"refit.dev/refit/internal/inplace"
	"refit.dev/refit/internal/podedit"
	"refit.dev/refit/internal/podtemplate"
	"refit.dev/refit/internal/revision"
	"refit.dev/refit/internal/rollout"
	"refit.dev/refit/internal/rollout/executor"
	"refit.dev/refit/internal/workload/cloneset/planner"
)

const instanceIDLength = 5

// builder makes a round's pods and claims.
type builder struct {
	*round
	fleet *planner.Fleet

	indexClaims sync.Once
	claimNames  sets.Set[string]
	claimIDs    sets.Set[string]
}

func (b *builder) PodName(id string) string { return planner.PodName(b.fleet.Set, id) }

func (b *builder) Unchanged(ctx context.Context) (bool, error) {
	planned, live := b.fleet.Set, &v1beta1.CloneSet{}
	if err := b.live.Get(ctx, client.ObjectKeyFromObject(planned), live); err != nil {
		return false, fmt.Errorf("confirming the CloneSet: %w", err)
	}
	if live.UID != planned.UID {
		return false, errors.New("confirming the CloneSet: another has taken its name")
	}
	b.learn(live)
	return live.Generation == planned.Generation && live.DeletionTimestamp == nil, nil
}

func (b *builder) Build(step *rollout.Step) (executor.Birth, error) {
	b.indexClaims.Do(func() {
		b.claimNames, b.claimIDs = sets.New[string](), sets.New[string]()
		for _, claim := range b.fleet.Claims {
			b.claimNames.Insert(claim.Name)
			b.claimIDs.Insert(claim.Labels[pub.InstanceIDLabel])
		}
	})
	birth := executor.Birth{ID: step.ID}
	for birth.ID == "" || step.ID == "" && b.claimIDs.Has(birth.ID) {
		birth.ID = rand.String(instanceIDLength)
	}
	var volumes []corev1.Volume
	for i := range b.spec.claims {
		template := &b.spec.claims[i]
		claim := b.newClaim(template, birth.ID)
		volumes = append(volumes, corev1.Volume{Name: template.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}})
		if b.claimNames.Has(claim.Name) {
			continue
		}
		object, err := withUnknownFields(claim, "PersistentVolumeClaim", template.Document())
		if err != nil {
			return birth, err
		}
		birth.Claims = append(birth.Claims, object)
	}
	var err error
	if birth.Pod, err = withUnknownFields(b.newPod(step.Revision, birth.ID), "Pod", step.Revision.Template.Document()); err != nil {
		return birth, err
	}
	return birth, prependVolumes(birth.Pod, volumes)
}

// newPod is complete with its gates, so that it needs no webhook.
func (b *builder) newPod(from *revision.Revision, id string) *corev1.Pod {
	set, template := b.fleet.Set, from.Template.DeepCopy()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       set.Namespace,
			Name:            planner.PodName(set, id),
			GenerateName:    set.Name + "-",
			Labels:          labels.Merge(template.Labels, planner.RevisionLabels(from, b.planning.Gates)),
			Annotations:     template.Annotations,
			Finalizers:      template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{ownerReference(set)},
		},
		Spec: template.Spec,
	}
	pod.Labels[pub.InstanceIDLabel] = id
	rollout.SetState(pod, pub.StatePreparingNormal, b.clock.Now())
	gates := []corev1.PodConditionType{pub.InPlaceUpdateReady}
	if b.planning.Gates.Enabled(features.PodWebhook) {
		gates = append(gates, pub.KruisePodReady)
	}
	for _, gate := range gates {
		if !podedit.HasGate(pod, gate) {
			pod.Spec.ReadinessGates = append(pod.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
		}
	}
	return pod
}

func (b *builder) newClaim(template *podtemplate.Claim, id string) *corev1.PersistentVolumeClaim {
	set := b.fleet.Set
	claim := &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       set.Namespace,
			Name:            template.Name + "-" + planner.PodName(set, id),
			Labels:          labels.Merge(template.Labels, set.Spec.Selector.MatchLabels),
			Annotations:     maps.Clone(template.Annotations),
			Finalizers:      slices.Clone(template.Finalizers),
			OwnerReferences: []metav1.OwnerReference{ownerReference(set)},
		},
		Spec: *template.Spec.DeepCopy(),
	}
	claim.Labels[pub.InstanceIDLabel] = id
	return claim
}

// withUnknownFields leaves an object typed, and so fit for protobuf, unless its
// template has fields that only JSON can carry.
func withUnknownFields(object client.Object, kind string, template podtemplate.Document) (client.Object, error) {
	if len(template.Unknown()) == 0 {
		return object, nil
	}
	tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	template.CopyUnknownTo(tree)
	whole := &unstructured.Unstructured{Object: tree}
	whole.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
	return whole, nil
}

// prependVolumes comes last, because unknown fields find their volumes by
// position. A claim displaces an older revision's volume of the same name.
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
	return strconv.FormatUint(uint64(inplace.Hash(all)), 10)
}
