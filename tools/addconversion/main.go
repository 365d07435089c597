// Command addconversion points each generated CRD that has several versions at
// the manager's conversion webhook, for which controller-gen has no marker.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

const specWithConversion = `
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kruise-webhook-service
          namespace: kruise-system
          path: /convert
          port: 443
      conversionReviewVersions:
      - v1
      - v1beta1
`

func main() {
	for _, path := range os.Args[1:] {
		if err := addConversion(path); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func addConversion(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return fmt.Errorf("reading the CRD: %w", err)
	}
	if len(crd.Spec.Versions) < 2 || crd.Spec.Conversion != nil {
		return nil
	}
	return os.WriteFile(path, bytes.Replace(text, []byte("\nspec:\n"), []byte(specWithConversion), 1), 0o644)
}
