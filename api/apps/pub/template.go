package pub

import (
	"bytes"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// PodTemplate is a core/v1 PodTemplateSpec kept as the JSON it was written in.
// Fields of a newer Kubernetes thus survive, and one malformed template cannot
// make a whole list unreadable.
//
// +kubebuilder:validation:Type=""
type PodTemplate struct {
	JSON []byte `json:"-"`
}

// NewPodTemplate encodes a typed template.
func NewPodTemplate(template corev1.PodTemplateSpec) (PodTemplate, error) {
	encoded, err := json.Marshal(template)
	if err != nil {
		return PodTemplate{}, fmt.Errorf("encoding the pod template: %w", err)
	}
	return PodTemplate{JSON: encoded}, nil
}

// MarshalJSON returns the template as it was written.
func (t PodTemplate) MarshalJSON() ([]byte, error) { return orNull(t.JSON), nil }

// UnmarshalJSON keeps the template without decoding it.
func (t *PodTemplate) UnmarshalJSON(data []byte) error {
	t.JSON = unlessNull(data)
	return nil
}

// ClaimTemplates is a list of core/v1 PersistentVolumeClaims kept as JSON, for
// the same reasons as PodTemplate.
//
// +kubebuilder:validation:Type=""
type ClaimTemplates struct {
	JSON []byte `json:"-"`
}

// NewClaimTemplates encodes typed claims.
func NewClaimTemplates(claims ...corev1.PersistentVolumeClaim) (*ClaimTemplates, error) {
	encoded, err := json.Marshal(claims)
	if err != nil {
		return nil, fmt.Errorf("encoding the claim templates: %w", err)
	}
	return &ClaimTemplates{JSON: unlessNull(encoded)}, nil
}

// MarshalJSON returns the list as it was written.
func (t ClaimTemplates) MarshalJSON() ([]byte, error) { return orNull(t.JSON), nil }

// UnmarshalJSON keeps the list without decoding it.
func (t *ClaimTemplates) UnmarshalJSON(data []byte) error {
	t.JSON = unlessNull(data)
	return nil
}

func orNull(data []byte) []byte {
	if len(data) == 0 {
		return []byte("null")
	}
	return data
}

func unlessNull(data []byte) []byte {
	if string(data) == "null" {
		return nil
	}
	return bytes.Clone(data)
}
