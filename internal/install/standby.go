package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// find returns nil unless the chart has the object.
func (t *target) find(kind, namespace, name string) *unstructured.Unstructured {
	for _, object := range t.objects {
		if object.GetKind() == kind && object.GetName() == name && (object.GetNamespace() == "" || object.GetNamespace() == namespace) {
			return object
		}
	}
	return nil
}

// claim marks an object as the release's, as Helm will.
func (t *target) claim(object client.Object) {
	object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"app.kubernetes.io/managed-by": "Helm"}))
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{releaseNameKey: t.release.Name, releaseNamespaceKey: t.release.Namespace}))
}

// rendered returns the chart's version of a CRD or a webhook configuration.
func rendered[Object any](t *target, part caller) (*Object, error) {
	object := new(Object)
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(t.find(part.kind, "", part.name).Object, object)
}

// startStandby runs the manager as the release will, but without rights to the Lease. So it admits and converts, and cannot
// lead, whatever becomes of OpenKruise's leader or of this command.
func (t *takeOver) startStandby(ctx context.Context) error {
	callers, err := t.callers(ctx)
	if err != nil {
		return err
	}
	var objects []*unstructured.Unstructured
	// The manager may not watch for every CRD, so those of Refit's own kinds come first.
	for _, part := range callers {
		if part.isCRD() && part.object == nil {
			objects = append(objects, t.target.find(part.kind, "", part.name).DeepCopy())
		}
	}
	for _, kind := range []string{"ServiceAccount", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "PodDisruptionBudget", "Deployment"} {
		for _, object := range t.target.objects {
			if object.GetKind() == kind && strings.HasPrefix(object.GetName(), managerName) {
				objects = append(objects, object.DeepCopy())
			}
		}
	}
	for _, object := range objects {
		if err := withoutLease(object); err != nil {
			return err
		}
		t.target.claim(object)
		err := t.api.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner(helmManager), client.ForceOwnership)
		// The release makes the namespace of the copied secrets, which only a leader uses.
		if err != nil && (!apierrors.IsNotFound(err) || object.GetNamespace() != secretsNamespace) {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return until(ctx, t.timeout, func() (string, error) {
		components, err := t.workloads(ctx, t.target.namespace)
		if len(components) == 0 {
			return managerName + " is missing", err
		}
		return strings.Join(Status{Components: components}.Problems(), "\n"), err
	})
}

func withoutLease(object *unstructured.Unstructured) (err error) {
	if object.GetKind() != "Role" {
		return nil
	}
	var role rbacv1.Role
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &role); err != nil {
		return err
	}
	role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "leases") })
	object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&role)
	return err
}
