package podstate

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1beta1"
	"refit.dev/refit/internal/pod/target"
)

var askingAnnotations = []string{
	pub.GeneratePodStateAnnotation, pub.RequiredTopologyAnnotation, pub.PreferredTopologyAnnotation, pub.PersistentAnnotationsAnnotation,
}

func asks(workload metav1.Object) bool {
	return workload.GetAnnotations()[pub.GeneratePodStateAnnotation] == "true"
}

// askedSpec is what a workload's annotations describe, less the target.
func askedSpec(annotations map[string]string) (spec v1beta1.PersistentPodStateSpec) {
	list := func(annotation string) (keys []string) {
		for key := range strings.SplitSeq(annotations[annotation], ",") {
			if key = strings.TrimSpace(key); key != "" {
				keys = append(keys, key)
			}
		}
		return keys
	}
	if keys := list(pub.RequiredTopologyAnnotation); keys != nil {
		spec.RequiredPersistentTopology = &v1beta1.NodeTopologyTerm{Keys: keys}
	}
	if keys := list(pub.PreferredTopologyAnnotation); keys != nil {
		spec.PreferredPersistentTopology = []v1beta1.PreferredTopologyTerm{{Weight: maxWeight, Preference: v1beta1.NodeTopologyTerm{Keys: keys}}}
	}
	for _, key := range list(pub.PersistentAnnotationsAnnotation) {
		spec.PersistentPodAnnotations = append(spec.PersistentPodAnnotations, pub.PersistentPodAnnotation{Key: key})
	}
	return spec
}

func hasTopology(spec *v1beta1.PersistentPodStateSpec) bool {
	return spec.RequiredPersistentTopology != nil || len(spec.PreferredPersistentTopology) > 0
}

// generate keeps the state that a workload asks for. It changes none that the workload does not control.
func (k *keeper) generate(ctx context.Context, request Request) error {
	w, err := k.targets.Read(ctx, request.Namespace, pub.TargetReference{APIVersion: request.Kind.Group + "/", Kind: request.Kind.Kind, Name: request.Name})
	if _, failed := target.Split(err); err != nil || w.GetDeletionTimestamp() != nil {
		return failed
	}
	s := &state{}
	err = k.client.Get(ctx, request.ObjectKey, s)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	absent, ours, spec := apierrors.IsNotFound(err), metav1.IsControlledBy(s, w), askedSpec(w.GetAnnotations())
	switch {
	case !asks(w) && ours:
		return client.IgnoreNotFound(k.client.Delete(ctx, s, client.Preconditions{UID: &s.UID, ResourceVersion: &s.ResourceVersion}))
	case !asks(w), !hasTopology(&spec):
		return nil
	case absent:
		return k.create(ctx, w, spec)
	case !ours:
		k.reportClash(w, s)
		return nil
	}
	// The reference cannot change, not even its version.
	if spec.TargetRef = s.Spec.TargetRef; equality.Semantic.DeepEqual(spec, s.Spec) {
		return nil
	}
	s.Spec = spec
	return k.client.Update(ctx, s)
}

func (k *keeper) create(ctx context.Context, w *target.Workload, spec v1beta1.PersistentPodStateSpec) error {
	owner := metav1.OwnerReference{APIVersion: w.GetAPIVersion(), Kind: w.GetKind(), Name: w.GetName(), UID: w.GetUID(), Controller: new(true)}
	spec.TargetRef = target.Reference(&owner)
	others, err := k.claimants.Of(ctx, w.GetNamespace(), target.Owner(&owner))
	if err != nil {
		return err
	}
	if len(others) > 0 && others[0].Name != w.GetName() {
		k.reportClash(w, others[0])
		return nil
	}
	err = k.client.Create(ctx, &state{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.GetNamespace(), Name: w.GetName(), OwnerReferences: []metav1.OwnerReference{owner}}, Spec: spec,
	})
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	if err != nil && !apierrors.IsAlreadyExists(err) {
		k.Recorder.Eventf(w.Unstructured, corev1.EventTypeWarning, "FailedCreatePersistentPodState", "%v", err)
	}
	return err
}

func (k *keeper) reportClash(w *target.Workload, other *state) {
	k.Recorder.Eventf(w.Unstructured, corev1.EventTypeWarning, "PersistentPodStateConflict",
		"PersistentPodState %s was not generated from this workload, and is left as it is; delete it, or remove the annotation %s",
		other.Name, pub.GeneratePodStateAnnotation)
}
