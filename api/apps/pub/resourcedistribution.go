package pub

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations of the copies that a ResourceDistribution makes. Neither decides ownership.
const (
	// DistributedFromAnnotation names the ResourceDistribution.
	DistributedFromAnnotation = "kruise.io/resourcedistribution.resource.from"
	// DistributedHashAnnotation is the SHA-256 of spec.resource when the copy was last written.
	DistributedHashAnnotation = "kruise.io/resourcedistribution.resource.hashcode"
)

// DistributionNamespaces is a list of namespaces.
type DistributionNamespaces struct {
	// List names the namespaces, which need not exist.
	List []DistributionNamespace `json:"list,omitempty"`
}

// DistributionNamespace names one namespace.
type DistributionNamespace struct {
	// Name is the whole name, not a pattern.
	Name string `json:"name,omitempty"`
}

// DistributionProblem is the type of a ResourceDistribution's condition.
type DistributionProblem string

// The problems, in the order of the status.
const (
	DistributionGetFailed    DistributionProblem = "GetResourceFailed"
	DistributionCreateFailed DistributionProblem = "CreateResourceFailed"
	DistributionUpdateFailed DistributionProblem = "UpdateResourceFailed"
	DistributionDeleteFailed DistributionProblem = "DeleteResourceFailed"
	DistributionConflict     DistributionProblem = "ConflictOccurred"
	DistributionNoNamespace  DistributionProblem = "NamespaceNotExists"
)

// DistributionCounts is the part of a ResourceDistribution's status that both versions have.
type DistributionCounts struct {
	// ObservedGeneration is the generation that these numbers were computed for.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Desired is the number of target namespaces.
	Desired int32 `json:"desired,omitempty"`
	// Succeeded is the number of those that hold an up-to-date copy.
	Succeeded int32 `json:"succeeded,omitempty"`
	// Failed is the number of the others.
	Failed int32 `json:"failed,omitempty"`
}

// DistributionVerdict is the part of a condition that both versions have.
type DistributionVerdict struct {
	// Type names a problem.
	Type DistributionProblem `json:"type"`
	// Status is True while the problem is present.
	Status corev1.ConditionStatus `json:"status"`
	// LastTransitionTime is when the status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// Reason is Succeeded, or the failure in the first of the failed namespaces.
	Reason string `json:"reason,omitempty"`
	// Message names the namespaces and the remedy.
	Message string `json:"message,omitempty"`
}
