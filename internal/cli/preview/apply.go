package preview

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/cli/access"
)

// tryApply has the API server say what it would store, with defaults and after
// admission. It applies the way that the object was applied before.
func tryApply(ctx context.Context, cluster *access.Cluster, wanted *unstructured.Unstructured) (client.Object, error) {
	api := client.NewDryRunClient(client.WithFieldValidation(cluster.Client, metav1.FieldValidationStrict))
	result := wanted.DeepCopy()
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(wanted.GroupVersionKind())
	err := api.Get(ctx, client.ObjectKeyFromObject(wanted), live)
	applier := slices.IndexFunc(live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
	})
	switch {
	case apierrors.IsNotFound(err):
		err = tryCreate(ctx, cluster, api, result)
	case err != nil:
	case applier >= 0:
		result.SetManagedFields(nil)
		err = api.Apply(ctx, client.ApplyConfigurationFromUnstructured(result), client.FieldOwner(live.GetManagedFields()[applier].Manager), client.ForceOwnership)
	default:
		var patch []byte
		if patch, err = threeWayPatch(wanted, live); err == nil {
			err = api.Patch(ctx, result, client.RawPatch(types.MergePatchType, patch))
		}
	}
	if err != nil {
		return nil, err
	}
	return cluster.Typed(result)
}

// tryCreate borrows the context's namespace if the object's own is yet to be made.
func tryCreate(ctx context.Context, cluster *access.Cluster, api client.Client, object *unstructured.Unstructured) error {
	object.SetResourceVersion("")
	err := api.Create(ctx, object)
	if namespace := object.GetNamespace(); apierrors.IsNotFound(err) && namespace != "" {
		object.SetNamespace(cluster.Namespace)
		name := object.GetName()
		object.SetName("")
		object.SetGenerateName(name + "-")
		err = api.Create(ctx, object)
		object.SetNamespace(namespace)
		object.SetName(name)
	}
	return err
}

// threeWayPatch is what `kubectl apply` would send.
func threeWayPatch(wanted, live *unstructured.Unstructured) ([]byte, error) {
	modified, err := wanted.MarshalJSON()
	if err != nil {
		return nil, err
	}
	current, err := live.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]), modified, current)
}
