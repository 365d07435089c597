package rollout

// Reason says why a step is taken, or why a pod waits. Conditions, events and
// the command line all print these same words.
type Reason string

// Why something is done.
const (
	// Lacking: there are fewer pods than replicas.
	Lacking Reason = "Lacking"
	// Surge: a pod beyond replicas makes room for an update or a deletion.
	Surge Reason = "Surge"
	// Surplus: there are more pods than replicas and the surge in use.
	Surplus Reason = "Surplus"
	// DeletionRequested: the pod is labelled or listed for deletion.
	DeletionRequested Reason = "DeletionRequested"
	// HookReleased: the preDelete hook has let the pod go.
	HookReleased Reason = "HookReleased"
	// Outdated: the pod is not at its target revision.
	Outdated Reason = "Outdated"
	// Recreating: it is outdated, and cannot or may not change in place.
	Recreating Reason = "Recreating"
	// NeededAgain: the cause for deleting a held pod has passed.
	NeededAgain Reason = "NeededAgain"
	// Advancing: the pod is ready for its next gate, state or batch.
	Advancing Reason = "Advancing"
	// Deselected: the pod no longer matches the selector.
	Deselected Reason = "Deselected"
	// Finished: the pod has ended, and its name is needed for its claims.
	Finished Reason = "Finished"
	// PodDeleted: the workload deleted the claim's pod.
	PodDeleted Reason = "PodDeleted"
	// PodLost: someone else ended the claim's pod, and claims are not used again.
	PodLost Reason = "PodLost"
)

// Why something waits.
const (
	InvalidSpec             Reason = "InvalidSpec"
	WriteRefused            Reason = "WriteRefused"
	CannotUpdateInPlace     Reason = "CannotUpdateInPlace"
	ResizeInfeasible        Reason = "ResizeInfeasible"
	ContainerFailing        Reason = "ContainerFailing"
	Unschedulable           Reason = "Unschedulable"
	HeldByPreDeleteHook     Reason = "HeldByPreDeleteHook"
	HeldByInPlaceUpdateHook Reason = "HeldByInPlaceUpdateHook"
	HeldByPreNormalHook     Reason = "HeldByPreNormalHook"
	AwaitingHookAfterUpdate Reason = "AwaitingHookAfterUpdate"
	Paused                  Reason = "Paused"
	PodTerminating          Reason = "PodTerminating"
	ScaleUpLimited          Reason = "ScaleUpLimited"
	MaxUnavailableReached   Reason = "MaxUnavailableReached"
	GracePeriod             Reason = "GracePeriod"
	AwaitingEnvRestart      Reason = "AwaitingEnvRestart"
	AwaitingResize          Reason = "AwaitingResize"
	AwaitingRestart         Reason = "AwaitingRestart"
	AwaitingScheduler       Reason = "AwaitingScheduler"
	PodNotReady             Reason = "PodNotReady"
	MinReadySeconds         Reason = "MinReadySeconds"
	AwaitingScaling         Reason = "AwaitingScaling"
	OnDelete                Reason = "OnDelete"
	HeldByPartition         Reason = "HeldByPartition"
)

// waitsByUrgency puts causes before their effects, and what needs a person
// before what passes by itself. The last two are states of rest, so a set that
// reports one of them waits for nothing else.
var waitsByUrgency = []struct {
	reason  Reason
	meaning string
}{
	{InvalidSpec, "the spec cannot be used"},
	{WriteRefused, "a write failed and will be tried again"},
	{CannotUpdateInPlace, "InPlaceOnly forbids recreation; undo the change or use InPlaceIfPossible"},
	{ResizeInfeasible, "the node cannot give the new resources; lower them or delete the pod"},
	{ContainerFailing, "a container cannot run"},
	{Unschedulable, "no node takes the pod"},
	{HeldByPreDeleteHook, "the preDelete hook holds the pod"},
	{HeldByInPlaceUpdateHook, "the inPlaceUpdate hook holds the pod"},
	{HeldByPreNormalHook, "the preNormal hook is not met"},
	{AwaitingHookAfterUpdate, "the pod is updated, and the inPlaceUpdate hook is not met again"},
	{Paused, "the rollout is paused"},
	{PodTerminating, "the pod must be gone before its claims are used again"},
	{ScaleUpLimited, "scaleStrategy.maxUnavailable holds creation back"},
	{MaxUnavailableReached, "maxUnavailable allows no further pod to go down"},
	{GracePeriod, "traffic drains before the update"},
	{AwaitingEnvRestart, "the node agent has yet to restart a container for its env"},
	{AwaitingResize, "the kubelet has yet to resize a container"},
	{AwaitingRestart, "the kubelet has yet to start a container from its new image"},
	{AwaitingScheduler, "the pod is not scheduled yet"},
	{PodNotReady, "the pod is not ready"},
	{MinReadySeconds, "the pod has not been ready for minReadySeconds"},
	{AwaitingScaling, "a pod must be added or removed first"},
	{OnDelete, "the strategy is OnDelete; delete a pod to update it"},
	{HeldByPartition, "the partition keeps the pod at its revision; lower it to go on"},
}
