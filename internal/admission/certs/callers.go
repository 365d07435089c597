package certs

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The webhook configurations have fixed names.
const (
	MutatingConfiguration   = "kruise-mutating-webhook-configuration"
	ValidatingConfiguration = "kruise-validating-webhook-configuration"
)

const (
	// ownEntrySuffix tells the manager's entries from any that others add.
	ownEntrySuffix = ".kb.io"
	// templateAnnotation is a saved webhook list that OpenKruise restores.
	templateAnnotation = "template"
)

// CRDNames lists the CRDs that may call the manager for conversion. They are
// watched one by one, so that the manager's rights can be limited to these names.
func CRDNames() []string {
	names := []string{"podunavailablebudgets.policy.kruise.io"}
	for _, plural := range []string{
		"advancedcronjobs", "broadcastjobs", "clonesets", "containerrecreaterequests", "daemonsets",
		"imagelistpulljobs", "imagepulljobs", "nodeimages", "persistentpodstates", "resourcedistributions",
		"sidecarsets", "statefulsets", "uniteddeployments", "workloadspreads",
	} {
		names = append(names, plural+".apps.kruise.io")
	}
	return names
}

// A caller is a webhook configuration or a CRD, reduced to the places where it
// tells API servers how to reach the manager.
type caller struct {
	source *source
	meta   metav1.Object
	hooks  []Hook
}

// A Hook is one such place.
type Hook struct {
	Name string
	// Pointer is the JSON pointer to Config.
	Pointer string
	Config  admissionv1.WebhookClientConfig
}

// HooksOf finds those of a webhook configuration or a CRD.
func HooksOf(object metav1.Object) []Hook {
	var hooks []Hook
	entry := func(index int, name string, config admissionv1.WebhookClientConfig) {
		if strings.HasSuffix(name, ownEntrySuffix) {
			hooks = append(hooks, Hook{name, fmt.Sprintf("/webhooks/%d/clientConfig", index), config})
		}
	}
	switch object := object.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for i, webhook := range object.Webhooks {
			entry(i, webhook.Name, webhook.ClientConfig)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for i, webhook := range object.Webhooks {
			entry(i, webhook.Name, webhook.ClientConfig)
		}
	case *apiextensionsv1.CustomResourceDefinition:
		if conversion := object.Spec.Conversion; conversion != nil && conversion.Webhook != nil && conversion.Webhook.ClientConfig != nil {
			config := conversion.Webhook.ClientConfig
			hooks = append(hooks, Hook{"conversion", "/spec/conversion/webhook/clientConfig", admissionv1.WebhookClientConfig{
				URL: config.URL, CABundle: config.CABundle, Service: serviceOf(config.Service),
			}})
		}
	}
	return hooks
}

func serviceOf(service *apiextensionsv1.ServiceReference) *admissionv1.ServiceReference {
	if service == nil {
		return nil
	}
	return &admissionv1.ServiceReference{Namespace: service.Namespace, Name: service.Name, Path: service.Path, Port: service.Port}
}

// corrections lists the changes that make a caller reach and trust the manager.
func (o Options) corrections(c caller, bundle []byte) []jsonpatch.Operation {
	var patch []jsonpatch.Operation
	for _, hook := range c.hooks {
		if want := o.clientConfig(hook.Config, bundle); !equality.Semantic.DeepEqual(want, hook.Config) {
			patch = append(patch, jsonpatch.NewOperation("replace", hook.Pointer, want))
		}
	}
	return patch
}

// clientConfig keeps the path and a Service's port, which are the installer's.
func (o Options) clientConfig(have admissionv1.WebhookClientConfig, bundle []byte) admissionv1.WebhookClientConfig {
	var service admissionv1.ServiceReference
	if have.Service != nil {
		service = *have.Service
	} else if address, err := url.Parse(ptr.Deref(have.URL, "")); err == nil {
		service.Path = &address.Path
	}
	if o.Host != "" {
		address := url.URL{Scheme: "https", Host: net.JoinHostPort(o.Host, strconv.Itoa(o.Port)), Path: ptr.Deref(service.Path, "")}
		return admissionv1.WebhookClientConfig{URL: new(address.String()), CABundle: bundle}
	}
	service.Namespace, service.Name = o.Namespace, o.ServiceName
	return admissionv1.WebhookClientConfig{Service: &service, CABundle: bundle}
}
