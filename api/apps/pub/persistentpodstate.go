package pub

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Annotations of workloads that ask for a PersistentPodState. Lists are separated by commas.
const (
	// GeneratePodStateAnnotation set to "true" turns the others on.
	GeneratePodStateAnnotation = "kruise.io/auto-generate-persistent-pod-state"
	// RequiredTopologyAnnotation lists the node labels that a pod must find again.
	RequiredTopologyAnnotation = "kruise.io/required-persistent-topology"
	// PreferredTopologyAnnotation lists the node labels that a pod should find again.
	PreferredTopologyAnnotation = "kruise.io/preferred-persistent-topology"
	// PersistentAnnotationsAnnotation lists the pod annotations to record.
	PersistentAnnotationsAnnotation = "kruise.io/persistent-pod-annotations"
)

// InjectedPodStateAnnotation names the PersistentPodState that steered a pod.
const InjectedPodStateAnnotation = "kruise.io/injected-persistent-pod-state"

// PodStateRetention says when a pod's record is dropped.
type PodStateRetention string

// The retention policies.
const (
	PodStateWhenScaled  PodStateRetention = "WhenScaled"
	PodStateWhenDeleted PodStateRetention = "WhenDeleted"
)

// PersistentPodAnnotation names an annotation of pods.
type PersistentPodAnnotation struct {
	// Key is the annotation's key.
	Key string `json:"key"`
}

// PersistentPodStateStatus holds the records.
type PersistentPodStateStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// PodStates says, by pod name, where each pod was last ready.
	PodStates map[string]PodState `json:"podStates,omitempty"`
	// Conditions holds Waiting while nothing can be recorded or a pod cannot return.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// PodState says where a pod was last ready.
type PodState struct {
	// NodeName is the pod's node. It is not put back on a pod.
	NodeName string `json:"nodeName,omitempty"`
	// NodeTopologyLabels holds the node's values for the keys that the spec names.
	NodeTopologyLabels map[string]string `json:"nodeTopologyLabels,omitempty"`
	// Annotations holds the pod's values for persistentPodAnnotations. They are not put back on a pod.
	Annotations map[string]string `json:"annotations,omitempty"`
}
