// Command finishcrds adds to generated CRDs what controller-gen has no marker for.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"regexp"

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

// The API server takes times that Go cannot read, such as one with a small "t".
// A single one in a status would break every typed list of its kind.
const readableTime = `^[-0-9]+T[:0-9]+(\.[0-9]+)?(Z|[-+]([01][0-9]|2[0-3]):[0-5][0-9])$$`

var timeField = regexp.MustCompile(`(?m)^( +)format: date-time\n`)

func main() {
	for _, path := range os.Args[1:] {
		if err := finish(path); err != nil {
			log.Fatalf("%s: %v", path, err)
		}
	}
}

func finish(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text = timeField.ReplaceAll(text, []byte("${0}${1}pattern: "+readableTime+"\n"))
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return fmt.Errorf("reading the CRD, which must be freshly generated: %w", err)
	}
	// Eraser's versions have one shape, so the API server converts them by itself.
	if len(crd.Spec.Versions) > 1 && crd.Spec.Group != "eraser.sh" {
		text = bytes.Replace(text, []byte("\nspec:\n"), []byte(specWithConversion), 1)
	}
	return os.WriteFile(path, text, 0o644)
}
