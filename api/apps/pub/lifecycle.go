package pub

// LifecycleState is where a pod stands with respect to its workload's hooks.
type LifecycleState string

// The lifecycle states. Only StateNormal, or no state at all, is available.
const (
	StatePreparingNormal LifecycleState = "PreparingNormal"
	StateNormal          LifecycleState = "Normal"
	StatePreparingUpdate LifecycleState = "PreparingUpdate"
	StateUpdating        LifecycleState = "Updating"
	StateUpdated         LifecycleState = "Updated"
	StatePreparingDelete LifecycleState = "PreparingDelete"
)

// Lifecycle lets another controller act before a pod enters service, is
// updated in place or is deleted. A pod's state is in its label
// lifecycle.apps.kruise.io/state. Hooks have no timeout.
type Lifecycle struct {
	// PreDelete keeps a pod in state PreparingDelete for as long as it has any
	// of the hook's labels or finalizers. Direct deletions and evictions skip it.
	PreDelete *LifecycleHook `json:"preDelete,omitempty"`
	// InPlaceUpdate keeps a pod in state PreparingUpdate for as long as it has
	// any of the hook's labels or finalizers, and afterwards in state Updated
	// until it has all of them again.
	InPlaceUpdate *LifecycleHook `json:"inPlaceUpdate,omitempty"`
	// PreNormal keeps a new pod in state PreparingNormal, where it does not
	// count as available, until it has all of the hook's labels and finalizers.
	PreNormal *LifecycleHook `json:"preNormal,omitempty"`
}

// LifecycleHook names the marks that another controller sets on a pod, and
// removes, to hold and release it.
type LifecycleHook struct {
	// LabelsHandler lists the labels, by key and value, that belong to the hook.
	LabelsHandler map[string]string `json:"labelsHandler,omitempty"`
	// FinalizersHandler lists the finalizers that belong to the hook.
	FinalizersHandler []string `json:"finalizersHandler,omitempty"`
	// MarkPodNotReady takes a held pod out of its Services through the
	// KruisePodReady readiness gate. It has no effect on preNormal.
	MarkPodNotReady bool `json:"markPodNotReady,omitempty"`
}
