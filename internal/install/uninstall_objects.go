package install

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/api/apps/pub"
	"refit.dev/refit/api/apps/v1alpha1"
)

type definition = apiextensionsv1.CustomResourceDefinition

const (
	// storageLag is what Kubernetes itself allows every API server for loading a CRD.
	storageLag = 5 * time.Second
	rewriters  = 8
)

func converts(crd *definition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func storedKind(crd *definition) schema.GroupVersionKind {
	version, _ := apihelpers.GetCRDStorageVersion(crd) // the API server takes no CRD without one
	return schema.GroupVersionKind{Group: crd.Spec.Group, Version: version, Kind: crd.Spec.Names.Kind}
}

func storeAs(crd *definition, version string) {
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Storage = crd.Spec.Versions[i].Name == version
	}
}

// finalKind is the version in which a kind's objects are left.
func (u *uninstall) finalKind(crd *definition) schema.GroupVersionKind {
	kind := storedKind(crd)
	if inherited := crd.Annotations[inheritedVersionKey]; u.HandBack && converts(crd) && apihelpers.HasServedCRDVersion(crd, inherited) {
		kind.Version = inherited
	}
	return kind
}

// needsRewrite reports whether some objects may be stored in a version that only the manager can convert.
func (u *uninstall) needsRewrite(crd *definition) bool {
	return converts(crd) && !slices.Equal(crd.Status.StoredVersions, []string{u.finalKind(crd).Version})
}

func (u *uninstall) rewriteObjects(ctx context.Context) error {
	crds := slices.DeleteFunc(slices.Clone(u.crds), func(crd *definition) bool { return !u.needsRewrite(crd) })
	for _, crd := range crds {
		err := edit(ctx, u.api, crd, func(crd *definition) bool {
			before, final := storedKind(crd), u.finalKind(crd)
			storeAs(crd, final.Version)
			return before != final
		})
		if err != nil {
			return err
		}
	}
	if u.HandBack {
		if err := pause(ctx, storageLag); err != nil {
			return err
		}
	}
	for _, crd := range crds {
		if err := u.rewrite(ctx, u.finalKind(crd)); err != nil {
			return fmt.Errorf("converting %s, which needs a working manager (see refit status): %w", crd.Name, err)
		}
		if err := u.api.Status().Patch(ctx, crd, mergePatch(`{"status": {"storedVersions": [%q]}}`, u.finalKind(crd).Version)); err != nil {
			return err
		}
	}
	return nil
}

// rewrite sends each object an empty patch, after which the API server stores it anew. On the status it meets no admission.
func (u *uninstall) rewrite(ctx context.Context, kind schema.GroupVersionKind) error {
	var writers errgroup.Group
	writers.SetLimit(rewriters)
	listErr := u.eachOf(ctx, kind, func(object *metav1.PartialObjectMetadata) error {
		writers.Go(func() error { return client.IgnoreNotFound(u.api.Status().Patch(ctx, object, mergePatch(`{}`))) })
		return nil
	})
	if err := writers.Wait(); err != nil {
		return err
	}
	return listErr
}

// awaitNoConversion is how the end of a manager outside the cluster shows.
func (u *uninstall) awaitNoConversion(ctx context.Context) error {
	at := slices.IndexFunc(u.crds, func(crd *definition) bool { return converts(crd) && crd.Spec.Names.Kind == "CloneSet" })
	if at < 0 {
		return nil
	}
	return until(ctx, u.Timeout, func() (string, error) {
		for _, version := range u.crds[at].Spec.Versions {
			set := &unstructured.Unstructured{}
			set.SetGroupVersionKind(schema.GroupVersionKind{Group: u.crds[at].Spec.Group, Version: version.Name, Kind: "CloneSet"})
			set.SetNamespace(u.namespace)
			set.SetGenerateName("refit-uninstall-")
			if err := u.api.Create(ctx, set, client.DryRunAll); err != nil && strings.Contains(err.Error(), "conversion webhook") {
				return "", nil
			}
		}
		return "refit-manager still runs; stop that process", nil
	})
}

// dropConversion goes on serving the other version, as a read-only view of the stored one. Were it gone, the garbage
// collector could take the owners that pods name in that version for deleted. Were it writable, writes would lose fields.
func (u *uninstall) dropConversion(ctx context.Context) error {
	for _, crd := range u.crds {
		err := edit(ctx, u.api, crd, func(crd *definition) bool {
			if !converts(crd) {
				return false
			}
			crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
			versions := crd.Spec.Versions
			stored := versions[slices.IndexFunc(versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })]
			for i := range versions {
				if !versions[i].Storage {
					versions[i] = viewOf(stored, versions[i].Name)
				}
			}
			return true
		})
		if err != nil {
			return fmt.Errorf("editing %s: %w", crd.Name, err)
		}
	}
	if u.HandBack {
		return u.repointOwners(ctx)
	}
	return nil
}

func viewOf(stored apiextensionsv1.CustomResourceDefinitionVersion, name string) apiextensionsv1.CustomResourceDefinitionVersion {
	view := *stored.DeepCopy()
	notice := fmt.Sprintf("Refit is uninstalled, so %s is read-only and has the fields of %s: use %[2]s", name, stored.Name)
	view.Name, view.Storage, view.Deprecated, view.DeprecationWarning = name, false, true, &notice
	root := view.Schema.OpenAPIV3Schema
	root.XValidations = append(root.XValidations, apiextensionsv1.ValidationRule{Rule: "false", Message: notice})
	return view
}

// repointOwners makes owner references name the stored version, since OpenKruise's CRDs may lack the other.
func (u *uninstall) repointOwners(ctx context.Context) error {
	dependents := []schema.GroupVersionKind{batchv1.SchemeGroupVersion.WithKind("Job")}
	for _, kind := range []string{"Pod", "PersistentVolumeClaim", "ConfigMap", "Secret"} {
		dependents = append(dependents, corev1.SchemeGroupVersion.WithKind(kind))
	}
	for _, kind := range []string{"ControllerRevision", "Deployment", "StatefulSet"} {
		dependents = append(dependents, appsv1.SchemeGroupVersion.WithKind(kind))
	}
	final := map[schema.GroupKind]string{}
	for _, crd := range u.crds {
		kind := u.finalKind(crd)
		dependents = append(dependents, kind)
		if len(crd.Spec.Versions) > 1 && kind.Version == "v1alpha1" {
			final[kind.GroupKind()] = kind.GroupVersion().String()
		}
	}
	return u.editEach(ctx, dependents, func(object *metav1.PartialObjectMetadata) (changed bool) {
		for i, owner := range object.OwnerReferences {
			if version, found := final[schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()]; found && owner.APIVersion != version {
				object.OwnerReferences[i].APIVersion, changed = version, true
			}
		}
		return changed
	})
}

// dropFinalizers keeps deletions from waiting for ever. A manager that comes back adds them again.
func (u *uninstall) dropFinalizers(ctx context.Context) error {
	own := []string{pub.PullJobFinalizer, pub.RecreateDrainFinalizer, v1alpha1.EphemeralJobFinalizer, v1alpha1.ProbeCleanupFinalizer}
	var kinds []schema.GroupVersionKind
	for _, crd := range u.crds {
		if slices.Contains([]string{"ImagePullJob", "ContainerRecreateRequest", "EphemeralJob", "PodProbeMarker"}, crd.Spec.Names.Kind) {
			kinds = append(kinds, u.finalKind(crd))
		}
	}
	return u.editEach(ctx, kinds, func(object *metav1.PartialObjectMetadata) bool {
		before := len(object.Finalizers)
		object.Finalizers = slices.DeleteFunc(object.Finalizers, func(name string) bool { return slices.Contains(own, name) })
		return len(object.Finalizers) < before
	})
}

func (u *uninstall) editEach(ctx context.Context, kinds []schema.GroupVersionKind, change func(*metav1.PartialObjectMetadata) bool) error {
	for _, kind := range kinds {
		err := u.eachOf(ctx, kind, func(object *metav1.PartialObjectMetadata) error {
			// An API server may still call a webhook that was deleted a moment ago.
			return until(ctx, storageLag, func() (string, error) {
				err := edit(ctx, u.api, object, change)
				if apierrors.IsInternalError(err) {
					return err.Error(), nil
				}
				return "", err
			})
		})
		if err != nil {
			return fmt.Errorf("editing objects of kind %s: %w", kind.Kind, err)
		}
	}
	return nil
}
