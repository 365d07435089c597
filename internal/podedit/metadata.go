package podedit

import "k8s.io/apimachinery/pkg/types"

// Metadata is that part of a merge patch. A nil value removes its key.
type Metadata struct {
	// UID keeps the patch off a successor of the same name.
	UID types.UID `json:"uid"`
	// ResourceVersion also makes it conflict with every other write, the kubelet's included.
	ResourceVersion string             `json:"resourceVersion,omitempty"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}
