package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/cli/manifest"
	"refit.dev/refit/internal/cli/terminal"
	"refit.dev/refit/internal/sandbox/volumes"
)

// applyAll returns the releases whose CloneSet was accepted. One refusal does
// not stop the other objects.
func (s *stage) applyAll(ctx context.Context, script *Script) (accepted []release, err error) {
	s.screen.Heading("Applying")
	var refusals []error
	for _, class := range sets.List(script.storageClasses) {
		s.screen.Say(terminal.Faint, "  StorageClass %s is simulated", class)
		refusals = append(refusals, client.IgnoreAlreadyExists(s.api.Create(ctx,
			&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: class}, Provisioner: volumes.ProvisionerName})))
	}
	for _, object := range script.supporting {
		refusals = append(refusals, s.apply(ctx, object))
	}
	// Last, so that their pods find the accounts and claims they name.
	for _, release := range script.releases {
		err := s.apply(ctx, release.object)
		if err == nil {
			accepted = append(accepted, release)
		}
		refusals = append(refusals, err)
	}
	return accepted, errors.Join(refusals...)
}

func (s *stage) apply(ctx context.Context, object manifest.Object) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	namespaced, err := s.api.IsObjectNamespaced(object.Unstructured)
	if reason := reasonToSkip(object, meta.IsNoMatchError(err)); reason != "" {
		s.screen.Say(terminal.Busy, "  Skipped %s: %s", object, reason)
		return nil
	}
	if err == nil && namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
		err = s.ensureNamespace(ctx, object.GetNamespace())
	}
	if err == nil {
		err = s.createOrMerge(ctx, asNew(object))
	}
	if err != nil {
		s.screen.Say(terminal.Bad, "  Refused %s; the cause is at the end", object)
		return fmt.Errorf("%s: %s: %w", object.Source, object, err)
	}
	s.screen.Say(terminal.Plain, "  Applied %s", object)
	return nil
}

func reasonToSkip(object manifest.Object, unknownKind bool) string {
	kind := object.GroupVersionKind()
	switch {
	case kind.Kind == "CloneSet":
		return ""
	case unknownKind:
		return "the sandbox has no such kind in " + object.GetAPIVersion()
	}
	switch kind.GroupKind().String() {
	case "MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
		"APIService.apiregistration.k8s.io", "CustomResourceDefinition.apiextensions.k8s.io":
		return "simulated nodes cannot run the program behind it"
	case "StorageClass.storage.k8s.io", "Node":
		return "the sandbox simulates its own"
	}
	return ""
}

// asNew drops what ties the output of `kubectl get` to the cluster it came from.
func asNew(object manifest.Object) *unstructured.Unstructured {
	fresh := object.DeepCopy()
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp", "managedFields", "ownerReferences"} {
		unstructured.RemoveNestedField(fresh.Object, "metadata", field)
	}
	unstructured.RemoveNestedField(fresh.Object, "status")
	return fresh
}

// createOrMerge merges into what exists, such as a namespace made on demand.
func (s *stage) createOrMerge(ctx context.Context, object *unstructured.Unstructured) error {
	if err := s.api.Create(ctx, object); err == nil || client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return s.api.Patch(ctx, object, client.Merge)
}

// ensureNamespace does not wait for the controller manager to add the default
// account, without which pods are refused.
func (s *stage) ensureNamespace(ctx context.Context, name string) error {
	if err := client.IgnoreAlreadyExists(s.api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(s.api.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}}))
}
