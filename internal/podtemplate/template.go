// Package podtemplate reads workloads' pod and claim templates, and compares
// them by meaning. Fields that Refit does not know are carried along.
package podtemplate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"refit.dev/refit/api/apps/pub"
)

// Template is a decoded pod template. It is shared: treat it as read-only.
type Template struct {
	corev1.PodTemplateSpec

	document Document
	meaning  Tree
	digest   string
}

// Parse decodes a template.
func Parse(raw pub.PodTemplate) (*Template, error) {
	t := &Template{}
	var err error
	if t.document, err = decode(raw.JSON, &t.PodTemplateSpec); err != nil {
		return nil, err
	}
	t.meaning = meaningOf(t.document.tree)
	encoded, err := json.Marshal(t.meaning)
	if err != nil {
		return nil, fmt.Errorf("encoding the template: %w", err)
	}
	sum := sha256.Sum256(encoded)
	t.digest = hex.EncodeToString(sum[:16])
	return t, nil
}

// Digest is the same for templates that mean the same: null, absent and empty
// are alike, and so are 0.5 and 500m.
func (t *Template) Digest() string { return t.digest }

// Document gives the whole template, unknown fields included.
func (t *Template) Document() Document { return t.document }

// SpecDifferences lists the paths under spec, such as "containers[0].image",
// at which two templates differ in meaning.
func SpecDifferences(a, b *Template) []Difference {
	return differences("", a.meaning["spec"], b.meaning["spec"], nil)
}

// Claim is a decoded claim template. It is shared: treat it as read-only.
type Claim struct {
	corev1.PersistentVolumeClaim

	document Document
}

// Document gives the whole claim template, unknown fields included.
func (c *Claim) Document() Document { return c.document }

// ParseClaims decodes a list of claim templates, which may be nil.
func ParseClaims(raw *pub.ClaimTemplates) ([]Claim, error) {
	if raw == nil || raw.JSON == nil {
		return nil, nil
	}
	var items []json.RawMessage
	if err := json.Unmarshal(raw.JSON, &items); err != nil {
		return nil, fmt.Errorf("must be a list of PersistentVolumeClaims: %w", err)
	}
	claims := make([]Claim, len(items))
	for i, item := range items {
		var err error
		if claims[i].document, err = decode(item, &claims[i].PersistentVolumeClaim); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	return claims, nil
}
