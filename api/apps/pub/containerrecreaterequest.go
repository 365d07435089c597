package pub

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Keys of ContainerRecreateRequests.
const (
	// RecreatePodUIDLabel is the UID of the pod that the request was admitted for.
	RecreatePodUIDLabel = "crr.apps.kruise.io/pod-uid"
	// RecreateNodeLabel is the node whose agent serves the request.
	RecreateNodeLabel = "crr.apps.kruise.io/node-name"
	// RecreateActiveLabel is "true" until the request has completed.
	RecreateActiveLabel = "crr.apps.kruise.io/active"
	// RecreateDrainFinalizer keeps a request until it has released its pod's readiness.
	RecreateDrainFinalizer = "crr.apps.kruise.io/unready-acquired"
	// PreRecreateGrace is the condition from which unreadyGracePeriodSeconds counts.
	PreRecreateGrace = "PreRecreateGrace"
)

// ContainerRecreateRequestSpec says which containers to restart, and how. It cannot be changed.
type ContainerRecreateRequestSpec struct {
	// PodName names a pod in the request's namespace.
	PodName string `json:"podName"`
	// Containers are stopped in this order.
	Containers []RecreateContainer `json:"containers"`
	// Strategy says how they are stopped, and when they count as back.
	Strategy *RecreateStrategy `json:"strategy,omitempty"`
	// ActiveDeadlineSeconds, at least 3, completes an unfinished request this long after its creation.
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// TTLSecondsAfterFinished deletes the request this long after its completion.
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
}

// RecreateContainer is one container to restart. Give only its name: admission writes the rest.
type RecreateContainer struct {
	// Name is that of one of the pod's regular containers.
	Name string `json:"name"`
	// PreStop is a copy of the container's hook, unless that only sleeps.
	PreStop *RecreateHook `json:"preStop,omitempty"`
	// Ports is a copy of the container's ports, if its hook is httpGet.
	Ports []corev1.ContainerPort `json:"ports,omitempty"`
	// StatusContext is the run of the container that the request was admitted for.
	StatusContext *RecreateStatusContext `json:"statusContext,omitempty"`
}

// RecreateHook is a container's preStop hook.
type RecreateHook struct {
	// Exec runs a command in the container.
	Exec *corev1.ExecAction `json:"exec,omitempty"`
	// HTTPGet sends a request, by default to the pod's address.
	HTTPGet *corev1.HTTPGetAction `json:"httpGet,omitempty"`
	// TCPSocket opens a connection, by default to the pod's address.
	TCPSocket *corev1.TCPSocketAction `json:"tcpSocket,omitempty"`
}

// RecreateStatusContext identifies one run of a container.
type RecreateStatusContext struct {
	// ContainerID is the ID in the pod's status.
	ContainerID string `json:"containerID"`
	// RestartCount is the count in the pod's status.
	RestartCount int32 `json:"restartCount"`
}

// RecreateFailurePolicy says what follows when a container cannot be stopped.
type RecreateFailurePolicy string

// The failure policies.
const (
	RecreateFailurePolicyFail   RecreateFailurePolicy = "Fail"
	RecreateFailurePolicyIgnore RecreateFailurePolicy = "Ignore"
)

// RecreateStrategy says how containers are restarted.
type RecreateStrategy struct {
	// FailurePolicy is Fail, the default, to end the request at a container that
	// cannot be stopped, or Ignore to go on with the next.
	FailurePolicy RecreateFailurePolicy `json:"failurePolicy,omitempty"`
	// OrderedRecreate stops a container only once the one before has succeeded or failed.
	OrderedRecreate bool `json:"orderedRecreate,omitempty"`
	// ForceRecreate also stops a container that has restarted since the request was made.
	ForceRecreate bool `json:"forceRecreate,omitempty"`
	// TerminationGracePeriodSeconds is the time for a container's hook and exit; by default the pod's.
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
	// UnreadyGracePeriodSeconds, if set, makes a pod with readiness gate
	// KruisePodReady unready, and waits this long before the first stop.
	UnreadyGracePeriodSeconds *int64 `json:"unreadyGracePeriodSeconds,omitempty"`
	// MinStartedSeconds is how long a new container must have run to count as succeeded.
	MinStartedSeconds int32 `json:"minStartedSeconds,omitempty"`
}

// RecreatePhase is the phase of a request, or of one of its containers.
type RecreatePhase string

// A request ends as Completed, a container as Succeeded or Failed.
const (
	RecreatePending    RecreatePhase = "Pending"
	RecreateRecreating RecreatePhase = "Recreating"
	RecreateSucceeded  RecreatePhase = "Succeeded"
	RecreateFailed     RecreatePhase = "Failed"
	RecreateCompleted  RecreatePhase = "Completed"
)

// RecreateProgress is the part of a request's status that all versions have.
type RecreateProgress struct {
	// Phase is Pending while another request has the pod, then Recreating, then
	// Completed. Only the containers' states tell success from failure.
	Phase RecreatePhase `json:"phase"`
	// CompletionTime is when the request completed.
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Message says why the request is held up, or ended early.
	Message string `json:"message,omitempty"`
	// ContainerRecreateStates follows the order of spec.containers.
	ContainerRecreateStates []RecreateState `json:"containerRecreateStates,omitempty"`
}

// RecreateState is the progress of one container.
type RecreateState struct {
	// Name is the container's.
	Name string `json:"name"`
	// Phase is Pending, Recreating, Succeeded or Failed.
	Phase RecreatePhase `json:"phase"`
	// Message says why the container waits or has failed.
	Message string `json:"message,omitempty"`
	// IsKilled is true once the old container has ended.
	IsKilled bool `json:"isKilled,omitempty"`
	// StoppedContainerID is written before the agent stops that container, so
	// that after a crash it never stops the replacement too.
	StoppedContainerID string `json:"stoppedContainerID,omitempty"`
}

// RecreateSnapshot is what the pod's status says of a replacement container.
type RecreateSnapshot struct {
	// Name is the container's.
	Name string `json:"name"`
	// Ready is the container's readiness.
	Ready bool `json:"ready"`
	// RestartCount is the count in the pod's status.
	RestartCount int32 `json:"restartCount"`
	// ContainerID is the ID in the pod's status.
	ContainerID string `json:"containerID,omitempty"`
}
