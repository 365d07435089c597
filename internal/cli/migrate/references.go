package migrate

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// tellOfReferences names the objects that point at the old set. They live in Git too, so they are not edited.
// A PodDisruptionBudget or a Service goes by labels, and needs no change.
func (m *migration) tellOfReferences(ctx context.Context) {
	const editable, immutable = "set", "create it again, and set"
	for _, referrer := range []struct{ version, kind, field, remedy string }{
		{"autoscaling/v2", "HorizontalPodAutoscaler", "scaleTargetRef", editable},
		{"autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "targetRef", editable},
		{"keda.sh/v1alpha1", "ScaledObject", "scaleTargetRef", editable},
		{"policy.kruise.io/v1beta1", "PodUnavailableBudget", "targetRef", immutable},
		{"apps.kruise.io/v1beta1", "WorkloadSpread", "targetRef", immutable},
		{"apps.kruise.io/v1beta1", "PersistentPodState", "targetRef", immutable},
	} {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(schema.FromAPIVersionAndKind(referrer.version, referrer.kind))
		if err := m.List(ctx, &list, client.InNamespace(m.Namespace)); err != nil && !meta.IsNoMatchError(err) {
			m.Tell("See for yourself whether a %s points at the old object: %v", referrer.kind, err)
		}
		for _, item := range list.Items {
			// Only a ScaledObject may leave out the kind.
			read := func(key, absent string) string { return cmp.Or(text(&item, "spec", referrer.field, key), absent) }
			target := schema.FromAPIVersionAndKind(read("apiVersion", "apps/v1"), read("kind", deployment.Kind))
			if target.GroupKind() == m.from.GroupKind() && read("name", "") == m.name {
				m.Tell("%s/%s still points at the old object: %s spec.%s to {apiVersion: %s, kind: %s, name: %s}.", strings.ToLower(referrer.kind),
					item.GetName(), referrer.remedy, referrer.field, m.to.GroupVersion(), m.to.Kind, m.name)
			}
		}
	}
}
