// Package deploy embeds the objects that an installation is made of.
package deploy

import (
	"embed"
	"fmt"
	"io/fs"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

//go:embed crds/*.yaml webhooks/*.yaml
var files embed.FS

// CRDs returns the definition of every kind.
func CRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	paths, err := fs.Glob(files, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(paths))
	for i, path := range paths {
		if crds[i], err = read[apiextensionsv1.CustomResourceDefinition](path); err != nil {
			return nil, err
		}
	}
	return crds, nil
}

// MutatingWebhooks returns the mutating configuration, without a CA bundle.
func MutatingWebhooks() (*admissionv1.MutatingWebhookConfiguration, error) {
	return read[admissionv1.MutatingWebhookConfiguration]("webhooks/mutating.yaml")
}

// ValidatingWebhooks returns the validating configuration, without a CA bundle.
func ValidatingWebhooks() (*admissionv1.ValidatingWebhookConfiguration, error) {
	return read[admissionv1.ValidatingWebhookConfiguration]("webhooks/validating.yaml")
}

func read[T any](path string) (*T, error) {
	text, err := files.ReadFile(path)
	if err != nil {
		return nil, err
	}
	object := new(T)
	if err := yaml.UnmarshalStrict(text, object); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return object, nil
}
