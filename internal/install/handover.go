package install

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"refit.dev/refit/internal/admission/certs"
)

const (
	// inheritedVersionKey notes on a CRD the version in which the peer stored its objects.
	inheritedVersionKey = "refit.dev/inherited-version"
	// proxyLag is given to kube-proxy and the API servers to follow a Service's endpoints.
	proxyLag = 2 * time.Second
)

// replace writes an object once, whole, as change leaves it. It forgets who owned which field: under Helm's name, the
// release would remove those that its chart leaves to the manager.
func replace[Object any, Pointer interface {
	*Object
	client.Object
}](ctx context.Context, t *takeOver, own client.Object, change func(Pointer) error) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live := Pointer(new(Object))
		if err := t.api.Get(ctx, client.ObjectKeyFromObject(own), live); err != nil || live.GetLabels()[nameLabel] == product {
			return err
		}
		annotations := labels.Merge(live.GetAnnotations(), own.GetAnnotations())
		delete(annotations, "template")
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		live.SetAnnotations(annotations)
		live.SetLabels(labels.Merge(live.GetLabels(), own.GetLabels()))
		live.SetManagedFields([]metav1.ManagedFieldsEntry{{}})
		t.target.claim(live)
		if err := change(live); err != nil {
			return err
		}
		return t.api.Update(ctx, live)
	})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("replacing %s: %w", own.GetName(), err)
	}
	return nil
}

// bundle is the CA that API servers trust now.
func (c *Cluster) bundle(ctx context.Context) ([]byte, error) {
	callers, err := c.callers(ctx)
	for _, part := range callers {
		for _, hook := range certs.HooksOf(part.object) {
			if len(hook.Config.CABundle) > 0 {
				return hook.Config.CABundle, nil
			}
		}
	}
	return nil, err
}

// replaceCRDs leaves the storage version to the release. So what OpenKruise reads and writes still needs no conversion.
// It comes before Refit admits pods: to Refit, a kind without its newer version has no objects.
func (t *takeOver) replaceCRDs(ctx context.Context, p *peer) error {
	bundle, err := t.bundle(ctx)
	if err != nil {
		return err
	}
	var replaced []*apiextensionsv1.CustomResourceDefinition
	for _, part := range p.parts {
		if !part.isCRD() {
			continue
		}
		own, err := rendered[apiextensionsv1.CustomResourceDefinition](t.target, part)
		if err != nil {
			return err
		}
		err = replace(ctx, t, own, func(live *apiextensionsv1.CustomResourceDefinition) error {
			stored, err := apihelpers.GetCRDStorageVersion(live)
			live.Annotations[inheritedVersionKey], live.Spec = stored, *own.Spec.DeepCopy()
			storeAs(live, stored)
			if converts(live) {
				live.Spec.Conversion.Webhook.ClientConfig.CABundle = bundle
			}
			return err
		})
		if err != nil {
			return err
		}
		replaced = append(replaced, own)
	}
	return t.awaitDiscovery(ctx, replaced)
}

func (t *takeOver) awaitDiscovery(ctx context.Context, crds []*apiextensionsv1.CustomResourceDefinition) error {
	return until(ctx, t.timeout, func() (string, error) {
		for _, crd := range crds {
			stored := storedKind(crd)
			if _, err := t.api.RESTMapper().RESTMapping(stored.GroupKind(), stored.Version); err != nil {
				return err.Error(), nil
			}
		}
		return "", nil
	})
}

// switchService keeps the port's name, by which a Service finds its endpoints.
func (t *takeOver) switchService(ctx context.Context) error {
	own := t.target.find("Service", t.target.namespace, serviceName)
	return replace(ctx, t, own, func(live *corev1.Service) (err error) {
		live.Spec.Ports = slices.DeleteFunc(live.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port != 443 })
		for i := range live.Spec.Ports {
			live.Spec.Ports[i].TargetPort = intstr.FromString("webhook")
		}
		live.Spec.Selector, _, err = unstructured.NestedStringMap(own.Object, "spec", "selector")
		return err
	})
}

func (t *takeOver) awaitEndpoints(ctx context.Context) error {
	err := until(ctx, t.timeout, func() (string, error) {
		var own, other bool
		err := each(ctx, t.api, &discoveryv1.EndpointSliceList{}, func(slice *discoveryv1.EndpointSlice) error {
			for _, endpoint := range slice.Endpoints {
				isOwn := endpoint.TargetRef != nil && strings.HasPrefix(endpoint.TargetRef.Name, managerName)
				own, other = own || isOwn && ptr.Deref(endpoint.Conditions.Ready, true), other || !isOwn
			}
			return nil
		}, client.InNamespace(t.target.namespace), client.MatchingLabels{discoveryv1.LabelServiceName: serviceName})
		if own && !other {
			return "", err
		}
		return "Service " + serviceName + " does not lead to Refit's manager alone", err
	})
	if err != nil || ptr.Deref(t.kruise.manager.Spec.Replicas, 1) == 0 {
		return err
	}
	return pause(ctx, proxyLag)
}

func (t *takeOver) replaceConfigurations(ctx context.Context) error {
	bundle, err := t.bundle(ctx)
	if err != nil {
		return err
	}
	for _, part := range t.kruise.parts {
		if part.isCRD() {
			continue
		}
		// A validating entry only lacks one field of a mutating one.
		own, err := rendered[admissionv1.MutatingWebhookConfiguration](t.target, part)
		if err != nil {
			return err
		}
		if part.name == certs.MutatingConfiguration {
			err = replace(ctx, t, own, func(live *admissionv1.MutatingWebhookConfiguration) error {
				live.Webhooks = succeed(live.Webhooks, own.Webhooks, bundle)
				return nil
			})
		} else {
			err = replace(ctx, t, own, func(live *admissionv1.ValidatingWebhookConfiguration) error {
				var view admissionv1.MutatingWebhookConfiguration
				if err := recast(live, &view); err != nil {
					return err
				}
				view.Webhooks = succeed(view.Webhooks, own.Webhooks, bundle)
				return recast(&view, live)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func recast(from, to runtime.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(from)
	if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, to)
}

// succeed returns Refit's entries, and those that others added. The entries for pods go on matching every pod, until a
// leader narrows them.
func succeed(old, own []admissionv1.MutatingWebhook, bundle []byte) []admissionv1.MutatingWebhook {
	entries := slices.Clone(own)
	for i := range entries {
		entries[i].ClientConfig.CABundle = bundle
	}
	for _, entry := range old {
		at := slices.IndexFunc(own, func(e admissionv1.MutatingWebhook) bool { return e.Name == entry.Name })
		if at >= 0 && len(own[at].Rules) == 0 {
			entries[at].Rules = entry.Rules
		} else if !strings.HasSuffix(entry.Name, ".kb.io") {
			entries = append(entries, entry)
		}
	}
	return entries
}

// disown drops the owner that the API server invents for the fields of a replaced object. It would conflict with later
// upgrades, and keep what they remove.
func (t *takeOver) disown(ctx context.Context) error {
	callers, err := t.callers(ctx)
	if err != nil {
		return err
	}
	service := &corev1.Service{}
	if err := t.api.Get(ctx, client.ObjectKey{Namespace: t.target.namespace, Name: serviceName}, service); err != nil {
		return err
	}
	for _, part := range append(callers, caller{object: service}) {
		if part.object == nil {
			continue
		}
		err := edit(ctx, t.api, part.object, func(object client.Object) bool {
			all := object.GetManagedFields()
			kept := slices.DeleteFunc(slices.Clone(all), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == "before-first-apply" })
			object.SetManagedFields(kept)
			return len(kept) < len(all)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
