// Package pub holds the types and keys that the workloads of group
// apps.kruise.io share across kinds and versions.
//
// +kubebuilder:object:generate=true
package pub

// Group is the API group of the workloads.
const Group = "apps.kruise.io"
